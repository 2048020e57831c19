// A shortcut is a key that does one thing each time that it is pressed.

import { PAD_BUTTON, isPadButtonPressed } from "../controls/gamepad";
import { isTyping, matchesShortcut } from "../controls/keyboard";
import type { Game } from "../game";
import type { CommandList } from "../net/messages";
import { createElement, mount } from "./dom";
import { renderHelp } from "./help";

/** Only this key, which steps one tick, repeats while it is held. */
const REPEATING_KEY = ".";

interface Shortcut {
  /** The key is written like "P" or "Ctrl+Z". */
  key: string;
  help: string;
  action: () => unknown;
}

export class Shortcuts {
  private readonly clientShortcuts: Shortcut[] = [];
  private readonly helpOverlay = createElement("div#help");
  private adminCommands: CommandList = [];
  private wasRespawnPressed = false;

  constructor(private readonly game: Game) {
    this.helpOverlay.hidden = true;
    mount(this.helpOverlay);
    mount(createElement("div#hint", createElement("kbd", "H"), " keys"));
    this.bind("H", "This list", () => this.toggleHelp());
    this.bind("C", "Switch between the chase camera and the free one", () =>
      game.setFreeCamera(!game.cameraRig.isFree),
    );
    game.connection.on("workshop", ({ adminCommands }) => {
      this.adminCommands = adminCommands;
    });
    addEventListener("keydown", (event) => this.handleKeyDown(event));
    game.onFrame(() => this.pollRespawnButton());
  }

  bind(key: string, help: string, action: () => unknown): void {
    this.clientShortcuts.push({ key, help, action });
  }

  /** Returns the commands that this player may use. */
  get commands(): CommandList {
    const playerCommands = this.game.status?.commands ?? [];
    return [...playerCommands, ...this.adminCommands];
  }

  /** Returns the client's own shortcuts, and then those of commands. The first shortcut for a key wins. */
  private allShortcuts(): Shortcut[] {
    const shortcuts = [...this.clientShortcuts];
    for (const [name, { key, help }] of this.commands) {
      if (key === null) continue;
      shortcuts.push({ key, help: help || name, action: () => this.game.connection.command(name) });
    }
    return shortcuts;
  }

  private handleKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape") this.helpOverlay.hidden = true;
    if (isTyping(event) || event.altKey) return;
    // Enter presses the button that has the focus.
    if (event.key === "Enter" && event.target instanceof HTMLButtonElement) return;
    if (event.repeat && event.key !== REPEATING_KEY) return;

    const shortcut = this.allShortcuts().find(({ key }) => matchesShortcut(event, key));
    if (!shortcut) return;
    event.preventDefault();
    shortcut.action();
  }

  /** Sends the game's rescue command when the gamepad's Y button goes down. A gamepad has no events for its buttons. */
  private pollRespawnButton(): void {
    const isPressed = isPadButtonPressed(PAD_BUTTON.y);
    const command = this.game.scene?.rescueCommand;
    if (command && isPressed && !this.wasRespawnPressed) this.game.connection.command(command);
    this.wasRespawnPressed = isPressed;
  }

  private toggleHelp(): void {
    this.helpOverlay.replaceChildren(...renderHelp(this.allShortcuts(), this.commands));
    this.helpOverlay.hidden = !this.helpOverlay.hidden;
  }
}

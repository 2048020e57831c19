// The keys that do one thing, and the overlay that lists all keys.

import { isKey, isTyping } from "../controls";
import type { Game } from "../game";
import type { CommandList } from "../net/messages";
import { h, mount, table } from "./dom";

/** The keys that are held, which `Controls` reads. */
const HELD: [string, string][] = [
  ["W A S D, arrows", "Walk or drive. With the free camera, fly it"],
  ["Shift", "Sprint, or nitro. With the free camera, faster"],
  ["Space", "Jump, or the handbrake"],
  ["F", "Take, open, get in and get out. Hold it to pick a lock"],
  ["Click", "On foot, take the mouse for aiming. Esc gives it back"],
  ["Left button, X", "Fire"],
  ["1 2 3", "Switch weapons"],
  ["Z", "Crouch"],
  ["Q", "Take cover, or let go of it"],
  ["Right button, E", "Come out of cover"],
  ["T", "Use a garage"],
  ["E, Q", "Climb and dive, in an aircraft or with the free camera"],
  ["Drag the mouse", "Look around. In an aircraft, aim"],
  ["Tab", "Scoreboard"],
  ["Gamepad", "Left stick steers, triggers drive, A nitro, B handbrake, Y respawn, right stick looks"],
];
const PAD_RESPAWN = 3;

interface Binding {
  /** As in "P" or "Ctrl+Z". */
  key: string;
  help: string;
  action: () => unknown;
}

export class Keys {
  private readonly bindings: Binding[] = [];
  private readonly help = mount(Object.assign(h("div#help"), { hidden: true }));
  private adminCommands: CommandList = [];

  constructor(private readonly game: Game) {
    mount(h("div#hint", h("kbd", "H"), " keys"));
    this.bind("H", "This list", () => this.toggleHelp());
    this.bind("C", "Switch between the chase camera and the free one", () => game.setFreeCamera(!game.cameras.free));
    game.connection.on("workshop", ({ adminCommands }) => (this.adminCommands = adminCommands));
    addEventListener("keydown", (event) => this.press(event));

    let held = false;
    game.onFrame(() => {
      const wasHeld = held;
      held = game.controls.padButton(PAD_RESPAWN) > 0.5;
      if (held && !wasHeld) game.connection.command("respawn");
    });
  }

  bind(key: string, help: string, action: () => unknown): void {
    this.bindings.push({ key, help, action });
  }

  get commands(): CommandList {
    return [...(this.game.status?.commands ?? []), ...this.adminCommands];
  }

  /** The client's own keys, and then those that scripts ask for. */
  private get all(): Binding[] {
    const { connection } = this.game;
    const scripted = this.commands.flatMap(([name, { key, help }]) =>
      key === null ? [] : { key, help: help || name, action: () => connection.command(name) },
    );
    return [...this.bindings, ...scripted];
  }

  private press(event: KeyboardEvent): void {
    if (event.key === "Escape") this.help.hidden = true;
    const onControl = event.key === "Enter" && event.target instanceof HTMLButtonElement;
    if (isTyping(event) || onControl || event.altKey || (event.repeat && event.key !== ".")) return;
    const binding = this.all.find(({ key }) => isKey(event, key));
    if (!binding) return;
    event.preventDefault();
    binding.action();
  }

  private toggleHelp(): void {
    const keys = [...HELD, ...this.all.map(({ key, help }): [string, string] => [key, help])];
    const commands = this.commands.map(([name, { help }]) => [h("code", `/${name}`), help]);
    this.help.replaceChildren(
      h("h2", "Keys"),
      table(
        [],
        keys.map(([key, help]) => [h("kbd", key), help]),
      ),
      h("h2", "Commands"),
      table([], [[h("code", "/name"), "Change your name, and join anew"], ...commands]),
    );
    this.help.hidden = !this.help.hidden;
  }
}

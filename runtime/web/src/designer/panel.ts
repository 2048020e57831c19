// The designer's side panel has the controls for the match's clock, and a tab for each tool.

import type { Game } from "../game";
import { createButton, createElement, mount, setText } from "../ui/dom";
import type { Shortcuts } from "../ui/shortcuts";
import { toastError } from "../ui/toasts";
import { Editor } from "./editor";
import { createInspectorTab } from "./inspector";
import { createLogTab } from "./log";
import { RewindBar } from "./rewind";
import { createConsoleTab, createStateTab } from "./scripts";
import { MIN_WINDOW_WIDTH_FOR_PANEL, type Tab } from "./tabs";
import { createSpeedSelect, togglePause } from "./timeControls";
import { createUsageTab } from "./usage";
import { Volumes } from "./volumes";

const TAB_REFRESH_MS = 500;
const SPEED_FACTORS = [0.1, 0.25, 0.5, 1, 2];

/** Adds the designer's tools to the page. It is called once the server has said that this client has the token. */
export function mountDesigner(game: Game, shortcuts: Shortcuts): void {
  const panel = new DesignerPanel(game, shortcuts);
  setInterval(() => panel.refreshOpenTab(), TAB_REFRESH_MS);
  panel.setVisible(innerWidth >= MIN_WINDOW_WIDTH_FOR_PANEL);
  panel.openTab("Events");
}

class DesignerPanel {
  private readonly volumes: Volumes;
  private readonly editor: Editor;
  private readonly rewindBar: RewindBar;
  private readonly tabs: Record<string, Tab>;
  private openTabName = "Events";
  private readonly element = createElement("aside#designer");
  private readonly tabBar = createElement("nav");
  private readonly volumesButton = createButton("Volumes", "Show the triggers' real volumes (V)", () =>
    this.toggleVolumes(),
  );

  constructor(
    private readonly game: Game,
    shortcuts: Shortcuts,
  ) {
    const { connection } = game;
    this.volumes = new Volumes(game);
    this.editor = new Editor(game, this.volumes);
    this.tabs = {
      Edit: createInspectorTab(connection, this.editor),
      Events: createLogTab(connection),
      State: createStateTab(connection),
      Usage: createUsageTab(connection),
      Console: createConsoleTab(connection),
    };
    this.rewindBar = new RewindBar(game, shortcuts);

    this.element.append(this.createHeader(), this.createToolbar(), this.tabBar);
    for (const [name, tab] of Object.entries(this.tabs)) {
      this.tabBar.append(createButton(name, name, () => this.openTab(name)));
      this.element.append(tab.body);
    }
    mount(this.element);

    // After a reconnection, the server may no longer accept the token.
    connection.on("welcome", ({ designer }) => {
      if (!designer) this.setVisible(false);
    });
    this.editor.onSelect(() => {
      if (!this.editor.selection) return;
      this.setVisible(true);
      this.openTab("Edit");
    });
    this.bindShortcuts(shortcuts);
  }

  setVisible(visible: boolean): void {
    this.element.hidden = !visible;
    this.rewindBar.element.hidden = !visible;
    // These classes shrink the view, to make room for the panel and for the rewind bar.
    document.body.classList.toggle("designing", visible);
    document.body.classList.toggle("timed", visible);
    this.refreshOpenTab();
  }

  openTab(name: string): void {
    this.openTabName = name;
    for (const [tabName, tab] of Object.entries(this.tabs)) tab.body.hidden = tabName !== name;
    for (const button of this.tabBar.children) button.ariaPressed = String(button.textContent === name);
    this.refreshOpenTab();
  }

  refreshOpenTab(): void {
    if (this.element.hidden || !this.game.status?.running) return;
    const tab = this.tabs[this.openTabName];
    // A failure is not shown, because the next refresh tries again.
    if (tab?.refresh) tab.refresh().catch(() => undefined);
  }

  private createHeader(): HTMLElement {
    const tickLabel = createElement("span#tick");
    this.game.connection.on("snapshot", ({ tick }) => setText(tickLabel, `tick ${tick}`));
    const hideButton = createButton("×", "Hide (`)", () => this.setVisible(false));
    return createElement("header", createElement("strong", "Designer"), tickLabel, hideButton);
  }

  private createToolbar(): HTMLElement {
    const { connection } = this.game;
    const pauseButton = createButton("Pause", "Pause or go on (P)", () => togglePause(this.game));
    connection.on("status", ({ paused }) => {
      setText(pauseButton, paused ? "Play" : "Pause");
      pauseButton.ariaPressed = String(paused);
    });
    const stepButton = createButton("Step", "One tick (.)", () => this.step());
    const speedSelect = createSpeedSelect(connection, SPEED_FACTORS);
    const restartButton = createButton("Restart", "Start the match again", () => this.restart());
    return createElement("div.row", pauseButton, stepButton, speedSelect, restartButton, this.volumesButton);
  }

  private bindShortcuts(shortcuts: Shortcuts): void {
    shortcuts.bind("`", "Show or hide the designer's panel", () => this.toggleVisible());
    shortcuts.bind("P", "Pause or go on", () => togglePause(this.game));
    shortcuts.bind(".", "Step one tick", () => this.step());
    shortcuts.bind("V", "Show or hide trigger volumes", () => this.toggleVolumes());
    shortcuts.bind("G", "Go to the selected element", () => this.editor.frameSelection());
    shortcuts.bind("Delete", "Delete the selected element", () => this.editor.deleteSelection());
    shortcuts.bind("Ctrl+Z", "Undo the last edit", () => this.editor.undo());
  }

  private toggleVisible(): void {
    const wasHidden = Boolean(this.element.hidden);
    this.setVisible(wasHidden);
  }

  private toggleVolumes(): void {
    this.volumes.toggle();
    this.volumesButton.ariaPressed = String(this.volumes.visible);
  }

  private step(): void {
    this.game.connection.design("step", {}).catch(toastError);
  }

  private restart(): void {
    this.game.connection.design("restart", {}).catch(toastError);
  }
}

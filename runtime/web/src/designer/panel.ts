// The designer's side panel: the clock's controls, and a tab for each tool.

import type { Game } from "../game";
import { button, h, mount, setText } from "../ui/dom";
import type { Keys } from "../ui/keys";
import { toastError } from "../ui/toasts";
import { Editor } from "./editor";
import { inspectorTab } from "./inspector";
import { logTab } from "./log";
import { mountRewind } from "./rewind";
import { consoleTab, stateTab, usageTab } from "./scripts";
import { speedChoice } from "./speed";
import { Volumes } from "./volumes";

/** How often the open tab is refreshed, in milliseconds. */
const REFRESH = 500;
const SPEEDS = [0.1, 0.25, 0.5, 1, 2];

export interface Tab {
  body: HTMLElement;
  /** Called as it opens, and then regularly while it is open. */
  refresh?: () => Promise<void>;
}

/** Adds the designer's tools to the page. They stay hidden until the server says that this client has the token. */
export function mountDesigner(game: Game, keys: Keys): void {
  const { connection } = game;
  const volumes = new Volumes(game);
  const editor = new Editor(game, volumes);
  const tabs: Record<string, Tab> = {
    Edit: inspectorTab(game, editor),
    Events: logTab(connection),
    State: stateTab(connection),
    Usage: usageTab(connection),
    Console: consoleTab(connection),
  };
  let open = "Events";
  const refresh = (): void => {
    if (!panel.hidden && game.status?.running) tabs[open]?.refresh?.().catch(() => undefined);
  };
  const show = (name: string): void => {
    open = name;
    for (const [own, { body }] of Object.entries(tabs)) body.hidden = own !== name;
    for (const tab of tabBar.children) tab.ariaPressed = String(tab.textContent === name);
    refresh();
  };
  const setVisible = (visible: boolean): void => {
    panel.hidden = timeline.hidden = !visible;
    for (const name of ["designing", "timed"]) document.body.classList.toggle(name, visible);
    refresh();
  };

  const togglePause = (): unknown => connection.design("pause", { paused: !game.status?.paused }).catch(toastError);
  const step = (): unknown => connection.design("step", {}).catch(toastError);
  const toggleVolumes = (): void => {
    volumes.toggle();
    volumesButton.ariaPressed = String(volumes.visible);
  };
  const pause = button("Pause", "Pause or go on (P)", togglePause);
  const volumesButton = button("Volumes", "Show the triggers' real volumes (V)", toggleVolumes);
  const speed = speedChoice(connection, SPEEDS);
  const timeline = mountRewind(game, keys);
  const restart = button("Restart", "Start the match again", () => connection.design("restart", {}).catch(toastError));
  const [tick, tabBar] = [
    h("span#tick"),
    h("nav", ...Object.keys(tabs).map((name) => button(name, name, () => show(name)))),
  ];
  const clock = h("div.row", pause, button("Step", "One tick (.)", step), speed, restart, volumesButton);
  const title = h(
    "header",
    h("strong", "Designer"),
    tick,
    button("×", "Hide (`)", () => setVisible(false)),
  );
  const panel = mount(h("aside#designer", title, clock, tabBar, ...Object.values(tabs).map(({ body }) => body)));

  connection.on("status", (status) => {
    setText(pause, status.paused ? "Play" : "Pause");
    pause.ariaPressed = String(status.paused);
  });
  connection.on("snapshot", (snapshot) => setText(tick, `tick ${snapshot.tick}`));
  connection.on("welcome", ({ designer }) => designer || setVisible(false));
  editor.onSelect(() => {
    if (!editor.selected) return;
    setVisible(true);
    show("Edit");
  });

  keys.bind("`", "Show or hide the designer's panel", () => setVisible(panel.hidden !== false));
  keys.bind("P", "Pause or go on", togglePause);
  keys.bind(".", "Step one tick", step);
  keys.bind("V", "Show or hide trigger volumes", toggleVolumes);
  keys.bind("G", "Go to the selected element", () => editor.frameSelection());
  keys.bind("Delete", "Delete the selected element", () => editor.deleteSelection());
  keys.bind("Ctrl+Z", "Undo the last edit", () => editor.undo());
  setInterval(refresh, REFRESH);
  setVisible(innerWidth >= 900);
  show(open);
}

// The scripts' HUD shows what scripts put on the screen: labels, menus and scoreboards.

import { isTyping, matchesShortcut } from "../controls/keyboard";
import type { Connection } from "../net/connection";
import type { FromServer, HudEntry } from "../net/messages";
import { createButton, createElement, createMeter, createTable, mount } from "./dom";
import { cssColor } from "./format";
import { toast } from "./toasts";

const ANCHORS = ["center", "top", "bottom", "left", "right", "topLeft", "topRight", "bottomLeft", "bottomRight"];

type LabelEntry = Extract<HudEntry, { kind: "label" }>;
type MenuEntry = Extract<HudEntry, { kind: "menu" }>;

interface ShownEntry {
  /** The element was rendered from this JSON. */
  json: string;
  element: HTMLElement;
}

export function mountScriptHud(connection: Connection): void {
  const hud = new ScriptHud(connection);
  const root = mount(hud.root);
  connection.on("hud", ({ entries }) => hud.update(entries));
  connection.on("status", ({ finished }) => root.classList.toggle("finished", finished));
  connection.on("notice", ({ text }) => toast(text));
  listenForScoreboardKey(root);
  listenForMenuKeys(root);
}

class ScriptHud {
  readonly root = createElement("div#script-hud");
  /** There is one container for each anchor of labels, one for menus, and one for scoreboards. */
  private readonly containers = new Map<string, HTMLElement>();
  private shown = new Map<string, ShownEntry>();

  constructor(private readonly connection: Connection) {
    for (const name of [...ANCHORS, "menus", "scoreboards"]) {
      const container = createElement(`div.anchor.${name}`);
      this.containers.set(name, container);
      this.root.append(container);
    }
  }

  /** Shows these entries and no others. An unchanged entry keeps its element, so that a click on it is not lost. */
  update(entries: FromServer["hud"]["entries"]): void {
    // An element that stays in its place is taken out of `leftovers`. The rest are removed at the end.
    const leftovers = this.shown;
    this.shown = new Map();
    for (const entry of entries) {
      const previous = leftovers.get(entry.id);
      // The server sends only the id of an entry that has not changed.
      if (!("kind" in entry)) {
        if (previous) this.shown.set(entry.id, previous);
        leftovers.delete(entry.id);
        continue;
      }

      const json = JSON.stringify(entry);
      const element = previous?.json === json ? previous.element : this.render(entry);
      const container = this.containerOf(entry);
      if (previous && previous.element.parentElement === container) {
        if (previous.element !== element) previous.element.replaceWith(element);
        leftovers.delete(entry.id);
      } else if (container) {
        container.append(element);
      }
      this.shown.set(entry.id, { json, element });
    }
    for (const { element } of leftovers.values()) element.remove();
  }

  private containerOf(entry: HudEntry): HTMLElement | undefined {
    if (entry.kind === "label") return this.containers.get(entry.anchor);
    return this.containers.get(entry.kind === "menu" ? "menus" : "scoreboards");
  }

  private render(entry: HudEntry): HTMLElement {
    if (entry.kind === "scoreboard") return createTable(entry.columns, entry.rows);
    if (entry.kind === "menu") return renderMenu(entry, this.connection);
    return renderLabel(entry);
  }
}

function renderLabel({ text, progress, color }: LabelEntry): HTMLElement {
  const label = createElement("div.label", text);
  if (progress !== undefined) label.append(createMeter(progress));
  label.style.color = color ? cssColor(color) : "";
  return label;
}

function renderMenu({ title, options }: MenuEntry, connection: Connection): HTMLElement {
  const menu = createElement("div.menu", createElement("h3", title));
  for (const [i, option] of options.entries()) {
    // An option without a key of its own is chosen by its number.
    const key = option.key ?? `${i + 1}`;
    const button = createButton(`${key}  ${option.label}`, option.command, () => connection.command(option.command));
    button.dataset.key = key;
    menu.append(button);
  }
  return menu;
}

/** Shows the scoreboards while Tab is held. */
function listenForScoreboardKey(root: HTMLElement): void {
  addEventListener("keydown", (event) => {
    if (event.code !== "Tab" || isTyping(event)) return;
    // Inside a panel, Tab keeps its usual job of moving the focus.
    if (document.activeElement?.closest("#designer, #faults")) return;
    event.preventDefault();
    root.classList.add("scores");
  });
  addEventListener("keyup", ({ code }) => {
    if (code === "Tab") root.classList.remove("scores");
  });
  // A window that has lost the focus never hears of the key's release.
  addEventListener("blur", () => root.classList.remove("scores"));
}

/** Clicks a menu's option when its key is pressed. */
function listenForMenuKeys(root: HTMLElement): void {
  addEventListener("keydown", (event) => {
    if (isTyping(event)) return;
    const buttons = root.querySelectorAll<HTMLButtonElement>(".menu button");
    const chosen = [...buttons].find(({ dataset }) => matchesShortcut(event, dataset.key ?? ""));
    if (!chosen) return;
    event.preventDefault();
    chosen.click();
  });
}

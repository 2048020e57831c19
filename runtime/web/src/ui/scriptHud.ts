// What scripts put on the screen: labels, menus and scoreboards.

import { isKey, isTyping } from "../controls";
import type { Connection } from "../net/connection";
import type { HudEntry } from "../net/messages";
import { button, css, h, mount, table } from "./dom";
import { toast } from "./toasts";

const ANCHORS = ["center", "top", "bottom", "left", "right", "topLeft", "topRight", "bottomLeft", "bottomRight"];

export function mountScriptHud(connection: Connection): void {
  const places = new Map([...ANCHORS, "menus", "scoreboards"].map((name) => [name, h(`div.anchor.${name}`)]));
  const root = mount(h("div#script-hud", ...places.values()));
  /** Each entry's element, and what it was made from. One that has not changed is left alone, so that it can be clicked. */
  let shown = new Map<string, [json: string, HTMLElement]>();

  const render = (entry: HudEntry): HTMLElement => {
    if (entry.kind === "scoreboard") return table(entry.columns, entry.rows);
    if (entry.kind === "menu") {
      const options = entry.options.map(({ label, command, key }, at) => {
        const option = button(`${key ?? at + 1}  ${label}`, command, () => connection.command(command));
        option.dataset.key = key ?? `${at + 1}`;
        return option;
      });
      return h("div.menu", h("h3", entry.title), ...options);
    }
    const label = h(
      "div.label",
      entry.text,
      entry.progress !== undefined && Object.assign(h("meter"), { value: entry.progress }),
    );
    label.style.color = entry.color ? css(entry.color) : "";
    return label;
  };

  connection.on("hud", ({ entries }) => {
    const earlier = shown;
    shown = new Map();
    for (const entry of entries) {
      const [json, [oldJson, old]] = [JSON.stringify(entry), earlier.get(entry.id) ?? []];
      if (entry.kind === undefined) {
        if (old) shown.set(entry.id, [oldJson ?? "", old]);
        earlier.delete(entry.id);
        continue;
      }
      const element = old && oldJson === json ? old : render(entry);
      const place = places.get(entry.kind === "label" ? entry.anchor : `${entry.kind}s`);
      if (old && old.parentElement === place) {
        if (old !== element) old.replaceWith(element);
        earlier.delete(entry.id);
      } else {
        place?.append(element);
      }
      shown.set(entry.id, [json, element]);
    }
    for (const [, gone] of earlier.values()) gone.remove();
  });
  connection.on("status", ({ finished }) => root.classList.toggle("finished", finished));
  connection.on("notice", ({ text }) => toast(text));

  addEventListener("keydown", (event) => {
    if (isTyping(event)) return;
    // With a control in focus, Tab moves on to the next, as everywhere.
    if (event.code === "Tab" && !document.activeElement?.closest("#designer, #faults")) {
      event.preventDefault();
      root.classList.add("scores");
    }
    const options = root.querySelectorAll<HTMLButtonElement>(".menu button");
    const chosen = [...options].find(({ dataset }) => isKey(event, dataset.key ?? ""));
    if (!chosen) return;
    event.preventDefault();
    chosen.click();
  });
  addEventListener("keyup", ({ code }) => code === "Tab" && root.classList.remove("scores"));
}

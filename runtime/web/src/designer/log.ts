// The event log.

import type { Connection } from "../net/connection";
import type { LogEntry } from "../net/messages";
import { button, h } from "../ui/dom";
import { toast } from "../ui/toasts";
import type { Tab } from "./panel";

const KEPT = 5000;
const SHOWN = 200;

/** Whether an entry has every word of a filter, and none of the words that begin with a minus. */
function passes({ kind, name, text }: LogEntry, filter: string): boolean {
  const line = `${kind} ${name} ${text}`.toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => (/^-./.test(word) ? !line.includes(word.slice(1)) : line.includes(word)));
}

export function logTab(connection: Connection): Tab {
  const placeholder = "Filter: pickup -respawned";
  const filter = Object.assign(h("input#log-filter"), {
    placeholder,
    ariaLabel: placeholder,
    value: "-player:pressed -player:released",
  });
  const list = h("div.scroll#log");
  let entries: LogEntry[] = [];

  const append = (more: LogEntry[]): void => {
    const follows = list.scrollTop + list.clientHeight >= list.scrollHeight - 30;
    const wanted = more.filter((entry) => passes(entry, filter.value)).slice(-SHOWN);
    list.append(
      ...wanted.map(({ tick, kind, name, text }) =>
        h(`div.entry.${kind}`, h("time", String(tick)), h("b", name), ` ${text}`),
      ),
    );
    while (list.children.length > SHOWN) list.firstElementChild?.remove();
    if (follows) list.scrollTop = list.scrollHeight;
  };
  let unseen = 0;
  const redraw = (): void => {
    list.replaceChildren();
    append(entries);
    unseen = 0;
  };
  filter.addEventListener("input", redraw);
  connection.on("log", (log) => {
    if (log.replace) {
      entries = [];
      redraw();
    }
    entries.push(...log.entries);
    unseen += log.entries.length;
    if (entries.length > 2 * KEPT) entries = entries.slice(-KEPT);
    for (const { kind, text } of log.entries) if (kind === "error") toast(text, "error");
  });

  const clear = button("Clear", "Empty the log", () => {
    entries = [];
    redraw();
  });
  return {
    body: h("section", h("div.row", filter, clear), list),
    // Lines are drawn in batches, since a busy match makes hundreds in a second.
    refresh: () => {
      if (unseen > 0) append(entries.slice(-unseen));
      unseen = 0;
      return Promise.resolve();
    },
  };
}

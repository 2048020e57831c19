// The Events tab shows the event log, with a filter.

import type { Connection } from "../net/connection";
import type { FromServer, LogEntry } from "../net/messages";
import { createButton, createElement } from "../ui/dom";
import { toast } from "../ui/toasts";
import type { Tab } from "./tabs";

/** When the log has grown to twice this many entries, it is cut back to this many. */
const RETAINED_ENTRIES = 5000;
const MAX_SHOWN_ENTRIES = 200;
/** The list scrolls along with new entries while it is within this many pixels of its end. */
const AUTO_SCROLL_MARGIN = 30;
const FILTER_HINT = "Filter: pickup -respawned";
const DEFAULT_FILTER = "-player:pressed -player:released";

export function createLogTab(connection: Connection): Required<Tab> {
  const log = new EventLog();
  connection.on("log", (message) => log.receive(message));
  return {
    body: log.body,
    // Entries are drawn at each refresh and not as they arrive, since a busy match makes hundreds in a second.
    refresh: (): Promise<void> => {
      log.drawNewEntries();
      return Promise.resolve();
    },
  };
}

class EventLog {
  readonly body: HTMLElement;
  private readonly filter = createElement("input#log-filter");
  private readonly list = createElement("div.scroll#log");
  private entries: LogEntry[] = [];
  /** This many entries at the end of `entries` have not been drawn yet. */
  private undrawnCount = 0;

  constructor() {
    this.filter.placeholder = FILTER_HINT;
    this.filter.ariaLabel = FILTER_HINT;
    this.filter.value = DEFAULT_FILTER;
    this.filter.addEventListener("input", () => this.redraw());
    const clearButton = createButton("Clear", "Empty the log", () => this.clear());
    this.body = createElement("section", createElement("div.row", this.filter, clearButton), this.list);
  }

  receive(message: FromServer["log"]): void {
    if (message.replace) this.clear();
    this.entries.push(...message.entries);
    this.undrawnCount += message.entries.length;
    if (this.entries.length > 2 * RETAINED_ENTRIES) this.entries = this.entries.slice(-RETAINED_ENTRIES);
    for (const { kind, text } of message.entries) {
      if (kind === "error") toast(text, "error");
    }
  }

  drawNewEntries(): void {
    if (this.undrawnCount > 0) this.append(this.entries.slice(-this.undrawnCount));
    this.undrawnCount = 0;
  }

  private clear(): void {
    this.entries = [];
    this.redraw();
  }

  private redraw(): void {
    this.list.replaceChildren();
    this.append(this.entries);
    this.undrawnCount = 0;
  }

  private append(entries: LogEntry[]): void {
    const { list } = this;
    const wasAtEnd = list.scrollTop + list.clientHeight >= list.scrollHeight - AUTO_SCROLL_MARGIN;
    const matching = entries.filter((entry) => matchesFilter(entry, this.filter.value));
    list.append(...matching.slice(-MAX_SHOWN_ENTRIES).map(renderEntry));
    while (list.firstElementChild && list.children.length > MAX_SHOWN_ENTRIES) list.firstElementChild.remove();
    if (wasAtEnd) list.scrollTop = list.scrollHeight;
  }
}

function renderEntry({ tick, kind, name, text }: LogEntry): HTMLElement {
  return createElement(`div.entry.${kind}`, createElement("time", String(tick)), createElement("b", name), ` ${text}`);
}

/** Returns whether an entry has every word of a filter, and none of the words that begin with a minus. */
function matchesFilter({ kind, name, text }: LogEntry, filter: string): boolean {
  const line = `${kind} ${name} ${text}`.toLowerCase();
  const words = filter.toLowerCase().split(/\s+/);
  return words.every((word) => {
    const isExclusion = word.startsWith("-") && word.length > 1;
    return isExclusion ? !line.includes(word.slice(1)) : line.includes(word);
  });
}

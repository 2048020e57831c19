// The fault overlay covers the game, and shows a designer why the files do not load.

import type { Connection } from "../net/connection";
import type { Fault } from "../net/messages";
import { createButton, createElement, mount, setText } from "./dom";
import { toast } from "./toasts";

export function mountFaultOverlay(connection: Connection): void {
  const title = createElement("h2");
  const list = createElement("div");
  const hideButton = createButton("Hide", "Esc", () => {
    overlay.hidden = true;
  });
  const overlay = mount(createElement("div#faults", createElement("header", title, hideButton), list));
  overlay.hidden = true;
  overlay.role = "alert";

  connection.on("faults", ({ faults }) => {
    list.replaceChildren(...faults.map(renderFault));
    overlay.hidden = faults.length === 0;
  });
  connection.on("status", ({ running }) => {
    const advice = running ? "The match plays on without it." : "Save a fix to start.";
    setText(title, `This does not load. ${advice}`);
    // The overlay can be hidden only while there is a match behind it.
    hideButton.hidden = !running;
  });
  connection.on("reloaded", ({ mods, milliseconds }) => {
    if (mods.length > 0) toast(`Reloaded ${mods.join(", ")} in ${milliseconds.toFixed(0)} ms`, "good");
    else toast("The files are in order", "good");
  });
  addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && !hideButton.hidden) overlay.hidden = true;
  });
}

function renderFault({ mod, file, line, column, message, help, excerpt, traceback }: Fault): HTMLElement {
  // The place reads `mod/file:line:column`, without the parts that are unknown.
  const path = [mod, file].filter(Boolean).join("/");
  const place = [path, line, column].filter(Boolean).join(":");
  const section = createElement("section", createElement("div.place", place), createElement("div.message", message));
  if (excerpt) {
    const [before, faultyText, after] = excerpt;
    const lineNumber = createElement("span.line", `${line ?? ""} `);
    // A space is marked if the fault has no text of its own, so that the mark is still visible.
    section.append(createElement("pre", lineNumber, before, createElement("mark", faultyText || " "), after));
  }
  if (help !== null) section.append(createElement("div.help", help));
  if (traceback !== undefined) section.append(createElement("pre.traceback", traceback));
  return section;
}

// The State tab and the Console tab look inside the scripts of one mod.

import type { Connection } from "../net/connection";
import { createElement, setOptions, setText } from "../ui/dom";
import { errorMessage, formatJson } from "../ui/format";
import { createPrompt } from "../ui/prompt";
import type { Tab } from "./tabs";

/** A mod's State or a console entry is cut off after this many characters. */
const MAX_TEXT_LENGTH = 50_000;
const MAX_CONSOLE_ENTRIES = 300;

/** Creates a drop-down of the mods, in which the map's own mod is selected at first. */
function createModSelect(connection: Connection): HTMLSelectElement {
  const select = createElement("select");
  select.ariaLabel = "Mod";
  connection.on("workshop", ({ mods, mapMod }) => setOptions(select, mods, mapMod));
  return select;
}

export function createStateTab(connection: Connection): Tab {
  const modSelect = createModSelect(connection);
  const output = createElement("pre.scroll#state");

  async function refresh(): Promise<void> {
    // If the request fails, its error is shown in place of the State.
    const text = await connection.design("state", { mod: modSelect.value }).then(formatJson, errorMessage);
    setText(output, text.slice(0, MAX_TEXT_LENGTH));
  }

  modSelect.addEventListener("change", () => void refresh());
  return { body: createElement("section", createElement("div.row", modSelect), output), refresh };
}

export function createConsoleTab(connection: Connection): Tab {
  const modSelect = createModSelect(connection);
  const output = createElement("div.scroll#console-output");

  function appendEntry(kind: "asked" | "result" | "error" | "print", text: string): void {
    output.append(createElement(`pre.entry.${kind}`, text.slice(0, MAX_TEXT_LENGTH)));
    const oldest = output.firstElementChild;
    if (oldest && output.children.length > MAX_CONSOLE_ENTRIES) oldest.remove();
    output.scrollTop = output.scrollHeight;
  }

  function appendResults(results: unknown[]): void {
    if (results.length === 0) return;
    appendEntry("result", results.map((result) => formatJson(result)).join(", "));
  }

  function evaluate(code: string): void {
    if (code === "") return;
    const mod = modSelect.value;
    appendEntry("asked", `${mod}> ${code}`);
    connection
      .design("evaluate", { mod, code })
      .then(appendResults, (error: unknown) => appendEntry("error", errorMessage(error)));
  }

  connection.on("log", ({ entries }) => {
    for (const { kind, name, text } of entries) {
      if (kind === "print" && name === modSelect.value) appendEntry("print", text);
    }
  });
  const input = createPrompt("console", "Lua, such as Players.all()", evaluate);
  return { body: createElement("section", output, createElement("div.row", modSelect, input)) };
}

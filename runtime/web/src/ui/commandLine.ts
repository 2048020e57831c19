// The command line is where players type commands. It suggests the commands that match what they have typed.

import type { Connection } from "../net/connection";
import { rename } from "../net/identity";
import { createElement, mount } from "./dom";
import { createPrompt } from "./prompt";
import type { Shortcuts } from "./shortcuts";

const MAX_SUGGESTIONS = 8;

export function mountCommandLine(connection: Connection, shortcuts: Shortcuts): void {
  const input = createPrompt("command", "Type a command", (line) => {
    runCommand(connection, line);
    input.blur();
  });
  const suggestions = createElement("div.matches");
  const bar = mount(createElement("div#command-line", suggestions, input));
  bar.hidden = true;

  function updateSuggestions(): void {
    const typedName = input.value.replace(/^\//, "").split(" ")[0] ?? "";
    const matches = shortcuts.commands.filter(([name]) => name.startsWith(typedName)).slice(0, MAX_SUGGESTIONS);
    suggestions.replaceChildren(
      ...matches.map(([name, { help }]) => createElement("div", createElement("code", name), ` ${help}`)),
    );
  }

  input.addEventListener("input", updateSuggestions);
  input.addEventListener("blur", () => {
    bar.hidden = true;
  });
  shortcuts.bind("Enter", "Type a command", () => {
    bar.hidden = false;
    input.focus();
    updateSuggestions();
  });
}

/** Sends a command to the server. The client handles `/name` itself, because a name is sent only when connecting. */
function runCommand(connection: Connection, line: string): void {
  const newName = /^\/?name\s+(.+)/.exec(line)?.[1];
  if (newName !== undefined) {
    rename(newName);
    connection.open();
  } else if (line !== "") {
    connection.command(line);
  }
}

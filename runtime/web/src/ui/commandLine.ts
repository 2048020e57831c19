// The line on which players type commands.

import type { Connection } from "../net/connection";
import { rename } from "../net/identity";
import { h, mount } from "./dom";
import type { Keys } from "./keys";
import { prompt } from "./prompt";

export function mountCommandLine(connection: Connection, keys: Keys): void {
  const input = prompt("command", "Type a command", (line) => {
    const name = /^\/?name\s+(.+)/.exec(line)?.[1];
    if (name !== undefined) {
      rename(name);
      connection.open();
    } else if (line) {
      connection.command(line);
    }
    input.blur();
  });
  const matches = h("div.matches");
  const bar = mount(Object.assign(h("div#command-line", matches, input), { hidden: true }));
  const suggest = (): void => {
    const typed = input.value.replace(/^\//, "").split(" ")[0] ?? "";
    const found = keys.commands.filter(([name]) => name.startsWith(typed)).slice(0, 8);
    matches.replaceChildren(...found.map(([name, { help }]) => h("div", h("code", name), ` ${help}`)));
  };
  input.addEventListener("input", suggest);
  input.addEventListener("blur", () => (bar.hidden = true));
  keys.bind("Enter", "Type a command", () => {
    bar.hidden = false;
    input.focus();
    suggest();
  });
}

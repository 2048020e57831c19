// A line of input that remembers what was typed.

import { h } from "./dom";

export function prompt(id: string, placeholder: string, submit: (line: string) => void): HTMLInputElement {
  const input = Object.assign(h(`input#${id}`), {
    placeholder,
    ariaLabel: placeholder,
    spellcheck: false,
    autocomplete: "off",
  });
  const history: string[] = [];
  let at = 0;
  input.addEventListener("keydown", (event) => {
    const line = input.value.trim();
    if (event.key === "Enter") {
      at = line ? history.push(line) : history.length;
      input.value = "";
      submit(line);
    } else if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      event.preventDefault();
      at = Math.max(0, Math.min(history.length, at + (event.key === "ArrowUp" ? -1 : 1)));
      input.value = history[at] ?? "";
    } else if (event.key === "Escape") {
      input.blur();
    }
  });
  return input;
}

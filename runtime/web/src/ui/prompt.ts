// A prompt is a line of input with a history, through which the up and down arrows move.

import { MathUtils } from "three";
import { createElement } from "./dom";

export function createPrompt(id: string, placeholder: string, onSubmit: (line: string) => void): HTMLInputElement {
  const input = createElement(`input#${id}`);
  input.placeholder = placeholder;
  input.ariaLabel = placeholder;
  input.spellcheck = false;
  input.autocomplete = "off";

  const history: string[] = [];
  // An index one past the end of the history stands for a new, empty line.
  let historyIndex = 0;

  function submit(): void {
    const line = input.value.trim();
    if (line !== "") history.push(line);
    historyIndex = history.length;
    input.value = "";
    onSubmit(line);
  }

  function moveThroughHistory(step: number): void {
    historyIndex = MathUtils.clamp(historyIndex + step, 0, history.length);
    input.value = history[historyIndex] ?? "";
  }

  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      submit();
    } else if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      event.preventDefault();
      moveThroughHistory(event.key === "ArrowUp" ? -1 : 1);
    } else if (event.key === "Escape") {
      input.blur();
    }
  });
  return input;
}

// Building the page. Strings become text nodes, so nothing that a mod or a player writes can become markup.

import type { Rgba } from "../net/messages";

type Child = Node | string | false | null | undefined;

/** An element: `h("div.panel.open", "text")`. A `#` in place of a dot gives its id. */
export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K | `${K}${"." | "#"}${string}`,
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const [name, ...marks] = tag.split(/(?=[.#])/);
  const element = document.createElement(name as K);
  for (const mark of marks) {
    if (mark.startsWith("#")) element.id = mark.slice(1);
    else element.classList.add(mark.slice(1));
  }
  element.append(...children.filter((child) => typeof child === "string" || child instanceof Node));
  return element;
}

/** Adds an element to the page. */
export function mount<E extends HTMLElement>(element: E): E {
  return document.body.appendChild(element);
}

/** A button that gives the keys back to the game once it has been clicked. */
export function button(label: string, title: string, action: () => unknown): HTMLButtonElement {
  const element = Object.assign(h("button", label), { title, type: "button" });
  element.addEventListener("click", ({ detail }) => {
    if (detail > 0) element.blur();
    action();
  });
  return element;
}

export function table(head: string[], rows: Child[][]): HTMLTableElement {
  const heading = head.length > 0 && h("thead", h("tr", ...head.map((cell) => h("th", cell))));
  return h("table", heading, h("tbody", ...rows.map((row) => h("tr", ...row.map((cell) => h("td", cell))))));
}

/** Sets an element's text, unless it is that already, which would lose a selection in it. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Gives a drop-down these choices, and keeps the chosen one if it is among them. */
export function setChoices(select: HTMLSelectElement, choices: string[], preferred: string): void {
  const chosen = choices.includes(select.value) ? select.value : preferred;
  select.replaceChildren(...choices.map((choice) => new Option(choice, choice, false, choice === chosen)));
}

export function css({ r, g, b, a }: Rgba): string {
  return `rgb(${r * 255} ${g * 255} ${b * 255} / ${a})`;
}

/** JSON that fits a narrow panel: what is short stays on one line. */
export function showJson(value: unknown, indent = ""): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  const isList = Array.isArray(value);
  const parts = Object.entries(value).map(
    ([key, inner]) => (isList ? "" : `${key}: `) + showJson(inner, `${indent}  `),
  );
  const [open, close] = isList ? ["[", "]"] : ["{", "}"];
  const line = parts.join(", ");
  if (line.length < 40 && !line.includes("\n")) return open + line + close;
  return `${open}\n${parts.map((part) => `${indent}  ${part}`).join(",\n")}\n${indent}${close}`;
}

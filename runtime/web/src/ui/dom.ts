// These helpers build the page. Strings become text nodes, so nothing that a mod or a player writes can become markup.

/** A child that is `null` or `undefined` is left out. */
type Child = Node | string | null | undefined;

/** Creates an element from a selector such as `div.panel.open` or `span#speed`, and appends the children to it. */
export function createElement<K extends keyof HTMLElementTagNameMap>(
  selector: K | `${K}${"." | "#"}${string}`,
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const [tagName, ...qualifiers] = selector.split(/(?=[.#])/);
  const element = document.createElement(tagName as K);
  for (const qualifier of qualifiers) {
    const name = qualifier.slice(1);
    if (qualifier.startsWith("#")) element.id = name;
    else element.classList.add(name);
  }
  element.append(...children.filter((child) => typeof child === "string" || child instanceof Node));
  return element;
}

/** Adds an element to the end of the page, and returns it. */
export function mount<E extends HTMLElement>(element: E): E {
  return document.body.appendChild(element);
}

/** Creates a button that gives the keyboard back to the game after a mouse click. */
export function createButton(label: string, title: string, onClick: () => unknown): HTMLButtonElement {
  const button = createElement("button", label);
  button.title = title;
  button.type = "button";
  button.addEventListener("click", (event) => {
    // A click that comes from the keyboard has a `detail` of 0, and keeps the focus.
    if (event.detail > 0) button.blur();
    onClick();
  });
  return button;
}

/** Creates a meter that is empty at 0 and full at 1. */
export function createMeter(value: number): HTMLMeterElement {
  const meter = createElement("meter");
  meter.value = value;
  return meter;
}

/** Creates a table. It has no header row if there are no headings. */
export function createTable(headings: string[], rows: Child[][]): HTMLTableElement {
  const table = createElement("table");
  if (headings.length > 0) table.append(createElement("thead", createRow("th", headings)));
  table.append(createElement("tbody", ...rows.map((cells) => createRow("td", cells))));
  return table;
}

function createRow(cellTag: "th" | "td", cells: Child[]): HTMLTableRowElement {
  return createElement("tr", ...cells.map((cell) => createElement(cellTag, cell)));
}

/** Sets an element's text only if it has changed, because setting it clears the user's selection. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Replaces a drop-down's options. The selection stays if it is still among them, and otherwise becomes `fallback`. */
export function setOptions(select: HTMLSelectElement, values: string[], fallback: string): void {
  const selected = values.includes(select.value) ? select.value : fallback;
  select.replaceChildren(...values.map((value) => new Option(value, value, false, value === selected)));
}

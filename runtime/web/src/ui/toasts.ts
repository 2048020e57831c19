// Toasts are short messages that disappear by themselves.

import { createElement, mount } from "./dom";
import { errorMessage } from "./format";

const MAX_TOASTS = 5;
const DURATION_MS = { info: 3500, good: 2500, error: 8000 };

const list = mount(createElement("div#toasts"));
list.role = "status";

export function toast(text: string, kind: keyof typeof DURATION_MS = "info"): void {
  const element = createElement(`div.toast.${kind}`, text);
  list.append(element);
  const oldest = list.firstElementChild;
  if (oldest && list.children.length > MAX_TOASTS) oldest.remove();
  setTimeout(() => element.remove(), DURATION_MS[kind]);
}

/** Shows an error, such as the reason why the server refused a request. */
export function toastError(error: unknown): void {
  toast(errorMessage(error), "error");
}

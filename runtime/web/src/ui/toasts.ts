// Short messages that go by themselves.

import { h, mount } from "./dom";

const MOST = 5;
const MILLISECONDS = { info: 3500, good: 2500, error: 8000 };

const list = mount(Object.assign(h("div#toasts"), { role: "status" }));

export function toast(text: string, kind: keyof typeof MILLISECONDS = "info"): void {
  const element = list.appendChild(h(`div.toast.${kind}`, text));
  if (list.children.length > MOST) list.firstElementChild?.remove();
  setTimeout(() => element.remove(), MILLISECONDS[kind]);
}

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Shows why a request was refused. */
export function toastError(error: unknown): void {
  toast(reason(error), "error");
}

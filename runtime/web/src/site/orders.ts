// Orders are what the operator tells the server to do, such as a kick or a change of map. One is sent at a time.

import { createButton } from "../ui/dom";
import { sendOrder } from "./api";

export class Orders {
  private isSending = false;

  /** `refusalNotice` shows why the last order was refused. */
  constructor(private readonly refusalNotice: HTMLElement) {}

  /** Creates a button that sends an order. `buildOrder` is called at the click, so it can read the page's fields. */
  button(label: string, buildOrder: () => object): HTMLButtonElement {
    const button = createButton(label, label, () => this.send(buildOrder()));
    button.addEventListener("click", ignoreRepeatedClick, { capture: true });
    return button;
  }

  private async send(order: object): Promise<void> {
    if (this.isSending) return;
    this.isSending = true;
    try {
      await sendOrder(order);
      this.refusalNotice.replaceChildren();
    } catch (error) {
      const closeButton = createButton("Close", "Close", () => this.refusalNotice.replaceChildren());
      this.refusalNotice.replaceChildren((error as Error).message, closeButton);
    }
    this.isSending = false;
  }
}

/** Stops the second click of a double click, which may land on another button once the first has changed the page. */
function ignoreRepeatedClick(event: MouseEvent): void {
  if (event.detail > 1) event.stopImmediatePropagation();
}

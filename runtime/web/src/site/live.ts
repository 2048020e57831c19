// These helpers keep the parts of a page up to date with the server.

const POLL_INTERVAL_MS = 1000;

/** Calls `refresh` once. If it fails, `notice` says why, and otherwise `notice` is cleared. */
export async function refreshWithNotice(notice: HTMLElement, refresh: () => Promise<void>): Promise<void> {
  try {
    await refresh();
    notice.replaceChildren();
  } catch (error) {
    // `fetch` throws a TypeError when it cannot reach the server.
    const message = error instanceof TypeError ? "The server does not answer." : (error as Error).message;
    notice.replaceChildren(message);
  }
}

/** Calls `refresh` now, and again a second after each call has finished. While it fails, `notice` says why. */
export function startPolling(notice: HTMLElement, refresh: () => Promise<void>): void {
  async function poll(): Promise<void> {
    await refreshWithNotice(notice, refresh);
    setTimeout(() => void poll(), POLL_INTERVAL_MS);
  }

  void poll();
}

/** A live section renders its children again only when its data changes, so that they can be clicked and selected. */
export class LiveSection<T> {
  private renderedJson = "";

  constructor(
    readonly element: HTMLElement,
    private readonly render: (data: T) => (Node | string)[],
  ) {}

  update(data: T): void {
    const json = JSON.stringify(data);
    if (json === this.renderedJson) return;
    this.renderedJson = json;
    this.element.replaceChildren(...this.render(data));
  }
}

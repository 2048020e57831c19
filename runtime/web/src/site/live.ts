// Parts of a page that follow the server.

const POLL = 1000;

/** Calls `refresh` now and then every second. While that fails, `notice` says why. */
export function poll(notice: HTMLElement, refresh: () => Promise<void>): () => Promise<void> {
  const once = (): Promise<void> =>
    refresh().then(
      () => notice.replaceChildren(),
      (error: unknown) =>
        notice.replaceChildren(error instanceof TypeError ? "The server does not answer." : (error as Error).message),
    );
  const again = (): unknown => once().finally(() => setTimeout(again, POLL));
  again();
  return once;
}

/** Fills `parent` anew only when `data` has changed, so that what is in it can be clicked and selected. */
export function follow<T>(parent: HTMLElement, render: (data: T) => (Node | string)[]): (data: T) => void {
  let shown = "";
  return (data) => {
    if (shown !== (shown = JSON.stringify(data))) parent.replaceChildren(...render(data));
  };
}

// This module holds what the side panel and its tabs share.

/** The side panel starts open only in a window that is at least this wide, in CSS pixels. */
export const MIN_WINDOW_WIDTH_FOR_PANEL = 900;

export interface Tab {
  body: HTMLElement;
  /** The panel calls this function as the tab opens, and then regularly while it is open. */
  refresh?: () => Promise<void>;
}

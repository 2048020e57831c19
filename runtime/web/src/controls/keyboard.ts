// This module answers questions about keyboard events.

/** Returns whether an event is meant for a text field or a drop-down, and not for the game. */
export function isTyping({ target }: Event): boolean {
  return target instanceof HTMLElement && target.matches("input:not([type=checkbox], [type=range]), textarea, select");
}

/** Returns whether an event is a press of a shortcut such as "P" or "Ctrl+Z". */
export function matchesShortcut(event: KeyboardEvent, shortcut: string): boolean {
  const expected = shortcut.toLowerCase();
  const modifier = event.ctrlKey || event.metaKey ? "ctrl+" : "";
  // The keydown event that a browser sends as it autofills a field may have no key.
  const key = event.key as string | undefined;
  if (key !== undefined && modifier + key.toLowerCase() === expected) return true;
  // A digit also matches by its place on the keyboard, because some layouts need Shift to type it.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  return digit !== undefined && modifier + digit === expected;
}

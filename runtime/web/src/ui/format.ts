// These helpers turn values into text for the page.

import type { Color } from "../net/messages";

/** An array or an object stays on one line if its contents are shorter than this many characters. */
const MAX_INLINE_LENGTH = 40;

export function cssColor(color: Color): string {
  return `rgb(${color.r * 255} ${color.g * 255} ${color.b * 255} / ${color.a})`;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Formats a value like JSON for a narrow panel. Keys have no quotes, and short arrays and objects stay on one line. */
export function formatJson(value: unknown, indent = ""): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  const isArray = Array.isArray(value);
  const innerIndent = `${indent}  `;
  const entries = Object.entries(value).map(([key, child]) => {
    const text = formatJson(child, innerIndent);
    return isArray ? text : `${key}: ${text}`;
  });

  const open = isArray ? "[" : "{";
  const close = isArray ? "]" : "}";
  const inline = entries.join(", ");
  if (inline.length < MAX_INLINE_LENGTH && !inline.includes("\n")) return open + inline + close;
  const lines = entries.map((entry) => innerIndent + entry).join(",\n");
  return `${open}\n${lines}\n${indent}${close}`;
}

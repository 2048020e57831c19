// The tick chart shows how long a room's ticks take, with one bar for each second.

import { createElement, setText } from "../ui/dom";
import type { TickSample } from "./api";

const WIDTH_PIXELS = 960;
const HEIGHT_PIXELS = 140;
const SECONDS_SHOWN = 120;
const BAR_SPACING_PIXELS = WIDTH_PIXELS / SECONDS_SHOWN;
/** The top of the chart stands for the longest tick, but never for less than this. */
const MIN_TOP_MS = 1;
const LONGEST_COLOR = "#ff9b2f77";
const MEAN_COLOR = "#57d98a";

export class TickChart {
  private readonly canvas = createElement("canvas");
  private readonly caption = createElement("figcaption");
  readonly element = createElement("figure", this.canvas, this.caption);

  constructor() {
    this.canvas.width = WIDTH_PIXELS;
    this.canvas.height = HEIGHT_PIXELS;
  }

  /** Draws the samples, which are ordered from the oldest. The newest is at the right edge. */
  draw(samples: TickSample[]): void {
    const context = this.canvas.getContext("2d");
    if (!context) return;
    const topMs = Math.max(MIN_TOP_MS, ...samples.map(([, longestMs]) => longestMs));
    const firstColumn = SECONDS_SHOWN - samples.length;
    context.clearRect(0, 0, WIDTH_PIXELS, HEIGHT_PIXELS);
    for (const [i, [meanMs, longestMs]] of samples.entries()) {
      drawBar(context, firstColumn + i, longestMs / topMs, LONGEST_COLOR);
      drawBar(context, firstColumn + i, meanMs / topMs, MEAN_COLOR);
    }
    const newest = describeSample(samples.at(-1));
    setText(this.caption, `Tick time by the second: ${newest}. The top is ${topMs.toFixed(1)} ms.`);
  }
}

/** Draws a bar up from the bottom edge, over this fraction of the chart's height. */
function drawBar(context: CanvasRenderingContext2D, column: number, fraction: number, color: string): void {
  context.fillStyle = color;
  context.fillRect(column * BAR_SPACING_PIXELS, HEIGHT_PIXELS, BAR_SPACING_PIXELS - 1, -fraction * HEIGHT_PIXELS);
}

function describeSample(sample: TickSample | undefined): string {
  if (!sample) return "no ticks yet";
  const [meanMs, longestMs] = sample;
  return `mean ${meanMs.toFixed(2)} ms (green), longest ${longestMs.toFixed(2)} ms (orange)`;
}

// The scrubber is a slider for the time in a match. It has a coloured mark for each event.

import type { TimelineReport } from "../net/messages";
import { createElement, setText } from "../ui/dom";

/** An event's mark has the colour of the first pattern that matches the event's name. */
const MARK_COLORS = [
  { pattern: /error|failed|died|wrecked/, color: "#ff6b62" },
  { pattern: /consumed/, color: "#57d98a" },
  { pattern: /checkpoint|finished|round|lap/, color: "#ff9b2f" },
  { pattern: /^mod:/, color: "#6cb4ff" },
];
const DEFAULT_MARK_COLOR = "#9aa3b2";
const LOOP_COLOR = "#6cb4ff55";

/** These sizes are in the canvas's own pixels. The style sheet stretches the canvas over the track. */
const CANVAS_WIDTH = 1000;
const CANVAS_HEIGHT = 1;
const MARK_WIDTH = 3;
/** The tooltip names the events within this fraction of the track from the pointer. */
const TOOLTIP_RANGE = 0.005;

export class Scrubber {
  private readonly slider = createElement("input#scrub");
  private readonly canvas = createElement("canvas");
  private readonly clock = createElement("time#clock");
  private readonly shortfall = createElement("div#shortfall");
  readonly element = createElement(
    "div.scrubber",
    this.shortfall,
    createElement("div.track", this.canvas, this.slider),
    this.clock,
  );
  private report: TimelineReport | undefined;
  /** The user has dragged to this tick, and it has not been sent to the server yet. */
  private pendingTick: number | undefined;
  private isSeeking = false;
  private isPointerDown = false;

  constructor(private readonly seek: (tick: number) => Promise<unknown>) {
    this.slider.type = "range";
    this.slider.ariaLabel = "The time in the match";
    this.canvas.width = CANVAS_WIDTH;
    this.canvas.height = CANVAS_HEIGHT;

    this.slider.addEventListener("input", () => void this.seekToSlider());
    this.slider.addEventListener("pointerdown", () => {
      this.isPointerDown = true;
    });
    addEventListener("pointerup", () => {
      if (this.isPointerDown) this.slider.blur();
      this.isPointerDown = false;
    });
    this.slider.addEventListener("pointermove", ({ offsetX }) => this.updateTooltip(offsetX / this.slider.clientWidth));
  }

  /** Shows a timeline's range and marks. It does nothing during a drag, so that the track stays still. */
  setReport(report: TimelineReport): void {
    const context = this.canvas.getContext("2d");
    if (this.isPointerDown || !context) return;
    this.report = report;
    setText(this.shortfall, report.shortfall ?? "");
    this.slider.min = String(this.startTick);
    this.slider.max = String(this.endTick);
    this.drawMarks(context, report);
  }

  setTick(tick: number, tickRate: number): void {
    if (!this.isPointerDown && !this.isSeeking) this.slider.valueAsNumber = tick;
    const lastTick = Math.max(tick, this.endTick);
    setText(this.clock, `${formatTime(tick / tickRate)} / ${formatTime(lastTick / tickRate)}`);
  }

  private get startTick(): number {
    return this.report?.keyframes[0] ?? 0;
  }

  private get endTick(): number {
    return this.report?.end ?? 0;
  }

  /** Returns where a tick is along the track, from 0 to 1. */
  private fractionOf(tick: number): number {
    return (tick - this.startTick) / Math.max(1, this.endTick - this.startTick);
  }

  /** Seeks with one request at a time. Of the ticks that are dragged over meanwhile, only the newest is sent. */
  private async seekToSlider(): Promise<void> {
    this.pendingTick = this.slider.valueAsNumber;
    if (this.isSeeking) return;
    this.isSeeking = true;
    let tick = this.takePendingTick();
    while (tick !== undefined) {
      await this.seek(tick);
      tick = this.takePendingTick();
    }
    this.isSeeking = false;
  }

  private takePendingTick(): number | undefined {
    const tick = this.pendingTick;
    this.pendingTick = undefined;
    return tick;
  }

  private updateTooltip(pointerFraction: number): void {
    const eventNames = new Set<string>();
    for (const [tick, name] of this.report?.marks ?? []) {
      if (Math.abs(this.fractionOf(tick) - pointerFraction) < TOOLTIP_RANGE) eventNames.add(name);
    }
    this.slider.title = [...eventNames].join("\n");
  }

  private drawMarks(context: CanvasRenderingContext2D, report: TimelineReport): void {
    context.clearRect(0, 0, CANVAS_WIDTH, CANVAS_HEIGHT);
    if (report.loop) {
      const [fromTick, toTick] = report.loop;
      const left = this.fractionOf(fromTick) * CANVAS_WIDTH;
      const right = this.fractionOf(toTick) * CANVAS_WIDTH;
      context.fillStyle = LOOP_COLOR;
      context.fillRect(left, 0, right - left, CANVAS_HEIGHT);
    }
    for (const [tick, name] of report.marks) {
      context.fillStyle = markColor(name);
      context.fillRect(this.fractionOf(tick) * (CANVAS_WIDTH - MARK_WIDTH), 0, MARK_WIDTH, CANVAS_HEIGHT);
    }
  }
}

function markColor(eventName: string): string {
  const match = MARK_COLORS.find(({ pattern }) => pattern.test(eventName));
  return match?.color ?? DEFAULT_MARK_COLOR;
}

/** Formats a time as minutes, seconds and tenths, such as `1:02.3`. */
function formatTime(totalSeconds: number): string {
  const tenthsPerMinute = 600;
  const tenths = Math.floor(totalSeconds * 10);
  const minutes = Math.floor(tenths / tenthsPerMinute);
  const seconds = (tenths % tenthsPerMinute) / 10;
  return `${minutes}:${seconds.toFixed(1).padStart(4, "0")}`;
}

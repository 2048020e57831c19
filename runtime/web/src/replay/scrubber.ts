// A bar of time, with a mark for each event, that can be dragged along.

import type { TimelineReport } from "../net/messages";
import { h, setText } from "../ui/dom";

const COLORS: [RegExp, string][] = [
  [/error|failed|died|wrecked/, "#ff6b62"],
  [/consumed/, "#57d98a"],
  [/checkpoint|finished|round|lap/, "#ff9b2f"],
  [/^mod:/, "#6cb4ff"],
];

/** `1:02.3` */
function clock(seconds: number): string {
  const tenths = Math.floor(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export class Scrubber {
  private readonly slider = Object.assign(h("input#scrub"), { type: "range", ariaLabel: "The time in the match" });
  private readonly marks = Object.assign(h("canvas"), { width: 1000, height: 1 });
  private readonly time = h("time#clock");
  private readonly shortfall = h("div#shortfall");
  readonly element = h("div.scrubber", this.shortfall, h("div.track", this.marks, this.slider), this.time);
  private report: TimelineReport | undefined;
  /** The newest tick that was dragged to, while the server works on an earlier one. */
  private wanted: number | undefined;
  private isBusy = false;
  private isHeld = false;

  constructor(private readonly goTo: (tick: number) => Promise<unknown>) {
    this.slider.addEventListener("input", () => void this.drag());
    this.slider.addEventListener("pointerdown", () => (this.isHeld = true));
    addEventListener("pointerup", () => {
      if (this.isHeld) this.slider.blur();
      this.isHeld = false;
    });
    this.slider.addEventListener("pointermove", ({ offsetX }) => this.explain(offsetX / this.slider.clientWidth));
  }

  private async drag(): Promise<void> {
    this.wanted = this.slider.valueAsNumber;
    if (this.isBusy) return;
    this.isBusy = true;
    for (let tick; (tick = this.wanted) !== undefined;) {
      this.wanted = undefined;
      await this.goTo(tick);
    }
    this.isBusy = false;
  }

  private shareOf(tick: number): number {
    const start = this.report?.keyframes[0] ?? 0;
    return (tick - start) / Math.max(1, (this.report?.end ?? 0) - start);
  }

  private explain(share: number): void {
    const near = this.report?.marks.filter(([tick]) => Math.abs(this.shareOf(tick) - share) < 0.005) ?? [];
    this.slider.title = [...new Set(near.map(([, name]) => name))].join("\n");
  }

  setReport(report: TimelineReport): void {
    const { width } = this.marks;
    const pen = this.marks.getContext("2d");
    if (this.isHeld || !pen) return;
    this.report = report;
    setText(this.shortfall, report.shortfall ?? "");
    [this.slider.min, this.slider.max] = [String(report.keyframes[0] ?? 0), String(report.end)];
    pen.clearRect(0, 0, width, 1);
    if (report.loop) {
      const [from, to] = report.loop.map((tick) => this.shareOf(tick) * width) as [number, number];
      pen.fillStyle = "#6cb4ff55";
      pen.fillRect(from, 0, to - from, 1);
    }
    for (const [tick, name] of report.marks) {
      pen.fillStyle = COLORS.find(([pattern]) => pattern.test(name))?.[1] ?? "#9aa3b2";
      pen.fillRect(this.shareOf(tick) * (width - 3), 0, 3, 1);
    }
  }

  setTick(tick: number, tickRate: number): void {
    if (!this.isHeld && !this.isBusy) this.slider.valueAsNumber = tick;
    setText(this.time, `${clock(tick / tickRate)} / ${clock(Math.max(tick, this.report?.end ?? 0) / tickRate)}`);
  }
}

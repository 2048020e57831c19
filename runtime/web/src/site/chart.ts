// The time that a room's ticks take.

import { h, setText } from "../ui/dom";

/** How many seconds fit, and the least that the top stands for, in milliseconds. */
const SECONDS = 120;
const LEAST_TOP = 1;

export function tickChart(): [HTMLElement, (seconds: [mean: number, longest: number][]) => void] {
  const [canvas, caption] = [Object.assign(h("canvas"), { width: 960, height: 140 }), h("figcaption")];
  const draw = (seconds: [number, number][]): void => {
    const pen = canvas.getContext("2d");
    if (!pen) return;
    const [top, step] = [Math.max(LEAST_TOP, ...seconds.map(([, longest]) => longest)), canvas.width / SECONDS];
    pen.clearRect(0, 0, canvas.width, canvas.height);
    seconds.forEach(([mean, longest], at) => {
      for (const [time, color] of [
        [longest, "#ff9b2f77"],
        [mean, "#57d98a"],
      ] as const) {
        pen.fillStyle = color;
        pen.fillRect((SECONDS - seconds.length + at) * step, canvas.height, step - 1, (-time / top) * canvas.height);
      }
    });
    const last = seconds.at(-1);
    const now = last
      ? `mean ${last[0].toFixed(2)} ms (green), longest ${last[1].toFixed(2)} ms (orange)`
      : "no ticks yet";
    setText(caption, `Tick time by the second: ${now}. The top is ${top.toFixed(1)} ms.`);
  };
  return [h("figure", canvas, caption), draw];
}

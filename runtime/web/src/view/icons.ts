// The badges of pickups, in one texture. Red is the white symbol, and green the rim in the pickup's colour.

import { CanvasTexture } from "three";

/** The symbol of each pickup type, as an SVG path in a box of 100. The last is for every other type. */
const SYMBOLS: [type: string, path: string][] = [
  ["nitro", "M57 20 32 55h15l-5 26 27-38H53z"],
  ["repair", "M43 26h14v17h17v14H57v17H43V57H26V43h17z"],
  ["vehicle_change", "M27 35h30v-9l19 14-19 14v-9H27zM73 57H43v-9L24 62l19 14v-9h30z"],
  ["", "m50 22 8 18 20 2-15 14 5 19-18-10-18 10 5-19-15-14 20-2z"],
];
const CELL = 128;

export const ICON_COUNT = SYMBOLS.length;

export function iconOf(pickupType: string | undefined): number {
  const at = SYMBOLS.findIndex(([type]) => type === pickupType);
  return at < 0 ? ICON_COUNT - 1 : at;
}

function drawAtlas(): HTMLCanvasElement {
  const canvas = Object.assign(document.createElement("canvas"), { width: CELL * ICON_COUNT, height: CELL });
  const pen = canvas.getContext("2d");
  SYMBOLS.forEach(([, symbol], at) => {
    pen?.setTransform(CELL / 100, 0, 0, CELL / 100, at * CELL, 0);
    for (const [style, path] of [
      ["#0f0", circle(46)],
      ["#000", circle(39)],
      ["#ff0", symbol],
    ] as const) {
      if (pen) pen.fillStyle = style;
      pen?.fill(new Path2D(path));
    }
  });
  return canvas;
}

function circle(radius: number): string {
  return `M50 ${50 - radius}a${radius} ${radius} 0 1 0 .01 0z`;
}

export const iconAtlas = new CanvasTexture(drawAtlas());

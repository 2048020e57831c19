// The badges of pickups share one texture, which is a square grid of cells.
// Its red channel is the white symbol, and its green channel is the rim in the pickup's colour.

import { CanvasTexture } from "three";
import type { IconInfo } from "../net/messages";

/** The grid has this many cells along each side. */
export const ICON_GRID = 8;
const CELL_PIXELS = 128;
/** A symbol is an SVG path in a square with this side. */
const SYMBOL_SIZE = 100;

/** The first cell has a star, for pickups without an icon and for icons that find no free cell. */
const STAR_CELL = 0;
const STAR = "m50 22 8 18 20 2-15 14 5 19-18-10-18 10 5-19-15-14 20-2z";

const canvas = document.createElement("canvas");
canvas.width = CELL_PIXELS * ICON_GRID;
canvas.height = CELL_PIXELS * ICON_GRID;

export const iconAtlas = new CanvasTexture(canvas);

let pathsById = new Map<string, string>();
const cellsById = new Map<string, number>();

/** Empties the texture for the icons of a new scene. */
export function setIcons(icons: IconInfo[]): void {
  pathsById = new Map(icons.map(({ id, path }) => [id, path]));
  cellsById.clear();
  drawBadge(STAR_CELL, STAR);
}

/** Returns the cell of an icon. The icon is drawn when it is first asked for. */
export function iconCell(id: string | undefined): number {
  if (id === undefined) return STAR_CELL;
  const known = cellsById.get(id);
  if (known !== undefined) return known;

  const path = pathsById.get(id);
  const cell = cellsById.size + 1;
  if (path === undefined || cell === ICON_GRID * ICON_GRID) return STAR_CELL;
  cellsById.set(id, cell);
  drawBadge(cell, path);
  return cell;
}

/** Draws a symbol on a disc. Cells count from the bottom left, as texture coordinates do. */
function drawBadge(cell: number, symbol: string): void {
  const context = canvas.getContext("2d");
  if (!context) return;
  const left = (cell % ICON_GRID) * CELL_PIXELS;
  const top = canvas.height - (Math.floor(cell / ICON_GRID) + 1) * CELL_PIXELS;
  const scale = CELL_PIXELS / SYMBOL_SIZE;
  context.save();
  context.setTransform(scale, 0, 0, scale, left, top);
  context.clearRect(0, 0, SYMBOL_SIZE, SYMBOL_SIZE);
  context.fillStyle = "#0f0";
  context.fill(disc(46));
  context.fillStyle = "#000";
  context.fill(disc(39));
  // A mod's symbol must not reach into other cells.
  context.clip(disc(46));
  context.fillStyle = "#ff0";
  context.fill(new Path2D(symbol));
  context.restore();
  iconAtlas.needsUpdate = true;
}

function disc(radius: number): Path2D {
  const path = new Path2D();
  path.arc(SYMBOL_SIZE / 2, SYMBOL_SIZE / 2, radius, 0, 2 * Math.PI);
  return path;
}

// This module holds the small built-in models that characters and effects share.

import { DARK, PAINT, box, ellipsoid, mergePieces } from "./pieces";

const GUNMETAL = "#3a3d45";

/** The unit box and the unit sphere are white, so they take on the tint of their instance. */
export const unitBox = mergePieces([box(PAINT, [1, 1, 1], 0, 0, 0)]);
export const unitSphere = mergePieces([ellipsoid(PAINT, [1, 1, 1], 0, 0)]);

/** The gun points along -Z, and is 1 long. */
export const gun = mergePieces([
  box(PAINT, [0.14, 0.17, 0.55], 0, 0.04, 0.05),
  box(GUNMETAL, [0.08, 0.08, 0.4], 0, 0.06, -0.3),
  box(GUNMETAL, [0.1, 0.26, 0.11], 0, -0.14, 0.2),
  box(GUNMETAL, [0.1, 0.14, 0.2], 0, 0.01, 0.4),
]);

/** The blade points along -Z, and is 1 long. */
export const blade = mergePieces([
  box(PAINT, [0.015, 0.09, 0.7], 0, 0, -0.15),
  box(DARK, [0.05, 0.17, 0.04], 0, 0, 0.2),
  box(DARK, [0.05, 0.06, 0.28], 0, 0, 0.36),
]);

// The built-in vehicle models. Each is made for the box from -0.5 to 0.5, with its nose toward -Z.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { prism } from "./shapes";

export interface Model {
  /** What takes the vehicle's colour, and what keeps its own. */
  paint: THREE.BufferGeometry;
  trim: THREE.BufferGeometry;
  /** Where the wheels are across and along it, and their diameter as a share of its height. */
  wheels: [x: number, z: number][];
  wheelSize: number;
  /** Where its rotor is, the axis that it turns about, and its span as a share of the vehicle's length. */
  rotor?: { at: THREE.Vector3; axis: "y" | "z"; span: number };
  /** Whether its driver sits in the open. */
  open?: true;
}

type Piece = [color: string, geometry: THREE.BufferGeometry];
type Outline = [z: number, y: number][];

const [PAINT, GLASS, DARK, LAMP, TAIL] = ["#ffffff", "#18242f", "#1d1e22", "#fff6d0", "#ff2a1a"];

function box(color: string, [width, height, length]: [number, number, number], x: number, y: number, z: number): Piece {
  return [color, new THREE.BoxGeometry(width, height, length).translate(x, y, z)];
}

function ball(color: string, [width, height, length]: [number, number, number], y: number, z: number): Piece {
  return [color, new THREE.SphereGeometry(0.5, 14, 10).scale(width, height, length).translate(0, y, z)];
}

function side(color: string, outline: Outline, width: number): Piece {
  return [color, prism(outline, width)];
}

function lamps(y: number, height: number): Piece[] {
  return [-0.33, 0.33].flatMap((x) => [
    box(LAMP, [0.2, height, 0.02], x, y, -0.495),
    box(TAIL, [0.22, height, 0.02], x, y + height, 0.495),
  ]);
}

export function merge(pieces: Piece[]): THREE.BufferGeometry {
  const colored = pieces.map(([color, piece]) => {
    const flat = piece.index ? piece.toNonIndexed() : piece;
    const channels = Array.from({ length: flat.getAttribute("position").count }, () =>
      new THREE.Color(color).toArray(),
    );
    return flat.setAttribute("color", new THREE.Float32BufferAttribute(channels.flat(), 3));
  });
  return mergeGeometries(colored);
}

function model(pieces: Piece[], rest: Partial<Model>): Model {
  const [paint, trim] = [true, false].map((painted) =>
    merge(pieces.filter(([color]) => (color === PAINT) === painted)),
  );
  return {
    paint: paint ?? new THREE.BufferGeometry(),
    trim: trim ?? new THREE.BufferGeometry(),
    wheels: [],
    wheelSize: 0.5,
    ...rest,
  };
}

const FOUR: Model["wheels"] = [
  [-0.47, -0.31],
  [0.47, -0.31],
  [-0.47, 0.31],
  [0.47, 0.31],
];

// prettier-ignore
export const car = model([
  side(PAINT, [[-0.5, -0.3], [0.5, -0.3], [0.5, 0.08], [0.32, 0.13], [-0.22, 0.13], [-0.47, 0.04], [-0.5, -0.05]], 0.96),
  side(GLASS, [[-0.22, 0.13], [0.32, 0.13], [0.21, 0.46], [-0.08, 0.46]], 0.82),
  box(PAINT, [0.84, 0.05, 0.31], 0, 0.475, 0.065),
  box(PAINT, [0.84, 0.34, 0.03], 0, 0.3, 0.07),
  box(DARK, [0.98, 0.1, 1.01], 0, -0.27, 0),
  ...lamps(-0.07, 0.08),
], { wheels: FOUR, wheelSize: 0.48 });

// prettier-ignore
export const models: Record<string, Model> = {
  car,
  sports: model([
    side(PAINT, [[-0.5, -0.33], [0.5, -0.33], [0.5, 0.14], [0.3, 0.18], [-0.18, 0.13], [-0.5, -0.12]], 0.96),
    side(GLASS, [[-0.19, 0.12], [0.36, 0.16], [0.14, 0.47], [-0.01, 0.47]], 0.74),
    box(PAINT, [0.76, 0.04, 0.17], 0, 0.48, 0.065),
    box(DARK, [0.94, 0.04, 0.09], 0, 0.4, 0.46),
    box(DARK, [0.05, 0.26, 0.04], -0.3, 0.27, 0.46),
    box(DARK, [0.05, 0.26, 0.04], 0.3, 0.27, 0.46),
    box(DARK, [0.98, 0.09, 1.01], 0, -0.3, 0),
    ...lamps(-0.16, 0.07).map((lamp, at) => (at % 2 ? box(TAIL, [0.3, 0.07, 0.02], at < 2 ? -0.3 : 0.3, 0.03, 0.495) : lamp)),
  ], { wheels: FOUR, wheelSize: 0.6 }),
  truck: model([
    side(PAINT, [[-0.5, -0.28], [-0.2, -0.28], [-0.2, 0.32], [-0.44, 0.32], [-0.5, 0.02]], 0.94),
    side(GLASS, [[-0.5, 0.04], [-0.3, 0.04], [-0.3, 0.27], [-0.455, 0.27]], 0.955),
    box("#dfe2e6", [1, 0.7, 0.68], 0, 0.15, 0.16),
    box(PAINT, [1.01, 0.12, 0.685], 0, 0.05, 0.16),
    box(DARK, [0.8, 0.14, 1], 0, -0.27, 0),
    ...lamps(-0.2, 0.05),
  ], { wheels: [...FOUR, [-0.47, 0.14], [0.47, 0.14]], wheelSize: 0.34 }),
  bike: model([
    side(PAINT, [[-0.36, 0.05], [-0.2, -0.2], [0.12, -0.2], [0.47, 0.22], [0.1, 0.1], [-0.1, 0.24], [-0.3, 0.32]], 0.42),
    box(DARK, [0.44, 0.06, 0.32], 0, 0.16, 0.17),
    box(DARK, [0.95, 0.04, 0.03], 0, 0.36, -0.24),
    box(LAMP, [0.22, 0.1, 0.04], 0, 0.17, -0.345),
  ], { wheels: [[0, -0.35], [0, 0.35]], wheelSize: 0.56, open: true }),
  hovercraft: model([
    ball(DARK, [1.05, 0.42, 1.03], -0.29, 0),
    side(PAINT, [[-0.44, -0.25], [0.42, -0.25], [0.42, -0.02], [-0.3, -0.02]], 0.72),
    ball(GLASS, [0.52, 0.62, 0.4], -0.02, -0.08),
    [PAINT, new THREE.TorusGeometry(0.3, 0.04, 8, 20).scale(0.6, 1, 1).translate(0, 0.17, 0.36)],
  ], { rotor: { at: new THREE.Vector3(0, 0.17, 0.36), axis: "z", span: 0.18 } }),
  helicopter: model([
    ball(PAINT, [0.95, 0.72, 0.5], -0.04, -0.2),
    ball(GLASS, [0.78, 0.5, 0.26], 0.02, -0.35),
    box(PAINT, [0.16, 0.13, 0.52], 0, 0.06, 0.24),
    side(PAINT, [[0.4, 0], [0.5, -0.1], [0.5, 0.42], [0.46, 0.42]], 0.05),
    box(DARK, [0.08, 0.2, 0.025], 0, 0.39, -0.16),
    ...[-0.42, 0.42].flatMap((x) => [box(DARK, [0.06, 0.04, 0.45], x, -0.48, -0.2), box(DARK, [0.04, 0.25, 0.2], x * 0.9, -0.36, -0.2)]),
  ], { rotor: { at: new THREE.Vector3(0, 0.49, -0.16), axis: "y", span: 1.1 } }),
  plane: model([
    ball(PAINT, [0.16, 0.62, 1], -0.05, 0),
    ball(GLASS, [0.11, 0.4, 0.26], 0.2, -0.1),
    box(PAINT, [1, 0.05, 0.2], 0, -0.12, -0.1),
    box("#e9edf0", [0.38, 0.035, 0.1], 0, 0.02, 0.43),
    side("#e9edf0", [[0.3, 0], [0.49, 0], [0.5, 0.5], [0.43, 0.5]], 0.012),
  ], { wheels: [[-0.14, -0.16], [0.14, -0.16]], wheelSize: 0.3, rotor: { at: new THREE.Vector3(0, -0.05, -0.5), axis: "z", span: 0.26 } }),
};

/** A wheel about X, with spokes that show it turning. */
export const wheel = merge([
  [DARK, new THREE.CylinderGeometry(0.5, 0.5, 1, 16).rotateZ(Math.PI / 2)],
  box("#c9ced6", [1.04, 0.62, 0.12], 0, 0, 0),
  box("#c9ced6", [1.04, 0.12, 0.62], 0, 0, 0),
]);

/** A blade along X. */
export const rotor = merge([box(DARK, [1, 0.02, 0.05], 0, 0, 0)]);

/** A figure that stands on 0 and is 1 tall. */
export const person = merge([
  box("#56607a", [0.5, 0.46, 0.34], 0, 0.23, 0),
  box(PAINT, [0.8, 0.36, 0.42], 0, 0.64, 0),
  ball("#f2d2b6", [0.4, 0.17, 0.42], 0.915, 0),
]);

/** A white box and a white ball, of which figures are made. */
export const limb = merge([box(PAINT, [1, 1, 1], 0, 0, 0)]);
export const knob = merge([ball(PAINT, [1, 1, 1], 0, 0)]);

/** A gun that points along -Z, and a blade. Each is 1 long. */
export const gun = merge([
  box(PAINT, [0.14, 0.17, 0.55], 0, 0.04, 0.05),
  box("#3a3d45", [0.08, 0.08, 0.4], 0, 0.06, -0.3),
  box("#3a3d45", [0.1, 0.26, 0.11], 0, -0.14, 0.2),
  box("#3a3d45", [0.1, 0.14, 0.2], 0, 0.01, 0.4),
]);
export const blade = merge([
  box(PAINT, [0.015, 0.09, 0.7], 0, 0, -0.15),
  box(DARK, [0.05, 0.17, 0.04], 0, 0, 0.2),
  box(DARK, [0.05, 0.06, 0.28], 0, 0, 0.36),
]);

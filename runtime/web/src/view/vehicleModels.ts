// This module holds the built-in vehicle models. Each fits the box from -0.5 to 0.5, with its nose toward -Z.

import * as THREE from "three";
import { DARK, PAINT, type Piece, box, ellipsoid, extrusion, mergePieces } from "./pieces";

export interface Rotor {
  position: THREE.Vector3;
  /** The rotor turns about this axis. */
  axis: "y" | "z";
  /** The span is a fraction of the vehicle's length. */
  span: number;
}

export interface VehicleModel {
  /** The paint is the geometry that takes the vehicle's colour. */
  paint: THREE.BufferGeometry;
  /** The trim is the geometry that keeps its own colours. */
  trim: THREE.BufferGeometry;
  /** Each wheel has a position across the vehicle and along it. */
  wheels: { x: number; z: number }[];
  /** The wheel size is the diameter, as a fraction of the vehicle's height. */
  wheelSize: number;
  rotor?: Rotor;
  /** A vehicle with a rider, such as a bike, shows its driver and leans into turns. */
  hasRider?: true;
}

const GLASS = "#18242f";
const HEADLIGHT = "#fff6d0";
const TAIL_LIGHT = "#ff2a1a";

const FOUR_WHEELS = [
  { x: -0.47, z: -0.31 },
  { x: 0.47, z: -0.31 },
  { x: -0.47, z: 0.31 },
  { x: 0.47, z: 0.31 },
];

/** Returns a headlight and a tail light for each side. */
function lights(y: number, height: number): Piece[] {
  return [-0.33, 0.33].flatMap((x) => [
    box(HEADLIGHT, [0.2, height, 0.02], x, y, -0.495),
    box(TAIL_LIGHT, [0.22, height, 0.02], x, y + height, 0.495),
  ]);
}

/** Returns one of a helicopter's landing skids, and the strut that holds it. */
function skid(x: number): Piece[] {
  return [box(DARK, [0.06, 0.04, 0.45], x, -0.48, -0.2), box(DARK, [0.04, 0.25, 0.2], x * 0.9, -0.36, -0.2)];
}

function buildModel(pieces: Piece[], options: Partial<VehicleModel>): VehicleModel {
  return {
    paint: mergePieces(pieces.filter((piece) => piece.color === PAINT)),
    trim: mergePieces(pieces.filter((piece) => piece.color !== PAINT)),
    wheels: [],
    wheelSize: 0.5,
    ...options,
  };
}

// prettier-ignore
export const car = buildModel([
  extrusion(PAINT, [[-0.5, -0.3], [0.5, -0.3], [0.5, 0.08], [0.32, 0.13], [-0.22, 0.13], [-0.47, 0.04], [-0.5, -0.05]], 0.96),
  extrusion(GLASS, [[-0.22, 0.13], [0.32, 0.13], [0.21, 0.46], [-0.08, 0.46]], 0.82),
  box(PAINT, [0.84, 0.05, 0.31], 0, 0.475, 0.065),
  box(PAINT, [0.84, 0.34, 0.03], 0, 0.3, 0.07),
  box(DARK, [0.98, 0.1, 1.01], 0, -0.27, 0),
  ...lights(-0.07, 0.08),
], { wheels: FOUR_WHEELS, wheelSize: 0.48 });

// prettier-ignore
export const vehicleModels: Record<string, VehicleModel> = {
  car,
  sports: buildModel([
    extrusion(PAINT, [[-0.5, -0.33], [0.5, -0.33], [0.5, 0.14], [0.3, 0.18], [-0.18, 0.13], [-0.5, -0.12]], 0.96),
    extrusion(GLASS, [[-0.19, 0.12], [0.36, 0.16], [0.14, 0.47], [-0.01, 0.47]], 0.74),
    box(PAINT, [0.76, 0.04, 0.17], 0, 0.48, 0.065),
    box(DARK, [0.94, 0.04, 0.09], 0, 0.4, 0.46),
    box(DARK, [0.05, 0.26, 0.04], -0.3, 0.27, 0.46),
    box(DARK, [0.05, 0.26, 0.04], 0.3, 0.27, 0.46),
    box(DARK, [0.98, 0.09, 1.01], 0, -0.3, 0),
    box(HEADLIGHT, [0.2, 0.07, 0.02], -0.33, -0.16, -0.495),
    box(TAIL_LIGHT, [0.3, 0.07, 0.02], -0.3, 0.03, 0.495),
    box(HEADLIGHT, [0.2, 0.07, 0.02], 0.33, -0.16, -0.495),
    box(TAIL_LIGHT, [0.3, 0.07, 0.02], 0.3, 0.03, 0.495),
  ], { wheels: FOUR_WHEELS, wheelSize: 0.6 }),
  truck: buildModel([
    extrusion(PAINT, [[-0.5, -0.28], [-0.2, -0.28], [-0.2, 0.32], [-0.44, 0.32], [-0.5, 0.02]], 0.94),
    extrusion(GLASS, [[-0.5, 0.04], [-0.3, 0.04], [-0.3, 0.27], [-0.455, 0.27]], 0.955),
    box("#dfe2e6", [1, 0.7, 0.68], 0, 0.15, 0.16),
    box(PAINT, [1.01, 0.12, 0.685], 0, 0.05, 0.16),
    box(DARK, [0.8, 0.14, 1], 0, -0.27, 0),
    ...lights(-0.2, 0.05),
  ], { wheels: [...FOUR_WHEELS, { x: -0.47, z: 0.14 }, { x: 0.47, z: 0.14 }], wheelSize: 0.34 }),
  bike: buildModel([
    extrusion(PAINT, [[-0.36, 0.05], [-0.2, -0.2], [0.12, -0.2], [0.47, 0.22], [0.1, 0.1], [-0.1, 0.24], [-0.3, 0.32]], 0.42),
    box(DARK, [0.44, 0.06, 0.32], 0, 0.16, 0.17),
    box(DARK, [0.95, 0.04, 0.03], 0, 0.36, -0.24),
    box(HEADLIGHT, [0.22, 0.1, 0.04], 0, 0.17, -0.345),
  ], { wheels: [{ x: 0, z: -0.35 }, { x: 0, z: 0.35 }], wheelSize: 0.56, hasRider: true }),
  hovercraft: buildModel([
    ellipsoid(DARK, [1.05, 0.42, 1.03], -0.29, 0),
    extrusion(PAINT, [[-0.44, -0.25], [0.42, -0.25], [0.42, -0.02], [-0.3, -0.02]], 0.72),
    ellipsoid(GLASS, [0.52, 0.62, 0.4], -0.02, -0.08),
    { color: PAINT, geometry: new THREE.TorusGeometry(0.3, 0.04, 8, 20).scale(0.6, 1, 1).translate(0, 0.17, 0.36) },
  ], { rotor: { position: new THREE.Vector3(0, 0.17, 0.36), axis: "z", span: 0.18 } }),
  helicopter: buildModel([
    ellipsoid(PAINT, [0.95, 0.72, 0.5], -0.04, -0.2),
    ellipsoid(GLASS, [0.78, 0.5, 0.26], 0.02, -0.35),
    box(PAINT, [0.16, 0.13, 0.52], 0, 0.06, 0.24),
    extrusion(PAINT, [[0.4, 0], [0.5, -0.1], [0.5, 0.42], [0.46, 0.42]], 0.05),
    box(DARK, [0.08, 0.2, 0.025], 0, 0.39, -0.16),
    ...skid(-0.42),
    ...skid(0.42),
  ], { rotor: { position: new THREE.Vector3(0, 0.49, -0.16), axis: "y", span: 1.1 } }),
  plane: buildModel([
    ellipsoid(PAINT, [0.16, 0.62, 1], -0.05, 0),
    ellipsoid(GLASS, [0.11, 0.4, 0.26], 0.2, -0.1),
    box(PAINT, [1, 0.05, 0.2], 0, -0.12, -0.1),
    box("#e9edf0", [0.38, 0.035, 0.1], 0, 0.02, 0.43),
    extrusion("#e9edf0", [[0.3, 0], [0.49, 0], [0.5, 0.5], [0.43, 0.5]], 0.012),
  ], { wheels: [{ x: -0.14, z: -0.16 }, { x: 0.14, z: -0.16 }], wheelSize: 0.3, rotor: { position: new THREE.Vector3(0, -0.05, -0.5), axis: "z", span: 0.26 } }),
};

/** The wheel turns about X. Its spokes make the turning visible. */
export const wheel = mergePieces([
  { color: DARK, geometry: new THREE.CylinderGeometry(0.5, 0.5, 1, 16).rotateZ(Math.PI / 2) },
  box("#c9ced6", [1.04, 0.62, 0.12], 0, 0, 0),
  box("#c9ced6", [1.04, 0.12, 0.62], 0, 0, 0),
]);

/** The rotor blade lies along X. */
export const rotorBlade = mergePieces([box(DARK, [1, 0.02, 0.05], 0, 0, 0)]);

/** The rider stands at a height of 0, and is 1 tall. */
export const rider = mergePieces([
  box("#56607a", [0.5, 0.46, 0.34], 0, 0.23, 0),
  box(PAINT, [0.8, 0.36, 0.42], 0, 0.64, 0),
  ellipsoid("#f2d2b6", [0.4, 0.17, 0.42], 0.915, 0),
]);

// This module holds the built-in shapes of map elements. Each is made for the box from -0.5 to 0.5.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

/** An outline lists the corners of a shape as it is seen from the side. */
export type Outline = [z: number, y: number][];

/** Extrudes an outline along X, by half of `width` to each side. */
export function prism(outline: Outline, width: number): THREE.BufferGeometry {
  const shape = new THREE.Shape(outline.map(([z, y]) => new THREE.Vector2(z, y)));
  return new THREE.ExtrudeGeometry(shape, { depth: width, bevelEnabled: false })
    .translate(0, 0, -width / 2)
    .rotateY(-Math.PI / 2);
}

export const shapes = {
  box: new THREE.BoxGeometry(),
  sphere: new THREE.SphereGeometry(0.5, 24, 16),
  cylinder: new THREE.CylinderGeometry(0.5, 0.5, 1, 32),
  ramp: prism(
    [
      [0.5, -0.5],
      [-0.5, 0.5],
      [-0.5, -0.5],
    ],
    1,
  ),
  ring: new THREE.TorusGeometry(0.45, 0.05, 10, 40),
  arrow: mergeGeometries([
    new THREE.ConeGeometry(0.5, 0.55, 4).rotateX(Math.PI).translate(0, -0.225, 0),
    new THREE.BoxGeometry(0.28, 0.45, 0.28).rotateY(Math.PI / 4).translate(0, 0.275, 0),
  ]),
  gun: prism(
    [
      [-0.5, 0.1],
      [-0.5, 0.24],
      [0.5, 0.24],
      [0.5, -0.02],
      [0.3, 0],
      [0.36, -0.3],
      [0.2, -0.3],
      [0.12, 0],
      [-0.15, 0],
      [-0.15, 0.1],
    ],
    0.14,
  ).scale(1.5, 1.5, 1.5),
  cross: mergeGeometries([new THREE.BoxGeometry(1, 0.34, 0.34), new THREE.BoxGeometry(0.34, 1, 0.33)]),
  shield: prism(
    [
      [0, -0.5],
      [0.42, -0.1],
      [0.45, 0.4],
      [0, 0.5],
      [-0.45, 0.4],
      [-0.42, -0.1],
    ],
    0.22,
  ),
  gem: new THREE.OctahedronGeometry(0.5),
  billboard: new THREE.PlaneGeometry(),
};

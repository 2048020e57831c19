// The built-in shapes. Each fills the box from -0.5 to 0.5.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

/** A prism across X, from an outline seen from the side: pairs of Z and Y. */
export function prism(outline: [z: number, y: number][], width: number): THREE.BufferGeometry {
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
  billboard: new THREE.PlaneGeometry(),
};

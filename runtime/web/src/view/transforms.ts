// This module builds the matrices that place instances in the world.

import * as THREE from "three";

/** The angles are in radians. They are applied in three.js's "YXZ" order. */
export type EulerAngles = [pitch: number, yaw: number, roll: number];

// These constants are shared, so they must never be modified.
export const NO_ROTATION: EulerAngles = [0, 0, 0];
export const ORIGIN = new THREE.Vector3(0, 0, 0);
export const UNIT_SCALE = new THREE.Vector3(1, 1, 1);

export function uniformScale(size: number): THREE.Vector3Like {
  return { x: size, y: size, z: size };
}

export function composeMatrix(
  position: THREE.Vector3Like,
  [pitch, yaw, roll]: EulerAngles,
  scale: THREE.Vector3Like,
): THREE.Matrix4 {
  const rotation = new THREE.Quaternion().setFromEuler(new THREE.Euler(pitch, yaw, roll, "YXZ"));
  return new THREE.Matrix4().compose(new THREE.Vector3().copy(position), rotation, new THREE.Vector3().copy(scale));
}

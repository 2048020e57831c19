// This module draws the weapons that no visible character holds: projectiles, drops and the first-person weapon.

import * as THREE from "three";
import type { CharacterView, Scene } from "../net/messages";
import type { Frame } from "../net/timeline";
import { type Tint, emissiveLook, tintOf } from "./batch";
import type { DynamicBatches } from "./dynamicBatches";
import { blade, gun, unitSphere } from "./props";
import { NO_ROTATION, UNIT_SCALE, composeMatrix, uniformScale } from "./transforms";

/** A weapon with no more range than this, in metres, is a melee weapon. */
const MELEE_RANGE = 4;

const PROJECTILE_SCALE = uniformScale(0.3);
const PROJECTILE_LOOK = emissiveLook(3);
const DROP_LOOK = emissiveLook(0.4);
const FIRST_PERSON_SCALE = uniformScale(0.36);
const FIRST_PERSON_LOOK = emissiveLook(0.5);
/** The first-person weapon and its muzzle are at these positions relative to the camera, in metres. */
const HAND_POSITION = new THREE.Vector3(0.22, -0.2, -0.5);
const MUZZLE_POSITION = new THREE.Vector3(0.22, -0.2, -0.9);

/** A first-person view is a camera that looks through a character's eyes. */
export interface FirstPersonView {
  character: CharacterView;
  camera: THREE.Camera;
}

/** Returns the colour of the weapon at this index in the scene's list. An unknown weapon is white. */
export function weaponTint(scene: Scene, weapon: number, alpha = 1): Tint {
  const color = scene.weapons[weapon]?.color ?? { r: 1, g: 1, b: 1 };
  return tintOf({ ...color, a: alpha });
}

export function isMelee(scene: Scene, weapon: number): boolean {
  const range = scene.weapons[weapon]?.range ?? 0;
  return range <= MELEE_RANGE;
}

/** Returns the world position of the first-person weapon's muzzle. */
export function muzzlePosition(view: FirstPersonView): THREE.Vector3 {
  return view.camera.localToWorld(MUZZLE_POSITION.clone());
}

export function drawProjectiles(batches: DynamicBatches, frame: Frame, scene: Scene): void {
  for (const { position, weapon } of frame.projectiles.values()) {
    const matrix = composeMatrix(position, NO_ROTATION, PROJECTILE_SCALE);
    batches.geometryBatch(unitSphere).push(matrix, weaponTint(scene, weapon), PROJECTILE_LOOK);
  }
}

export function drawDroppedWeapons(batches: DynamicBatches, frame: Frame, scene: Scene): void {
  for (const { position, rotation, weapon } of frame.drops.values()) {
    const matrix = new THREE.Matrix4().compose(position, rotation, UNIT_SCALE);
    batches.geometryBatch(gun).push(matrix, weaponTint(scene, weapon), DROP_LOOK);
  }
}

/** Draws the weapon in front of the camera. `recoil` is 1 at the moment of an attack, and falls to 0. */
export function drawFirstPersonWeapon(
  batches: DynamicBatches,
  scene: Scene,
  view: FirstPersonView,
  recoil: number,
): void {
  const { weapon } = view.character;
  const isBlade = isMelee(scene, weapon);
  const position = HAND_POSITION.clone();
  let pitch = 0;
  if (isBlade) {
    // A blade is held tilted up. An attack thrusts it forward and down.
    position.z -= 0.3 * recoil;
    pitch = 0.5 - recoil * 0.6;
  } else {
    // A gun kicks back.
    position.z += 0.06 * recoil;
  }
  const matrix = composeMatrix(position, [pitch, 0, 0], FIRST_PERSON_SCALE).premultiply(view.camera.matrixWorld);
  batches.geometryBatch(isBlade ? blade : gun).push(matrix, weaponTint(scene, weapon), FIRST_PERSON_LOOK);
}

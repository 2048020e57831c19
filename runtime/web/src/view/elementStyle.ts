// This module turns a map element's render descriptor into its pose, size, tint and material.

import * as THREE from "three";
import type { Placed, SceneElement } from "../net/messages";
import type { Pose } from "../net/reader";
import { type Look, type Tint, tintOf } from "./batch";
import { iconCell } from "./icons";
import { billboard, gateBeam, glass, pulseScaleAt, roundBeam, solid } from "./materials";
import type { shapes } from "./shapes";
import { ORIGIN } from "./transforms";

/** A checkpoint is drawn no taller than this, in metres. Imported checkpoints have no height limit of their own. */
const MAX_CHECKPOINT_HEIGHT = 60;
/** An item's built-in shape is drawn at this fraction of its box. */
const ITEM_SCALE = 0.65;
const GOAL_TINT: Tint = [1, 1, 1, 0.45];
const NO_ICON = -1;
const UP = new THREE.Vector3(0, 1, 0);

/** Returns the pose that an element has in the map, before any script moves it. */
export function poseOf({ position, rotation }: Placed): Pose {
  const radians = new THREE.Vector3().copy(rotation ?? ORIGIN).multiplyScalar(THREE.MathUtils.DEG2RAD);
  return {
    position: new THREE.Vector3().copy(position),
    rotation: new THREE.Quaternion().setFromEuler(new THREE.Euler(radians.x, radians.y, radians.z, "YXZ")),
  };
}

export function sizeOf({ kind, scale }: Placed): THREE.Vector3 {
  const height = kind === "checkpoint" ? Math.min(scale.y, MAX_CHECKPOINT_HEIGHT) : scale.y;
  return new THREE.Vector3(scale.x, height, scale.z);
}

export function isBillboard({ visualType }: SceneElement): boolean {
  return visualType === "corona" || visualType === "icon";
}

export function isPickup({ kind }: SceneElement): boolean {
  return kind === "race_pickup" || kind === "item";
}

/** Returns whether an element marks the place where something spawns. Only designers see these. */
export function isSpawnMarker({ kind }: SceneElement): boolean {
  return kind === "spawn_point" || kind === "vehicle" || kind === "character";
}

export function elementTint({ color, opacity, isGoal }: SceneElement): Tint {
  if (isGoal && color.a < 1) return GOAL_TINT;
  return tintOf({ ...color, a: color.a * opacity });
}

export function elementLook(element: SceneElement): Look {
  const pulse = element.pulse ? 1 : 0;
  const spinSpeed = THREE.MathUtils.degToRad(element.spinSpeed);
  const icon = element.visualType === "icon" ? iconCell(element.icon ?? element.pickupType) : NO_ICON;
  return [element.emission, pulse, spinSpeed, icon];
}

export function elementShape({ visualType }: SceneElement): keyof typeof shapes | "mesh" {
  if (visualType === "corona" || visualType === "icon") return "billboard";
  return visualType;
}

export function elementMaterial(element: SceneElement, translucent: boolean): THREE.Material {
  if (isBillboard(element)) return billboard;
  if (element.kind === "checkpoint") {
    if (element.visualType === "box") return gateBeam;
    if (element.visualType === "sphere" || element.visualType === "cylinder") return roundBeam;
  }
  return translucent ? glass : solid;
}

/** Returns the matrix of an element at this match time, in seconds. */
export function elementMatrix(element: SceneElement, pose: Pose, matchTime: number): THREE.Matrix4 {
  const position = pose.position.clone();
  const rotation = pose.rotation.clone();
  const size = sizeOf(element);
  // A billboard pulses and spins in its shader instead.
  if (!isBillboard(element)) {
    if (element.pulse) size.multiplyScalar(pulseScaleAt(matchTime));
    const spinAngle = THREE.MathUtils.degToRad(element.spinSpeed) * matchTime;
    rotation.premultiply(new THREE.Quaternion().setFromAxisAngle(UP, spinAngle));
  }
  if (element.kind === "item" && element.mesh === undefined) size.multiplyScalar(ITEM_SCALE);
  // Items and spawn markers stand on their position. Other elements are centred on it.
  if (element.kind === "item" || isSpawnMarker(element)) position.y += element.scale.y / 2;
  return new THREE.Matrix4().compose(position, rotation, size);
}

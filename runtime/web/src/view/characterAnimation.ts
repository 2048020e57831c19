// This module smooths a character's movements from frame to frame, since snapshots give only a position and a posture.

import * as THREE from "three";
import type { CharacterView } from "../net/messages";
import { angleDifference, dampingFactor } from "../numbers";

const DAMPING_RATE = 12;
/** A character takes its longest strides at this speed and above, in metres a second. */
const FULL_STRIDE_SPEED = 4;
/** The walk cycle advances by this many radians for each metre, up to a limit for each second. */
const WALK_PHASE_PER_METRE = 3.2;
const MAX_WALK_PHASE_PER_SECOND = 16;

export interface AnimationState {
  position: THREE.Vector3;
  /** The yaw is in radians. */
  yaw: number;
  /** The phase of the walk cycle is in radians. */
  walkPhase: number;
  /** The stride ranges from 0, for standing still, to 1, for the longest steps. */
  stride: number;
  /** The crouch ranges from 0, for upright, to 1, for fully crouched. */
  crouch: number;
  /** The fall ranges from 0, for upright, to 1, for lying on the ground. */
  fall: number;
}

/** Returns a character's animation `seconds` after `previous`. A new character starts in its posture at once. */
export function advanceAnimation(
  previous: AnimationState | undefined,
  { position, yaw, posture }: CharacterView,
  seconds: number,
): AnimationState {
  const isDown = posture === "down";
  const isCrouched = posture === "crouching" || posture === "hiddenLow" || posture === "picking";
  const targetCrouch = isCrouched ? 1 : 0;
  const targetFall = isDown ? 1 : 0;
  if (!previous) return { position, yaw, walkPhase: 0, stride: 0, crouch: targetCrouch, fall: targetFall };

  const distance = position.clone().sub(previous.position).setY(0).length();
  const damping = dampingFactor(DAMPING_RATE, seconds);
  const targetStride = isDown || seconds === 0 ? 0 : Math.min(distance / seconds / FULL_STRIDE_SPEED, 1);
  const turn = isDown ? 0 : angleDifference(previous.yaw, yaw) * damping;
  return {
    position,
    yaw: previous.yaw + turn,
    walkPhase: previous.walkPhase + Math.min(distance * WALK_PHASE_PER_METRE, seconds * MAX_WALK_PHASE_PER_SECOND),
    stride: THREE.MathUtils.lerp(previous.stride, targetStride, damping),
    crouch: THREE.MathUtils.lerp(previous.crouch, targetCrouch, damping),
    fall: THREE.MathUtils.lerp(previous.fall, targetFall, damping),
  };
}

// The camera rig moves the camera in one of three ways: it chases a vehicle, goes with a character, or flies freely.
// Distances are in metres, speeds in metres a second, fields of view in degrees, and other angles in radians.

import * as THREE from "three";
import { type YawPitch, angleDifference, dampingFactor } from "../numbers";

const FIELD_OF_VIEW = 62;
const FIRST_PERSON_FIELD_OF_VIEW = 80;

/** The chase camera's field of view is wider by `FOV_WIDENING` at `FOV_WIDENING_SPEED`. */
const FOV_WIDENING = 12;
const FOV_WIDENING_SPEED = 60;
/** A target has teleported if it has moved further than this distance plus what this speed allows. */
const TELEPORT_DISTANCE = 30;
const TELEPORT_SPEED = 400;
const MIN_ORBIT_PITCH = -1;
const MAX_ORBIT_PITCH = 0.25;

const THIRD_PERSON_DISTANCE = 4;
/** The third-person camera keeps this far from whatever is behind it. */
const WALL_MARGIN = 0.4;
/** The smoothed eye height stays this close to the real one, so that the camera keeps up with a fall. */
const MAX_EYE_LAG = 0.4;

const FREE_SPEED = 30;
/** The free camera flies this many times faster while Shift is down. */
const FREE_BOOST_FACTOR = 5;
const MAX_FREE_PITCH = 1.5;
const MAX_FRAMING_DISTANCE = 900;

/** These rates, for `dampingFactor`, say how quickly each value reaches its target. */
const DAMPING = {
  chaseYaw: 6,
  chasePitch: 4,
  orbiting: 20,
  orbitReturn: 3,
  fieldOfView: 3,
  eyeHeight: 18,
  distance: 5,
};

/** A chase target is what the chase camera follows. */
export interface ChaseTarget {
  position: THREE.Vector3;
  yaw: number;
  pitch: number;
  length: number;
  height: number;
  speed: number;
}

export class CameraRig {
  isFree = false;
  private yaw = 0;
  private pitch = -0.3;
  /** The player has dragged the chase camera this far around its target. It swings back when it is released. */
  private readonly orbit: YawPitch = { yaw: 0, pitch: 0 };
  /** On foot, these are the smoothed height of the eyes in the world, and the smoothed distance behind them. */
  private eyeY = 0;
  private distance = 0;
  private lastTargetPosition: THREE.Vector3 | undefined;

  constructor(private readonly camera: THREE.PerspectiveCamera) {
    camera.position.set(0, 12, 30);
  }

  /** Turns the free camera, or orbits the chase camera around its target. */
  turn({ yaw, pitch }: YawPitch): void {
    if (this.isFree) {
      this.yaw += yaw;
      this.pitch = THREE.MathUtils.clamp(this.pitch + pitch, -MAX_FREE_PITCH, MAX_FREE_PITCH);
    } else {
      this.orbit.yaw += yaw;
      this.orbit.pitch = THREE.MathUtils.clamp(this.orbit.pitch + pitch, MIN_ORBIT_PITCH, MAX_ORBIT_PITCH);
    }
  }

  /** Moves the camera behind a target. `isOrbiting` says whether the player is looking around. */
  updateChase(target: ChaseTarget, seconds: number, isOrbiting: boolean): void {
    // The camera snaps to a target that is new or has teleported, and otherwise turns smoothly.
    const moved = this.lastTargetPosition?.distanceTo(target.position) ?? Infinity;
    const isContinuous = moved < TELEPORT_DISTANCE + TELEPORT_SPEED * seconds;
    const damping = (rate: number): number => (isContinuous ? dampingFactor(rate, seconds) : 1);
    this.lastTargetPosition = target.position;

    if (!isOrbiting) {
      const remaining = 1 - damping(DAMPING.orbitReturn);
      this.orbit.yaw *= remaining;
      this.orbit.pitch *= remaining;
    }
    const targetYaw = target.yaw + this.orbit.yaw;
    // The camera takes on only a part of the target's pitch, and looks slightly down on it.
    const targetPitch = target.pitch * 0.7 - 0.2 + this.orbit.pitch;
    this.yaw += angleDifference(this.yaw, targetYaw) * damping(isOrbiting ? DAMPING.orbiting : DAMPING.chaseYaw);
    this.pitch += (targetPitch - this.pitch) * damping(isOrbiting ? DAMPING.orbiting : DAMPING.chasePitch);

    const targetFov = FIELD_OF_VIEW + FOV_WIDENING * Math.min(target.speed / FOV_WIDENING_SPEED, 1.5);
    this.camera.fov += (targetFov - this.camera.fov) * damping(DAMPING.fieldOfView);

    const above = target.height * 0.5 + 1.1;
    const behind = 4 + target.length * 1.15;
    this.placeBehind(target.position, above, behind);
  }

  /** Looks along a character's aim. `clearance` is the free space behind its eyes, and 0 gives a first-person view. */
  updateOnFoot(feet: THREE.Vector3, eyeHeight: number, aim: YawPitch, clearance: number, seconds: number): void {
    this.yaw = aim.yaw;
    this.pitch = aim.pitch;
    this.lastTargetPosition = feet;

    // The eye height is smoothed, so that stairs and crouching do not jolt the view.
    const eyeLag = (this.eyeY - feet.y - eyeHeight) * (1 - dampingFactor(DAMPING.eyeHeight, seconds));
    this.eyeY = feet.y + eyeHeight + THREE.MathUtils.clamp(eyeLag, -MAX_EYE_LAG, MAX_EYE_LAG);

    // The camera moves back smoothly, but forward at once, so that it is never inside a wall.
    const maxDistance = THREE.MathUtils.clamp(clearance - WALL_MARGIN, 0, THIRD_PERSON_DISTANCE);
    const smoothedDistance = this.distance + (maxDistance - this.distance) * dampingFactor(DAMPING.distance, seconds);
    this.distance = Math.min(maxDistance, smoothedDistance);

    this.camera.fov = clearance === 0 ? FIRST_PERSON_FIELD_OF_VIEW : FIELD_OF_VIEW;
    const eyes = feet.clone().setY(this.eyeY);
    const above = this.distance * 0.12;
    this.placeBehind(eyes, above, this.distance);
  }

  /** Flies the free camera. The components of `move` are right, up and back, each from -1 to 1. */
  updateFree(move: THREE.Vector3, isBoosting: boolean, seconds: number): void {
    this.lastTargetPosition = undefined;
    this.camera.fov = FIELD_OF_VIEW;
    this.applyRotation();
    // Right and back are relative to the view, but up is always the world's up.
    const direction = new THREE.Vector3(move.x, 0, move.z).applyEuler(this.camera.rotation);
    direction.y += move.y;
    const speed = isBoosting ? FREE_SPEED * FREE_BOOST_FACTOR : FREE_SPEED;
    this.camera.position.addScaledVector(direction, speed * seconds);
  }

  /** Puts the free camera where it looks down on the whole of a sphere. */
  frameSphere(centre: THREE.Vector3, radius: number): void {
    this.pitch = Math.min(this.pitch, -0.35);
    const behind = Math.min(10 + radius * 2.2, MAX_FRAMING_DISTANCE);
    this.placeBehind(centre, 0, behind);
  }

  /** Turns the camera, and puts it at an offset from `pivot` along its own axes. */
  private placeBehind(pivot: THREE.Vector3, above: number, behind: number): void {
    this.applyRotation();
    this.camera.position.set(0, above, behind).applyEuler(this.camera.rotation).add(pivot);
  }

  private applyRotation(): void {
    this.camera.rotation.set(this.pitch, this.yaw, 0, "YXZ");
  }
}

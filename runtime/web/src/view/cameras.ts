// The chase camera, the one that goes with a character, and the free one.

import * as THREE from "three";
import { turnBetween } from "../numbers";

const FIELD_OF_VIEW = 62;
/** How much wider it gets at 60 m/s, in degrees. */
const SPEED_WIDENING = 12;
/** In metres a second, and the factor on it while Shift is down. */
const FREE_SPEED = 30;
const FREE_HURRY = 5;
/** On foot: the field of view through the eyes, and how far behind them the camera is otherwise, in metres. */
const EYE_FIELD_OF_VIEW = 80;
const BEHIND = 4;
const STEEPEST = 1.5;

/** What the chase camera follows. */
export interface Subject {
  position: THREE.Vector3;
  /** In radians, as is `pitch`. */
  yaw: number;
  pitch: number;
  /** Its length and height, in metres. */
  length: number;
  height: number;
  speed: number;
}

export class Cameras {
  free = false;
  /** The way it looks, in radians. */
  private yaw = 0;
  private pitch = -0.3;
  /** How far the player has dragged the chase camera round. It swings back when let go. */
  private readonly glance = new THREE.Vector2();
  /** On foot, the height of the eyes in the world and the distance behind them. Both follow smoothly. */
  private eyes = 0;
  private distance = 0;
  private last: THREE.Vector3 | undefined;

  constructor(private readonly camera: THREE.PerspectiveCamera) {
    camera.position.set(0, 12, 30);
  }

  /** Turns it by these angles, in radians. */
  turn(yaw: number, pitch: number): void {
    if (this.free) {
      this.yaw += yaw;
      this.pitch = THREE.MathUtils.clamp(this.pitch + pitch, -STEEPEST, STEEPEST);
    } else {
      this.glance.set(this.glance.x + yaw, THREE.MathUtils.clamp(this.glance.y + pitch, -1, 0.25));
    }
  }

  chase({ position, yaw, pitch, length, height, speed }: Subject, seconds: number, glancing: boolean): void {
    const ease = (rate: number): number =>
      this.last && this.last.distanceTo(position) < 30 + 400 * seconds ? 1 - Math.exp(-rate * seconds) : 1;
    if (!glancing) this.glance.multiplyScalar(1 - ease(3));
    this.yaw += turnBetween(this.yaw, yaw + this.glance.x) * ease(glancing ? 20 : 6);
    this.pitch += (pitch * 0.7 - 0.2 + this.glance.y - this.pitch) * ease(glancing ? 20 : 4);
    this.camera.fov += (FIELD_OF_VIEW + SPEED_WIDENING * Math.min(speed / 60, 1.5) - this.camera.fov) * ease(3);
    this.last = position;
    this.aim();
    this.camera.position
      .set(0, height * 0.5 + 1.1, 4 + length * 1.15)
      .applyEuler(this.camera.rotation)
      .add(position);
  }

  /** Looks along the aim of a character, from as far behind its eyes as there is `room`. */
  follow(
    feet: THREE.Vector3,
    height: number,
    aim: { yaw: number; pitch: number },
    room: number,
    seconds: number,
  ): void {
    const ease = (rate: number): number => 1 - Math.exp(-rate * seconds);
    [this.yaw, this.pitch, this.last] = [aim.yaw, aim.pitch, feet];
    // Stairs and crouching are smoothed, and a fall is not left behind.
    this.eyes = feet.y + height + THREE.MathUtils.clamp((this.eyes - feet.y - height) * (1 - ease(18)), -0.4, 0.4);
    const free = THREE.MathUtils.clamp(room - 0.4, 0, BEHIND);
    this.distance = Math.min(free, this.distance + (free - this.distance) * ease(5));
    this.camera.fov = room === 0 ? EYE_FIELD_OF_VIEW : FIELD_OF_VIEW;
    this.aim();
    this.camera.position
      .set(0, this.distance * 0.12, this.distance)
      .applyEuler(this.camera.rotation)
      .add(feet.clone().setY(this.eyes));
  }

  /** Flies it: `move` is right, up and back, each from -1 to 1. */
  fly(move: THREE.Vector3, hurry: boolean, seconds: number): void {
    this.last = undefined;
    this.camera.fov = FIELD_OF_VIEW;
    this.aim();
    const step = new THREE.Vector3(move.x, 0, move.z).applyEuler(this.camera.rotation);
    this.camera.position.addScaledVector(step.setY(step.y + move.y), FREE_SPEED * (hurry ? FREE_HURRY : 1) * seconds);
  }

  /** Puts the free camera where it sees all of a sphere. */
  frame(centre: THREE.Vector3, radius: number): void {
    this.pitch = Math.min(this.pitch, -0.35);
    this.aim();
    this.camera.position
      .set(0, 0, Math.min(10 + radius * 2.2, 900))
      .applyEuler(this.camera.rotation)
      .add(centre);
  }

  private aim(): void {
    this.camera.rotation.set(this.pitch, this.yaw, 0, "YXZ");
  }
}

// This module holds small conversions that several parts of the client need.

import { MathUtils } from "three";

/** Both angles are in radians. */
export interface YawPitch {
  yaw: number;
  pitch: number;
}

/** Formats bytes as lowercase hexadecimal, with two digits for each byte. */
export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Returns the shortest turn from one angle to another, in radians from -π to π. */
export function angleDifference(from: number, to: number): number {
  return MathUtils.euclideanModulo(to - from + Math.PI, 2 * Math.PI) - Math.PI;
}

/**
 * Returns the fraction of the remaining distance that a smoothed value covers in `seconds`, whatever the frame rate.
 * A higher `rate`, which is per second, reaches the target sooner.
 */
export function dampingFactor(rate: number, seconds: number): number {
  return 1 - Math.exp(-rate * seconds);
}

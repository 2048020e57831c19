// This module encodes a player's input in the binary form that docs/protocol.md describes.

/** The buttons are listed in the order of their bits, from the lowest. */
const BUTTONS = ["sprint", "jump", "crouch", "fire", "use", "cover", "expose", "service", "nitro", "brake"] as const;

const INPUT_BYTES = 9;
const AXIS_STEPS = 127;
const STEPS_PER_HALF_TURN = 32768;
const LITTLE_ENDIAN = true;

export type Button = (typeof BUTTONS)[number];

export interface Input {
  /** `forward` and `right` range from -1 to 1. */
  forward: number;
  right: number;
  /** `yaw` and `pitch` are in radians. */
  yaw: number;
  pitch: number;
  /** `slot` is the weapon slot to switch to, counted from 1. It is 0 to keep the current weapon. */
  slot: number;
  buttons: Button[];
}

function encodeAxis(value: number): number {
  const clamped = Math.max(-1, Math.min(1, value));
  return Math.round(clamped * AXIS_STEPS);
}

function encodeAngle(radians: number): number {
  return Math.round((radians / Math.PI) * STEPS_PER_HALF_TURN);
}

function encodeButtons(buttons: Button[]): number {
  let bits = 0;
  for (const button of buttons) bits |= 1 << BUTTONS.indexOf(button);
  return bits;
}

export function writeInput(input: Input): Uint8Array<ArrayBuffer> {
  const view = new DataView(new ArrayBuffer(INPUT_BYTES));
  view.setInt8(0, encodeAxis(input.forward));
  view.setInt8(1, encodeAxis(input.right));
  view.setInt16(2, encodeAngle(input.yaw), LITTLE_ENDIAN);
  view.setInt16(4, encodeAngle(input.pitch), LITTLE_ENDIAN);
  view.setUint8(6, input.slot);
  view.setUint16(7, encodeButtons(input.buttons), LITTLE_ENDIAN);
  return new Uint8Array(view.buffer);
}

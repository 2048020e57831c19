// Writing binary inputs.

const BUTTONS = ["sprint", "jump", "crouch", "fire", "use", "cover", "expose", "service", "nitro", "brake"] as const;

export type Button = (typeof BUTTONS)[number];

export interface Input {
  /** From -1 to 1, as is `right`. */
  forward: number;
  right: number;
  /** In radians, as is `pitch`. */
  yaw: number;
  pitch: number;
  /** The weapon slot to switch to, or 0. */
  slot: number;
  buttons: Button[];
}

export function writeInput({ forward, right, yaw, pitch, slot, buttons }: Input): Uint8Array<ArrayBuffer> {
  const axis = (value: number): number => Math.round(Math.max(-1, Math.min(1, value)) * 127);
  const angle = (radians: number): number => Math.round((radians / Math.PI) * 32768);
  const view = new DataView(new ArrayBuffer(9));
  view.setInt8(0, axis(forward));
  view.setInt8(1, axis(right));
  view.setInt16(2, angle(yaw), true);
  view.setInt16(4, angle(pitch), true);
  view.setUint8(6, slot);
  view.setUint16(
    7,
    buttons.reduce((bits, button) => bits | (1 << BUTTONS.indexOf(button)), 0),
    true,
  );
  return new Uint8Array(view.buffer);
}

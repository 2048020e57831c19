// The bindings say which keys and gamepad buttons press each of the game's buttons.

import type { Button } from "../net/input";
import { PAD_BUTTON } from "./gamepad";

export interface Binding {
  /** A key is a `KeyboardEvent.code`, or "Mouse" and the number of a mouse button. */
  keys: string[];
  padButtons: number[];
}

interface ButtonBinding extends Binding {
  button: Button;
}

export const SHIFT_KEYS = ["ShiftLeft", "ShiftRight"];

export const VEHICLE_BINDINGS: ButtonBinding[] = [
  { button: "nitro", keys: SHIFT_KEYS, padButtons: [PAD_BUTTON.a, PAD_BUTTON.rightBumper] },
  { button: "brake", keys: ["Space"], padButtons: [PAD_BUTTON.b, PAD_BUTTON.x] },
  { button: "use", keys: ["KeyF"], padButtons: [PAD_BUTTON.leftBumper] },
  { button: "service", keys: ["KeyT"], padButtons: [PAD_BUTTON.up] },
];

export const ON_FOOT_BINDINGS: ButtonBinding[] = [
  { button: "sprint", keys: SHIFT_KEYS, padButtons: [PAD_BUTTON.leftStick] },
  { button: "jump", keys: ["Space"], padButtons: [PAD_BUTTON.a] },
  { button: "crouch", keys: ["KeyZ"], padButtons: [PAD_BUTTON.b] },
  { button: "fire", keys: ["Mouse0", "KeyX"], padButtons: [PAD_BUTTON.rightTrigger] },
  { button: "use", keys: ["KeyF"], padButtons: [PAD_BUTTON.leftBumper] },
  { button: "cover", keys: ["KeyQ"], padButtons: [PAD_BUTTON.rightBumper] },
  { button: "expose", keys: ["Mouse2", "KeyE"], padButtons: [PAD_BUTTON.leftTrigger] },
];

export const WEAPON_SLOT_BINDINGS: (Binding & { slot: number })[] = [
  { slot: 1, keys: ["Digit1"], padButtons: [PAD_BUTTON.left] },
  { slot: 2, keys: ["Digit2"], padButtons: [PAD_BUTTON.up] },
  { slot: 3, keys: ["Digit3"], padButtons: [PAD_BUTTON.right] },
];

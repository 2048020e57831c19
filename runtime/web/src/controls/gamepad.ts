// This module reads the first connected gamepad, which is assumed to have the standard layout.

/** The buttons have the names that they have on an Xbox controller. */
export const PAD_BUTTON = {
  a: 0,
  b: 1,
  x: 2,
  y: 3,
  leftBumper: 4,
  rightBumper: 5,
  leftTrigger: 6,
  rightTrigger: 7,
  leftStick: 10,
  up: 12,
  left: 14,
  right: 15,
};

/** An X axis is positive to the right, and a Y axis is positive toward the player. */
export const PAD_AXIS = { leftX: 0, leftY: 1, rightX: 2, rightY: 3 };

/** A stick that is tilted by less than this fraction counts as centred. */
const DEAD_ZONE = 0.15;
/** A button that is pushed further than this fraction counts as pressed. */
const PRESS_THRESHOLD = 0.5;

function firstGamepad(): Gamepad | undefined {
  // Browsers offer gamepads only to pages that they count as secure.
  if (!("getGamepads" in navigator)) return undefined;
  return navigator.getGamepads().find((gamepad) => gamepad !== null);
}

/** Returns a stick's tilt from -1 to 1. The value rises from 0 at the edge of the dead zone. */
export function padAxis(axis: number): number {
  const value = firstGamepad()?.axes[axis] ?? 0;
  const beyondDeadZone = Math.max(0, Math.abs(value) - DEAD_ZONE);
  return (Math.sign(value) * beyondDeadZone) / (1 - DEAD_ZONE);
}

/** Returns how far a button or a trigger is pushed, from 0 to 1. */
export function padButtonValue(button: number): number {
  return firstGamepad()?.buttons[button]?.value ?? 0;
}

export function isPadButtonPressed(button: number): boolean {
  return padButtonValue(button) > PRESS_THRESHOLD;
}

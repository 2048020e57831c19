// The keyboard, the mouse and the gamepad, as the few axes and buttons that the game knows.

import { MathUtils } from "three";
import type { Button, Input } from "./net/input";
import { turnBetween } from "./numbers";

const DEAD_ZONE = 0.15;
/** In radians: for each pixel that the mouse is dragged, and for each second that a key or stick is held over. */
const MOUSE_TURN = 0.005;
const HELD_TURN = 1.7;
/** How far the aim may lead an aircraft's nose, and how steeply it may point, in radians. */
const AIM_LEAD = 1;
const AIM_PITCH = 1.2;

const STEEPEST_LOOK = 1.55;

/** How the player gets about. */
export type Mode = "foot" | "wheels" | "air";

/** The keys and the gamepad buttons of each button. The gamepad's are those of the standard layout. */
type Buttons = [Button, keys: string[], pad: number[]][];
const SEATED: Buttons = [
  ["nitro", ["ShiftLeft", "ShiftRight"], [0, 5]],
  ["brake", ["Space"], [1, 2]],
  ["use", ["KeyF"], [4]],
  ["service", ["KeyT"], [12]],
];
const ON_FOOT: Buttons = [
  ["sprint", ["ShiftLeft", "ShiftRight"], [10]],
  ["jump", ["Space"], [0]],
  ["crouch", ["KeyZ"], [1]],
  ["fire", ["Mouse0", "KeyX"], [7]],
  ["use", ["KeyF"], [4]],
  ["cover", ["KeyQ"], [5]],
  ["expose", ["Mouse2", "KeyE"], [6]],
];
/** The gamepad's buttons for the three slots. */
const PAD_SLOTS = [14, 12, 15];

/** Whether a key is meant for a text field, and not for the game. */
export function isTyping({ target }: Event): boolean {
  return target instanceof HTMLElement && target.matches("input:not([type=checkbox], [type=range]), textarea, select");
}

/** Whether an event is a press of a key such as "P" or "Ctrl+Z". A digit also counts by its place on the keyboard. */
export function isKey(event: KeyboardEvent, key: string): boolean {
  const modifier = event.ctrlKey || event.metaKey ? "ctrl+" : "";
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  return [event.key, digit].some((name) => name !== undefined && modifier + name.toLowerCase() === key.toLowerCase());
}

export class Controls {
  /** Whether the mouse is dragging the view. */
  dragging = false;
  mode: Mode = "wheels";
  /** Whether a click on the view takes the mouse for aiming. */
  capturesMouse = false;
  private readonly down = new Set<string>();
  private dragged = { yaw: 0, pitch: 0 };
  /** In radians. */
  aim = { yaw: 0, pitch: 0 };

  /** `onChange` is called as a key goes down or up, so that a tap between two frames is not lost. */
  constructor(canvas: HTMLCanvasElement, mayDrag: (event: PointerEvent) => boolean, onChange: () => void) {
    addEventListener("keydown", (event) => {
      if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
      if (/^(Space|Arrow)/.test(event.code)) event.preventDefault();
      this.down.add(event.code);
      onChange();
    });
    addEventListener("keyup", ({ code }) => this.down.delete(code) && onChange());
    for (const type of ["blur", "focusin"]) {
      addEventListener(type, (event) => {
        if (type === "blur" || isTyping(event)) this.down.clear();
        onChange();
      });
    }
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => (this.dragging = mayDrag(event)));
    addEventListener("pointerup", () => (this.dragging = false));
    canvas.addEventListener("mousedown", ({ button }) => {
      if (document.pointerLockElement) this.down.add(`Mouse${button}`);
      // Where the browser refuses, dragging still aims.
      else if (this.capturesMouse) canvas.requestPointerLock().catch(() => undefined);
      onChange();
    });
    addEventListener("mouseup", ({ button }) => this.down.delete(`Mouse${button}`) && onChange());
    addEventListener("pointermove", ({ movementX, movementY }) => {
      if (this.dragging || document.pointerLockElement)
        this.dragged = {
          yaw: this.dragged.yaw - movementX * MOUSE_TURN,
          pitch: this.dragged.pitch - movementY * MOUSE_TURN,
        };
    });
  }

  private get pad(): Gamepad | undefined {
    // Browsers offer gamepads only to pages that they count as secure.
    return "getGamepads" in navigator ? navigator.getGamepads().find((pad) => pad !== null) : undefined;
  }

  private stick(axis: number): number {
    const value = this.pad?.axes[axis] ?? 0;
    return (Math.sign(value) * Math.max(0, Math.abs(value) - DEAD_ZONE)) / (1 - DEAD_ZONE);
  }

  padButton(index: number): number {
    return this.pad?.buttons[index]?.value ?? 0;
  }

  holds(...codes: string[]): number {
    return Number(codes.some((code) => this.down.has(code)));
  }

  get forward(): number {
    return this.holds("KeyW", "ArrowUp") - this.holds("KeyS", "ArrowDown") + this.padButton(7) - this.padButton(6);
  }

  get right(): number {
    return this.holds("KeyD", "ArrowRight") - this.holds("KeyA", "ArrowLeft") + this.stick(0);
  }

  get up(): number {
    return this.holds("KeyE") - this.holds("KeyQ") + this.stick(1);
  }

  get isLooking(): boolean {
    return this.dragging || document.pointerLockElement !== null || this.stick(2) !== 0 || this.stick(3) !== 0;
  }

  /** How far the mouse and the right stick have turned the view since the last call, in radians. */
  takeLook(seconds: number): { yaw: number; pitch: number } {
    const { yaw, pitch } = this.dragged;
    this.dragged = { yaw: 0, pitch: 0 };
    return { yaw: yaw - this.stick(2) * HELD_TURN * seconds, pitch: pitch - this.stick(3) * HELD_TURN * seconds };
  }

  /** Keeps the aim on a vehicle's heading. In an aircraft, steering and looking lead it away from there. */
  steerAim(heading: number, flying: boolean, look: { yaw: number; pitch: number }, seconds: number): void {
    const lead = turnBetween(heading, this.aim.yaw);
    const yaw = MathUtils.clamp(lead + look.yaw - this.right * HELD_TURN * seconds, -AIM_LEAD, AIM_LEAD);
    const pitch = MathUtils.clamp(
      this.aim.pitch + look.pitch + this.up * HELD_TURN * 0.6 * seconds,
      -AIM_PITCH,
      AIM_PITCH,
    );
    this.aim = flying ? { yaw: heading + yaw, pitch } : { yaw: heading, pitch: 0 };
  }

  /** Turns the aim of one who is on foot. The left and right arrows do that too. */
  turnAim(look: { yaw: number; pitch: number }, seconds: number): void {
    const yaw = this.aim.yaw + look.yaw + (this.holds("ArrowLeft") - this.holds("ArrowRight")) * HELD_TURN * seconds;
    this.aim = {
      yaw: turnBetween(0, yaw),
      pitch: MathUtils.clamp(this.aim.pitch + look.pitch, -STEEPEST_LOOK, STEEPEST_LOOK),
    };
  }

  input(): Input {
    const isHeld = (keys: string[], pad: number[]): boolean =>
      this.holds(...keys) > 0 || pad.some((index) => this.padButton(index) > 0.5);
    const buttons = (this.mode === "foot" ? ON_FOOT : SEATED)
      .filter(([, keys, pad]) => isHeld(keys, pad))
      .map(([button]) => button);
    if (this.mode !== "foot")
      return { ...this.idle(), forward: this.forward, right: this.mode === "air" ? 0 : this.right, buttons };
    return {
      forward: this.holds("KeyW", "ArrowUp") - this.holds("KeyS", "ArrowDown") - this.stick(1),
      right: this.holds("KeyD") - this.holds("KeyA") + this.stick(0),
      ...this.aim,
      slot: PAD_SLOTS.findIndex((pad, at) => isHeld([`Digit${at + 1}`], [pad])) + 1,
      buttons,
    };
  }

  /** The aim alone, while the keys fly the free camera. */
  idle(): Input {
    return { forward: 0, right: 0, ...this.aim, slot: 0, buttons: [] };
  }
}

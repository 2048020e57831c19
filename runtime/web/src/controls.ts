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

/** The keys and the gamepad buttons of each button. The gamepad's are those of the standard layout. */
const BUTTONS: [Button, keys: string[], pad: number[]][] = [
  ["nitro", ["ShiftLeft", "ShiftRight"], [0, 5]],
  ["brake", ["Space"], [1, 2]],
  ["use", ["KeyF"], [4]],
];

/** Whether a key is meant for a text field, and not for the game. */
export function isTyping({ target }: Event): boolean {
  return target instanceof HTMLElement && target.matches("input:not([type=checkbox]), textarea, select");
}

export class Controls {
  /** Whether the mouse is dragging the view. */
  dragging = false;
  private readonly down = new Set<string>();
  private dragged = { yaw: 0, pitch: 0 };
  private aim = { yaw: 0, pitch: 0 };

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
    addEventListener("pointermove", ({ movementX, movementY }) => {
      if (this.dragging)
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
    return this.dragging || this.stick(2) !== 0 || this.stick(3) !== 0;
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

  input(flying: boolean): Input {
    const held = BUTTONS.filter(
      ([, keys, pad]) => this.holds(...keys) || pad.some((index) => this.padButton(index) > 0.5),
    );
    return {
      forward: this.forward,
      right: flying ? 0 : this.right,
      ...this.aim,
      buttons: held.map(([button]) => button),
    };
  }

  /** The aim alone, while the keys fly the free camera. */
  idle(): Input {
    return { forward: 0, right: 0, ...this.aim, buttons: [] };
  }
}

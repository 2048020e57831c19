// The controls turn the keyboard, the mouse and the gamepad into the few axes and buttons that the game knows.

import { MathUtils } from "three";
import type { Button, Input } from "../net/input";
import { type YawPitch, angleDifference } from "../numbers";
import { type Binding, ON_FOOT_BINDINGS, SHIFT_KEYS, VEHICLE_BINDINGS, WEAPON_SLOT_BINDINGS } from "./bindings";
import { PAD_AXIS, PAD_BUTTON, isPadButtonPressed, padAxis, padButtonValue } from "./gamepad";
import { isTyping } from "./keyboard";

/** The mouse turns the view by this many radians for each pixel. */
const MOUSE_SENSITIVITY = 0.005;
/** A held key or a fully tilted stick turns the view by this many radians a second. */
const TURN_SPEED = 1.7;
/** An aircraft's aim pitches at this fraction of `TURN_SPEED`. */
const AIRCRAFT_PITCH_FACTOR = 0.6;
/** An aircraft's aim may lead its nose by this many radians. */
const MAX_AIRCRAFT_YAW_LEAD = 1;
/** The aim may point this many radians up or down. */
const MAX_AIRCRAFT_PITCH = 1.2;
const MAX_ON_FOOT_PITCH = 1.55;

export type MovementMode = "foot" | "wheels" | "air";

export class Controls {
  mode: MovementMode = "wheels";
  /** While this is true, a click on the view locks the pointer for aiming. */
  locksPointerOnClick = false;
  aim: YawPitch = { yaw: 0, pitch: 0 };
  private isDragging = false;
  /** This set holds the keys and mouse buttons that are down, by the names that bindings use. */
  private readonly pressedKeys = new Set<string>();
  /** The mouse has turned the view this far since the last call of `takeLookDelta`. */
  private mouseDelta: YawPitch = { yaw: 0, pitch: 0 };

  /** `onChange` is called as a key goes down or up, so that a tap between two frames is not lost. */
  constructor(
    canvas: HTMLCanvasElement,
    private readonly mayDrag: (event: PointerEvent) => boolean,
    private readonly onChange: () => void,
  ) {
    this.listenToKeyboard();
    this.listenToMouse(canvas);
  }

  private listenToKeyboard(): void {
    addEventListener("keydown", (event) => {
      if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
      // Space and the arrow keys would otherwise scroll the page.
      if (/^(Space|Arrow)/.test(event.code)) event.preventDefault();
      this.pressedKeys.add(event.code);
      this.onChange();
    });
    addEventListener("keyup", ({ code }) => this.release(code));
    // All keys are released when the focus leaves the game, so that none stays stuck down.
    addEventListener("blur", () => {
      this.pressedKeys.clear();
      this.onChange();
    });
    addEventListener("focusin", (event) => {
      if (isTyping(event)) this.pressedKeys.clear();
      this.onChange();
    });
  }

  private listenToMouse(canvas: HTMLCanvasElement): void {
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      this.isDragging = this.mayDrag(event);
    });
    addEventListener("pointerup", () => {
      this.isDragging = false;
    });
    canvas.addEventListener("mousedown", ({ button }) => {
      if (document.pointerLockElement) {
        this.pressedKeys.add(`Mouse${button}`);
      } else if (this.locksPointerOnClick) {
        // A refusal is ignored, because the player can still aim by dragging.
        canvas.requestPointerLock().catch(() => undefined);
      }
      this.onChange();
    });
    addEventListener("mouseup", ({ button }) => this.release(`Mouse${button}`));
    addEventListener("pointermove", ({ movementX, movementY }) => {
      if (!this.isDragging && !document.pointerLockElement) return;
      this.mouseDelta.yaw -= movementX * MOUSE_SENSITIVITY;
      this.mouseDelta.pitch -= movementY * MOUSE_SENSITIVITY;
    });
  }

  private release(key: string): void {
    const wasPressed = this.pressedKeys.delete(key);
    if (wasPressed) this.onChange();
  }

  private isAnyKeyDown(keys: string[]): boolean {
    return keys.some((key) => this.pressedKeys.has(key));
  }

  private isPressed({ keys, padButtons }: Binding): boolean {
    return this.isAnyKeyDown(keys) || padButtons.some(isPadButtonPressed);
  }

  /** Returns 1 while a positive key is down, -1 while a negative key is down, and 0 for both or neither. */
  private keyAxis(positiveKeys: string[], negativeKeys: string[]): number {
    let value = 0;
    if (this.isAnyKeyDown(positiveKeys)) value += 1;
    if (this.isAnyKeyDown(negativeKeys)) value -= 1;
    return value;
  }

  /** The axes `forward`, `right` and `up` move a vehicle or the free camera. Walking has axes of its own. */
  get forward(): number {
    const keys = this.keyAxis(["KeyW", "ArrowUp"], ["KeyS", "ArrowDown"]);
    return keys + padButtonValue(PAD_BUTTON.rightTrigger) - padButtonValue(PAD_BUTTON.leftTrigger);
  }

  get right(): number {
    return this.keyAxis(["KeyD", "ArrowRight"], ["KeyA", "ArrowLeft"]) + padAxis(PAD_AXIS.leftX);
  }

  get up(): number {
    return this.keyAxis(["KeyE"], ["KeyQ"]) + padAxis(PAD_AXIS.leftY);
  }

  get isShiftDown(): boolean {
    return this.isAnyKeyDown(SHIFT_KEYS);
  }

  /** Returns whether the player is turning the view with the mouse or the right stick. */
  get isLooking(): boolean {
    if (this.isDragging || document.pointerLockElement !== null) return true;
    return padAxis(PAD_AXIS.rightX) !== 0 || padAxis(PAD_AXIS.rightY) !== 0;
  }

  /** Returns how far the mouse and the right stick have turned the view since the last call. */
  takeLookDelta(seconds: number): YawPitch {
    const { yaw, pitch } = this.mouseDelta;
    this.mouseDelta = { yaw: 0, pitch: 0 };
    return {
      yaw: yaw - padAxis(PAD_AXIS.rightX) * TURN_SPEED * seconds,
      pitch: pitch - padAxis(PAD_AXIS.rightY) * TURN_SPEED * seconds,
    };
  }

  /** Turns an aircraft's aim by steering and looking. The aim stays near `heading`, where the nose points. */
  updateAircraftAim(heading: number, look: YawPitch, seconds: number): void {
    const lead = angleDifference(heading, this.aim.yaw) + look.yaw - this.right * TURN_SPEED * seconds;
    const pitch = this.aim.pitch + look.pitch + this.up * TURN_SPEED * AIRCRAFT_PITCH_FACTOR * seconds;
    this.aim = {
      yaw: heading + MathUtils.clamp(lead, -MAX_AIRCRAFT_YAW_LEAD, MAX_AIRCRAFT_YAW_LEAD),
      pitch: MathUtils.clamp(pitch, -MAX_AIRCRAFT_PITCH, MAX_AIRCRAFT_PITCH),
    };
  }

  /** Turns the aim of a player on foot by looking, and by the left and right arrow keys. */
  updateOnFootAim(look: YawPitch, seconds: number): void {
    const yaw = this.aim.yaw + look.yaw + this.keyAxis(["ArrowLeft"], ["ArrowRight"]) * TURN_SPEED * seconds;
    this.aim = {
      // The difference from 0 wraps the yaw into the range from -π to π.
      yaw: angleDifference(0, yaw),
      pitch: MathUtils.clamp(this.aim.pitch + look.pitch, -MAX_ON_FOOT_PITCH, MAX_ON_FOOT_PITCH),
    };
  }

  currentInput(): Input {
    return this.mode === "foot" ? this.onFootInput() : this.vehicleInput();
  }

  /** Returns an input that holds only the aim. It is sent while the keys fly the free camera. */
  idleInput(): Input {
    return { forward: 0, right: 0, ...this.aim, slot: 0, buttons: [] };
  }

  private onFootInput(): Input {
    const slotBinding = WEAPON_SLOT_BINDINGS.find((binding) => this.isPressed(binding));
    return {
      forward: this.keyAxis(["KeyW", "ArrowUp"], ["KeyS", "ArrowDown"]) - padAxis(PAD_AXIS.leftY),
      right: this.keyAxis(["KeyD"], ["KeyA"]) + padAxis(PAD_AXIS.leftX),
      ...this.aim,
      slot: slotBinding?.slot ?? 0,
      buttons: this.pressedButtons(),
    };
  }

  private vehicleInput(): Input {
    // An aircraft steers toward its aim, so it does not use the sideways axis.
    const right = this.mode === "air" ? 0 : this.right;
    return { forward: this.forward, right, ...this.aim, slot: 0, buttons: this.pressedButtons() };
  }

  private pressedButtons(): Button[] {
    const bindings = this.mode === "foot" ? ON_FOOT_BINDINGS : VEHICLE_BINDINGS;
    return bindings.filter((binding) => this.isPressed(binding)).map((binding) => binding.button);
  }
}

// The help overlay lists all keys and commands.

import type { CommandList } from "../net/messages";
import { createElement, createTable } from "./dom";

export interface KeyHelp {
  key: string;
  help: string;
}

/** These keys are not shortcuts. `Controls` and the scripts' HUD read them while they are held. */
const HELD_KEYS: KeyHelp[] = [
  { key: "W A S D, arrows", help: "Walk or drive. With the free camera, fly it" },
  { key: "Shift", help: "Sprint, or nitro. With the free camera, faster" },
  { key: "Space", help: "Jump, or the handbrake" },
  { key: "F", help: "Take, open, get in and get out. Hold it to pick a lock" },
  { key: "Click", help: "On foot, take the mouse for aiming. Esc gives it back" },
  { key: "Left button, X", help: "Fire" },
  { key: "1 2 3", help: "Switch weapons" },
  { key: "Z", help: "Crouch" },
  { key: "Q", help: "Take cover, or let go of it" },
  { key: "Right button, E", help: "Come out of cover" },
  { key: "T", help: "Use a garage" },
  { key: "E, Q", help: "Climb and dive, in an aircraft or with the free camera" },
  { key: "Drag the mouse", help: "Look around. In an aircraft, aim" },
  { key: "Tab", help: "Scoreboard" },
  { key: "Gamepad", help: "Left stick steers, triggers drive, A nitro, B handbrake, Y respawn, right stick looks" },
];

export function renderHelp(shortcuts: KeyHelp[], commands: CommandList): HTMLElement[] {
  const keyRows = [...HELD_KEYS, ...shortcuts].map(({ key, help }) => [createElement("kbd", key), help]);
  const nameRow = [createElement("code", "/name"), "Change your name, and join anew"];
  const commandRows = commands.map(([name, { help }]) => [createElement("code", `/${name}`), help]);
  return [
    createElement("h2", "Keys"),
    createTable([], keyRows),
    createElement("h2", "Commands"),
    createTable([], [nameRow, ...commandRows]),
  ];
}

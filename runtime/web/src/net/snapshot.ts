// Reading binary snapshots, as docs/protocol.md describes them.

import type { Vector3 } from "three";
import { hex } from "../numbers";
import { type Pose, Reader } from "./reader";

const POSTURES = ["standing", "crouching", "down", "hiddenLow", "hiddenTall", "exposed", "picking"] as const;
const STATUSES = [undefined, "stunned", "knocked out", "asleep"];

export interface VehicleState extends Pose {
  id: number;
  definition: number;
  /** The id of the player at the wheel, or 0. */
  driver: number;
  /** As 0xrrggbb. */
  color: number;
  health: number;
  steering: number;
  boosting: boolean;
}

export interface CharacterState {
  id: number;
  player: number;
  /** Places in the scene's lists, as is `powerup`. */
  body: number;
  weapon: number;
  position: Vector3;
  /** In radians, as is `pitch`. */
  yaw: number;
  pitch: number;
  posture: (typeof POSTURES)[number];
  status: string | undefined;
  /** -1 without one. */
  powerup: number;
  health: number;
}

/** A shot, or an explosion, which has no `from`. */
export interface Trace {
  id: number;
  weapon: number;
  shooter: number;
  from: Vector3 | undefined;
  to: Vector3;
}

/** What a player alone sees of its character. */
export interface OwnCharacter {
  id: number;
  /** How often the world has turned it, and to which yaw. */
  turns: number;
  turnedTo: number;
  health: number;
  armor: number;
  slots: { weapon: number; ammo: number | undefined }[];
  current: number;
  powerups: { powerup: number; expiry: number }[];
  prompts: { verb: string; subject: string }[];
  lockpick: number | undefined;
  /** How far behind it a camera can be, in metres. */
  room: number;
}

export interface Snapshot {
  tick: number;
  scene: number;
  pickupTableHash: string;
  hidden: number[];
  moved: Map<number, Pose>;
  /** The open containers, each with the number of items in it. */
  opened: Map<number, number>;
  vehicles: Map<number, VehicleState>;
  characters: Map<number, CharacterState>;
  projectiles: Map<number, { id: number; weapon: number; position: Vector3 }>;
  drops: Map<number, { id: number; weapon: number } & Pose>;
  traces: Trace[];
  pickupActiveMask: Uint8Array;
  taken: number[];
  checkpoints: number;
  nextCheckpoint: number | undefined;
  character: OwnCharacter | undefined;
  vehicle: number | undefined;
  /** In metres a second. */
  speed: number;
  nitro: number;
}

export function readSnapshot(data: ArrayBuffer): Snapshot {
  const read = new Reader(new Uint8Array(data));
  // An object literal is evaluated in order, which is the order on the wire.
  return {
    tick: read.unsigned(),
    scene: read.unsigned(),
    pickupTableHash: hex(read.bytes(8)),
    hidden: read.list(() => read.unsigned()),
    moved: new Map(read.list(() => [read.unsigned(), read.pose()])),
    opened: new Map(read.list(() => [read.unsigned(), read.unsigned()])),
    vehicles: read.byId(() => ({
      id: read.unsigned(),
      definition: read.unsigned(),
      driver: read.unsigned(),
      ...read.pose(),
      color: read.bytes(3).reduce((high, byte) => high * 256 + byte, 0),
      health: read.share(),
      steering: ((read.byte() << 24) >> 24) / 127,
      boosting: read.byte() !== 0,
    })),
    characters: read.byId(() => ({
      id: read.unsigned(),
      player: read.unsigned(),
      body: read.unsigned(),
      weapon: read.unsigned(),
      position: read.position(),
      yaw: read.angle(),
      pitch: read.angle(),
      posture: POSTURES[read.unsigned()] ?? "standing",
      status: STATUSES[read.byte()],
      powerup: read.unsigned() - 1,
      health: read.share(),
    })),
    projectiles: read.byId(() => ({ id: read.unsigned(), weapon: read.unsigned(), position: read.position() })),
    drops: read.byId(() => ({ id: read.unsigned(), weapon: read.unsigned(), ...read.pose() })),
    traces: read.list(() => ({
      id: read.unsigned(),
      weapon: read.unsigned(),
      shooter: read.unsigned(),
      from: read.optional(() => read.position()),
      to: read.position(),
    })),
    pickupActiveMask: read.bytes(read.unsigned()),
    taken: read.list(() => read.unsigned()),
    checkpoints: read.unsigned(),
    nextCheckpoint: read.optional(() => read.unsigned()),
    character: read.optional(() => readOwnCharacter(read)),
    vehicle: read.optional(() => read.unsigned()),
    speed: read.unsigned() / 100,
    nitro: read.share(),
  };
}

function readOwnCharacter(read: Reader): OwnCharacter {
  return {
    id: read.unsigned(),
    turns: read.byte(),
    turnedTo: read.angle(),
    health: read.unsigned(),
    armor: read.unsigned(),
    slots: read.list(() => ({ weapon: read.unsigned(), ammo: read.optional(() => read.unsigned()) })),
    current: read.byte(),
    powerups: read.list(() => ({ powerup: read.unsigned(), expiry: read.unsigned() })),
    prompts: read.list(() => ({ verb: read.text(), subject: read.text() })),
    lockpick: read.optional(() => read.share()),
    room: read.byte() / 10,
  };
}

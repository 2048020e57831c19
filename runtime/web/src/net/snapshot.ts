// Reading binary snapshots. They are in the postcard format: fields in order, with integers as varints.

import { Quaternion, Vector3 } from "three";
import { hex } from "../numbers";

const POSITION_STEPS = 256;

export interface Pose {
  position: Vector3;
  rotation: Quaternion;
}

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
  position: Vector3;
  height: number;
  radius: number;
  health: number;
}

export interface Snapshot {
  tick: number;
  scene: number;
  pickupTableHash: string;
  hidden: number[];
  moved: Map<number, Pose>;
  vehicles: Map<number, VehicleState>;
  characters: Map<number, CharacterState>;
  pickupActiveMask: Uint8Array;
  taken: number[];
  checkpoints: number;
  nextCheckpoint: number | undefined;
  character: number | undefined;
  vehicle: number | undefined;
  /** In metres a second. */
  speed: number;
  nitro: number;
}

class Reader {
  private at = 0;

  constructor(private readonly data: Uint8Array) {}

  byte(): number {
    const byte = this.data[this.at++];
    if (byte === undefined) throw new RangeError("the snapshot is cut short");
    return byte;
  }

  bytes(count: number): Uint8Array {
    return this.data.subarray(this.at, (this.at += count));
  }

  unsigned(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  signed(): number {
    const zigzag = this.unsigned();
    return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
  }

  optional(): number | undefined {
    return this.byte() ? this.unsigned() : undefined;
  }

  list<T>(item: () => T): T[] {
    return Array.from({ length: this.unsigned() }, item);
  }

  byId<T extends { id: number }>(item: () => T): Map<number, T> {
    return new Map(this.list(item).map((thing) => [thing.id, thing]));
  }

  share(): number {
    return this.byte() / 255;
  }

  position(): Vector3 {
    return new Vector3(this.signed(), this.signed(), this.signed()).divideScalar(POSITION_STEPS);
  }

  /** The place of the largest component in 2 bits, and the other three in 12 bits each. */
  rotation(): Quaternion {
    const bits = this.bytes(5).reduceRight((high, byte) => high * 256 + byte, 0);
    const parts = [4, 4 * 4096, 4 * 4096 ** 2].map(
      (shift) => ((Math.floor(bits / shift) % 4096) - 2048) / (2047 * Math.SQRT2),
    );
    parts.splice(bits % 4, 0, Math.sqrt(Math.max(0, 1 - Math.hypot(...parts) ** 2)));
    return new Quaternion().fromArray(parts);
  }

  pose(): Pose {
    return { position: this.position(), rotation: this.rotation() };
  }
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
      position: read.position(),
      height: read.unsigned() / 100,
      radius: read.unsigned() / 100,
      health: read.share(),
    })),
    pickupActiveMask: read.bytes(read.unsigned()),
    taken: read.list(() => read.unsigned()),
    checkpoints: read.unsigned(),
    nextCheckpoint: read.optional(),
    character: read.optional(),
    vehicle: read.optional(),
    speed: read.unsigned() / 100,
    nitro: read.share(),
  };
}

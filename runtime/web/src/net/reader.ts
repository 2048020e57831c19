// Reading the postcard format: fields in order, with integers as varints.

import { Quaternion, Vector3 } from "three";

const POSITION_STEPS = 256;
const ANGLE_STEPS = 4096;

export interface Pose {
  position: Vector3;
  rotation: Quaternion;
}

export class Reader {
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

  optional<T>(value: () => T): T | undefined {
    return this.byte() ? value() : undefined;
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

  text(): string {
    return new TextDecoder().decode(this.bytes(this.unsigned()));
  }

  /** In radians. */
  angle(): number {
    return (this.signed() / ANGLE_STEPS) * 2 * Math.PI;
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

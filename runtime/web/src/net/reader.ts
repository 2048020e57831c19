// A reader takes values in the postcard format from the front of some bytes. `readSnapshot` calls its methods.

import { Quaternion, Vector3 } from "three";
import { hex } from "../numbers";

/** Positions are whole numbers of these parts of a metre, and angles of these parts of a turn. */
const POSITION_STEPS = 256;
const ANGLE_STEPS = 4096;

/** Each stored component of a rotation has 12 bits, and so this many values. */
const COMPONENT_VALUES = 4096;
const COMPONENT_SCALE = 2047 * Math.SQRT2;

export interface Pose {
  position: Vector3;
  rotation: Quaternion;
}

export class Reader {
  private offset = 0;

  constructor(private readonly data: Uint8Array) {}

  byte(): number {
    const byte = this.data[this.offset];
    if (byte === undefined) throw new RangeError("the snapshot is cut short");
    this.offset += 1;
    return byte;
  }

  private bytes(count: number): Uint8Array {
    const start = this.offset;
    this.offset += count;
    return this.data.subarray(start, this.offset);
  }

  boolean(): boolean {
    return this.byte() !== 0;
  }

  /** Reads a varint. Each byte has 7 bits of it, lowest first, and a top bit that says whether more follow. */
  unsigned(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  /** Reads a zigzag varint, in which the odd numbers stand for the negative ones. */
  signed(): number {
    const zigzag = this.unsigned();
    return zigzag % 2 === 1 ? -(zigzag + 1) / 2 : zigzag / 2;
  }

  text(): string {
    return new TextDecoder().decode(this.bytes(this.unsigned()));
  }

  /** Reads the place of a word in a list. A place past the end gives the first word. */
  word<const Word>(words: [Word, ...Word[]]): Word {
    return words[this.unsigned()] ?? words[0];
  }

  optional<T>(readValue: () => T): T | undefined {
    return this.boolean() ? readValue() : undefined;
  }

  list<T>(readItem: () => T): T[] {
    return Array.from({ length: this.unsigned() }, readItem);
  }

  byId<T extends { id: number }>(readItem: () => T): Map<number, T> {
    return new Map(this.list(readItem).map((item) => [item.id, item]));
  }

  // Each method below reads the type of its name in `runtime/host/view/quantised.rs`.

  /** Reads a position, in metres. */
  position(): Vector3 {
    return new Vector3(this.signed(), this.signed(), this.signed()).divideScalar(POSITION_STEPS);
  }

  /** Reads a quaternion. Two bits give the place of its largest component, which follows from the other three. */
  rotation(): Quaternion {
    // These are 38 bits, which is more than JavaScript's bit operators take.
    let bits = this.bytes(5).reduceRight((higher, byte) => higher * 256 + byte, 0);
    const largestPlace = bits % 4;
    bits = Math.floor(bits / 4);
    const components: number[] = [];
    for (let i = 0; i < 3; i++) {
      components.push(((bits % COMPONENT_VALUES) - COMPONENT_VALUES / 2) / COMPONENT_SCALE);
      bits = Math.floor(bits / COMPONENT_VALUES);
    }
    const largest = Math.sqrt(Math.max(0, 1 - Math.hypot(...components) ** 2));
    components.splice(largestPlace, 0, largest);
    return new Quaternion().fromArray(components);
  }

  /** Reads an angle, in radians. */
  angle(): number {
    return (this.signed() / ANGLE_STEPS) * 2 * Math.PI;
  }

  /** Reads a fraction from 0 to 1. */
  share(): number {
    return this.byte() / 255;
  }

  /** Reads a number from -1 to 1. */
  steering(): number {
    const byte = this.byte();
    return (byte < 128 ? byte : byte - 256) / 127;
  }

  /** Reads a colour, as 0xrrggbb. */
  rgb(): number {
    return this.bytes(3).reduce((higher, byte) => higher * 256 + byte, 0);
  }

  /** Reads a hash, in hexadecimal. */
  hash(): string {
    return hex(this.bytes(8));
  }

  mask(): Uint8Array {
    return this.bytes(this.unsigned());
  }

  /** Reads a length, in metres. */
  centimetres(): number {
    return this.unsigned() / 100;
  }

  /** Reads a length, in metres. */
  decimetres(): number {
    return this.byte() / 10;
  }

  /** Reads a place in a list of the scene, or -1. */
  optionalPlace(): number {
    return this.unsigned() - 1;
  }
}

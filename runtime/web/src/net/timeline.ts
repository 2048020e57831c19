// The timeline turns snapshots into smooth motion. The picture runs a little behind the newest snapshot, so that it
// can be interpolated between two that have already arrived.

import type { Pose } from "./reader";
import type { Snapshot } from "./messages";

const MAX_SNAPSHOTS = 32;
/** The picture lags behind the newest snapshot by this many snapshot intervals. */
const LAG_INTERVALS = 2;
/** Each new gap between snapshots has this weight in the average interval. */
const INTERVAL_WEIGHT = 0.05;
/** A longer gap counts as this many ticks, so that one stall does not distort the average interval. */
const MAX_GAP_TICKS = 10;
/** These rates say how quickly the picture's clock corrects a small drift, per second. */
const CATCH_UP_RATE = 2;
const PAUSED_CATCH_UP_RATE = 20;
/** The physics allows no higher speed, in metres a second, so anything faster is a teleport. */
const MAX_SPEED = 400;

/** A frame is the world at a moment between two snapshots. */
export interface Frame extends Pick<
  Snapshot,
  "vehicles" | "characters" | "projectiles" | "drops" | "moved" | "opened" | "traces"
> {
  /** The match time is in seconds. */
  time: number;
}

/** An entity can be interpolated if it has a position. Its rotation is optional. */
type Movable = Pick<Pose, "position"> & Partial<Pose>;

export class Timeline {
  tickRate = 60;
  /** The match runs at this multiple of real time. It is 0 while the match is paused. */
  speed = 1;
  /** The snapshots are ordered from the oldest to the newest. */
  private snapshots: Snapshot[] = [];
  /** The picture shows this tick, which may have a fraction. */
  private renderTick = 0;
  /** The interval is the running average of the number of ticks between two snapshots. */
  private averageInterval = 1;

  get newest(): Snapshot | undefined {
    return this.snapshots.at(-1);
  }

  /** Returns the tick of the newest snapshot, or 0 before the first one. */
  get newestTick(): number {
    return this.newest?.tick ?? 0;
  }

  push(snapshot: Snapshot): void {
    const newest = this.newest;
    if (!newest || snapshot.tick < newest.tick) {
      // After a rewind or a restart, the stored snapshots no longer lead up to this one.
      this.snapshots = [];
    } else if (snapshot.tick === newest.tick) {
      // A second snapshot of the same tick replaces the first.
      this.snapshots.pop();
    } else {
      const gap = Math.min(snapshot.tick - newest.tick, MAX_GAP_TICKS);
      this.averageInterval += (gap - this.averageInterval) * INTERVAL_WEIGHT;
    }
    this.snapshots.push(snapshot);
    if (this.snapshots.length > MAX_SNAPSHOTS) this.snapshots.shift();
  }

  /** Advances by this much real time, and returns the world as it should be drawn. */
  advance(seconds: number): Frame | undefined {
    const newest = this.newest;
    if (!newest) return undefined;
    this.advanceRenderTick(seconds, newest.tick);
    const after = this.snapshots.find((snapshot) => snapshot.tick >= this.renderTick) ?? newest;
    const before = this.snapshots.findLast((snapshot) => snapshot.tick < this.renderTick) ?? after;
    return this.frameBetween(before, after);
  }

  private advanceRenderTick(seconds: number, newestTick: number): void {
    const isPaused = this.speed === 0;
    const lag = isPaused ? 0 : LAG_INTERVALS * this.averageInterval;
    const targetTick = newestTick - lag;
    this.renderTick += seconds * this.tickRate * this.speed;

    // A drift of more than half a second is corrected at once, and a smaller one gradually.
    const drift = targetTick - this.renderTick;
    if (Math.abs(drift) > this.tickRate / 2) {
      this.renderTick += drift;
    } else {
      const rate = isPaused ? PAUSED_CATCH_UP_RATE : CATCH_UP_RATE;
      this.renderTick += drift * Math.min(1, seconds * rate);
    }
    this.renderTick = Math.min(this.renderTick, newestTick);
  }

  private frameBetween(before: Snapshot, after: Snapshot): Frame {
    const ticks = after.tick - before.tick;
    const fraction = ticks > 0 ? (this.renderTick - before.tick) / ticks : 1;
    const maxDistance = (MAX_SPEED * ticks) / this.tickRate;
    return {
      time: this.renderTick / this.tickRate,
      vehicles: interpolateAll(before.vehicles, after.vehicles, fraction, maxDistance),
      characters: interpolateAll(before.characters, after.characters, fraction, maxDistance),
      projectiles: interpolateAll(before.projectiles, after.projectiles, fraction, Infinity),
      drops: interpolateAll(before.drops, after.drops, fraction, maxDistance),
      opened: after.opened,
      traces: after.traces,
      moved: interpolateAll(before.moved, after.moved, fraction, Infinity),
    };
  }
}

/** Interpolates each entity of `after`. One that is new, or that moved more than `maxDistance`, jumps to its place. */
function interpolateAll<T extends Movable>(
  before: Map<number, T>,
  after: Map<number, T>,
  fraction: number,
  maxDistance: number,
): Map<number, T> {
  const result = new Map<number, T>();
  for (const [id, to] of after) {
    const from = before.get(id);
    if (!from || from.position.distanceTo(to.position) > maxDistance) {
      result.set(id, to);
    } else {
      result.set(id, interpolate(from, to, fraction));
    }
  }
  return result;
}

function interpolate<T extends Movable>(from: T, to: T, fraction: number): T {
  const position = from.position.clone().lerp(to.position, fraction);
  let rotation: Movable["rotation"];
  if (from.rotation && to.rotation) rotation = from.rotation.clone().slerp(to.rotation, fraction);
  return { ...to, position, rotation };
}

// Smooth motion from snapshots: the picture runs a little behind the newest, between two that have arrived.

import type { Pose } from "./reader";
import type { Snapshot } from "./snapshot";

/** How many snapshots are kept, and by how many of their intervals the picture lags. */
const KEPT = 32;
const LAG = 2;
/** Physics allows no faster, in metres a second, so anything beyond it is a teleport. */
const TOP_SPEED = 400;

/** The world at a moment between two snapshots. */
export interface Frame extends Pick<
  Snapshot,
  "vehicles" | "characters" | "projectiles" | "drops" | "moved" | "opened" | "traces"
> {
  /** Match time, in seconds. */
  time: number;
}

export class Timeline {
  tickRate = 60;
  /** How fast the match runs: 0 while it is paused. */
  speed = 1;
  private snapshots: Snapshot[] = [];
  private tick = 0;
  /** The usual number of ticks between two snapshots. */
  private interval = 1;

  get newest(): Snapshot | undefined {
    return this.snapshots.at(-1);
  }

  push(snapshot: Snapshot): void {
    const gap = snapshot.tick - (this.newest?.tick ?? Infinity);
    if (gap < 0) this.snapshots = [];
    else if (gap === 0) this.snapshots.pop();
    else this.interval += (Math.min(gap, 10) - this.interval) * 0.05;
    this.snapshots = [...this.snapshots.slice(1 - KEPT), snapshot];
  }

  /** Moves on by this much real time, and gives the world as it should be drawn. */
  advance(seconds: number): Frame | undefined {
    const newest = this.newest;
    if (!newest) return undefined;
    const wanted = newest.tick - (this.speed === 0 ? 0 : LAG * this.interval);
    this.tick += seconds * this.tickRate * this.speed;
    // A small drift is taken up gently, and a large one at once.
    const drift = wanted - this.tick;
    this.tick +=
      Math.abs(drift) > this.tickRate / 2 ? drift : drift * Math.min(1, seconds * (this.speed === 0 ? 20 : 2));
    this.tick = Math.min(this.tick, newest.tick);

    const after = this.snapshots.find((snapshot) => snapshot.tick >= this.tick) ?? newest;
    const before = this.snapshots.findLast((snapshot) => snapshot.tick < this.tick) ?? after;
    const ticks = after.tick - before.tick;
    const share = ticks > 0 ? (this.tick - before.tick) / ticks : 1;
    const reach = (TOP_SPEED * ticks) / this.tickRate;
    return {
      time: this.tick / this.tickRate,
      vehicles: blend(before.vehicles, after.vehicles, share, reach),
      characters: blend(before.characters, after.characters, share, reach),
      projectiles: blend(before.projectiles, after.projectiles, share, Infinity),
      drops: blend(before.drops, after.drops, share, reach),
      opened: after.opened,
      traces: after.traces,
      moved: blend(before.moved, after.moved, share, Infinity),
    };
  }
}

function blend<T extends Pick<Pose, "position"> & Partial<Pose>>(
  before: Map<number, T>,
  after: Map<number, T>,
  share: number,
  reach: number,
): Map<number, T> {
  const between = (from: T | undefined, to: T): T =>
    !from || from.position.distanceTo(to.position) > reach
      ? to
      : {
          ...to,
          position: from.position.clone().lerp(to.position, share),
          rotation: to.rotation && from.rotation?.clone().slerp(to.rotation, share),
        };
  return new Map(Array.from(after, ([id, to]) => [id, between(before.get(id), to)]));
}

// The map's elements, drawn from their render descriptors in a few instanced batches.

import * as THREE from "three";
import type { Element, Placed, Scene } from "../net/messages";
import type { Pose } from "../net/reader";
import type { Snapshot } from "../net/snapshot";
import type { Assets } from "./assets";
import { Batch, type Tint, tintOf } from "./batch";
import { iconOf } from "./icons";
import { billboard, gateBeam, glass, pulseAt, roundBeam, solid } from "./materials";
import { shapes } from "./shapes";

/** How tall a checkpoint is drawn at most, in metres. Imported ones have no height limit. */
const TALLEST_CHECKPOINT = 60;
/** How strongly the checkpoint after the next shows, and any other when all are shown. */
const LATER = 0.35;
const GOAL_TINT: Tint = [1, 1, 1, 0.45];
/** The kinds that stand on their position, and those of them that only designers see. */
const PLACES = ["spawn_point", "vehicle", "character"];
const STANDING = [...PLACES, "item"];
/** The share of its box that an item is drawn at. */
const ITEM_SIZE = 0.65;
const NOWHERE = new THREE.Matrix4().makeScale(0, 0, 0);
const UP = new THREE.Vector3(0, 1, 0);

/** One element on the screen. */
export interface Item {
  element: Element;
  batch: Batch;
  slot: number;
  tint: Tint;
  pose: Pose;
  /** From 0, when it is not drawn, to 1. */
  strength: number;
}

export function poseOf({ position, rotation }: Placed): Pose {
  const { x, y, z } = new THREE.Vector3().copy(rotation ?? new THREE.Vector3()).multiplyScalar(THREE.MathUtils.DEG2RAD);
  return {
    position: new THREE.Vector3().copy(position),
    rotation: new THREE.Quaternion().setFromEuler(new THREE.Euler(x, y, z, "YXZ")),
  };
}

export function sizeOf({ kind, scale }: Placed): THREE.Vector3 {
  return new THREE.Vector3(scale.x, kind === "checkpoint" ? Math.min(scale.y, TALLEST_CHECKPOINT) : scale.y, scale.z);
}

export function isBillboard({ visualType }: Element): boolean {
  return visualType === "corona" || visualType === "icon";
}

export class Elements extends THREE.Group {
  /** Whether to show what players do not see: spawn points, parked vehicles' places, and every checkpoint. */
  showsAll = false;
  /** The element that a designer is dragging, and where it is held. */
  held: { index: number; position: THREE.Vector3 } | undefined;
  readonly items = new Map<number, Item>();
  readonly byId = new Map<string, Item>();
  private scene: Scene | undefined;
  private readonly batches = new Map<string, Batch>();
  /** Each baked pickup's bit in the mask, and each checkpoint's successor. */
  private bits = new Map<string, number>();
  private following = new Map<string, string | undefined>();
  /** Those whose strength can change without being named in a snapshot, and those that pulse or spin. */
  private switching: Item[] = [];
  private animated: Item[] = [];
  private hidden = new Set<number>();
  private displaced = new Set<number>();

  constructor(private readonly assets: Assets) {
    super();
  }

  setScene(scene: Scene): void {
    this.scene = scene;
    this.bits = new Map(scene.pickupTable.map((id, bit) => [id, bit]));
    this.following = new Map(scene.route.map((id, at) => [id, scene.route[at + 1]]));
    this.fill(scene.elements);
  }

  /** Follows what scripts add and remove during play. */
  change(added: Element[], removed: number[]): void {
    const gone = new Set(removed);
    this.fill([
      ...Array.from(this.items.values(), ({ element }) => element).filter(({ index }) => !gone.has(index)),
      ...added,
    ]);
  }

  private fill(elements: Element[]): void {
    for (const batch of this.batches.values()) batch.resize(0);
    for (const set of [this.items, this.byId, this.hidden, this.displaced]) set.clear();
    [this.switching, this.animated] = [[], []];
    for (const element of elements) this.addItem(element);
    for (const [key, batch] of this.batches) {
      if (batch.used > 0) continue;
      batch.removeFromParent().release();
      this.batches.delete(key);
    }
  }

  private addItem(element: Element): void {
    const { color, kind, spinSpeed, pulse } = element;
    const tint =
      element.isGoal && element.color.a < 1 ? GOAL_TINT : tintOf(color.r, color.g, color.b, color.a * element.opacity);
    const batch = this.batchFor(element, tint[3] < 1);
    const icon = element.visualType === "icon" ? iconOf(element.pickupType) : -1;
    const slot = batch.push(NOWHERE, tint, [
      element.emission,
      Number(pulse),
      THREE.MathUtils.degToRad(spinSpeed),
      icon,
    ]);
    const item = { element, batch, slot, tint, pose: poseOf(element), strength: 0 };
    this.items.set(element.index, item);
    this.byId.set(element.id, item);
    // Nothing that can come and go is shown until a snapshot says that it is there.
    if ([...STANDING, "race_pickup", "checkpoint"].includes(kind)) this.switching.push(item);
    else this.setStrength(item, Number(element.visible !== false));
    if ((pulse || spinSpeed !== 0) && !isBillboard(element)) this.animated.push(item);
  }

  private batchFor({ visualType, mesh, kind }: Element, translucent: boolean): Batch {
    const isBeam = kind === "checkpoint" && ["box", "sphere", "cylinder"].includes(visualType);
    const shape = visualType === "corona" || visualType === "icon" ? "billboard" : visualType;
    const beam = shape === "box" ? gateBeam : roundBeam;
    const material = shape === "billboard" ? billboard : isBeam ? beam : translucent ? glass : solid;
    const key = `${mesh === undefined ? shape : this.assets.urlOf(mesh)} ${material.uuid}`;
    const known = this.batches.get(key);
    if (known) return known;
    const batch = new Batch(shape === "mesh" ? [] : [{ geometry: shapes[shape], material }]);
    if (mesh !== undefined) void this.assets.load(mesh, translucent).then((parts) => batch.setParts(parts));
    this.batches.set(key, batch);
    this.add(batch);
    return batch;
  }

  /** Makes what is shown agree with a snapshot, whatever was shown before. */
  reconcile(snapshot: Snapshot): void {
    const isOurs = snapshot.scene === this.scene?.serial;
    // With another table, or another scene's indices, no pickup can be told from another, and none is shown.
    const mask =
      isOurs && snapshot.pickupTableHash === this.scene?.pickupTableHash ? snapshot.pickupActiveMask : undefined;
    const hidden = new Set(isOurs ? [...snapshot.hidden, ...snapshot.taken] : []);
    const next = this.items.get(snapshot.nextCheckpoint ?? -1)?.element.id;
    const strength = ({ id, index, kind, visible }: Element): number => {
      if (hidden.has(index) || visible === false) return 0;
      const bit = this.bits.get(id);
      if (kind === "race_pickup" || kind === "item")
        return bit === undefined ? Number(mask !== undefined) : ((mask?.[bit >> 3] ?? 0) >> (bit & 7)) & 1;
      if (kind === "checkpoint")
        return id === next ? 1 : this.showsAll || id === this.following.get(next ?? "") ? LATER : 0;
      return PLACES.includes(kind) ? Number(this.showsAll) : 1;
    };
    const named = [...hidden, ...this.hidden].flatMap((index) => this.items.get(index) ?? []);
    for (const item of [...this.switching, ...named]) this.setStrength(item, strength(item.element));
    this.hidden = hidden;
  }

  private setStrength(item: Item, strength: number): void {
    if (item.strength === strength) return;
    const [red, green, blue, alpha] = item.tint;
    item.strength = strength;
    item.batch.setTint(item.slot, [red, green, blue, alpha * strength]);
    this.place(item, 0);
  }

  /** Moves what scripts have moved, what a designer holds, and what pulses or spins. */
  animate(seconds: number, moved: Map<number, Pose>): void {
    const now = new Set([...moved.keys(), ...(this.held ? [this.held.index] : [])]);
    for (const index of new Set([...now, ...this.displaced])) {
      const item = this.items.get(index);
      if (!item) continue;
      item.pose = moved.get(index) ?? poseOf(item.element);
      if (index === this.held?.index) item.pose = { ...item.pose, position: this.held.position };
      this.place(item, seconds);
    }
    this.displaced = now;
    for (const item of this.animated) this.place(item, seconds);
  }

  private place({ element, batch, slot, pose, strength }: Item, seconds: number): void {
    const [size, rotation, position] = [sizeOf(element), pose.rotation.clone(), pose.position.clone()];
    if (!isBillboard(element)) {
      size.multiplyScalar(element.pulse ? pulseAt(seconds) : 1);
      rotation.premultiply(
        new THREE.Quaternion().setFromAxisAngle(UP, THREE.MathUtils.degToRad(element.spinSpeed) * seconds),
      );
    }
    if (element.kind === "item" && element.mesh === undefined) size.multiplyScalar(ITEM_SIZE);
    if (STANDING.includes(element.kind)) position.y += element.scale.y / 2;
    batch.setMatrix(slot, strength > 0 ? new THREE.Matrix4().compose(position, rotation, size) : NOWHERE);
  }

  /** What a ray meets, nearest first: at most one element of each batch, and every billboard. */
  hits(raycaster: THREE.Raycaster): { item: Item; point: THREE.Vector3 }[] {
    const shown = [...this.items.values()].filter((item) => item.strength > 0);
    const billboards = shown.filter(({ element }) => isBillboard(element));
    const found = billboards.flatMap((item) => {
      const point = raycaster.ray.intersectSphere(
        new THREE.Sphere(item.pose.position, item.element.scale.y / 2),
        new THREE.Vector3(),
      );
      return point ? { item, point } : [];
    });
    for (const batch of this.batches.values()) {
      const hit = batch === billboards[0]?.batch ? undefined : batch.hit(raycaster);
      const item = hit && shown.find((other) => other.batch === batch && other.slot === hit.instanceId);
      if (item) found.push({ item, point: hit.point });
    }
    return found.sort((a, b) => a.point.distanceTo(raycaster.ray.origin) - b.point.distanceTo(raycaster.ray.origin));
  }
}

// This module keeps the map's elements in a few instanced batches, and shows, hides and moves them as snapshots say.

import * as THREE from "three";
import type { Scene, SceneElement, Snapshot } from "../net/messages";
import type { Pose } from "../net/reader";
import type { Assets } from "./assets";
import { Batch, type Tint } from "./batch";
import {
  elementLook,
  elementMaterial,
  elementMatrix,
  elementShape,
  elementTint,
  isBillboard,
  isPickup,
  isSpawnMarker,
  poseOf,
} from "./elementStyle";
import { shapes } from "./shapes";

const HIDDEN = 0;
/** The checkpoint after the next one has this visibility. So do all others while the designer's markers are shown. */
const DIMMED = 0.35;
const VISIBLE = 1;
/** A hidden element keeps its slot in the batch, and is scaled to nothing. */
const ZERO_SCALE = new THREE.Matrix4().makeScale(0, 0, 0);

/** An instance is one element as it is drawn. */
export interface ElementInstance {
  element: SceneElement;
  batch: Batch;
  slot: number;
  tint: Tint;
  pose: Pose;
  /** The visibility ranges from 0, when the element is not drawn, to 1. It multiplies the tint's alpha. */
  visibility: number;
}

export interface ElementHit {
  instance: ElementInstance;
  point: THREE.Vector3;
}

export class Elements extends THREE.Group {
  /** While this is true, spawn markers and all checkpoints are shown, which players do not see. */
  showsDesignerMarkers = false;
  /** A designer is dragging this element, so it is drawn at this position instead of its own. */
  dragged: { index: number; position: THREE.Vector3 } | undefined;
  readonly byIndex = new Map<number, ElementInstance>();
  readonly byId = new Map<string, ElementInstance>();
  private scene: Scene | undefined;
  private readonly batches = new Map<string, Batch>();
  /** This map gives each baked pickup's bit in a snapshot's `pickupActiveMask`. */
  private pickupBitById = new Map<string, number>();
  /** This map gives the id of the checkpoint that comes after each checkpoint of the route. */
  private checkpointAfter = new Map<string, string | undefined>();
  /** These instances can appear or disappear without being listed in a snapshot. */
  private conditional: ElementInstance[] = [];
  /** These instances pulse or spin, so they need a new matrix in every frame. */
  private animated: ElementInstance[] = [];
  /** The last snapshot listed these elements as hidden or taken. */
  private hiddenIndices = new Set<number>();
  /** The last frame drew these elements away from their place in the map. */
  private displacedIndices = new Set<number>();

  constructor(private readonly assets: Assets) {
    super();
  }

  setScene(scene: Scene): void {
    this.scene = scene;
    this.pickupBitById = new Map(scene.pickupTable.map((id, bit) => [id, bit]));
    this.checkpointAfter = new Map(scene.route.map((id, i) => [id, scene.route[i + 1]]));
    this.rebuild(scene.elements);
  }

  /** Adds and removes the elements that scripts have added and removed during play. */
  applyChanges(added: SceneElement[], removedIndices: number[]): void {
    const removed = new Set(removedIndices);
    const remaining: SceneElement[] = [];
    for (const { element } of this.byIndex.values()) {
      if (!removed.has(element.index)) remaining.push(element);
    }
    this.rebuild([...remaining, ...added]);
  }

  private rebuild(elements: SceneElement[]): void {
    for (const batch of this.batches.values()) batch.clearInstances();
    this.byIndex.clear();
    this.byId.clear();
    this.hiddenIndices.clear();
    this.displacedIndices.clear();
    this.conditional = [];
    this.animated = [];
    for (const element of elements) this.addInstance(element);
    this.removeEmptyBatches();
  }

  private removeEmptyBatches(): void {
    for (const [key, batch] of this.batches) {
      if (batch.instanceCount > 0) continue;
      batch.removeFromParent();
      batch.disposeMeshes();
      this.batches.delete(key);
    }
  }

  private addInstance(element: SceneElement): void {
    const tint = elementTint(element);
    const alpha = tint[3];
    const batch = this.batchFor(element, alpha < 1);
    const slot = batch.push(ZERO_SCALE, tint, elementLook(element));
    const instance = { element, batch, slot, tint, pose: poseOf(element), visibility: HIDDEN };
    this.byIndex.set(element.index, instance);
    this.byId.set(element.id, instance);

    if (isPickup(element) || isSpawnMarker(element) || element.kind === "checkpoint") {
      // These elements come and go, so they stay hidden until a snapshot says that they are there.
      this.conditional.push(instance);
    } else if (element.visible !== false) {
      this.setVisibility(instance, VISIBLE);
    }
    const isAnimated = element.pulse || element.spinSpeed !== 0;
    if (isAnimated && !isBillboard(element)) this.animated.push(instance);
  }

  /** Returns the batch for an element's model and material, and creates it if there is none yet. */
  private batchFor(element: SceneElement, translucent: boolean): Batch {
    const { mesh } = element;
    const shape = elementShape(element);
    const material = elementMaterial(element, translucent);
    const modelKey = mesh === undefined ? shape : this.assets.urlOf(mesh);
    const key = `${modelKey} ${material.uuid}`;
    const existing = this.batches.get(key);
    if (existing) return existing;

    const batch = new Batch(shape === "mesh" ? [] : [{ geometry: shapes[shape], material }]);
    if (mesh !== undefined) void this.assets.load(mesh, { translucent }).then((parts) => batch.setParts(parts));
    this.batches.set(key, batch);
    this.add(batch);
    return batch;
  }

  /** Shows and hides elements so that they agree with a snapshot, whatever was shown before. */
  syncVisibility(snapshot: Snapshot): void {
    // The indices in a snapshot of another scene mean other elements, and so do the bits of another pickup table.
    const isSameScene = snapshot.scene === this.scene?.serial;
    const isSameTable = isSameScene && snapshot.pickupTableHash === this.scene?.pickupTableHash;
    const pickupMask = isSameTable ? snapshot.pickupActiveMask : undefined;
    const nextCheckpointId = this.nextCheckpointIn(snapshot)?.element.id;
    const previouslyHidden = this.hiddenIndices;
    this.hiddenIndices = new Set(isSameScene ? [...snapshot.hidden, ...snapshot.taken] : []);

    const candidates = [...this.conditional];
    for (const index of [...this.hiddenIndices, ...previouslyHidden]) {
      const instance = this.byIndex.get(index);
      if (instance) candidates.push(instance);
    }
    for (const instance of candidates) {
      this.setVisibility(instance, this.visibilityOf(instance.element, pickupMask, nextCheckpointId));
    }
  }

  /** Returns the checkpoint that the player must reach next, if there is one. */
  nextCheckpointIn(snapshot: Snapshot | undefined): ElementInstance | undefined {
    const index = snapshot?.nextCheckpoint;
    return index === undefined ? undefined : this.byIndex.get(index);
  }

  private visibilityOf(
    element: SceneElement,
    pickupMask: Uint8Array | undefined,
    nextCheckpointId: string | undefined,
  ): number {
    if (this.hiddenIndices.has(element.index) || element.visible === false) return HIDDEN;
    if (isPickup(element)) return this.isPickupActive(element.id, pickupMask) ? VISIBLE : HIDDEN;
    if (element.kind === "checkpoint") return this.checkpointVisibility(element.id, nextCheckpointId);
    if (isSpawnMarker(element)) return this.showsDesignerMarkers ? VISIBLE : HIDDEN;
    return VISIBLE;
  }

  private isPickupActive(id: string, mask: Uint8Array | undefined): boolean {
    // Without a mask that fits this scene, no pickup can be told from another, so none is shown.
    if (!mask) return false;
    const bit = this.pickupBitById.get(id);
    // A pickup that was made during play has no bit. A snapshot lists it in `taken` when it is gone.
    if (bit === undefined) return true;
    const byte = mask[Math.floor(bit / 8)] ?? 0;
    return (byte & (1 << (bit % 8))) !== 0;
  }

  private checkpointVisibility(id: string, nextCheckpointId: string | undefined): number {
    if (id === nextCheckpointId) return VISIBLE;
    const isAfterNext = id === this.checkpointAfter.get(nextCheckpointId ?? "");
    return isAfterNext || this.showsDesignerMarkers ? DIMMED : HIDDEN;
  }

  private setVisibility(instance: ElementInstance, visibility: number): void {
    if (instance.visibility === visibility) return;
    instance.visibility = visibility;
    const [red, green, blue, alpha] = instance.tint;
    instance.batch.setTint(instance.slot, [red, green, blue, alpha * visibility]);
    this.updateInstanceMatrix(instance, 0);
  }

  /** Places the elements that scripts have moved, the one that a designer drags, and those that pulse or spin. */
  animate(matchTime: number, moved: Map<number, Pose>): void {
    const displaced = new Set(moved.keys());
    if (this.dragged) displaced.add(this.dragged.index);
    // The elements that were displaced in the last frame are included, so that they can return to their places.
    for (const index of new Set([...displaced, ...this.displacedIndices])) {
      const instance = this.byIndex.get(index);
      if (!instance) continue;
      instance.pose = moved.get(index) ?? poseOf(instance.element);
      if (index === this.dragged?.index) instance.pose = { ...instance.pose, position: this.dragged.position };
      this.updateInstanceMatrix(instance, matchTime);
    }
    this.displacedIndices = displaced;
    for (const instance of this.animated) this.updateInstanceMatrix(instance, matchTime);
  }

  private updateInstanceMatrix({ element, batch, slot, pose, visibility }: ElementInstance, matchTime: number): void {
    const matrix = visibility === HIDDEN ? ZERO_SCALE : elementMatrix(element, pose, matchTime);
    batch.setMatrix(slot, matrix);
  }

  /** Returns what a ray hits, nearest first: every billboard, and at most one element of each other batch. */
  hits(raycaster: THREE.Raycaster): ElementHit[] {
    const { ray } = raycaster;
    const shown = [...this.byIndex.values()].filter((instance) => instance.visibility !== HIDDEN);
    const hits: ElementHit[] = [];

    // Only its shader turns a billboard toward the camera, so the ray is tested against a sphere around it.
    const billboards = shown.filter(({ element }) => isBillboard(element));
    for (const instance of billboards) {
      const sphere = new THREE.Sphere(instance.pose.position, instance.element.scale.y / 2);
      const point = ray.intersectSphere(sphere, new THREE.Vector3());
      if (point) hits.push({ instance, point });
    }

    const billboardBatch = billboards[0]?.batch;
    for (const batch of this.batches.values()) {
      if (batch === billboardBatch) continue;
      const hit = batch.nearestHit(raycaster);
      if (!hit) continue;
      const instance = shown.find((candidate) => candidate.batch === batch && candidate.slot === hit.instanceId);
      if (instance) hits.push({ instance, point: hit.point });
    }
    return hits.sort((first, second) => first.point.distanceTo(ray.origin) - second.point.distanceTo(ray.origin));
  }
}

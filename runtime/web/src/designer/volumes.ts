// This module draws the volumes that the server really uses for triggers, as wireframes.

import * as THREE from "three";
import type { Game } from "../game";
import type { Volume } from "../net/messages";
import type { Pose } from "../net/reader";
import { toastError } from "../ui/toasts";
import { Batch, type Tint, emissiveLook } from "../view/batch";
import { poseOf, sizeOf } from "../view/elementStyle";
import { wireframe } from "../view/materials";

const TINT_BY_KIND: Record<string, Tint> = {
  race_pickup: [0.1, 1, 0.6, 1],
  checkpoint: [1, 0.7, 0.05, 1],
  marker: [0.3, 0.5, 1, 1],
  item: [0.1, 1, 0.6, 1],
  hurt: [1, 0.1, 0.05, 1],
};
const VOLUME_LOOK = emissiveLook(1);

export class Volumes extends THREE.Group {
  private readonly batches = {
    box: new Batch([{ geometry: new THREE.BoxGeometry(), material: wireframe }]),
    sphere: new Batch([{ geometry: new THREE.SphereGeometry(0.5, 12, 8), material: wireframe }]),
    cylinder: new Batch([{ geometry: new THREE.CylinderGeometry(0.5, 0.5, 1, 20, 6, true), material: wireframe }]),
  };
  /** This map gives each volume by its element's index, with its slot in the batch of its shape. */
  private readonly instances = new Map<number, { volume: Volume; slot: number }>();
  private movedIndices: number[] = [];

  constructor(private readonly game: Game) {
    super();
    this.visible = false;
    this.add(...Object.values(this.batches));
    game.stage.scene.add(this);
    game.connection.on("scene", () => this.reloadIfVisible());
    game.connection.on("elements", () => this.reloadIfVisible());
    game.onFrame(({ moved }) => this.updateMoved(moved));
  }

  toggle(): void {
    this.visible = !this.visible;
    this.reloadIfVisible();
  }

  /** Returns the nearest volume that a ray hits. Volumes cannot be hit while they are hidden. */
  nearestHit(raycaster: THREE.Raycaster): Volume | undefined {
    if (!this.visible) return undefined;
    let nearest: Volume | undefined;
    let nearestDistance = Infinity;
    for (const [shape, batch] of Object.entries(this.batches)) {
      const hit = batch.nearestHit(raycaster);
      if (!hit || hit.distance >= nearestDistance) continue;
      const instances = [...this.instances.values()];
      const instance = instances.find(({ volume, slot }) => volume.shape === shape && slot === hit.instanceId);
      if (!instance) continue;
      nearest = instance.volume;
      nearestDistance = hit.distance;
    }
    return nearest;
  }

  findById(id: string): Volume | undefined {
    for (const { volume } of this.instances.values()) {
      if (volume.id === id) return volume;
    }
    return undefined;
  }

  private reloadIfVisible(): void {
    if (!this.visible) return;
    this.game.connection.design("volumes", {}).then((volumes) => this.setVolumes(volumes), toastError);
  }

  private setVolumes(volumes: Volume[]): void {
    for (const batch of Object.values(this.batches)) batch.clearInstances();
    this.instances.clear();
    for (const volume of volumes) {
      const matrix = volumeMatrix(volume, poseOf(volume));
      const slot = this.batches[volume.shape].push(matrix, TINT_BY_KIND[volume.kind], VOLUME_LOOK);
      this.instances.set(volume.index, { volume, slot });
    }
  }

  /** Moves the volumes of the elements that scripts have moved, and puts back those that a rewind has taken back. */
  private updateMoved(moved: Map<number, Pose>): void {
    if (!this.visible) return;
    for (const index of new Set([...this.movedIndices, ...moved.keys()])) {
      const instance = this.instances.get(index);
      if (!instance) continue;
      const { volume, slot } = instance;
      this.batches[volume.shape].setMatrix(slot, volumeMatrix(volume, moved.get(index) ?? poseOf(volume)));
    }
    this.movedIndices = [...moved.keys()];
  }
}

function volumeMatrix(volume: Volume, { position, rotation }: Pose): THREE.Matrix4 {
  return new THREE.Matrix4().compose(position, rotation, sizeOf(volume));
}

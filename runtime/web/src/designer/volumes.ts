// The authoritative volumes of triggers, as wire frames.

import * as THREE from "three";
import type { Game } from "../game";
import type { Volume } from "../net/messages";
import { toastError } from "../ui/toasts";
import { Batch, type Tint } from "../view/batch";
import { poseOf, sizeOf } from "../view/elements";
import { wire } from "../view/materials";

const TINTS: Record<string, Tint> = {
  race_pickup: [0.1, 1, 0.6, 1],
  checkpoint: [1, 0.7, 0.05, 1],
  marker: [0.3, 0.5, 1, 1],
  item: [0.1, 1, 0.6, 1],
  hurt: [1, 0.1, 0.05, 1],
};

export class Volumes extends THREE.Group {
  private readonly batches = {
    box: new Batch([{ geometry: new THREE.BoxGeometry(), material: wire }]),
    sphere: new Batch([{ geometry: new THREE.SphereGeometry(0.5, 12, 8), material: wire }]),
    cylinder: new Batch([{ geometry: new THREE.CylinderGeometry(0.5, 0.5, 1, 20, 6, true), material: wire }]),
  };
  private shown = new Map<number, { volume: Volume; slot: number }>();

  constructor(private readonly game: Game) {
    super();
    this.visible = false;
    game.stage.scene.add(this.add(...Object.values(this.batches)));
    game.connection.on("scene", () => this.fetch());
    game.connection.on("elements", () => this.fetch());
    game.onFrame(({ moved }) => {
      for (const [index, { position, rotation }] of this.visible ? moved : []) {
        const { volume, slot } = this.shown.get(index) ?? {};
        if (volume)
          this.batches[volume.shape].setMatrix(
            slot ?? 0,
            new THREE.Matrix4().compose(position, rotation, sizeOf(volume)),
          );
      }
    });
  }

  toggle(): void {
    this.visible = !this.visible;
    this.fetch();
  }

  hit(raycaster: THREE.Raycaster): Volume | undefined {
    const hits = Object.entries(this.visible ? this.batches : {}).flatMap(([shape, batch]) => {
      const hit = batch.hit(raycaster);
      const found =
        hit && [...this.shown.values()].find(({ volume, slot }) => volume.shape === shape && slot === hit.instanceId);
      return found ? { volume: found.volume, distance: hit.distance } : [];
    });
    return hits.sort((a, b) => a.distance - b.distance)[0]?.volume;
  }

  find(id: string): Volume | undefined {
    return [...this.shown.values()].find(({ volume }) => volume.id === id)?.volume;
  }

  private fetch(): void {
    if (this.visible) this.game.connection.design("volumes", {}).then((volumes) => this.fill(volumes), toastError);
  }

  private fill(volumes: Volume[]): void {
    for (const batch of Object.values(this.batches)) batch.resize(0);
    const draw = (volume: Volume): [number, { volume: Volume; slot: number }] => {
      const { position, rotation } = poseOf(volume);
      const matrix = new THREE.Matrix4().compose(position, rotation, sizeOf(volume));
      return [
        volume.index,
        { volume, slot: this.batches[volume.shape].push(matrix, TINTS[volume.kind], [1, 0, 0, 0]) },
      ];
    };
    this.shown = new Map(volumes.map(draw));
  }
}

// Things that move all the time. They are instanced, and their batches are filled afresh for every frame.

import * as THREE from "three";
import type { Assets } from "./assets";
import { Batch } from "./batch";
import { paint } from "./materials";

/** A place, then pitch, yaw and roll in radians, and a size. */
export function matrix(
  position: THREE.Vector3Like,
  [x, y, z]: [number, number, number],
  scale: THREE.Vector3Like,
): THREE.Matrix4 {
  const rotation = new THREE.Quaternion().setFromEuler(new THREE.Euler(x, y, z, "YXZ"));
  return new THREE.Matrix4().compose(new THREE.Vector3().copy(position), rotation, new THREE.Vector3().copy(scale));
}

export class Puppets extends THREE.Group {
  private readonly batches = new Map<unknown, Batch>();

  constructor(private readonly assets: Assets) {
    super();
  }

  /** Lets go of the glTF files that are not among these. They are kept by their address, which may have changed. */
  protected keepMeshes(definitions: { mesh: string | null }[]): void {
    const current = definitions.map(({ mesh }) => mesh && this.assets.urlOf(mesh));
    for (const [key, batch] of this.batches) {
      if (typeof key !== "string" || current.includes(key)) continue;
      batch.removeFromParent().release();
      this.batches.delete(key);
    }
  }

  protected batch(model: THREE.BufferGeometry | string, material: THREE.Material = paint): Batch {
    const key = typeof model === "string" ? this.assets.urlOf(model) : model;
    const known = this.batches.get(key);
    if (known) return known;
    const batch = new Batch(typeof model === "string" ? [] : [{ geometry: model, material }]);
    if (typeof model === "string") void this.assets.load(model, false).then((parts) => batch.setParts(parts));
    this.batches.set(key, batch);
    this.add(batch);
    return batch;
  }

  protected empty(): void {
    for (const batch of this.batches.values()) batch.resize(0);
  }
}

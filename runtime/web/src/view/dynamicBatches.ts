// Dynamic batches draw things that move all the time. They are emptied and filled again for every frame.

import * as THREE from "three";
import type { Assets } from "./assets";
import { Batch } from "./batch";
import { paint } from "./materials";

export class DynamicBatches extends THREE.Group {
  /** The key of a batch is its built-in geometry, or the URL of its glTF file. */
  private readonly batches = new Map<string, Batch>();

  constructor(private readonly assets: Assets) {
    super();
  }

  /** Returns the batch of a built-in geometry in one material. */
  geometryBatch(geometry: THREE.BufferGeometry, material: THREE.Material = paint): Batch {
    const key = geometry.uuid + material.uuid;
    return this.batches.get(key) ?? this.addBatch(key, new Batch([{ geometry, material }]));
  }

  /** Returns the batch of the glTF file `mod/path`. The batch draws nothing until the file has loaded. */
  assetBatch(asset: string): Batch {
    const url = this.assets.urlOf(asset);
    const existing = this.batches.get(url);
    if (existing) return existing;
    const batch = new Batch([]);
    void this.assets.load(asset, { translucent: false }).then((parts) => batch.setParts(parts));
    return this.addBatch(url, batch);
  }

  /** Removes the batches of glTF files that no definition uses, and those of a file's older versions. */
  protected removeUnusedAssets(definitions: { mesh: string | null }[]): void {
    const usedUrls = new Set<string>();
    for (const { mesh } of definitions) {
      if (mesh) usedUrls.add(this.assets.urlOf(mesh));
    }
    for (const [key, batch] of this.batches) {
      const isAsset = typeof key === "string";
      if (!isAsset || usedUrls.has(key)) continue;
      batch.removeFromParent();
      batch.disposeMeshes();
      this.batches.delete(key);
    }
  }

  protected clearInstances(): void {
    for (const batch of this.batches.values()) batch.clearInstances();
  }

  private addBatch(key: string, batch: Batch): Batch {
    this.batches.set(key, batch);
    this.add(batch);
    return batch;
  }
}

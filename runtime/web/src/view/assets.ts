// This module loads the glTF files of mods. Each version of a file is fetched once, and split into parts for batches.

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { Part } from "./batch";
import { withInstanceTint } from "./materials";

/** The scene has no environment map to reflect, so a fully metallic surface would be black. */
const MAX_METALNESS = 0.3;

export class Assets {
  /** This many files are still loading. */
  pendingCount = 0;
  private versionByMod: Record<string, string> = {};
  private readonly partsByUrl = new Map<string, Promise<Part[]>>();

  constructor(private readonly onError: (message: string) => void) {}

  /** Stores the asset version of each mod, and forgets the files of all other versions. */
  setVersions(versionByMod: Record<string, string>): void {
    this.versionByMod = versionByMod;
    const currentPrefixes = Object.entries(versionByMod).map(([mod, version]) => `assets/${version}/${mod}/`);
    for (const url of this.partsByUrl.keys()) {
      const isCurrent = currentPrefixes.some((prefix) => url.startsWith(prefix));
      if (!isCurrent) this.partsByUrl.delete(url);
    }
  }

  /** Returns the URL of the asset `mod/path`. The URL changes when the file does. */
  urlOf(asset: string): string {
    const segments = asset.split("/");
    const mod = segments[0] ?? "";
    const version = this.versionByMod[mod] ?? "0";
    return ["assets", version, ...segments].map(encodeURIComponent).join("/");
  }

  /** Returns the parts of the model `mod/path`. A model that fails to load is reported, and has no parts. */
  async load(asset: string, { translucent }: { translucent: boolean }): Promise<Part[]> {
    const url = this.urlOf(asset);
    const loading = this.partsByUrl.get(url) ?? this.fetchParts(url, asset);
    this.partsByUrl.set(url, loading);
    const parts = await loading;
    return parts.map(({ geometry, material }) => ({ geometry, material: batchMaterialFrom(material, translucent) }));
  }

  private async fetchParts(url: string, asset: string): Promise<Part[]> {
    this.pendingCount += 1;
    const parts: Part[] = [];
    try {
      const { scene } = await new GLTFLoader().loadAsync(url);
      scene.updateMatrixWorld();
      scene.traverse((node) => {
        if (!(node instanceof THREE.Mesh)) return;
        const { geometry, material } = node as THREE.Mesh<THREE.BufferGeometry, THREE.Material>;
        if (material instanceof THREE.MeshStandardMaterial) {
          material.metalness = Math.min(material.metalness, MAX_METALNESS);
        }
        parts.push({ geometry: geometry.clone().applyMatrix4(node.matrixWorld), material });
      });
    } catch (error) {
      this.onError(`Cannot draw ${asset}: ${String(error)}`);
    }
    this.pendingCount -= 1;
    return parts;
  }
}

/** Returns a copy of a glTF material that a batch can tint. */
function batchMaterialFrom(original: THREE.Material, translucent: boolean): THREE.Material {
  let material = original.clone();
  if (translucent) {
    material.transparent = true;
    material.depthWrite = false;
  }
  // The tint shader adds to the emission, which an unlit material does not have.
  if (material instanceof THREE.MeshBasicMaterial) material = emissiveMaterialFrom(material);
  const hasTexture = "map" in material && Boolean(material.map);
  return withInstanceTint(material, { grid: !hasTexture });
}

/** Returns a lit material that looks like an unlit one, because all of its colour is emission. */
function emissiveMaterialFrom(unlit: THREE.MeshBasicMaterial): THREE.Material {
  const { color, map, transparent, opacity, side, depthWrite } = unlit;
  return new THREE.MeshLambertMaterial({
    color: "#000",
    emissive: color,
    emissiveMap: map,
    map,
    transparent,
    opacity,
    side,
    depthWrite,
  });
}

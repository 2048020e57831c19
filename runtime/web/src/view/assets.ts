// glTF files of mods, fetched once for each version and turned into parts that can be instanced.

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { Part } from "./batch";
import { tinted } from "./materials";

export class Assets {
  private versions: Record<string, string> = {};
  private readonly loaded = new Map<string, Promise<Part[]>>();
  /** How many files are on their way. */
  pending = 0;

  constructor(private readonly onError: (message: string) => void) {}

  /** Takes a scene's versions, and forgets the files that they outdate. */
  setVersions(versions: Record<string, string>): void {
    this.versions = versions;
    const current = Object.entries(versions).map(([mod, version]) => `assets/${version}/${mod}/`);
    for (const url of this.loaded.keys())
      if (!current.some((prefix) => url.startsWith(prefix))) this.loaded.delete(url);
  }

  /** The address of `mod/path`. It changes when the file does. */
  urlOf(asset: string): string {
    const parts = asset.split("/");
    return ["assets", this.versions[parts[0] ?? ""] ?? "0", ...parts].map(encodeURIComponent).join("/");
  }

  /** The model of `mod/path`. One that fails to load is reported, and has no parts. */
  async load(asset: string, translucent: boolean): Promise<Part[]> {
    const url = this.urlOf(asset);
    const parts = this.loaded.get(url) ?? this.fetch(url, asset);
    this.loaded.set(url, parts);
    return (await parts).map(({ geometry, material }) => {
      const own = Object.assign(material.clone(), translucent ? { transparent: true, depthWrite: false } : {});
      // An unlit material has no emission to add to, so it is drawn as one that glows by itself.
      const lit = own instanceof THREE.MeshBasicMaterial ? glowing(own) : own;
      return { geometry, material: tinted(lit, !("map" in lit && lit.map)) };
    });
  }

  private async fetch(url: string, asset: string): Promise<Part[]> {
    this.pending++;
    const parts: Part[] = [];
    try {
      const { scene } = await new GLTFLoader().loadAsync(url);
      scene.updateMatrixWorld();
      scene.traverse((node) => {
        if (!(node instanceof THREE.Mesh)) return;
        const { geometry, material } = node as THREE.Mesh<THREE.BufferGeometry, THREE.Material>;
        // With no surroundings to mirror, a full metal would be black.
        if (material instanceof THREE.MeshStandardMaterial) material.metalness = Math.min(material.metalness, 0.3);
        parts.push({ geometry: geometry.clone().applyMatrix4(node.matrixWorld), material });
      });
    } catch (error) {
      this.onError(`Cannot draw ${asset}: ${String(error)}`);
    }
    this.pending--;
    return parts;
  }
}

function glowing({ color, map, transparent, opacity, side }: THREE.MeshBasicMaterial): THREE.Material {
  return new THREE.MeshLambertMaterial({
    color: "#000",
    emissive: color,
    emissiveMap: map,
    map,
    transparent,
    opacity,
    side,
  });
}

// Many copies of one model in one draw call for each of its parts.

import * as THREE from "three";
import type { Rgba } from "../net/messages";

export interface Part {
  geometry: THREE.BufferGeometry;
  material: THREE.Material;
}

/** Linear red, green and blue, and alpha. */
export type Tint = [number, number, number, number];
/** What the material makes of it. The first is the emission. */
export type Look = [number, number, number, number];

export const WHITE: Tint = [1, 1, 1, 1];
const UNLIT: Look = [0, 0, 0, 0];

export class Batch extends THREE.Group {
  used = 0;
  private matrices = new THREE.InstancedBufferAttribute(new Float32Array(), 16);
  private tints = new THREE.InstancedBufferAttribute(new Float32Array(), 4);
  private looks = new THREE.InstancedBufferAttribute(new Float32Array(), 4);
  private meshes: THREE.InstancedMesh[] = [];

  constructor(private parts: Part[]) {
    super();
  }

  /** Swaps the model, for one that has just been loaded. */
  setParts(parts: Part[]): void {
    this.parts = parts;
    this.rebuild(this.matrices.count);
  }

  /** Adds a copy, and gives its slot. */
  push(matrix: THREE.Matrix4, tint: Tint = WHITE, look: Look = UNLIT): number {
    if (this.used === this.matrices.count) this.rebuild(Math.max(16, this.used * 2));
    this.resize(this.used + 1);
    this.setMatrix(this.used - 1, matrix);
    this.setTint(this.used - 1, tint);
    this.looks.set(look, (this.used - 1) * 4).needsUpdate = true;
    return this.used - 1;
  }

  setMatrix(slot: number, matrix: THREE.Matrix4): void {
    this.matrices.set(matrix.elements, slot * 16).needsUpdate = true;
  }

  setTint(slot: number, tint: Tint): void {
    this.tints.set(tint, slot * 4).needsUpdate = true;
  }

  /** Whether a slot has any size, and so is drawn. */
  isDrawn(slot: number): boolean {
    return new THREE.Matrix4().fromArray(this.matrices.array, slot * 16).getMaxScaleOnAxis() > 0;
  }

  /** The nearest copy whose triangles a ray meets. */
  hit(raycaster: THREE.Raycaster): THREE.Intersection | undefined {
    // Copies move, so the spheres that three.js keeps around them go stale.
    for (const mesh of this.meshes) mesh.computeBoundingSphere();
    return raycaster.intersectObjects(this.meshes, false)[0];
  }

  resize(count: number): void {
    this.used = count;
    this.visible = count > 0;
    for (const mesh of this.meshes) mesh.count = count;
  }

  /** Frees what it holds on the graphics card. */
  release(): void {
    for (const mesh of this.meshes) {
      mesh.removeFromParent();
      mesh.geometry.dispose();
      mesh.dispose();
    }
    this.meshes = [];
  }

  private rebuild(capacity: number): void {
    this.release();
    const grown = ({ array, itemSize }: THREE.BufferAttribute): THREE.InstancedBufferAttribute =>
      new THREE.InstancedBufferAttribute(new Float32Array(capacity * itemSize), itemSize).set(array);
    [this.matrices, this.tints, this.looks] = [grown(this.matrices), grown(this.tints), grown(this.looks)];
    for (const { geometry, material } of this.parts) {
      const own = geometry.clone().setAttribute("tint", this.tints).setAttribute("look", this.looks);
      const opaque = !material.transparent && !("wireframe" in material && material.wireframe);
      const settings = {
        instanceMatrix: this.matrices,
        count: this.used,
        frustumCulled: false,
        castShadow: opaque,
        receiveShadow: opaque,
      };
      const mesh = Object.assign(new THREE.InstancedMesh(own, material, 0), settings);
      this.meshes.push(mesh);
      this.add(mesh);
    }
  }
}

export function tintOf(red: number, green: number, blue: number, alpha = 1): Tint {
  const { r, g, b } = new THREE.Color().setRGB(red, green, blue, THREE.SRGBColorSpace);
  return [r, g, b, alpha];
}

export function colorTint({ r, g, b, a }: Rgba): Tint {
  return tintOf(r, g, b, a);
}

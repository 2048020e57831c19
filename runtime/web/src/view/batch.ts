// A batch draws many instances of one model, with one draw call for each of the model's parts.

import * as THREE from "three";
import type { Color } from "../net/messages";

export interface Part {
  geometry: THREE.BufferGeometry;
  material: THREE.Material;
}

/** A tint is an instance's colour, in linear RGB. It is an array because it is copied into a shader's `vec4`. */
export type Tint = [red: number, green: number, blue: number, alpha: number];

/**
 * A look holds an instance's other shader parameters. Only billboards read more than `emission`: `pulse` is 0 or 1,
 * `spinSpeed` is in radians a second, and `icon` is a cell of the icon atlas or -1.
 */
export type Look = [emission: number, pulse: number, spinSpeed: number, icon: number];

export const WHITE: Tint = [1, 1, 1, 1];
const NO_EMISSION = emissiveLook(0);

const MATRIX_FLOATS = 16;
const VEC4_FLOATS = 4;
const MIN_CAPACITY = 16;

export class Batch extends THREE.Group {
  /** This many slots are in use, counted from slot 0. */
  instanceCount = 0;
  private matrices = new THREE.InstancedBufferAttribute(new Float32Array(), MATRIX_FLOATS);
  private tints = new THREE.InstancedBufferAttribute(new Float32Array(), VEC4_FLOATS);
  private looks = new THREE.InstancedBufferAttribute(new Float32Array(), VEC4_FLOATS);
  private meshes: THREE.InstancedMesh[] = [];

  constructor(private parts: Part[]) {
    super();
  }

  private get capacity(): number {
    return this.matrices.count;
  }

  /** Replaces the model and keeps the instances. It is called when a glTF file has finished loading. */
  setParts(parts: Part[]): void {
    this.parts = parts;
    this.rebuild(this.capacity);
  }

  /** Adds an instance, and returns its slot. */
  push(matrix: THREE.Matrix4, tint: Tint = WHITE, look: Look = NO_EMISSION): number {
    const slot = this.instanceCount;
    if (slot === this.capacity) this.rebuild(Math.max(MIN_CAPACITY, this.capacity * 2));
    this.setInstanceCount(slot + 1);
    this.setMatrix(slot, matrix);
    this.setTint(slot, tint);
    this.setLook(slot, look);
    return slot;
  }

  /** Removes all instances, and keeps the buffers for the next ones. */
  clearInstances(): void {
    this.setInstanceCount(0);
  }

  setMatrix(slot: number, matrix: THREE.Matrix4): void {
    this.matrices.set(matrix.elements, slot * MATRIX_FLOATS);
    this.matrices.needsUpdate = true;
  }

  setTint(slot: number, tint: Tint): void {
    this.tints.set(tint, slot * VEC4_FLOATS);
    this.tints.needsUpdate = true;
  }

  private setLook(slot: number, look: Look): void {
    this.looks.set(look, slot * VEC4_FLOATS);
    this.looks.needsUpdate = true;
  }

  /** Returns whether the instance in a slot is drawn. A hidden instance has a scale of zero. */
  isDrawn(slot: number): boolean {
    const matrix = new THREE.Matrix4().fromArray(this.matrices.array, slot * MATRIX_FLOATS);
    return matrix.getMaxScaleOnAxis() > 0;
  }

  /** Returns the nearest point at which a ray meets the triangles of an instance. */
  nearestHit(raycaster: THREE.Raycaster): THREE.Intersection | undefined {
    // Instances move, so the bounding spheres that three.js caches go stale.
    for (const mesh of this.meshes) mesh.computeBoundingSphere();
    return raycaster.intersectObjects(this.meshes, false)[0];
  }

  /** Removes the meshes, and frees their buffers on the graphics card. */
  disposeMeshes(): void {
    for (const mesh of this.meshes) {
      mesh.removeFromParent();
      mesh.geometry.dispose();
      mesh.dispose();
    }
    this.meshes = [];
  }

  private setInstanceCount(count: number): void {
    this.instanceCount = count;
    this.visible = count > 0;
    for (const mesh of this.meshes) mesh.count = count;
  }

  /** Creates the buffers and the meshes again, because a buffer on the graphics card cannot grow. */
  private rebuild(capacity: number): void {
    this.disposeMeshes();
    this.matrices = copyWithCapacity(this.matrices, capacity);
    this.tints = copyWithCapacity(this.tints, capacity);
    this.looks = copyWithCapacity(this.looks, capacity);
    for (const part of this.parts) {
      const mesh = this.createMesh(part);
      this.meshes.push(mesh);
      this.add(mesh);
    }
  }

  private createMesh({ geometry, material }: Part): THREE.InstancedMesh {
    // Other batches may share the geometry, so this batch's attributes go on a copy.
    const instancedGeometry = geometry.clone();
    instancedGeometry.setAttribute("tint", this.tints);
    instancedGeometry.setAttribute("look", this.looks);

    const isWireframe = "wireframe" in material && Boolean(material.wireframe);
    const isOpaque = !material.transparent && !isWireframe;
    const mesh = new THREE.InstancedMesh(instancedGeometry, material, 0);
    mesh.instanceMatrix = this.matrices;
    mesh.count = this.instanceCount;
    mesh.frustumCulled = false;
    mesh.castShadow = isOpaque;
    mesh.receiveShadow = isOpaque;
    return mesh;
  }
}

function copyWithCapacity(attribute: THREE.BufferAttribute, capacity: number): THREE.InstancedBufferAttribute {
  const { array, itemSize } = attribute;
  const copy = new THREE.InstancedBufferAttribute(new Float32Array(capacity * itemSize), itemSize);
  copy.set(array);
  return copy;
}

/** Converts an sRGB colour, which is what the server sends, to a linear tint. */
export function tintOf(color: Color): Tint {
  const linear = new THREE.Color().setRGB(color.r, color.g, color.b, THREE.SRGBColorSpace);
  return [linear.r, linear.g, linear.b, color.a];
}

/** Returns the look of an instance that glows with this strength, and that does not pulse or spin. */
export function emissiveLook(emission: number): Look {
  return [emission, 0, 0, 0];
}

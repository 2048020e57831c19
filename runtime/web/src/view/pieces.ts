// The built-in models are made of simple pieces, each in one colour, which are merged into one geometry.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { type Outline, prism } from "./shapes";

export interface Piece {
  color: string;
  geometry: THREE.BufferGeometry;
}

type Size = [width: number, height: number, length: number];

/** A piece in this colour is white, so it takes on the tint of its instance. */
export const PAINT = "#ffffff";
export const DARK = "#1d1e22";

/** Returns a box with its centre at `x`, `y` and `z`. */
export function box(color: string, [width, height, length]: Size, x: number, y: number, z: number): Piece {
  return { color, geometry: new THREE.BoxGeometry(width, height, length).translate(x, y, z) };
}

/** Returns an ellipsoid with its centre at `y` and `z`, on the model's centre line. */
export function ellipsoid(color: string, [width, height, length]: Size, y: number, z: number): Piece {
  return { color, geometry: new THREE.SphereGeometry(0.5, 14, 10).scale(width, height, length).translate(0, y, z) };
}

/** Returns a piece that has this outline when it is seen from the side. */
export function extrusion(color: string, outline: Outline, width: number): Piece {
  return { color, geometry: prism(outline, width) };
}

/** Merges pieces into one geometry, in which their colours are vertex colours. */
export function mergePieces(pieces: Piece[]): THREE.BufferGeometry {
  return mergeGeometries(pieces.map(toColoredGeometry));
}

function toColoredGeometry(piece: Piece): THREE.BufferGeometry {
  // Indexed geometries cannot be merged with ones that have no index.
  const geometry = piece.geometry.index ? piece.geometry.toNonIndexed() : piece.geometry;
  const color = new THREE.Color(piece.color);
  const vertexCount = geometry.getAttribute("position").count;
  const channels: number[] = [];
  for (let i = 0; i < vertexCount; i++) channels.push(color.r, color.g, color.b);
  geometry.setAttribute("color", new THREE.Float32BufferAttribute(channels, 3));
  return geometry;
}

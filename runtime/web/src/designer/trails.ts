// Trails are ribbons that show where players went before the last rewind, and where they have gone since.

import * as THREE from "three";
import type { TimelineReport, Triple } from "../net/messages";
import { Batch, type Tint, emissiveLook } from "../view/batch";
import { glass } from "../view/materials";

/** The width and the height of a ribbon are in metres. */
interface RibbonStyle {
  tint: Tint;
  width: number;
  height: number;
}

/** The new ribbon is narrower and taller than the old one, so that both show where they overlap. */
const OLD_STYLE: RibbonStyle = { tint: [1, 0.45, 0.05, 0.9], width: 0.4, height: 0.04 };
const NEW_STYLE: RibbonStyle = { tint: [0.1, 0.6, 1, 0.9], width: 0.16, height: 0.1 };
const RIBBON_LOOK = emissiveLook(1);
/** A ribbon floats this many metres above its path, and its segments overlap by this many. */
const RIBBON_LIFT = 0.1;
const SEGMENT_OVERLAP = 0.01;
/** A step of at least this many metres is a teleport, and is not drawn. */
const TELEPORT_DISTANCE = 20;

export class Trails extends Batch {
  constructor() {
    // The box starts at its origin, and reaches along -Z.
    super([{ geometry: new THREE.BoxGeometry().translate(0, 0, -0.5), material: glass }]);
  }

  setPaths(paths: TimelineReport["paths"]): void {
    this.clearInstances();
    for (const path of paths?.old ?? []) this.addRibbon(path, OLD_STYLE);
    for (const path of paths?.new ?? []) this.addRibbon(path, NEW_STYLE);
  }

  private addRibbon(path: Triple[], style: RibbonStyle): void {
    let previous: THREE.Vector3 | undefined;
    for (const [x, y, z] of path) {
      const point = new THREE.Vector3(x, y + RIBBON_LIFT, z);
      if (previous) this.addSegment(previous, point, style);
      previous = point;
    }
  }

  private addSegment(from: THREE.Vector3, to: THREE.Vector3, { tint, width, height }: RibbonStyle): void {
    const length = from.distanceTo(to);
    if (length >= TELEPORT_DISTANCE) return;
    const matrix = new THREE.Matrix4().lookAt(from, to, THREE.Object3D.DEFAULT_UP);
    matrix.setPosition(from);
    matrix.scale(new THREE.Vector3(width, height, length + SEGMENT_OVERLAP));
    this.push(matrix, tint, RIBBON_LOOK);
  }
}

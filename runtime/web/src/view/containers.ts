// This module draws what an open container adds to its box: a raised lid, and a light for each item in it.

import * as THREE from "three";
import type { Frame } from "../net/timeline";
import { WHITE, emissiveLook } from "./batch";
import type { DynamicBatches } from "./dynamicBatches";
import type { Elements } from "./elements";
import { unitBox, unitSphere } from "./props";
import { NO_ROTATION, UNIT_SCALE, composeMatrix, uniformScale } from "./transforms";

/** The lid's thickness and the lights' height above the container are in metres. */
const LID_THICKNESS = 0.06;
const LIGHT_HEIGHT = 0.2;
const LIGHT_SCALE = uniformScale(0.22);
const LIGHT_LOOK = emissiveLook(3);

export function drawOpenContainers(batches: DynamicBatches, frame: Frame, elements: Elements): void {
  for (const { id: index, items: itemCount } of frame.opened.values()) {
    const container = elements.byIndex.get(index);
    if (!container || container.visibility === 0) continue;
    const size = container.element.scale;
    const root = new THREE.Matrix4().compose(container.pose.position, container.pose.rotation, UNIT_SCALE);

    // The lid stands upright on one edge of the top, so its height is the container's depth.
    const lidPosition = { x: 0, y: (size.y + size.z) / 2, z: -size.z / 2 };
    const lidScale = { x: size.x, y: size.z, z: LID_THICKNESS };
    const lidMatrix = composeMatrix(lidPosition, NO_ROTATION, lidScale).premultiply(root);
    batches.geometryBatch(unitBox).push(lidMatrix, container.tint);

    // The lights are spread evenly across the container's width.
    for (let i = 0; i < itemCount; i++) {
      const position = { x: ((i + 0.5) / itemCount - 0.5) * size.x, y: size.y / 2 + LIGHT_HEIGHT, z: 0 };
      const matrix = composeMatrix(position, NO_ROTATION, LIGHT_SCALE).premultiply(root);
      batches.geometryBatch(unitSphere).push(matrix, WHITE, LIGHT_LOOK);
    }
  }
}

// The probe, `window.modloom`, is a read-only view of what is drawn. Tests and benchmarks use it instead of pixels.

import { Vector3 } from "three";
import type { Game } from "./game";
import { isPickup } from "./view/elementStyle";

export function installProbe(game: Game): void {
  const probe = {
    /** Returns the ids of the pickups that are drawn. It reads the batches, so that it reports what is really shown. */
    shownPickups: (): string[] =>
      [...game.elements.byIndex.values()]
        .filter(({ element, batch, slot }) => isPickup(element) && batch.isDrawn(slot))
        .map(({ element }) => element.id),
    /** Returns the world position at which an element is drawn. */
    positionOf: (id: string): number[] | undefined => game.elements.byId.get(id)?.pose.position.toArray(),
    /** Returns where a point of the world is on the page, in CSS pixels. */
    project: (point: number[]): unknown => game.stage.project(new Vector3().fromArray(point)),
    ownPosition: (): number[] | undefined => (game.ownVehicle ?? game.ownCharacter)?.position.toArray(),
    cameraPosition: (): number[] => game.stage.camera.position.toArray(),
    /** Returns the posture of the player's character while it is on foot. */
    ownPosture: (): string | undefined => game.ownCharacter?.posture,
    isLoaded: (): boolean => game.frame !== undefined && game.assets.pendingCount === 0,
    /** Returns the renderer's statistics for the last frame, such as its draw calls and triangles. */
    drawn: (): unknown => ({ ...game.stage.renderer.info.render }),
  };
  Object.assign(window, { modloom: probe });
}

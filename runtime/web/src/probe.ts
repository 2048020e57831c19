// A read-only view of what is drawn, as `window.modloom`, for tests and benchmarks that cannot read pixels.

import { Vector3 } from "three";
import type { Game } from "./game";

export function installProbe(game: Game): void {
  const probe = {
    /** The ids of the pickups that have a size in their batch. */
    shownPickups: (): string[] =>
      [...game.elements.items.values()]
        .filter(({ element, batch, slot }) => ["race_pickup", "item"].includes(element.kind) && batch.isDrawn(slot))
        .map(({ element }) => element.id),
    /** Where an element is drawn. */
    positionOf: (id: string): number[] | undefined => game.elements.byId.get(id)?.pose.position.toArray(),
    /** Where a point of the world is on the page. */
    project: (point: number[]): unknown => game.stage.project(new Vector3().fromArray(point)),
    ownPosition: (): number[] | undefined => (game.vehicle ?? game.walker)?.position.toArray(),
    cameraPosition: (): number[] => game.stage.camera.position.toArray(),
    /** How the player's character holds itself, while it is on foot. */
    ownPosture: (): string | undefined => game.walker?.posture,
    isLoaded: (): boolean => game.frame !== undefined && game.assets.pending === 0,
    drawn: (): unknown => ({ ...game.stage.renderer.info.render }),
  };
  Object.assign(window, { modloom: probe });
}

// Effects are the small, short-lived things of a frame. They share one set of batches, which saves draw calls.

import type { Scene } from "../net/messages";
import type { Frame } from "../net/timeline";
import { drawOpenContainers } from "./containers";
import { DynamicBatches } from "./dynamicBatches";
import type { Elements } from "./elements";
import { Traces } from "./traces";
import { type FirstPersonView, drawDroppedWeapons, drawFirstPersonWeapon, drawProjectiles } from "./weapons";

export class Effects extends DynamicBatches {
  private readonly traces = new Traces(this);

  draw(frame: Frame, scene: Scene, elements: Elements, view: FirstPersonView | undefined): void {
    this.clearInstances();
    drawProjectiles(this, frame, scene);
    drawDroppedWeapons(this, frame, scene);
    const recoil = this.traces.draw(frame, scene, view);
    if (view) drawFirstPersonWeapon(this, scene, view, recoil);
    drawOpenContainers(this, frame, elements);
  }
}

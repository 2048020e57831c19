// This module draws traces, which are shots and explosions. They stay on the screen longer than in the snapshots.

import * as THREE from "three";
import type { Scene, TraceView } from "../net/messages";
import type { Frame } from "../net/timeline";
import { type Tint, emissiveLook } from "./batch";
import type { DynamicBatches } from "./dynamicBatches";
import { doubleSidedGlass, glass } from "./materials";
import { shapes } from "./shapes";
import { NO_ROTATION, composeMatrix, uniformScale } from "./transforms";
import { type FirstPersonView, isMelee, muzzlePosition, weaponTint } from "./weapons";

const SHOT_SECONDS = 0.2;
const EXPLOSION_SECONDS = 0.35;
const SCRIPTED_EXPLOSION_SECONDS = 1;
/** The line of a shot and the ball at its end have these sizes, in metres. */
const SHOT_THICKNESS = 0.025;
const IMPACT_DIAMETER = 0.25;
const FIRE_TINT: Tint = [1, 0.1, 0.01, 1];
const TRACE_LOOK = emissiveLook(3);

export class Traces {
  /** This map holds each trace by its id, with the match time at which it was first seen. */
  private readonly active = new Map<number, { trace: TraceView; startTime: number }>();

  constructor(private readonly batches: DynamicBatches) {}

  /** Draws the traces and forgets expired ones. It returns the recoil that they give the first-person weapon. */
  draw(frame: Frame, scene: Scene, view: FirstPersonView | undefined): number {
    for (const trace of frame.traces) {
      if (!this.active.has(trace.id)) this.active.set(trace.id, { trace, startTime: frame.time });
    }

    let recoil = 0;
    for (const { trace, startTime } of this.active.values()) {
      // The progress runs from 0 to 1 over the trace's lifetime. It is negative after a rewind.
      const progress = (frame.time - startTime) / lifetimeOf(trace);
      const shooterView = trace.shooter === view?.character.id ? view : undefined;
      if (progress < 0 || progress > 1) {
        this.active.delete(trace.id);
        continue;
      }
      this.drawTrace(trace, progress, scene, shooterView);
      if (trace.from && shooterView) recoil = Math.max(recoil, 1 - progress);
    }
    return recoil;
  }

  /** Draws one trace. `shooterView` is given if the camera looks through the eyes of its shooter. */
  private drawTrace(trace: TraceView, progress: number, scene: Scene, shooterView: FirstPersonView | undefined): void {
    const { weapon, from, to } = trace;
    if (!from) {
      // A weapon's explosion has no start.
      const radius = scene.weapons[weapon]?.splash ?? 0;
      this.drawExplosion(to, radius, weaponTint(scene, weapon), progress, glass);
    } else if (isScripted(trace)) {
      // A script's explosion starts at its edge.
      this.drawExplosion(to, from.distanceTo(to), FIRE_TINT, progress, doubleSidedGlass);
    } else if (!isMelee(scene, weapon)) {
      const start = shooterView ? muzzlePosition(shooterView) : from;
      this.drawShot(start, to, weaponTint(scene, weapon, 1 - progress));
    }
  }

  /** Draws a ball that grows and fades as `progress` goes from 0 to 1. */
  private drawExplosion(
    centre: THREE.Vector3,
    radius: number,
    tint: Tint,
    progress: number,
    material: THREE.Material,
  ): void {
    const [red, green, blue] = tint;
    const alpha = 0.6 * (1 - progress);
    const diameter = radius * 2 * (0.3 + 0.7 * Math.sqrt(progress));
    this.drawBall(centre, diameter, [red, green, blue, alpha], material);
  }

  private drawShot(from: THREE.Vector3, to: THREE.Vector3, tint: Tint): void {
    const midpoint = from.clone().lerp(to, 0.5);
    const matrix = new THREE.Matrix4().lookAt(from, to, THREE.Object3D.DEFAULT_UP);
    matrix.setPosition(midpoint);
    matrix.scale(new THREE.Vector3(SHOT_THICKNESS, SHOT_THICKNESS, from.distanceTo(to)));
    this.batches.geometryBatch(shapes.box, glass).push(matrix, tint, TRACE_LOOK);
    this.drawBall(to, IMPACT_DIAMETER, tint, glass);
  }

  private drawBall(centre: THREE.Vector3, diameter: number, tint: Tint, material: THREE.Material): void {
    const matrix = composeMatrix(centre, NO_ROTATION, uniformScale(diameter));
    this.batches.geometryBatch(shapes.sphere, material).push(matrix, tint, TRACE_LOOK);
  }
}

/** Returns whether a trace is a script's explosion, which has no shooter. */
function isScripted(trace: TraceView): boolean {
  return trace.shooter === 0;
}

function lifetimeOf(trace: TraceView): number {
  if (isScripted(trace)) return SCRIPTED_EXPLOSION_SECONDS;
  return trace.from ? SHOT_SECONDS : EXPLOSION_SECONDS;
}

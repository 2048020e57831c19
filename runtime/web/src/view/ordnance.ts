// Shots, explosions, projectiles, dropped weapons, the weapon in the player's own hand, and the lids of containers.

import * as THREE from "three";
import type { Scene } from "../net/messages";
import type { CharacterState, Trace } from "../net/snapshot";
import type { Frame } from "../net/timeline";
import { type Look, type Tint, WHITE, colorTint } from "./batch";
import type { Elements } from "./elements";
import { flame, glass } from "./materials";
import { blade, gun, knob, limb } from "./models";
import { Puppets, matrix } from "./puppets";
import { shapes } from "./shapes";

/** How long a shot and an explosion are seen, in seconds. Both outlast their time in the snapshots. */
const SHOT_SECONDS = 0.2;
const BLAST_SECONDS = 0.35;
const SCRIPTED_BLAST_SECONDS = 1;
const FIRE: Tint = [1, 0.1, 0.01, 1];
/** A weapon with no more reach than this strikes, and leaves no line, in metres. */
const MELEE = 4;
const GLOW: Look = [3, 0, 0, 0];
/** Where the player's own weapon is before the camera. */
const HAND = new THREE.Vector3(0.22, -0.2, -0.5);
const ONE = new THREE.Vector3(1, 1, 1);

/** The character through whose eyes the camera sees. */
interface Eyes {
  holder: CharacterState;
  camera: THREE.Camera;
}

export class Ordnance extends Puppets {
  /** Each trace, and the match time at which it was first seen. */
  private readonly traces = new Map<number, [Trace, number]>();

  draw(frame: Frame, scene: Scene, elements: Elements, eyes: Eyes | undefined): void {
    this.empty();
    const tint = (weapon: number, alpha = 1): Tint =>
      colorTint({ ...(scene.weapons[weapon]?.color ?? { r: 1, g: 1, b: 1 }), a: alpha });
    for (const { position, weapon } of frame.projectiles.values())
      this.batch(knob).push(matrix(position, [0, 0, 0], { x: 0.3, y: 0.3, z: 0.3 }), tint(weapon), GLOW);
    for (const { position, rotation, weapon } of frame.drops.values())
      this.batch(gun).push(new THREE.Matrix4().compose(position, rotation, ONE), tint(weapon), [0.4, 0, 0, 0]);

    for (const trace of frame.traces) if (!this.traces.has(trace.id)) this.traces.set(trace.id, [trace, frame.time]);
    let recoil = 0;
    for (const [{ id, weapon, shooter, from, to }, seen] of this.traces.values()) {
      // A script's explosion has no shooter, and starts at its edge.
      const isScripted = shooter === 0;
      const lifetime = isScripted ? SCRIPTED_BLAST_SECONDS : from ? SHOT_SECONDS : BLAST_SECONDS;
      const age = (frame.time - seen) / lifetime;
      const { splash, range } = scene.weapons[weapon] ?? { splash: 0, range: 0 };
      const isOwn = shooter === eyes?.holder.id;
      if (age < 0 || age > 1) this.traces.delete(id);
      else if (!from) this.drawBlast(to, splash, tint(weapon), age, glass);
      else if (isScripted) this.drawBlast(to, from.distanceTo(to), FIRE, age, flame);
      else if (range > MELEE)
        this.drawShot(isOwn ? eyes.camera.localToWorld(HAND.clone().setZ(-0.9)) : from, to, tint(weapon, 1 - age));
      if (from && isOwn) recoil = Math.max(recoil, 1 - age);
    }
    if (eyes) {
      const isBlade = (scene.weapons[eyes.holder.weapon]?.range ?? 0) <= MELEE;
      const [thrust, tilt] = isBlade ? [-0.3 * recoil, 0.5 - recoil * 0.6] : [0.06 * recoil, 0];
      const held = matrix(HAND.clone().setZ(HAND.z + thrust), [tilt, 0, 0], ONE.clone().setScalar(0.36));
      this.batch(isBlade ? blade : gun).push(
        held.premultiply(eyes.camera.matrixWorld),
        tint(eyes.holder.weapon),
        [0.5, 0, 0, 0],
      );
    }
    this.drawLids(frame, elements);
  }

  /** Draws a ball that grows and fades as `age` goes from 0 to 1. */
  private drawBlast(centre: THREE.Vector3, radius: number, tint: Tint, age: number, material: THREE.Material): void {
    const [red, green, blue] = tint;
    const diameter = radius * 2 * (0.3 + 0.7 * Math.sqrt(age));
    this.drawBall(centre, diameter, [red, green, blue, 0.6 * (1 - age)], material);
  }

  private drawBall(centre: THREE.Vector3, diameter: number, tint: Tint, material: THREE.Material = glass): void {
    this.batch(shapes.sphere, material).push(matrix(centre, [0, 0, 0], ONE.clone().setScalar(diameter)), tint, GLOW);
  }

  private drawShot(from: THREE.Vector3, to: THREE.Vector3, tint: Tint): void {
    const line = new THREE.Matrix4()
      .lookAt(from, to, THREE.Object3D.DEFAULT_UP)
      .setPosition(from.clone().lerp(to, 0.5));
    this.batch(shapes.box, glass).push(line.scale(new THREE.Vector3(0.025, 0.025, from.distanceTo(to))), tint, GLOW);
    this.drawBall(to, 0.25, tint);
  }

  /** An open container has its lid up, and a light above it for each item in it. */
  private drawLids(frame: Frame, elements: Elements): void {
    for (const [index, count] of frame.opened) {
      const item = elements.items.get(index);
      if (!item?.strength) continue;
      const [{ x, y, z }, root] = [
        item.element.scale,
        new THREE.Matrix4().compose(item.pose.position, item.pose.rotation, ONE),
      ];
      this.batch(limb).push(
        matrix({ x: 0, y: (y + z) / 2, z: -z / 2 }, [0, 0, 0], { x, y: z, z: 0.06 }).premultiply(root),
        item.tint,
      );
      for (let at = 0; at < count; at++) {
        const place = { x: ((at + 0.5) / count - 0.5) * x, y: y / 2 + 0.2, z: 0 };
        this.batch(knob).push(matrix(place, [0, 0, 0], ONE.clone().setScalar(0.22)).premultiply(root), WHITE, GLOW);
      }
    }
  }
}

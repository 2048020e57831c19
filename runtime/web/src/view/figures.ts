// Characters on foot: jointed figures, whose poses say what they are doing.

import * as THREE from "three";
import type { BodyDefinition, Scene, Status } from "../net/messages";
import type { CharacterState } from "../net/snapshot";
import type { Frame } from "../net/timeline";
import { turnBetween } from "../numbers";
import { type Tint, WHITE, colorTint } from "./batch";
import { blade, gun, knob, limb } from "./models";
import { Puppets, matrix } from "./puppets";

/** What is drawn for a character whose definition a reload has taken away. */
const UNKNOWN: BodyDefinition = {
  id: "",
  height: 1.8,
  crouchHeight: 1.1,
  radius: 0.35,
  health: 100,
  armor: { max: 100, plate: 25 },
  weapon: "",
  model: "person",
  mesh: null,
  color: null,
  firstPerson: false,
};
const SKIN: Tint = [0.85, 0.6, 0.44, 1];
const TROUSERS: Tint = [0.06, 0.08, 0.14, 1];
/** The size of the figures as they are modelled here: radius and height. */
const MODELLED = { person: [0.35, 1.8], dog: [0.35, 0.8] } as const;

/** What lasts from frame to frame. Each follows the snapshots smoothly. */
interface Bearing {
  at: THREE.Vector3;
  yaw: number;
  /** The phase of its legs in radians, and then shares from 0 to 1. */
  gait: number;
  stride: number;
  crouch: number;
  fall: number;
}

type Triple = [number, number, number];
/** Draws a part that hangs from a joint of `parent`, swung forward by an angle. Gives the joint at its other end. */
type Hang = (
  parent: THREE.Matrix4,
  joint: Triple,
  swing: number,
  size: Triple,
  tint: Tint,
  shape?: THREE.BufferGeometry,
) => THREE.Matrix4;

const ONE = new THREE.Vector3(1, 1, 1);

function isLow({ posture }: CharacterState): boolean {
  return posture === "crouching" || posture === "hiddenLow" || posture === "picking";
}

export class Figures extends Puppets {
  private scene: Scene | undefined;
  private bearings = new Map<number, Bearing>();
  private time = 0;

  setScene(scene: Scene): void {
    this.scene = scene;
    this.keepMeshes(scene.bodies);
  }

  bodyOf({ body }: CharacterState): BodyDefinition {
    return this.scene?.bodies[body] ?? UNKNOWN;
  }

  eyeHeightOf(character: CharacterState): number {
    const { height, crouchHeight } = this.bodyOf(character);
    return (
      0.9 *
      (character.posture === "down" || (isLow(character) && character.posture !== "picking") ? crouchHeight : height)
    );
  }

  /** Draws all but the one through whose eyes the camera sees. */
  draw(frame: Frame, status: Status | undefined, unseen: number | undefined): void {
    this.empty();
    const [earlier, seconds] = [this.bearings, THREE.MathUtils.clamp(frame.time - this.time, 0, 1)];
    [this.bearings, this.time] = [new Map<number, Bearing>(), frame.time];
    for (const character of frame.characters.values()) {
      const bearing = follow(earlier.get(character.id), character, seconds);
      this.bearings.set(character.id, bearing);
      const team = status?.players.find(({ id }) => id === character.player)?.team;
      if (character.id !== unseen) this.drawFigure(character, bearing, team ?? undefined);
    }
  }

  private drawFigure(character: CharacterState, bearing: Bearing, team: string | undefined): void {
    const [body, powerup] = [this.bodyOf(character), this.scene?.powerups[character.powerup]];
    const own = new THREE.Color().setHSL(
      ((character.player || character.id + 7) * 0.381) % 1,
      0.6,
      0.5,
      THREE.SRGBColorSpace,
    );
    if (team !== undefined && team in THREE.Color.NAMES) own.setColorName(team).lerp(new THREE.Color("#fff"), 0.06);
    const color = powerup?.color ?? (team === undefined ? body.color : null);
    const clothes: Tint = color ? colorTint(color) : [own.r, own.g, own.b, 1];
    const [radius, height] = MODELLED[body.model];
    const tilt: Triple =
      body.model === "dog" ? [0, bearing.yaw, bearing.fall * 1.5] : [bearing.fall * 1.55, bearing.yaw, 0];
    const root = matrix(
      character.position.clone().setY(character.position.y + bearing.fall * body.radius * 0.4),
      tilt,
      ONE,
    );
    if (body.mesh !== null) {
      this.batch(body.mesh).push(root, WHITE);
      return;
    }

    root.scale(new THREE.Vector3(body.radius / radius, body.height / height, body.radius / radius));
    const hang: Hang = (parent, [x, y, z], swing, [width, length, depth], tint, shape = limb) => {
      const joint = parent.clone().multiply(matrix({ x, y, z }, [swing, 0, 0], ONE));
      const part = joint
        .clone()
        .multiply(matrix({ x: 0, y: -length / 2, z: 0 }, [0, 0, 0], { x: width, y: Math.abs(length), z: depth }));
      this.batch(shape).push(part, tint, [powerup ? 1.5 : 0, 0, 0, 0]);
      return joint.multiply(new THREE.Matrix4().makeTranslation(0, -length, 0));
    };
    if (body.model === "dog") {
      drawDog(hang, root, bearing, clothes);
      return;
    }

    const weapon = this.scene?.weapons[character.weapon];
    const isArmed =
      weapon !== undefined && character.posture !== "down" && (weapon.id !== body.weapon || body.firstPerson);
    const hand = drawPerson(hang, root, bearing, clothes, character, isArmed);
    if (isArmed) {
      const held = hand.multiply(
        matrix({ x: 0, y: -0.15, z: -0.05 }, [-Math.PI / 2, 0, 0], ONE.clone().setScalar(0.75)),
      );
      this.batch(weapon.id === body.weapon ? blade : gun).push(held, colorTint(weapon.color));
    }
  }
}

function follow(before: Bearing | undefined, character: CharacterState, seconds: number): Bearing {
  const [crouch, fall] = [Number(isLow(character)), Number(character.posture === "down")];
  const now = { at: character.position, yaw: character.yaw, gait: 0, stride: 0, crouch, fall };
  if (!before) return now;
  const [walked, ease] = [now.at.clone().sub(before.at).setY(0).length(), 1 - Math.exp(-12 * seconds)];
  const stride = fall || seconds === 0 ? 0 : Math.min(walked / seconds / 4, 1);
  return {
    at: now.at,
    yaw: before.yaw + (fall ? 0 : turnBetween(before.yaw, now.yaw) * ease),
    gait: before.gait + Math.min(walked * 3.2, seconds * 16),
    stride: THREE.MathUtils.lerp(before.stride, stride, ease),
    crouch: THREE.MathUtils.lerp(before.crouch, crouch, ease),
    fall: THREE.MathUtils.lerp(before.fall, fall, ease),
  };
}

/** Gives the right hand. */
function drawPerson(
  hang: Hang,
  root: THREE.Matrix4,
  { gait, stride, crouch, fall }: Bearing,
  clothes: Tint,
  { posture, pitch }: CharacterState,
  isArmed: boolean,
): THREE.Matrix4 {
  const [hips, lean] = [0.9 - 0.56 * crouch, 0.55 * crouch];
  const neck = hang(root, [0, hips, 0.15 * crouch], -lean, [0.44, -0.62, 0.26], clothes);
  hang(neck, [0, 0, 0], lean, [0.25, -0.29, 0.27], SKIN, knob);
  hang(neck, [0, 0.13, 0.03], lean, [0.27, -0.17, 0.27], TROUSERS, knob);
  const limbs = [-1, 1].map((side) => {
    const step = Math.sin(gait) * side * stride * 0.8;
    const knee = hang(root, [side * 0.11, hips, 0.15 * crouch], step + 1.35 * crouch, [0.18, 0.45, 0.19], TROUSERS);
    hang(knee, [0, 0, 0], -Math.abs(step) * 0.7 - 2.35 * crouch, [0.16, 0.45, 0.17], TROUSERS);
    const reaches = posture === "picking" || (isArmed && !posture.startsWith("hidden"));
    const swing = reaches ? Math.PI / 2 + lean + (isArmed ? pitch : 0) : -step + lean + fall * (1.5 + side) * 0.1;
    const wrist = hang(neck, [side * 0.29, -0.04, 0], swing, [0.13, 0.52, 0.14], clothes);
    return hang(wrist, [0, 0, 0], 0, [0.11, 0.11, 0.11], SKIN);
  });
  return limbs[1] ?? root;
}

function drawDog(hang: Hang, root: THREE.Matrix4, { gait, stride }: Bearing, coat: Tint): void {
  hang(root, [0, 0.58, 0], 0, [0.28, 0.27, 0.72], coat);
  const head = hang(root, [0, 0.78, -0.42], 0, [0.22, 0.22, 0.24], coat);
  hang(head, [0, 0.11, -0.18], 0, [0.12, 0.1, 0.15], TROUSERS);
  hang(root, [0, 0.55, 0.35], 0.7, [0.05, -0.26, 0.05], coat);
  for (const side of [-1, 1]) {
    hang(head, [side * 0.09, 0.22, 0.06], 0, [0.06, -0.09, 0.05], TROUSERS);
    for (const end of [-1, 1])
      hang(
        root,
        [side * 0.09, 0.34, end * 0.27],
        Math.sin(gait * 1.4) * side * end * stride * 0.8,
        [0.08, 0.34, 0.09],
        coat,
      );
  }
}

// This module draws the characters that are on foot.

import * as THREE from "three";
import type { BodyInfo, CharacterView, Scene, Status, WeaponInfo } from "../net/messages";
import type { Frame } from "../net/timeline";
import { type Tint, WHITE, emissiveLook, tintOf } from "./batch";
import { type AnimationState, advanceAnimation } from "./characterAnimation";
import { type Figure, MODEL_SIZES, drawDog, drawPerson } from "./characterModels";
import { DynamicBatches } from "./dynamicBatches";
import { blade, gun } from "./props";
import { type EulerAngles, UNIT_SCALE, composeMatrix, uniformScale } from "./transforms";

/** This definition is used for a character whose own definition a reload has removed. */
const FALLBACK_BODY: BodyInfo = {
  id: "",
  height: 1.8,
  crouchHeight: 1.1,
  radius: 0.35,
  health: 100,
  armor: { max: 100, plate: 25, absorption: 0 },
  weapon: null,
  model: "person",
  mesh: null,
  color: null,
  firstPerson: false,
};

/** The eyes are at this fraction of a character's height. */
const EYE_LEVEL = 0.9;
const POWERUP_EMISSION = 1.5;
/** Consecutive ids are this far apart on the colour wheel. The step is near the golden angle, so hues rarely repeat. */
const HUE_STEP = 0.381;
/** A team's colour is mixed with this fraction of white. */
const TEAM_COLOR_WHITENING = 0.06;
/** A fallen person lies on its back, and a fallen dog on its side, at these angles in radians. */
const PERSON_FALL_PITCH = 1.55;
const DOG_FALL_ROLL = 1.5;

export class Characters extends DynamicBatches {
  private scene: Scene | undefined;
  private animationStates = new Map<number, AnimationState>();
  private lastMatchTime = 0;

  setScene(scene: Scene): void {
    this.scene = scene;
    this.removeUnusedAssets(scene.bodies);
  }

  bodyOf(character: CharacterView): BodyInfo {
    return this.scene?.bodies[character.body] ?? FALLBACK_BODY;
  }

  /** Returns the height of a character's eyes above its feet, in metres. */
  eyeHeightOf(character: CharacterView): number {
    const { height, crouchHeight } = this.bodyOf(character);
    const { posture } = character;
    const isLow = posture === "down" || posture === "crouching" || posture === "hiddenLow";
    return EYE_LEVEL * (isLow ? crouchHeight : height);
  }

  /** Draws every character except `firstPersonId`, through whose eyes the camera looks. */
  draw(frame: Frame, status: Status | undefined, firstPersonId: number | undefined): void {
    this.clearInstances();
    const seconds = THREE.MathUtils.clamp(frame.time - this.lastMatchTime, 0, 1);
    this.lastMatchTime = frame.time;
    // The map is built again for each frame, so that characters that are gone drop out of it.
    const previousStates = this.animationStates;
    this.animationStates = new Map();
    for (const character of frame.characters.values()) {
      const animation = advanceAnimation(previousStates.get(character.id), character, seconds);
      this.animationStates.set(character.id, animation);
      if (character.id === firstPersonId) continue;
      const player = status?.players.find(({ id }) => id === character.player);
      this.drawCharacter(character, animation, player?.team ?? null);
    }
  }

  private drawCharacter(character: CharacterView, animation: AnimationState, team: string | null): void {
    const body = this.bodyOf(character);
    const root = rootMatrix(character, body, animation);
    if (body.mesh !== null) {
      this.assetBatch(body.mesh).push(root, WHITE);
      return;
    }

    const modelSize = MODEL_SIZES[body.model];
    const widthScale = body.radius / modelSize.radius;
    root.scale(new THREE.Vector3(widthScale, body.height / modelSize.height, widthScale));
    const powerup = this.scene?.powerups[character.powerup];
    const figure: Figure = {
      batches: this,
      root,
      animation,
      tint: powerup ? tintOf(powerup.color) : clothesTint(character, body, team),
      look: emissiveLook(powerup ? POWERUP_EMISSION : 0),
    };
    if (body.model === "dog") {
      drawDog(figure);
      return;
    }

    const weapon = this.visibleWeaponOf(character, body);
    const hand = drawPerson(figure, character, weapon !== undefined);
    if (weapon) this.drawHeldWeapon(hand, weapon, body);
  }

  /** Returns the weapon to draw in a character's hand. Only a first-person body shows the weapon of its first slot. */
  private visibleWeaponOf(character: CharacterView, body: BodyInfo): WeaponInfo | undefined {
    const weapon = this.scene?.weapons[character.weapon];
    if (!weapon || character.posture === "down") return undefined;
    if (weapon.id === body.weapon && !body.firstPerson) return undefined;
    return weapon;
  }

  private drawHeldWeapon(hand: THREE.Matrix4, weapon: WeaponInfo, body: BodyInfo): void {
    const geometry = weapon.id === body.weapon ? blade : gun;
    const grip = composeMatrix({ x: 0, y: -0.15, z: -0.05 }, [-Math.PI / 2, 0, 0], uniformScale(0.75));
    this.geometryBatch(geometry).push(grip.premultiply(hand), tintOf(weapon.color));
  }
}

/** Returns the matrix that places a character's feet, turns it, and tips it over as it falls. */
function rootMatrix(character: CharacterView, body: BodyInfo, { yaw, fall }: AnimationState): THREE.Matrix4 {
  const position = character.position.clone();
  // A fallen body is lifted, so that it does not lie half in the ground.
  position.y += fall * body.radius * 0.4;
  const rotation: EulerAngles =
    body.model === "dog" ? [0, yaw, fall * DOG_FALL_ROLL] : [fall * PERSON_FALL_PITCH, yaw, 0];
  return composeMatrix(position, rotation, UNIT_SCALE);
}

/**
 * Returns the tint of a character that has no powerup. A team that is named after a CSS colour wears that colour, and
 * a character without a team wears its body's colour if there is one. Everyone else gets a colour from their id.
 */
function clothesTint(character: CharacterView, body: BodyInfo, team: string | null): Tint {
  if (team === null && body.color) return tintOf(body.color);

  const seed = character.player !== 0 ? character.player : character.id + 7;
  const hue = (seed * HUE_STEP) % 1;
  const color = new THREE.Color().setHSL(hue, 0.6, 0.5, THREE.SRGBColorSpace);
  if (team !== null && team in THREE.Color.NAMES) {
    color.setColorName(team);
    color.lerp(new THREE.Color("#fff"), TEAM_COLOR_WHITENING);
  }
  return [color.r, color.g, color.b, 1];
}

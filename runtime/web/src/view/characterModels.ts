// This module draws the built-in character models, a person and a dog, as chains of jointed segments.

import * as THREE from "three";
import type { CharacterView } from "../net/messages";
import type { Look, Tint } from "./batch";
import type { AnimationState } from "./characterAnimation";
import type { DynamicBatches } from "./dynamicBatches";
import { unitBox, unitSphere } from "./props";
import { NO_ROTATION, UNIT_SCALE, composeMatrix } from "./transforms";

/** The models are written at these sizes, in metres. They are scaled to the size of each character's body. */
export const MODEL_SIZES = {
  person: { radius: 0.35, height: 1.8 },
  dog: { radius: 0.35, height: 0.8 },
};

const SKIN: Tint = [0.85, 0.6, 0.44, 1];
/** Trousers, hair, and a dog's muzzle and ears have this tint. */
const DARK: Tint = [0.06, 0.08, 0.14, 1];
/** At full stride, a leg swings this far each way, in radians. */
const MAX_LEG_SWING = 0.8;

// These are the signs of X for the two sides, and of Z for the two ends.
const LEFT = -1;
const RIGHT = 1;
const FRONT = -1;
const REAR = 1;

/** A figure holds what all segments of one character share. */
export interface Figure {
  batches: DynamicBatches;
  /** The root matrix has its origin at the character's feet. */
  root: THREE.Matrix4;
  animation: AnimationState;
  /** The tint is the colour of a person's shirt, or of a dog's coat. */
  tint: Tint;
  look: Look;
}

/** A segment is one rigid part of a body, which hangs from a joint. */
interface Segment {
  /** The joint is at this offset from the parent. */
  joint: [x: number, y: number, z: number];
  /** The segment swings forward about its joint by this angle, in radians. The default is 0. */
  swing?: number;
  /** The segment reaches down from its joint, or up if its length is negative. */
  size: [width: number, length: number, depth: number];
  tint: Tint;
  /** The default shape is a box. */
  shape?: THREE.BufferGeometry;
}

/** Draws a segment, and returns the matrix of its far end, which can be the parent of further segments. */
function drawSegment(figure: Figure, parent: THREE.Matrix4, segment: Segment): THREE.Matrix4 {
  const [x, y, z] = segment.joint;
  const [width, length, depth] = segment.size;
  const joint = parent.clone().multiply(composeMatrix({ x, y, z }, [segment.swing ?? 0, 0, 0], UNIT_SCALE));
  const centre = { x: 0, y: -length / 2, z: 0 };
  const scale = { x: width, y: Math.abs(length), z: depth };
  const matrix = joint.clone().multiply(composeMatrix(centre, NO_ROTATION, scale));
  figure.batches.geometryBatch(segment.shape ?? unitBox).push(matrix, segment.tint, figure.look);
  return joint.multiply(new THREE.Matrix4().makeTranslation(0, -length, 0));
}

/** Draws a person, and returns the matrix of the right hand. */
export function drawPerson(figure: Figure, { posture, pitch }: CharacterView, isArmed: boolean): THREE.Matrix4 {
  const { walkPhase, stride, crouch, fall } = figure.animation;
  // Crouching lowers the hips, moves them back, and leans the torso forward.
  const hipY = 0.9 - 0.56 * crouch;
  const hipZ = 0.15 * crouch;
  const lean = 0.55 * crouch;
  const torso: Segment = { joint: [0, hipY, hipZ], swing: -lean, size: [0.44, -0.62, 0.26], tint: figure.tint };
  const neck = drawSegment(figure, figure.root, torso);
  drawHead(figure, neck, lean);

  const isInCover = posture === "hiddenLow" || posture === "hiddenTall";
  const armsAreRaised = posture === "picking" || (isArmed && !isInCover);
  const aimPitch = isArmed ? pitch : 0;
  let rightHand = figure.root;
  for (const side of [LEFT, RIGHT]) {
    const legSwing = Math.sin(walkPhase) * side * stride * MAX_LEG_SWING;
    drawLeg(figure, [side * 0.11, hipY, hipZ], legSwing);

    // A lowered arm swings against the leg on its side. After a fall, the two arms lie at different angles.
    const fallSwing = fall * (1.5 + side) * 0.1;
    const armSwing = armsAreRaised ? Math.PI / 2 + lean + aimPitch : -legSwing + lean + fallSwing;
    const hand = drawArm(figure, neck, side, armSwing);
    if (side === RIGHT) rightHand = hand;
  }
  return rightHand;
}

/** Draws the head. It swings back by the torso's `lean`, so that it stays upright. */
function drawHead(figure: Figure, neck: THREE.Matrix4, lean: number): void {
  const face: Segment = { joint: [0, 0, 0], swing: lean, size: [0.25, -0.29, 0.27], tint: SKIN, shape: unitSphere };
  const hair: Segment = {
    joint: [0, 0.13, 0.03],
    swing: lean,
    size: [0.27, -0.17, 0.27],
    tint: DARK,
    shape: unitSphere,
  };
  drawSegment(figure, neck, face);
  drawSegment(figure, neck, hair);
}

function drawLeg(figure: Figure, hip: Segment["joint"], swing: number): void {
  const { crouch } = figure.animation;
  const thigh: Segment = { joint: hip, swing: swing + 1.35 * crouch, size: [0.18, 0.45, 0.19], tint: DARK };
  const kneeBend = -Math.abs(swing) * 0.7 - 2.35 * crouch;
  const shin: Segment = { joint: [0, 0, 0], swing: kneeBend, size: [0.16, 0.45, 0.17], tint: DARK };
  const knee = drawSegment(figure, figure.root, thigh);
  drawSegment(figure, knee, shin);
}

/** Draws an arm, and returns the matrix of its hand. */
function drawArm(figure: Figure, neck: THREE.Matrix4, side: number, swing: number): THREE.Matrix4 {
  const arm: Segment = { joint: [side * 0.29, -0.04, 0], swing, size: [0.13, 0.52, 0.14], tint: figure.tint };
  const hand: Segment = { joint: [0, 0, 0], size: [0.11, 0.11, 0.11], tint: SKIN };
  const wrist = drawSegment(figure, neck, arm);
  return drawSegment(figure, wrist, hand);
}

export function drawDog(figure: Figure): void {
  const { root, tint } = figure;
  const { walkPhase, stride } = figure.animation;
  const torso: Segment = { joint: [0, 0.58, 0], size: [0.28, 0.27, 0.72], tint };
  const head: Segment = { joint: [0, 0.78, -0.42], size: [0.22, 0.22, 0.24], tint };
  const muzzle: Segment = { joint: [0, 0.11, -0.18], size: [0.12, 0.1, 0.15], tint: DARK };
  const tail: Segment = { joint: [0, 0.55, 0.35], swing: 0.7, size: [0.05, -0.26, 0.05], tint };
  drawSegment(figure, root, torso);
  const jaw = drawSegment(figure, root, head);
  drawSegment(figure, jaw, muzzle);
  drawSegment(figure, root, tail);

  for (const side of [LEFT, RIGHT]) {
    const ear: Segment = { joint: [side * 0.09, 0.22, 0.06], size: [0.06, -0.09, 0.05], tint: DARK };
    drawSegment(figure, jaw, ear);
    for (const end of [FRONT, REAR]) {
      // A dog steps faster than a person, and its diagonally opposite legs swing together.
      const swing = Math.sin(walkPhase * 1.4) * side * end * stride * MAX_LEG_SWING;
      const leg: Segment = { joint: [side * 0.09, 0.34, end * 0.27], swing, size: [0.08, 0.34, 0.09], tint };
      drawSegment(figure, root, leg);
    }
  }
}

// Name tags float above the nearest other players. A character that has a status, such as "stunned", shows that.

import { Vector3 } from "three";
import type { Game } from "../game";
import type { Condition } from "../net/messages";
import type { Frame } from "../net/timeline";
import { createElement, mount, setText } from "./dom";

const MAX_TAGS = 12;
// These distances are in metres.
const MAX_TAG_DISTANCE = 120;
const HEIGHT_ABOVE_ROOF = 0.6;
const HEIGHT_ABOVE_EYES = 0.4;

const CONDITION_TEXTS: Record<Condition, string | undefined> = {
  none: undefined,
  stunned: "stunned",
  knockedOut: "knocked out",
  asleep: "asleep",
};

interface NameTag {
  text: string;
  position: Vector3;
  /** The tag is drawn this many metres above `position`. */
  height: number;
}

export function mountNameTags(game: Game): void {
  const elements: HTMLElement[] = [];
  for (let i = 0; i < MAX_TAGS; i++) elements.push(mount(createElement("div.tag")));

  game.onFrame((frame) => {
    const tags = nearestFirst(collectTags(game, frame), game.stage.camera.position);
    for (const [i, element] of elements.entries()) {
      const tag = tags[i];
      if (tag) placeTag(game, element, tag);
      else element.hidden = true;
    }
  });
}

function collectTags(game: Game, frame: Frame): NameTag[] {
  const tags: NameTag[] = [];
  for (const vehicle of frame.vehicles.values()) {
    const text = otherPlayerName(game, vehicle.driver);
    if (!text) continue;
    const height = game.vehicles.definitionOf(vehicle).size.y / 2 + HEIGHT_ABOVE_ROOF;
    tags.push({ text, position: vehicle.position, height });
  }
  for (const character of frame.characters.values()) {
    // A tag shows through walls, so it would give away a fighter in a first-person game.
    if (game.characters.bodyOf(character).firstPerson) continue;
    const text = CONDITION_TEXTS[character.status] ?? otherPlayerName(game, character.player);
    if (!text) continue;
    const height = game.characters.eyeHeightOf(character) + HEIGHT_ABOVE_EYES;
    tags.push({ text, position: character.position, height });
  }
  return tags;
}

/** Returns a player's name, unless that player is this client's own. */
function otherPlayerName(game: Game, playerId: number): string | undefined {
  if (playerId === game.playerId) return undefined;
  return game.status?.players.find(({ id }) => id === playerId)?.name;
}

/** Returns the tags that are in range of the camera, nearest first. */
function nearestFirst(tags: NameTag[], cameraPosition: Vector3): NameTag[] {
  const distanceOf = (tag: NameTag): number => tag.position.distanceTo(cameraPosition);
  const inRange = tags.filter((tag) => distanceOf(tag) < MAX_TAG_DISTANCE);
  return inRange.sort((first, second) => distanceOf(first) - distanceOf(second));
}

function placeTag(game: Game, element: HTMLElement, tag: NameTag): void {
  const point = game.stage.project(new Vector3(0, tag.height, 0).add(tag.position));
  element.hidden = !point;
  if (!point) return;
  setText(element, tag.text);
  element.style.translate = `calc(${point.x}px - 50%) calc(${point.y}px - 100%)`;
}

// This module flashes the screen when the player is hurt or gets a pickup, and shows the name of that pickup.

import type { Game } from "../game";
import type { Connection } from "../net/connection";
import type { VehicleView } from "../net/messages";
import { createElement, mount, setText } from "./dom";
import { cssColor } from "./format";

const DAMAGE_COLOR = "#f22";
const FLASH_MS = 450;
const PICKUP_LABEL_MS = 1400;
/** Health above the maximum wears off by one point at a time, so only a larger loss counts as damage. */
const CHARACTER_DAMAGE_THRESHOLD = 1;
/** A vehicle counts as damaged when it loses more than this fraction of its full health. */
const VEHICLE_DAMAGE_THRESHOLD = 0.01;

export function mountFeedback(game: Game): void {
  const pickupLabel = mount(createElement("div#granted"));
  const flashOverlay = mount(createElement("div#flash"));

  function flash(color: string): void {
    flashOverlay.style.color = color;
    fadeOut(flashOverlay, FLASH_MS);
  }

  onCharacterDamage(game.connection, () => flash(DAMAGE_COLOR));
  onVehicleDamage(game.connection, () => flash(DAMAGE_COLOR));
  // The server sends `granted` only after it has applied the pickup's effect.
  game.connection.on("granted", ({ pickupId, pickupType }) => {
    const pickupColor = game.elements.byId.get(pickupId)?.element.color ?? { r: 1, g: 1, b: 1 };
    const color = cssColor({ ...pickupColor, a: 1 });
    setText(pickupLabel, pickupType.replaceAll("_", " "));
    pickupLabel.style.color = color;
    fadeOut(pickupLabel, PICKUP_LABEL_MS);
    flash(color);
  });
}

function fadeOut(element: HTMLElement, durationMs: number): void {
  element.animate({ opacity: [1, 0.9, 0] }, durationMs);
}

/** Calls `listener` when the player's character loses health or armor. */
function onCharacterDamage(connection: Connection, listener: () => void): void {
  let previousTotal = 0;
  connection.on("snapshot", ({ character }) => {
    const total = character ? character.health + character.armor : 0;
    if (character && total < previousTotal - CHARACTER_DAMAGE_THRESHOLD) listener();
    previousTotal = total;
  });
}

/** Calls `listener` when the player's vehicle loses health. Changing to another vehicle does not count. */
function onVehicleDamage(connection: Connection, listener: () => void): void {
  let previous: VehicleView | undefined;
  connection.on("snapshot", (snapshot) => {
    const vehicle = snapshot.vehicles.get(snapshot.vehicle ?? 0);
    if (vehicle && vehicle.id === previous?.id && vehicle.health < previous.health - VEHICLE_DAMAGE_THRESHOLD) {
      listener();
    }
    previous = vehicle;
  });
}

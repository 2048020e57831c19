// The vehicle HUD shows the speed, nitro and health of the player's vehicle, and the way to the next checkpoint.

import type { Game } from "../game";
import { createElement, mount, setText } from "./dom";

const KMH_PER_METRE_A_SECOND = 3.6;

export function mountGauges(game: Game): void {
  const speed = createElement("span#speed");
  const nitro = createElement("meter#nitro");
  const health = createElement("meter#health");
  const speedRow = createElement("div.speed", speed, createElement("small", "km/h"));
  const nitroRow = createElement("label", createElement("span", "Nitro"), nitro);
  const healthRow = createElement("label", createElement("span", "Health"), health);
  const gauges = mount(createElement("div#gauges", speedRow, nitroRow, healthRow));
  gauges.hidden = true;

  game.connection.on("snapshot", (snapshot) => {
    const vehicle = snapshot.vehicles.get(snapshot.vehicle ?? 0);
    gauges.hidden = !vehicle;
    setText(speed, (snapshot.speed * KMH_PER_METRE_A_SECOND).toFixed(0));
    nitro.value = snapshot.nitro;
    health.value = vehicle?.health ?? 0;
  });
}

export function mountCompass(game: Game): void {
  const arrow = createElement("span.arrow", "▲");
  const label = createElement("span");
  const compass = mount(createElement("div#compass", arrow, label));
  compass.hidden = true;

  game.onFrame(() => {
    const vehicle = game.ownVehicle;
    const checkpoint = game.elements.nextCheckpointIn(game.timeline.newest);
    compass.hidden = !checkpoint || !vehicle;
    if (!checkpoint || !vehicle) return;

    const offset = checkpoint.pose.position.clone().sub(vehicle.position);
    const route = game.scene?.route ?? [];
    const checkpointNumber = route.indexOf(checkpoint.element.id) + 1;
    setText(label, `${checkpointNumber} / ${route.length}  ·  ${offset.length().toFixed(0)} m`);
    // A yaw of 0 points along -Z.
    const yawToCheckpoint = Math.atan2(-offset.x, -offset.z);
    arrow.style.rotate = `${game.stage.camera.rotation.y - yawToCheckpoint}rad`;
  });
}

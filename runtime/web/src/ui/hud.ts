// The runtime's own HUD: the gauges, the way to the next checkpoint, name tags, and what a pickup gave.

import { Vector3 } from "three";
import type { Game } from "../game";
import type { Frame } from "../net/timeline";
import { css, h, mount, setText } from "./dom";

/** How many name tags are shown, and up to how many metres away. */
const TAGS = 12;
const TAG_REACH = 120;

function gauge(id: string, label: string): [HTMLElement, HTMLMeterElement] {
  const meter = h(`meter#${id}`);
  return [h("label", h("span", label), meter), meter];
}

export function mountHud(game: Game): void {
  const [speed, distance, arrow] = [h("span#speed"), h("span"), h("span.arrow", "▲")];
  const [[nitroRow, nitro], [healthRow, health]] = [gauge("nitro", "Nitro"), gauge("health", "Health")];
  const gauges = mount(h("div#gauges", h("div.speed", speed, h("small", "km/h")), nitroRow, healthRow));
  const compass = mount(h("div#compass", arrow, distance));
  const [granted, flash] = [mount(h("div#granted")), mount(h("div#flash"))];
  const tags = Array.from({ length: TAGS }, () => mount(h("div.tag")));
  const fade = (element: HTMLElement, duration: number): unknown => element.animate({ opacity: [1, 0.9, 0] }, duration);
  const flashIn = (color: string): void => {
    flash.style.color = color;
    fade(flash, 450);
  };
  gauges.hidden = compass.hidden = true;

  let before = { vehicle: 0, health: 0 };
  game.connection.on("snapshot", (snapshot) => {
    const vehicle = snapshot.vehicles.get(snapshot.vehicle ?? 0);
    gauges.hidden = !vehicle;
    setText(speed, (snapshot.speed * 3.6).toFixed(0));
    [nitro.value, health.value] = [snapshot.nitro, vehicle?.health ?? 0];
    if (vehicle?.id === before.vehicle && vehicle.health < before.health - 0.01) flashIn("#f22");
    before = { vehicle: vehicle?.id ?? 0, health: health.value };
  });

  // This comes only once the server has applied the effect.
  game.connection.on("granted", ({ pickupId, pickupType }) => {
    const color = css({ ...(game.elements.byId.get(pickupId)?.element.color ?? { r: 1, g: 1, b: 1 }), a: 1 });
    setText(granted, pickupType.replaceAll("_", " "));
    granted.style.color = color;
    fade(granted, 1400);
    flashIn(color);
  });

  game.onFrame((frame) => {
    const { camera } = game.stage;
    const [vehicle, own] = [game.vehicle, game.timeline.newest];
    const next = game.elements.items.get(own?.nextCheckpoint ?? -1);
    compass.hidden = !next || !vehicle;
    if (next && vehicle) {
      const way = next.pose.position.clone().sub(vehicle.position);
      const route = game.scene?.route ?? [];
      setText(distance, `${route.indexOf(next.element.id) + 1} / ${route.length}  ·  ${way.length().toFixed(0)} m`);
      arrow.style.rotate = `${camera.rotation.y - Math.atan2(-way.x, -way.z)}rad`;
    }
    placeTags(game, frame, tags);
  });
}

function placeTags(game: Game, frame: Frame, tags: HTMLElement[]): void {
  const away = ({ position }: { position: Vector3 }): number => position.distanceTo(game.stage.camera.position);
  const others = [...frame.vehicles.values()].filter(
    (it) => it.driver && it.driver !== game.player && away(it) < TAG_REACH,
  );
  others.sort((a, b) => away(a) - away(b));
  tags.forEach((tag, at) => {
    const vehicle = others[at];
    const point =
      vehicle &&
      game.stage.project(new Vector3(0, game.actors.definitionOf(vehicle).size.y / 2 + 0.6, 0).add(vehicle.position));
    tag.hidden = !point;
    if (!point) return;
    setText(tag, game.status?.players.find(({ id }) => id === vehicle.driver)?.name ?? "");
    tag.style.translate = `calc(${point.x}px - 50%) calc(${point.y}px - 100%)`;
  });
}

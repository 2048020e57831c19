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
  let vitality = 0;
  game.connection.on("snapshot", (snapshot) => {
    // Health over full wears off by one at a time, which is no hit.
    const own = (snapshot.character?.health ?? 0) + (snapshot.character?.armor ?? 0);
    if (snapshot.character && own < vitality - 1) flashIn("#f22");
    vitality = own;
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
  const nameOf = (player: number): string | undefined =>
    game.status?.players.find(({ id }) => id === player && id !== game.player)?.name;
  const drivers = [...frame.vehicles.values()].map((it) => ({
    ...it,
    text: nameOf(it.driver),
    above: game.actors.definitionOf(it).size.y / 2 + 0.6,
  }));
  // A tag shows through walls, so it would give a fighter away.
  const walkers = [...frame.characters.values()].filter((it) => !game.figures.bodyOf(it).firstPerson);
  const people = walkers.map((it) => ({
    ...it,
    text: it.status ?? nameOf(it.player),
    above: game.figures.eyeHeightOf(it) + 0.4,
  }));
  const others = [...drivers, ...people]
    .filter((it) => it.text && away(it) < TAG_REACH)
    .sort((a, b) => away(a) - away(b));
  tags.forEach((tag, at) => {
    const other = others[at];
    const point = other && game.stage.project(new Vector3(0, other.above, 0).add(other.position));
    tag.hidden = !point;
    if (!point) return;
    setText(tag, other.text ?? "");
    tag.style.translate = `calc(${point.x}px - 50%) calc(${point.y}px - 100%)`;
  });
}

// One room on the operator's page.

import { h, setChoices, setText, table } from "../ui/dom";
import type { Orders, Room, Status } from "./api";
import { tickChart } from "./chart";
import { follow } from "./live";

/** The choice that leaves the gametype to the rotation's entry, or else to the map. */
const USUAL_GAMETYPE = "its usual gametype";

export interface RoomCard {
  element: HTMLElement;
  show: (room: Room, status: Status) => void;
}

export function errorList(errors: string[]): HTMLElement[] {
  return errors.map((error) => h("pre.error", error));
}

function playerTable(players: Room["players"], order: Orders): HTMLElement[] {
  const rows = players.map(({ name, key, address, tab }) => [
    name,
    h("code", key),
    address,
    h(
      "div.row",
      order("Kick", () => ({ action: "kick", player: tab })),
      order("Ban", () => ({ action: "ban", player: key })),
    ),
  ]);
  return rows.length > 0 ? [table(["Player", "Key", "Address", ""], rows)] : [];
}

function usageTable(mods: Room["mods"], budget: Status["budget"]): HTMLElement {
  const rows = mods.map(({ name, fuelPerTick, memory, suspended, errors }) => [
    suspended ? h("span.error", `${name} (suspended)`) : name,
    `${fuelPerTick} of ${budget.fuel}`,
    `${(memory / 2 ** 20).toFixed(1)} of ${budget.memory} MiB`,
    h("div", ...errorList(errors.map(([error, count]) => `${count} × ${error}`))),
  ]);
  return table(["Mod", "Fuel a tick", "Memory", "Errors"], rows);
}

export function roomCard(name: string, order: Orders): RoomCard {
  const summary = h("span.faint");
  const people = h("div");
  const mods = h("div");
  const errors = h("div");
  const [chart, drawChart] = tickChart();
  const map = Object.assign(h("select"), { ariaLabel: "The map" });
  const gametype = Object.assign(h("select"), { ariaLabel: "The gametype" });
  const change = order("Change map", () => ({
    action: "map",
    room: name,
    map: map.value,
    gametype: gametype.value === USUAL_GAMETYPE ? null : gametype.value,
  }));
  const showPeople = follow<Room["players"]>(people, (players) => playerTable(players, order));
  const showMods = follow<[Room["mods"], Status["budget"]]>(mods, ([usage, budget]) => [usageTable(usage, budget)]);
  const showErrors = follow<string[]>(errors, errorList);

  let offered = "";
  const show = (room: Room, { maps, gametypes, budget }: Status): void => {
    const recording = room.recording === null ? [] : [`recording to ${room.recording}`];
    const facts = [room.map ?? "no match", room.gametype, `${room.players.length} of ${room.maxPlayers} players`];
    setText(summary, [...facts, ...recording].filter(Boolean).join(" · "));
    const choices = JSON.stringify([maps, gametypes]);
    if (choices !== offered) {
      offered = choices;
      setChoices(map, maps, room.map ?? "");
      setChoices(gametype, [USUAL_GAMETYPE, ...gametypes], USUAL_GAMETYPE);
    }
    showPeople(room.players);
    showMods([room.mods, budget]);
    // The errors of scripts stand beside their mods.
    const ofScripts = room.mods.flatMap((usage) => usage.errors.map(([error]) => error));
    showErrors(room.errors.filter((error) => !ofScripts.includes(error)));
    drawChart(room.tickMilliseconds);
  };
  const heading = h("div.row", h("h2", name), summary, map, gametype, change);
  return { element: h("section.room", heading, errors, chart, people, mods), show };
}

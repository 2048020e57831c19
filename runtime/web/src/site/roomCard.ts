// A room card shows one room on the admin page.

import { createElement, createTable, setOptions, setText } from "../ui/dom";
import type { Room, Status } from "./api";
import { TickChart } from "./chart";
import { LiveSection } from "./live";
import type { Orders } from "./orders";

/** This option leaves the gametype to the rotation's entry, or else to the map. */
const USUAL_GAMETYPE = "its usual gametype";
const BYTES_PER_MIB = 1024 * 1024;

interface Usage {
  mods: Room["mods"];
  budget: Status["budget"];
}

export class RoomCard {
  readonly element: HTMLElement;
  private readonly summary = createElement("span.faint");
  private readonly mapSelect = createElement("select");
  private readonly gametypeSelect = createElement("select");
  private readonly errors = new LiveSection(createElement("div"), renderErrors);
  private readonly chart = new TickChart();
  private readonly players: LiveSection<Room["players"]>;
  private readonly usage = new LiveSection(createElement("div"), renderUsage);
  private listedOptionsJson = "";

  constructor(
    private readonly name: string,
    orders: Orders,
  ) {
    this.mapSelect.ariaLabel = "The map";
    this.gametypeSelect.ariaLabel = "The gametype";
    this.players = new LiveSection(createElement("div"), (players) => renderPlayers(players, orders));
    const changeButton = orders.button("Change map", () => this.mapOrder());
    const heading = createElement(
      "div.row",
      createElement("h2", name),
      this.summary,
      this.mapSelect,
      this.gametypeSelect,
      changeButton,
    );
    this.element = createElement(
      "section.room",
      heading,
      this.errors.element,
      this.chart.element,
      this.players.element,
      this.usage.element,
    );
  }

  update(room: Room, status: Status): void {
    setText(this.summary, summaryOf(room));
    this.updateOptions(room, status);
    this.players.update(room.players);
    this.usage.update({ mods: room.mods, budget: status.budget });
    // The errors of scripts are shown beside their mods, so they are left out of the room's own list.
    const scriptErrors = room.mods.flatMap((mod) => mod.errors.map(([message]) => message));
    this.errors.update(room.errors.filter((error) => !scriptErrors.includes(error)));
    this.chart.draw(room.tickMilliseconds);
  }

  /** Replaces the drop-downs' options only when they change, so that an open drop-down is not disturbed. */
  private updateOptions(room: Room, { maps, gametypes }: Status): void {
    const optionsJson = JSON.stringify({ maps, gametypes });
    if (optionsJson === this.listedOptionsJson) return;
    this.listedOptionsJson = optionsJson;
    setOptions(this.mapSelect, maps, room.map ?? "");
    setOptions(this.gametypeSelect, [USUAL_GAMETYPE, ...gametypes], USUAL_GAMETYPE);
  }

  private mapOrder(): object {
    const gametype = this.gametypeSelect.value === USUAL_GAMETYPE ? null : this.gametypeSelect.value;
    return { action: "map", room: this.name, map: this.mapSelect.value, gametype };
  }
}

export function renderErrors(errors: string[]): HTMLElement[] {
  return errors.map((error) => createElement("pre.error", error));
}

function summaryOf(room: Room): string {
  const facts = [room.map ?? "no match", room.gametype, `${room.players.length} of ${room.maxPlayers} players`];
  if (room.recording !== null) facts.push(`recording to ${room.recording}`);
  return facts.filter(Boolean).join(" · ");
}

function renderPlayers(players: Room["players"], orders: Orders): HTMLElement[] {
  if (players.length === 0) return [];
  const rows = players.map(({ name, key, address, tab }) => {
    const kickButton = orders.button("Kick", () => ({ action: "kick", player: tab }));
    const banButton = orders.button("Ban", () => ({ action: "ban", player: key }));
    return [name, createElement("code", key), address, createElement("div.row", kickButton, banButton)];
  });
  return [createTable(["Player", "Key", "Address", ""], rows)];
}

function renderUsage({ mods, budget }: Usage): HTMLElement[] {
  const rows = mods.map(({ name, fuelPerTick, memory, suspended, errors }) => [
    suspended ? createElement("span.error", `${name} (suspended)`) : name,
    `${fuelPerTick} of ${budget.fuel}`,
    `${(memory / BYTES_PER_MIB).toFixed(1)} of ${budget.memory} MiB`,
    createElement("div", ...renderErrors(errors.map(([message, count]) => `${count} × ${message}`))),
  ]);
  return [createTable(["Mod", "Fuel a tick", "Memory", "Errors"], rows)];
}

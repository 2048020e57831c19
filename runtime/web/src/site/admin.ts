// The operator's page.

import { button, h, mount, setChoices, setText, table } from "../ui/dom";
import { tickChart } from "./chart";
import { follow, poll } from "./live";

interface Person {
  name: string;
  key: string;
  address: string | null;
}

interface Room {
  name: string;
  map: string | null;
  gametype: string | null;
  maxPlayers: number;
  players: Person[];
  mods: { name: string; memory: number; fuelPerTick: number; suspended: boolean; errors: [string, number][] }[];
  tickMilliseconds: [number, number][];
  errors: string[];
  recording: string | null;
}

interface Status {
  name: string;
  budget: { fuel: number; memory: number };
  mods: { name: string; version: string; location: string | null; disabled: boolean; playing: boolean }[];
  maps: string[];
  problems: string[];
  bans: Person[];
  rooms: Room[];
}

/** Makes a button that gives an order. */
type Orders = (label: string, order: () => object) => HTMLButtonElement;

async function call(path: string, order?: object): Promise<unknown> {
  const headers = {
    authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}`,
    "content-type": "application/json",
  };
  const response = await fetch(`api/${path}`, { headers, method: order ? "POST" : "GET", body: JSON.stringify(order) });
  document.body.classList.toggle("locked", response.status === 401);
  const answer = (await response.json()) as { error?: string };
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function errorList(errors: string[]): HTMLElement[] {
  return errors.map((error) => h("pre.error", error));
}

function roomCard(name: string, order: Orders): [HTMLElement, (room: Room, status: Status) => void] {
  const [summary, people, mods, errors] = [h("span.faint"), h("div"), h("div"), h("div")];
  const [[chart, drawChart], map] = [tickChart(), Object.assign(h("select"), { ariaLabel: "The map" })];
  const change = order("Change map", () => ({ action: "map", room: name, map: map.value }));
  const showPeople = follow<Person[]>(people, (players) => {
    const rows = players.map(({ name, key, address }) => [
      name,
      h("code", key),
      address,
      h(
        "div.row",
        order("Kick", () => ({ action: "kick", player: key })),
        order("Ban", () => ({ action: "ban", player: key })),
      ),
    ]);
    return rows.length > 0 ? [table(["Player", "Key", "Address", ""], rows)] : [];
  });
  const showMods = follow<[Room["mods"], Status["budget"]]>(mods, ([usage, budget]) => [
    table(
      ["Mod", "Fuel a tick", "Memory", "Errors"],
      usage.map(({ name, fuelPerTick, memory, suspended, errors }) => [
        suspended ? h("span.error", `${name} (suspended)`) : name,
        `${fuelPerTick} of ${budget.fuel}`,
        `${(memory / 2 ** 20).toFixed(1)} of ${budget.memory} MiB`,
        h("div", ...errorList(errors.map(([error, count]) => `${count} × ${error}`))),
      ]),
    ),
  ]);
  const showErrors = follow<string[]>(errors, errorList);
  let offered = "";
  const show = (room: Room, { maps, budget }: Status): void => {
    const recording = room.recording === null ? [] : [`recording to ${room.recording}`];
    const facts = [room.map ?? "no match", room.gametype, `${room.players.length} of ${room.maxPlayers} players`];
    setText(summary, [...facts, ...recording].filter(Boolean).join(" · "));
    if (offered !== (offered = maps.join())) setChoices(map, maps, room.map ?? "");
    showPeople(room.players);
    showMods([room.mods, budget]);
    showErrors(room.errors);
    drawChart(room.tickMilliseconds);
  };
  return [h("section.room", h("div.row", h("h2", name), summary, map, change), errors, chart, people, mods), show];
}

export function mountAdmin(): void {
  const [title, notice, refusal] = [h("h1", "Admin"), h("p.error"), h("p.error#refusal")];
  const [problems, rooms, mods, bans] = [h("div#problems"), h("div"), h("section#mods"), h("section#bans")];
  const token = Object.assign(h("input#token"), { type: "password", autocomplete: "off" });
  const login = h("form", h("label", "The token, from admin-token in the data folder", token), h("button", "Sign in"));
  mount(h("main", title, notice, login, h("div.private", refusal, problems, rooms, mods, bans)));

  const order: Orders = (label, make) =>
    button(label, label, () =>
      call("order", make()).then(
        () => refusal.replaceChildren(),
        (error: unknown) => refusal.replaceChildren((error as Error).message),
      ),
    );
  const showProblems = follow<string[]>(problems, errorList);
  const showMods = follow<Status["mods"]>(mods, (all) => [
    h("h2", "Mods"),
    table(
      ["Mod", "Version", "From", "", ""],
      all.map(({ name, version, location, disabled, playing }) => [
        name,
        version,
        h("code", location ?? "built in"),
        disabled ? "disabled" : playing ? "enabled" : "needs a disabled mod",
        order(disabled ? "Enable" : "Disable", () => ({ action: disabled ? "enable" : "disable", name })),
      ]),
    ),
  ]);
  const showBans = follow<Person[]>(bans, (all) => {
    const unban = (player: string): HTMLElement => order("Unban", () => ({ action: "unban", player }));
    const rows = all.map(({ name, key, address }) => [name, h("code", key), address, unban(key)]);
    return rows.length > 0 ? [h("h2", "Bans"), table(["Player", "Key", "Address", ""], rows)] : [];
  });
  const cards = new Map<string, ReturnType<typeof roomCard>>();
  const cardOf = (name: string): ReturnType<typeof roomCard> => {
    const card = cards.get(name) ?? roomCard(name, order);
    cards.set(name, card);
    return card;
  };
  const showRooms = follow<string[]>(rooms, (names) => names.map((name) => cardOf(name)[0]));

  const refresh = poll(notice, async () => {
    const status = (await call("status")) as Status;
    setText(title, (document.title = `${status.name}: admin`));
    showProblems(status.problems);
    showRooms(status.rooms.map(({ name }) => name));
    for (const room of status.rooms) cardOf(room.name)[1](room, status);
    showMods(status.mods);
    showBans(status.bans);
  });
  login.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", token.value.trim());
    void refresh();
  });
}

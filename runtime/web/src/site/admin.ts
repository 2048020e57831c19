// The operator's page.

import { h, mount, setText, table } from "../ui/dom";
import { type Orders, type Person, type Status, call, orders } from "./api";
import { follow, poll } from "./live";
import { type RoomCard, errorList, roomCard } from "./roomCard";

function modTable(mods: Status["mods"], order: Orders): HTMLElement {
  const rows = mods.map(({ name, version, location, disabled, state }) => [
    name,
    version,
    h("code", location ?? "built in"),
    state,
    order(disabled ? "Enable" : "Disable", () => ({ action: disabled ? "enable" : "disable", name })),
  ]);
  return table(["Mod", "Version", "From", "", ""], rows);
}

/** A list of people under a heading, each with a button. It is empty without people. */
function peopleTable(heading: string, people: Person[], action: (person: Person) => HTMLElement): HTMLElement[] {
  const rows = people.map((person) => [person.name, h("code", person.key), person.address, action(person)]);
  return rows.length > 0 ? [h("h2", heading), table(["Player", "Key", "Address", ""], rows)] : [];
}

function addressBan(order: Orders): HTMLElement {
  const address = Object.assign(h("input#address"), { placeholder: "203.0.113.7" });
  const ban = order("Ban the address", () => ({ action: "ban", player: address.value.trim() }));
  address.addEventListener("keydown", ({ key }) => key === "Enter" && ban.click());
  return h("section", h("div.row", h("label", "An address", address), ban));
}

export function mountAdmin(): void {
  const title = h("h1", "Admin");
  const notice = h("p.error#notice");
  const refusal = Object.assign(h("p.error#refusal"), { role: "alert" });
  const problems = h("div#problems");
  const rooms = h("div");
  const mods = h("section#mods");
  const recent = h("section#recent");
  const bans = h("section#bans");
  const order = orders(refusal);
  const token = Object.assign(h("input#token"), { type: "password", autocomplete: "off" });
  const login = h("form", h("label", "The token, from admin-token in the data folder", token), h("button", "Sign in"));
  const operations = h("div.private", refusal, problems, rooms, mods, recent, bans, addressBan(order));
  mount(h("main", title, notice, login, operations));

  const ban = ({ key }: Person): HTMLElement => order("Ban", () => ({ action: "ban", player: key }));
  const unban = ({ key, address }: Person): HTMLElement =>
    order("Unban", () => ({ action: "unban", player: key ?? address }));
  const showProblems = follow<string[]>(problems, errorList);
  const showMods = follow<Status["mods"]>(mods, (all) => [h("h2", "Mods"), modTable(all, order)]);
  const showRecent = follow<Person[]>(recent, (all) => peopleTable("Players who have left", all, ban));
  const showBans = follow<Person[]>(bans, (all) => peopleTable("Bans", all, unban));
  const cards = new Map<string, RoomCard>();
  const cardOf = (name: string): RoomCard => {
    const card = cards.get(name) ?? roomCard(name, order);
    cards.set(name, card);
    return card;
  };
  const showRooms = follow<string[]>(rooms, (names) => names.map((name) => cardOf(name).element));

  const refresh = poll(notice, async () => {
    const status = (await call("status")) as Status | undefined;
    if (!status) return;
    document.title = `${status.name}: admin`;
    setText(title, document.title);
    showProblems(status.problems);
    showRooms(status.rooms.map(({ name }) => name));
    for (const room of status.rooms) cardOf(room.name).show(room, status);
    showMods(status.mods);
    showRecent(status.recentPlayers.filter(({ key }) => status.bans.every((banned) => banned.key !== key)));
    showBans(status.bans);
  });
  login.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", token.value.trim());
    void refresh();
  });
}

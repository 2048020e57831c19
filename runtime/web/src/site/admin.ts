// The admin page lets a server's operator watch its rooms, change maps, enable mods, and kick or ban players.

import { createElement, createTable, mount, setText } from "../ui/dom";
import { type Person, type Status, fetchStatus } from "./api";
import { LiveSection, refreshWithNotice, startPolling } from "./live";
import { Orders } from "./orders";
import { RoomCard, renderErrors } from "./roomCard";

export function mountAdmin(): void {
  const title = createElement("h1", "Admin");
  const notice = createElement("p.error#notice");
  const dashboard = new Dashboard();

  async function refresh(): Promise<void> {
    const status = await fetchStatus();
    if (!status) return;
    document.title = `${status.name}: admin`;
    setText(title, document.title);
    dashboard.update(status);
  }

  const loginForm = createLoginForm(() => void refreshWithNotice(notice, refresh));
  mount(createElement("main", title, notice, loginForm, dashboard.element));
  startPolling(notice, refresh);
}

/** The dashboard is the part of the page that is shown after the operator has signed in. */
class Dashboard {
  readonly element: HTMLElement;
  private readonly refusalNotice = createElement("p.error#refusal");
  private readonly orders = new Orders(this.refusalNotice);
  private readonly roomCards = new Map<string, RoomCard>();
  private readonly problems = new LiveSection(createElement("div#problems"), renderErrors);
  private readonly rooms = new LiveSection(createElement("div"), (names: string[]) =>
    names.map((name) => this.roomCard(name).element),
  );
  private readonly mods = new LiveSection(createElement("section#mods"), (mods: Status["mods"]) =>
    renderMods(mods, this.orders),
  );
  private readonly recentPlayers = new LiveSection(createElement("section#recent"), (people: Person[]) =>
    renderRecentPlayers(people, this.orders),
  );
  private readonly bans = new LiveSection(createElement("section#bans"), (people: Person[]) =>
    renderBans(people, this.orders),
  );

  constructor() {
    this.refusalNotice.role = "alert";
    this.element = createElement(
      "div.private",
      this.refusalNotice,
      this.problems.element,
      this.rooms.element,
      this.mods.element,
      this.recentPlayers.element,
      this.bans.element,
      createAddressBanSection(this.orders),
    );
  }

  update(status: Status): void {
    this.problems.update(status.problems);
    this.rooms.update(status.rooms.map(({ name }) => name));
    for (const room of status.rooms) this.roomCard(room.name).update(room, status);
    this.mods.update(status.mods);
    const bannedKeys = new Set(status.bans.map(({ key }) => key));
    this.recentPlayers.update(status.recentPlayers.filter(({ key }) => !bannedKeys.has(key)));
    this.bans.update(status.bans);
  }

  /** Returns a room's card, and creates it if the room is new. */
  private roomCard(name: string): RoomCard {
    const existing = this.roomCards.get(name);
    if (existing) return existing;
    const card = new RoomCard(name, this.orders);
    this.roomCards.set(name, card);
    return card;
  }
}

/** Creates the form that stores the operator's token, and then calls `onSubmit`. */
function createLoginForm(onSubmit: () => void): HTMLFormElement {
  const tokenInput = createElement("input#token");
  tokenInput.type = "password";
  tokenInput.autocomplete = "off";
  const label = createElement("label", "The token, from admin-token in the data folder", tokenInput);
  const form = createElement("form", label, createElement("button", "Sign in"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", tokenInput.value.trim());
    onSubmit();
  });
  return form;
}

function createAddressBanSection(orders: Orders): HTMLElement {
  const addressInput = createElement("input#address");
  addressInput.placeholder = "203.0.113.7";
  const banButton = orders.button("Ban the address", () => ({ action: "ban", player: addressInput.value.trim() }));
  addressInput.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") banButton.click();
  });
  return createElement(
    "section",
    createElement("div.row", createElement("label", "An address", addressInput), banButton),
  );
}

function renderMods(mods: Status["mods"], orders: Orders): HTMLElement[] {
  const rows = mods.map(({ name, version, location, disabled, state }) => {
    const label = disabled ? "Enable" : "Disable";
    const action = disabled ? "enable" : "disable";
    const toggleButton = orders.button(label, () => ({ action, name }));
    return [name, version, createElement("code", location ?? "built in"), state, toggleButton];
  });
  return [createElement("h2", "Mods"), createTable(["Mod", "Version", "From", "", ""], rows)];
}

function renderRecentPlayers(people: Person[], orders: Orders): HTMLElement[] {
  return renderPeople("Players who have left", people, ({ key }) =>
    orders.button("Ban", () => ({ action: "ban", player: key })),
  );
}

function renderBans(people: Person[], orders: Orders): HTMLElement[] {
  return renderPeople("Bans", people, ({ key, address }) =>
    orders.button("Unban", () => ({ action: "unban", player: key ?? address })),
  );
}

/** Renders a table of people under a heading, with a button for each. It renders nothing if there are no people. */
function renderPeople(heading: string, people: Person[], buttonFor: (person: Person) => HTMLElement): HTMLElement[] {
  if (people.length === 0) return [];
  const rows = people.map((person) => [
    person.name,
    createElement("code", person.key),
    person.address,
    buttonFor(person),
  ]);
  return [createElement("h2", heading), createTable(["Player", "Key", "Address", ""], rows)];
}

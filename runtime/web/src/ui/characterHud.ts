// The HUD of a character: its health, armor, weapons and powerups, and what its keys would do.

import type { Game } from "../game";
import type { Scene } from "../net/messages";
import type { OwnCharacter } from "../net/snapshot";
import { css, h, mount, setText } from "./dom";

/** How many armor plates are drawn at most. */
const MOST_PLATES = 12;

/** The words for each verb that the server knows. */
const PROMPTS: Record<string, (subject: string) => string> = {
  take: (item) => `Press [F] to take ${item}`,
  swap: (weapon) => `Press [F] to swap to ${weapon}`,
  open: (thing) => `Press [F] to open the ${thing}`,
  close: (thing) => `Press [F] to close the ${thing}`,
  locked: (thing) => `The ${thing} is locked`,
  drive: () => "Press [F] to drive",
  ride: () => "Press [F] to ride along",
  carjack: () => "Press [F] to pull the driver out",
  lockpick: () => "Hold [F] to pick the lock",
  step_out: () => "Press [F] to get out",
  respray: () => "Press [T] to respray",
  store: () => "Press [T] to store the vehicle",
};

/** Gives an element these children, unless what they are made from is the same as before. */
function show<T>(element: HTMLElement, from: T[], make: (one: T, at: number) => HTMLElement): void {
  const json = JSON.stringify(from);
  if (element.dataset.from !== json) element.replaceChildren(...from.map(make));
  element.dataset.from = json;
}

export function mountCharacterHud(game: Game): void {
  const [life, plates, powerups, lines, lockpick] = [
    h("div#life"),
    h("div#plates"),
    h("div#powerups"),
    h("div"),
    h("meter#lockpick"),
  ];
  const [vitals, slots] = [mount(h("div#vitals", powerups, life, plates)), mount(h("div#slots"))];
  const [crosshair] = [mount(h("div#crosshair")), mount(h("div#prompts", lines, lockpick))];
  vitals.hidden = slots.hidden = crosshair.hidden = lockpick.hidden = true;

  const showKit = (own: OwnCharacter, scene: Scene, tick: number): void => {
    const rows = own.slots.map(({ weapon, ammo }, at) => ({
      ...scene.weapons[weapon],
      ammo,
      isCurrent: at === own.current,
    }));
    show(
      slots,
      [0, 1, 2].map((at) => rows[at] ?? null),
      (row, at) => {
        const name = h("span", row?.name ?? "—");
        name.style.color = row?.color ? css(row.color) : "";
        return h(row?.isCurrent ? "div.current" : "div", h("span", `${at + 1}`), name, h("span", `${row?.ammo ?? ""}`));
      },
    );
    // The time is read from the tick at which it runs out, and is never counted here.
    const timers = own.powerups.map(({ powerup, expiry }) => ({
      ...scene.powerups[powerup],
      left: Math.ceil((expiry - tick) / scene.tickRate),
    }));
    show(powerups, timers, ({ name, left, color }) => {
      const timer = h("div", `${name ?? ""} ${left}`);
      timer.style.color = color ? css(color) : "";
      return timer;
    });
  };

  game.connection.on("snapshot", ({ character: own, characters, tick }) => {
    const walker = characters.get(own?.id ?? 0);
    const body = walker && !game.teammate ? game.figures.bodyOf(walker) : undefined;
    const prompts = own?.prompts.flatMap(({ verb, subject }) => PROMPTS[verb]?.(subject).toUpperCase() ?? []);
    const watched = game.status?.players.find(({ id }) => id === game.teammate?.player);
    show(lines, watched ? [`Watching ${watched.name}`] : (prompts ?? []), (text) => h("div", text));
    [lockpick.hidden, lockpick.value] = [own?.lockpick === undefined, own?.lockpick ?? 0];
    vitals.hidden = !body;
    slots.hidden = crosshair.hidden = !body || !(body.firstPerson || own?.slots[1]);
    if (!own || !body || !game.scene) return;

    setText(life, `${own.health}`);
    life.className = own.health > body.health ? "over" : own.health <= body.health / 4 ? "low" : "";
    const count =
      slots.hidden && own.armor === 0 ? 0 : Math.min(Math.ceil(body.armor.max / body.armor.plate), MOST_PLATES);
    const filled = Array.from({ length: count }, (_, at) => own.armor / body.armor.plate - at);
    show(plates, filled, (value) => Object.assign(h("meter"), { value }));
    showKit(own, game.scene, tick);
  });
}

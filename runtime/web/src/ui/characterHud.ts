// The character HUD shows the player's health, armor, weapons and powerups, and what the action keys would do.

import type { Game } from "../game";
import type { BodyInfo, Color, OwnCharacter, Scene, Snapshot } from "../net/messages";
import { createElement, createMeter, mount, setText } from "./dom";
import { cssColor } from "./format";

const MAX_ARMOR_PLATES = 12;
const WEAPON_SLOT_COUNT = 3;
/** Health at or below this fraction of the maximum is shown as low. */
const LOW_HEALTH = 0.25;

/** This table gives the text for each verb that the server sends in a prompt. */
const PROMPT_TEXTS: Record<string, (subject: string) => string> = {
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

interface WeaponSlotRow {
  name?: string;
  color?: Color;
  ammo: number | undefined;
  isCurrent: boolean;
}

interface PowerupTimer {
  name?: string;
  color?: Color;
  left: number;
}

export function mountCharacterHud(game: Game): void {
  const hud = new CharacterHud(game);
  game.connection.on("snapshot", (snapshot) => hud.update(snapshot));
}

class CharacterHud {
  private readonly health = createElement("div#life");
  private readonly armorPlates = createElement("div#plates");
  private readonly powerups = createElement("div#powerups");
  private readonly vitals = createElement("div#vitals", this.powerups, this.health, this.armorPlates);
  private readonly weaponSlots = createElement("div#slots");
  private readonly crosshair = createElement("div#crosshair");
  private readonly promptLines = createElement("div");
  private readonly lockpick = createElement("meter#lockpick");

  constructor(private readonly game: Game) {
    this.vitals.hidden = true;
    this.weaponSlots.hidden = true;
    this.crosshair.hidden = true;
    this.lockpick.hidden = true;
    mount(this.vitals);
    mount(this.weaponSlots);
    mount(this.crosshair);
    mount(createElement("div#prompts", this.promptLines, this.lockpick));
  }

  update(snapshot: Snapshot): void {
    const own = snapshot.character;
    syncChildren(this.promptLines, this.promptTexts(own), (text) => createElement("div", text));
    this.lockpick.hidden = own?.lockpick === undefined;
    this.lockpick.value = own?.lockpick ?? 0;

    const body = this.ownBody(snapshot);
    const hasSecondWeapon = own?.slots[1] !== undefined;
    const showsWeapons = body !== undefined && (body.firstPerson || hasSecondWeapon);
    this.vitals.hidden = !body;
    this.weaponSlots.hidden = !showsWeapons;
    this.crosshair.hidden = !showsWeapons;

    const { scene } = this.game;
    if (!own || !body || !scene) return;
    setText(this.health, `${own.health}`);
    this.health.className = healthClass(own.health, body.health);
    this.updateArmor(own, body, showsWeapons);
    this.updateWeaponSlots(own, scene);
    this.updatePowerups(own, scene, snapshot.tick);
  }

  /** Returns the body of the player's character. There is none in a vehicle, or while watching a teammate. */
  private ownBody(snapshot: Snapshot): BodyInfo | undefined {
    const character = snapshot.characters.get(snapshot.character?.id ?? 0);
    if (!character || this.game.cameraController.watchedTeammate) return undefined;
    return this.game.characters.bodyOf(character);
  }

  private promptTexts(own: OwnCharacter | undefined): string[] {
    const teammate = this.game.cameraController.watchedTeammate;
    const watchedPlayer = this.game.status?.players.find(({ id }) => id === teammate?.player);
    if (watchedPlayer) return [`Watching ${watchedPlayer.name}`];

    const texts: string[] = [];
    for (const { verb, subject } of own?.prompts ?? []) {
      const textFor = PROMPT_TEXTS[verb];
      if (textFor) texts.push(textFor(subject).toUpperCase());
    }
    return texts;
  }

  private updateArmor(own: OwnCharacter, body: BodyInfo, showsWeapons: boolean): void {
    // A character with neither weapons nor armor does not show a row of empty plates.
    const showsPlates = showsWeapons || own.armor > 0;
    const plateCount = showsPlates ? Math.min(Math.ceil(body.armor.max / body.armor.plate), MAX_ARMOR_PLATES) : 0;
    const filledPlates = own.armor / body.armor.plate;
    // A meter limits its own value, so a plate below 0 is empty and one above 1 is full.
    const fills: number[] = [];
    for (let i = 0; i < plateCount; i++) fills.push(filledPlates - i);
    syncChildren(this.armorPlates, fills, createMeter);
  }

  private updateWeaponSlots(own: OwnCharacter, scene: Scene): void {
    const rows: (WeaponSlotRow | null)[] = [];
    for (let i = 0; i < WEAPON_SLOT_COUNT; i++) {
      const slot = own.slots[i];
      if (slot) rows.push({ ...scene.weapons[slot.weapon], ammo: slot.ammo, isCurrent: i === own.current });
      else rows.push(null);
    }
    syncChildren(this.weaponSlots, rows, renderWeaponSlot);
  }

  private updatePowerups(own: OwnCharacter, scene: Scene, tick: number): void {
    // The seconds that are left come from the expiry tick. The client never counts them down itself.
    const timers = own.powerups.map(({ powerup, expiry }) => ({
      ...scene.powerups[powerup],
      left: Math.ceil((expiry - tick) / scene.tickRate),
    }));
    syncChildren(this.powerups, timers, renderPowerupTimer);
  }
}

/** Renders one child for each item, unless the items are the same as in the last call for this parent. */
function syncChildren<T>(parent: HTMLElement, items: T[], render: (item: T, index: number) => HTMLElement): void {
  const json = JSON.stringify(items);
  if (parent.dataset.from === json) return;
  parent.replaceChildren(...items.map(render));
  parent.dataset.from = json;
}

function healthClass(health: number, maxHealth: number): string {
  if (health > maxHealth) return "over";
  if (health <= maxHealth * LOW_HEALTH) return "low";
  return "";
}

function renderWeaponSlot(row: WeaponSlotRow | null, index: number): HTMLElement {
  const key = createElement("span", `${index + 1}`);
  const name = createElement("span", row?.name ?? "—");
  name.style.color = row?.color ? cssColor(row.color) : "";
  const ammo = createElement("span", `${row?.ammo ?? ""}`);
  return createElement(row?.isCurrent ? "div.current" : "div", key, name, ammo);
}

function renderPowerupTimer({ name, color, left: secondsLeft }: PowerupTimer): HTMLElement {
  const timer = createElement("div", `${name ?? ""} ${secondsLeft}`);
  timer.style.color = color ? cssColor(color) : "";
  return timer;
}

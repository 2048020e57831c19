// The lobby lists a dedicated server's rooms, and lets a player choose a name and join one.

import { loadIdentity, rename } from "../net/identity";
import { createButton, createElement, createTable, mount, setText } from "../ui/dom";
import { LiveSection, startPolling } from "./live";

/** The protocol allows a name of this many characters. */
const MAX_NAME_LENGTH = 24;

interface Room {
  name: string;
  map: string | null;
  gametype: string | null;
  players: number;
  maxPlayers: number;
  isFull: boolean;
}

interface Lobby {
  name: string;
  /** This is true if the server needs a password. */
  password: boolean;
  rooms: Room[];
}

export function mountLobby(): void {
  const page = new LobbyPage();
  mount(page.element);
  startPolling(page.notice, async () => {
    const response = await fetch("api/rooms");
    const lobby = (await response.json()) as Lobby;
    page.update(lobby);
  });
}

class LobbyPage {
  readonly element: HTMLElement;
  readonly notice = createElement("p.error");
  private readonly title = createElement("h1");
  private readonly nameInput = createElement("input#name");
  private readonly passwordInput = createElement("input#password");
  private readonly passwordRow = createElement("label", "Password", this.passwordInput);
  private readonly roomList = new LiveSection(createElement("div#rooms"), (rooms: Room[]) => [this.renderRooms(rooms)]);
  private rooms: Room[] = [];

  constructor() {
    const identity = loadIdentity();
    this.nameInput.value = identity.name;
    this.nameInput.maxLength = MAX_NAME_LENGTH;
    this.passwordInput.type = "password";
    this.passwordInput.value = identity.password;
    this.passwordRow.hidden = true;
    for (const input of [this.nameInput, this.passwordInput]) {
      input.addEventListener("keydown", ({ key }) => {
        if (key === "Enter") this.joinFirstOpenRoom();
      });
    }
    const fields = createElement("div.row", createElement("label", "Your name", this.nameInput), this.passwordRow);
    this.element = createElement("main", this.title, this.notice, fields, this.roomList.element);
  }

  update(lobby: Lobby): void {
    document.title = lobby.name;
    setText(this.title, lobby.name);
    this.passwordRow.hidden = !lobby.password;
    this.rooms = lobby.rooms;
    this.roomList.update(lobby.rooms);
  }

  private renderRooms(rooms: Room[]): HTMLElement {
    const rows = rooms.map((room) => {
      const joinButton = createButton("Join", `Join ${room.name}`, () => this.join(room));
      joinButton.disabled = !canJoin(room);
      const playerCount = `${room.players} of ${room.maxPlayers}`;
      return [createElement("b", room.name), room.map ?? "no map", room.gametype, playerCount, joinButton];
    });
    return createTable(["Room", "Map", "Gametype", "Players", ""], rows);
  }

  private joinFirstOpenRoom(): void {
    const room = this.rooms.find(canJoin);
    if (room) this.join(room);
  }

  private join(room: Room): void {
    const name = this.nameInput.value;
    if (name !== loadIdentity().name) rename(name);
    sessionStorage.setItem("password", this.passwordInput.value);
    // The lobby's own parameters, such as `plain`, are passed on to the game.
    const query = new URLSearchParams(location.search);
    query.set("room", room.name);
    location.href = `play?${query.toString()}`;
  }
}

function canJoin(room: Room): boolean {
  return room.map !== null && !room.isFull;
}

// The list of rooms.

import { identity, rename } from "../net/identity";
import { button, h, mount, setText, table } from "../ui/dom";
import { follow, poll } from "./live";

interface Room {
  name: string;
  map: string | null;
  gametype: string | null;
  players: number;
  maxPlayers: number;
  isFull: boolean;
}

function canJoin(room: Room): boolean {
  return room.map !== null && !room.isFull;
}

export function mountLobby(): void {
  const name = Object.assign(h("input#name"), { value: identity().name, maxLength: 24 });
  const password = Object.assign(h("input#password"), { type: "password", value: identity().password });
  const [title, notice, list] = [h("h1"), h("p.error"), h("div#rooms")];
  const passwordRow = Object.assign(h("label", "Password", password), { hidden: true });
  mount(h("main", title, notice, h("div.row", h("label", "Your name", name), passwordRow), list));

  const join = (room: string): void => {
    if (name.value !== identity().name) rename(name.value);
    sessionStorage.setItem("password", password.value);
    const query = new URLSearchParams(location.search);
    query.set("room", room);
    location.href = `play?${query.toString()}`;
  };
  const show = follow<Room[]>(list, (listed) => [
    table(
      ["Room", "Map", "Gametype", "Players", ""],
      listed.map((room) => [
        h("b", room.name),
        room.map ?? "no map",
        room.gametype,
        `${room.players} of ${room.maxPlayers}`,
        Object.assign(
          button("Join", `Join ${room.name}`, () => join(room.name)),
          { disabled: !canJoin(room) },
        ),
      ]),
    ),
  ]);
  let rooms: Room[] = [];
  // Enter joins the first room that is open.
  for (const field of [name, password]) {
    field.addEventListener("keydown", ({ key }) => {
      const room = rooms.find(canJoin);
      if (key === "Enter" && room) join(room.name);
    });
  }
  poll(notice, async () => {
    const lobby = (await (await fetch("api/rooms")).json()) as { name: string; password: boolean; rooms: Room[] };
    setText(title, (document.title = lobby.name));
    passwordRow.hidden = !lobby.password;
    rooms = lobby.rooms;
    show(rooms);
  });
}

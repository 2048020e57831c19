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
  const show = follow<Room[]>(list, (rooms) => [
    table(
      ["Room", "Map", "Gametype", "Players", ""],
      rooms.map((room) => [
        h("b", room.name),
        room.map ?? "…",
        room.gametype,
        `${room.players} of ${room.maxPlayers}`,
        Object.assign(
          button("Join", `Join ${room.name}`, () => join(room.name)),
          { disabled: room.players >= room.maxPlayers },
        ),
      ]),
    ),
  ]);
  poll(notice, async () => {
    const lobby = (await (await fetch("api/rooms")).json()) as { name: string; password: boolean; rooms: Room[] };
    setText(title, (document.title = lobby.name));
    passwordRow.hidden = !lobby.password;
    show(lobby.rooms);
  });
}

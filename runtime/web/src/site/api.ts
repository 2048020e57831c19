// The operator's API, and the buttons that give orders through it.

import { button } from "../ui/dom";

export interface Person {
  name: string | null;
  key: string | null;
  address: string | null;
}

export interface Room {
  name: string;
  map: string | null;
  gametype: string | null;
  maxPlayers: number;
  players: (Person & { tab: string })[];
  mods: { name: string; memory: number; fuelPerTick: number; suspended: boolean; errors: [string, number][] }[];
  tickMilliseconds: [number, number][];
  errors: string[];
  recording: string | null;
}

export interface Status {
  name: string;
  budget: { fuel: number; memory: number };
  mods: { name: string; version: string; location: string | null; disabled: boolean; state: string }[];
  maps: string[];
  gametypes: string[];
  problems: string[];
  recentPlayers: Person[];
  bans: Person[];
  rooms: Room[];
}

/** Makes a button that gives an order. */
export type Orders = (label: string, order: () => object) => HTMLButtonElement;

const NEEDS_TOKEN = 401;

/** Whether the server has said that it takes the token on this connection. */
let isSafe = false;

async function errorOf(response: Response): Promise<Error> {
  return new Error(((await response.json()) as { error: string }).error);
}

/** Calls the API. It gives nothing while the operator has yet to type a token. */
export async function call(path: string, order?: object): Promise<unknown> {
  // The token must not leave the page before the server has said that it would travel safely.
  if (!isSafe) {
    const probe = await fetch("api/status");
    if (probe.status !== NEEDS_TOKEN) throw await errorOf(probe);
    isSafe = true;
  }
  const token = sessionStorage.getItem("token") ?? "";
  // A header cannot carry every character, and no token has such a one.
  const authorization = `Bearer ${/^[ -~]*$/.test(token) ? token : ""}`;
  const headers = { authorization, "content-type": "application/json" };
  const response = await fetch(`api/${path}`, { headers, method: order ? "POST" : "GET", body: JSON.stringify(order) });
  document.body.classList.toggle("locked", response.status === NEEDS_TOKEN);
  document.body.classList.toggle("unlocked", response.status !== NEEDS_TOKEN);
  if (response.status === NEEDS_TOKEN) {
    if (token === "") return undefined;
    throw new Error("That token is wrong.");
  }
  if (!response.ok) throw await errorOf(response);
  return response.json();
}

/** Gives buttons that carry out one order at a time. `refusal` shows why the last one was refused. */
export function orders(refusal: HTMLElement): Orders {
  let isBusy = false;
  const give = async (order: object): Promise<void> => {
    if (isBusy) return;
    isBusy = true;
    try {
      await call("order", order);
      refusal.replaceChildren();
    } catch (error) {
      const dismiss = button("Close", "Close", () => refusal.replaceChildren());
      refusal.replaceChildren((error as Error).message, dismiss);
    }
    isBusy = false;
  };
  return (label, make) => {
    const element = button(label, label, () => give(make()));
    // The second click of a double click may fall on another button, once the first has changed the page.
    element.addEventListener("click", (event) => event.detail > 1 && event.stopImmediatePropagation(), true);
    return element;
  };
}

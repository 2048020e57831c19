// This module calls the operator's API of a dedicated server.

/** A sample describes the ticks of one second. */
export type TickSample = [meanMs: number, longestMs: number];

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
  mods: {
    name: string;
    memory: number;
    fuelPerTick: number;
    suspended: boolean;
    errors: [message: string, count: number][];
  }[];
  tickMilliseconds: TickSample[];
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

const HTTP_UNAUTHORIZED = 401;
const PRINTABLE_ASCII = /^[ -~]*$/;

/** This is true once the server has said that it accepts a token on this connection. */
let isConnectionSafe = false;

/** Returns the server's status. It returns nothing while the operator has yet to type a token. */
export async function fetchStatus(): Promise<Status | undefined> {
  return (await request("status")) as Status | undefined;
}

/** Sends an order, such as a ban. It throws the server's reason if the order is refused. */
export async function sendOrder(order: object): Promise<void> {
  await request("order", order);
}

/** Posts `body` if there is one, and otherwise gets the path. It also marks the page as locked or unlocked. */
async function request(path: string, body?: object): Promise<unknown> {
  if (!isConnectionSafe) await checkConnectionIsSafe();
  const token = sessionStorage.getItem("token") ?? "";
  // A header cannot carry every character. A real token is printable ASCII, so any other is sent as an empty one.
  const sendableToken = PRINTABLE_ASCII.test(token) ? token : "";
  const response = await fetch(`api/${path}`, {
    headers: { authorization: `Bearer ${sendableToken}`, "content-type": "application/json" },
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
  });

  const isLocked = response.status === HTTP_UNAUTHORIZED;
  document.body.classList.toggle("locked", isLocked);
  document.body.classList.toggle("unlocked", !isLocked);
  if (isLocked) {
    if (token === "") return undefined;
    throw new Error("That token is wrong.");
  }
  if (!response.ok) throw await errorFrom(response);
  return response.json();
}

/**
 * Throws unless the server asks for a token when it is called without one. The token must not leave the page before
 * the server has said in this way that it would travel safely.
 */
async function checkConnectionIsSafe(): Promise<void> {
  const response = await fetch("api/status");
  if (response.status !== HTTP_UNAUTHORIZED) throw await errorFrom(response);
  isConnectionSafe = true;
}

async function errorFrom(response: Response): Promise<Error> {
  const body = (await response.json()) as { error: string };
  return new Error(body.error);
}

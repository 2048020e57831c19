// The identity tells the server who this tab is. All tabs of a browser share the secret and the name. The session,
// the token and the password belong to one tab.

import { hex } from "../numbers";

const RANDOM_ID_BYTES = 16;

interface Identity {
  name: string;
  secret: string;
  session: string;
  token: string | null;
  room: string | null;
  password: string;
}

function randomId(): string {
  return hex(crypto.getRandomValues(new Uint8Array(RANDOM_ID_BYTES)));
}

/** Returns a name from "Driver 10" to "Driver 99". */
function randomName(): string {
  return `Driver ${Math.floor(Math.random() * 90 + 10)}`;
}

function loadOrCreate(storage: Storage, key: string, create: () => string): string {
  const value = storage.getItem(key) ?? create();
  storage.setItem(key, value);
  return value;
}

/** Moves `#token=` and `#name=` from the URL into storage, so that a copied link does not give the token away. */
export function importIdentityFromUrl(): void {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const token = parameters.get("token");
  if (token !== null) sessionStorage.setItem("token", token);
  const name = parameters.get("name");
  if (name !== null) localStorage.setItem("name", name);
  history.replaceState(null, "", location.pathname + location.search);
}

/** Returns this tab's identity. A missing name, secret or session is created and stored. */
export function loadIdentity(): Identity {
  return {
    name: loadOrCreate(localStorage, "name", randomName),
    secret: loadOrCreate(localStorage, "secret", randomId),
    session: loadOrCreate(sessionStorage, "session", randomId),
    token: sessionStorage.getItem("token"),
    room: new URLSearchParams(location.search).get("room"),
    password: sessionStorage.getItem("password") ?? "",
  };
}

/** Makes this tab a new player from its next connection on. */
export function forgetSession(): void {
  sessionStorage.removeItem("session");
}

/** Stores a new name. The tab joins as a new player with that name when it next connects. */
export function rename(name: string): void {
  localStorage.setItem("name", name);
  forgetSession();
}

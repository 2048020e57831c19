// Who this tab is. The secret and the name belong to the browser; the session and the token to the tab.

import { hex } from "../numbers";

function random(): string {
  return hex(crypto.getRandomValues(new Uint8Array(16)));
}

function kept(storage: Storage, key: string, make: () => string): string {
  const value = storage.getItem(key) ?? make();
  storage.setItem(key, value);
  return value;
}

/** Moves `#token=` and `#name=` out of the address, so that a link copied from it gives no powers. */
export function takeFromAddress(): void {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [key, storage] of [
    ["token", sessionStorage],
    ["name", localStorage],
  ] as const) {
    const value = given.get(key);
    if (value !== null) storage.setItem(key, value);
  }
  history.replaceState(null, "", location.pathname + location.search);
}

interface Identity {
  name: string;
  secret: string;
  session: string;
  token: string | null;
  room: string | null;
  password: string;
}

export function identity(): Identity {
  return {
    name: kept(localStorage, "name", () => `Driver ${Math.floor(Math.random() * 90 + 10)}`),
    secret: kept(localStorage, "secret", random),
    session: kept(sessionStorage, "session", random),
    token: sessionStorage.getItem("token"),
    room: new URLSearchParams(location.search).get("room"),
    password: sessionStorage.getItem("password") ?? "",
  };
}

/** Makes this tab a new player from its next connection on. */
export function forgetSession(): void {
  sessionStorage.removeItem("session");
}

export function rename(name: string): void {
  localStorage.setItem("name", name);
  forgetSession();
}

// The banner says why there is no match to see: the client is connecting, was refused, or waits for the map.

import type { Connection } from "../net/connection";
import { createElement, mount, setText } from "./dom";

/** These texts must match the reasons with which the server refuses a client. */
const PASSWORD_REFUSALS = ["this server needs a password", "the password is wrong"];

export function mountBanner(connection: Connection): void {
  const banner = mount(createElement("div#banner", "Connecting…"));
  connection.on("status", ({ running }) => setText(banner, running ? "" : "Waiting for the map to load…"));
  connection.on("closed", ({ refusal }) => {
    setText(banner, refusal ?? "The connection dropped. Reconnecting…");
    const isDedicatedServer = location.pathname.endsWith("/play");
    if (refusal === undefined || !isDedicatedServer) return;
    const lobbyLink = createElement("a", "Back to the lobby");
    lobbyLink.href = "./";
    banner.append(" ", lobbyLink);
    if (PASSWORD_REFUSALS.includes(refusal)) banner.append(createPasswordForm(connection));
  });
}

/** Creates a form that asks for the server's password, and then connects with it. */
function createPasswordForm(connection: Connection): HTMLFormElement {
  const password = createElement("input#password");
  password.type = "password";
  password.ariaLabel = "The password";
  const form = createElement("form", password, createElement("button", "Join"));
  // The game must not take the typed keys as its own.
  form.addEventListener("keydown", (event) => event.stopPropagation());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("password", password.value);
    form.remove();
    connection.open();
  });
  // The field can take the focus only after the caller has added the form to the page.
  setTimeout(() => password.focus());
  return form;
}

// What covers the game: why the files do not load, and that the connection is down.

import type { Connection } from "../net/connection";
import type { Fault } from "../net/messages";
import { button, h, mount, setText } from "./dom";
import { toast } from "./toasts";

const PASSWORD_REFUSALS = ["this server needs a password", "the password is wrong"];

function showFault({ mod, file, line, column, message, help, excerpt, traceback }: Fault): HTMLElement {
  const place = [[mod, file].filter(Boolean).join("/"), line, column].filter(Boolean).join(":");
  return h(
    "section",
    h("div.place", place),
    h("div.message", message),
    excerpt && h("pre", h("span.line", `${line ?? ""} `), excerpt[0], h("mark", excerpt[1] || " "), excerpt[2]),
    help !== null && h("div.help", help),
    traceback !== undefined && h("pre.traceback", traceback),
  );
}

/** Asks for the password that the server wants, and connects with it. */
function passwordForm(connection: Connection): HTMLFormElement {
  const password = Object.assign(h("input#password"), { type: "password", ariaLabel: "The password" });
  const form = h("form", password, h("button", "Join"));
  // The game must not take the typed keys as its own.
  form.addEventListener("keydown", (event) => event.stopPropagation());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem("password", password.value);
    form.replaceWith();
    connection.open();
  });
  setTimeout(() => password.focus());
  return form;
}

export function mountOverlay(connection: Connection): void {
  const [title, list] = [h("h2"), h("div")];
  const close = button("Hide", "Esc", () => (overlay.hidden = true));
  const overlay = mount(
    Object.assign(h("div#faults", h("header", title, close), list), { hidden: true, role: "alert" }),
  );
  const banner = mount(h("div#banner", "Connecting…"));

  connection.on("faults", ({ faults }) => {
    list.replaceChildren(...faults.map(showFault));
    overlay.hidden = faults.length === 0;
  });
  connection.on("status", ({ running }) => {
    setText(
      title,
      running ? "This does not load. The match plays on without it." : "This does not load. Save a fix to start.",
    );
    setText(banner, running ? "" : "Waiting for the map to load…");
    close.hidden = !running;
  });
  connection.on("reloaded", ({ mods, milliseconds }) => {
    toast(
      mods.length > 0 ? `Reloaded ${mods.join(", ")} in ${milliseconds.toFixed(0)} ms` : "The files are in order",
      "good",
    );
  });
  connection.on("closed", ({ refusal }) => {
    setText(banner, refusal ?? "The connection dropped. Reconnecting…");
    if (refusal === undefined || !location.pathname.endsWith("/play")) return;
    banner.append(" ", Object.assign(h("a", "Back to the lobby"), { href: "./" }));
    if (PASSWORD_REFUSALS.includes(refusal)) banner.append(passwordForm(connection));
  });
  addEventListener("keydown", ({ key }) => (overlay.hidden ||= key === "Escape" && !close.hidden));
}

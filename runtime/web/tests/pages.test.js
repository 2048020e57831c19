// The lobby and the admin page, off the happy path.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FIELD } from "./field.js";
import { eventually, loaded, stage, textOf } from "./support.js";

const open = stage();
const SERVE = ["serve", "--bind", "127.0.0.1:0"];
const PHONE = { width: 390, height: 700 };

function config(value) {
  return { "../server.json": JSON.stringify(value) };
}

function tokenOf(server) {
  return server.read("../modloom-data/admin-token").trim();
}

async function signIn(server, visit, options) {
  const admin = await visit(`${server.url}admin`, options);
  await admin.fill("#token", tokenOf(server));
  await admin.press("#token", "Enter");
  await admin.waitForSelector(".room");
  return admin;
}

/** Joins from a page without drawing the game. Tabs with one secret are one person. */
function connect(page, name, secret = name) {
  const hello = { version: 1, name, secret: secret.padEnd(16), session: name.padEnd(16) };
  return page.evaluateHandle((hello) => {
    const socket = new WebSocket(`ws://${location.host}/socket`);
    socket.onopen = () => socket.send(JSON.stringify(hello));
    socket.onclose = ({ reason }) => (socket.refusal = reason);
    return socket;
  }, hello);
}

/** The fields and buttons that are not wholly inside the window's width. */
function overflowing(page) {
  return page.$$eval("input, select, button", (all) =>
    all.filter((it) => it.getBoundingClientRect().right > innerWidth).map((it) => it.outerHTML),
  );
}

test("the lobby offers only rooms with a map, takes Enter, and fits a phone", async (t) => {
  const shipped = ["race", "mta", "street", "arena"];
  const rooms = [
    { name: "empty", disabledMods: [...shipped, "field"] },
    { name: "a-room-with-a-name-that-is-very-long" },
  ];
  const files = { ...FIELD, ...config({ password: "sesame", rooms }) };
  const { server, visit } = await open(t, files, { command: SERVE });
  const lobby = await visit(server.url, PHONE);
  await textOf(lobby, "#rooms tr:has-text('empty')", "no map");
  assert.equal(await lobby.isDisabled("#rooms tr:has-text('empty') button"), true);
  assert.deepEqual(await overflowing(lobby), []);
  await lobby.fill("#password", "sesame");
  await lobby.press("#password", "Enter");
  await loaded(lobby);
  assert.match(lobby.url(), /room=a-room/);
});

test("a shared link asks for the password, and calls it wrong only once one was typed", async (t) => {
  const { server, visit } = await open(t, { ...FIELD, ...config({ password: "wasd t/" }) }, { command: SERVE });
  const page = await visit(`${server.url}play`);
  await textOf(page, "#banner", "needs a password");
  await page.fill("#password", "guess");
  await page.press("#password", "Enter");
  await textOf(page, "#banner", "the password is wrong");
  await page.locator("#password").pressSequentially("wasd t/");
  await page.press("#password", "Enter");
  await loaded(page);
});

test("the admin page says that a token is wrong, and neither asks for nor sends one in the open", async (t) => {
  const { server, visit } = await open(t, FIELD, { command: SERVE });
  const admin = await visit(`${server.url}admin`);
  await admin.waitForSelector("#token");
  assert.equal(await admin.textContent("#notice"), "");
  await admin.fill("#token", "not the tökén €");
  await admin.press("#token", "Enter");
  await textOf(admin, "#notice", "That token is wrong");

  const tokens = [];
  const prepare = async (page) => {
    await page.setExtraHTTPHeaders({ "x-forwarded-for": "203.0.113.5" });
    page.on("request", (request) => tokens.push(request.headers().authorization));
  };
  const exposed = await visit(`${server.url}admin#token=${tokenOf(server)}`, { prepare });
  await textOf(exposed, "#notice", "ssh -L");
  assert.equal(await exposed.isVisible("#token"), false);
  assert.deepEqual(tokens.filter(Boolean), []);
});

test("on a phone the operator kicks one tab, bans one who has left, and sees why an order is refused", async (t) => {
  const rooms = [{ rotation: [{ map: "foundry", gametype: "duel" }] }];
  const { server, page, visit } = await open(t, { ...FIELD, ...config({ rooms }) }, { command: SERVE });
  const first = await connect(page, "first tab", "ana");
  const second = await connect(page, "second tab", "ana");
  const troll = await connect(page, "W".repeat(24));
  const admin = await signIn(server, visit, PHONE);
  await textOf(admin, ".room", "3 of 32");
  await admin.click(".room tr:has-text('second tab') >> text=Kick");
  await eventually(() => second.evaluate((socket) => socket.refusal), "the operator has kicked you");
  await textOf(admin, ".room", "2 of 32");
  assert.equal(await first.evaluate((socket) => socket.readyState === WebSocket.OPEN), true);

  await troll.evaluate((socket) => socket.close());
  await admin.dblclick("#recent tr:has-text('WWW') button");
  await textOf(admin, "#bans", "WWW");
  await admin.fill("#address", "203.0.113.7");
  await admin.dblclick("text=Ban the address");
  await textOf(admin, "#bans", "203.0.113.7");
  assert.equal(JSON.parse(server.read("../modloom-data/decisions.json")).bans.length, 2);

  await admin.click("#mods tr:has-text('arena') button");
  await textOf(admin, "#refusal", "could play nothing of its rotation");
  const box = await admin.locator("#refusal").boundingBox();
  assert.ok(box.y >= 0 && box.y + box.height <= PHONE.height && box.x + box.width <= PHONE.width);
  assert.deepEqual(await overflowing(admin), []);
  await admin.click("#refusal button");

  await admin.selectOption("[aria-label='The gametype']", "search_destroy");
  await admin.click("text=Change map");
  await textOf(admin, ".room .faint", "foundry · search_destroy");
  await admin.selectOption("[aria-label='The gametype']", "its usual gametype");
  await admin.click("text=Change map");
  await textOf(admin, ".room .faint", "foundry · duel");
});

test("the page and its problems follow the server, in the words of the console", async (t) => {
  const rooms = [{ disabledMods: ["mta"] }];
  const { server, visit } = await open(t, { ...FIELD, ...config({ rooms }) }, { command: SERVE });
  const admin = await signIn(server, visit);
  await textOf(admin, "#mods tr:has-text('mta')", "disabled in the config");
  server.write("sign/mod.json", `{ "name": "sign" }`);
  server.write("sign/main.lua", "if");
  await textOf(admin, "#problems", "sign/main.lua:1");
  server.write("sign/main.lua", "");
  await eventually(() => admin.textContent("#problems"), "");
});

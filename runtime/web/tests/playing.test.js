import assert from "node:assert/strict";
import { test } from "node:test";
import { FIELD, MAP, SCRIPT } from "./field.js";
import { eventually, loaded, shownPickups, stage, textOf } from "./support.js";

const open = stage();

test("a designer drives through a pickup, edits files, breaks one, and drags a pickup", async (t) => {
  const { server, page } = await open(t, FIELD);
  await loaded(page);
  await page.evaluate(() => (window.firstLoad = true));
  const nitro = () => page.$eval("#nitro", (meter) => meter.value);
  assert.deepEqual(await shownPickups(page), ["fix", "gas"]);
  assert.equal(await nitro(), 0);

  await page.keyboard.down("w");
  await eventually(() => shownPickups(page), ["fix"]);
  await page.keyboard.up("w");
  await eventually(nitro, 1);
  assert.equal(await page.textContent("#granted"), "nitro");
  await eventually(() => shownPickups(page), ["fix", "gas"]);

  server.replace(SCRIPT, "first version", "second version");
  await textOf(page, "#script-hud", "second version");
  await textOf(page, "#toasts", "Reloaded field");
  server.replace(MAP, "[6, 2, -12]", "[6, 2.5, -12]");
  await eventually(() => page.evaluate(() => window.modloom.positionOf("fix")), [6, 2.5, -12]);

  server.replace(SCRIPT, "State.taken + 1", "State.taken + + 1");
  await textOf(page, "#faults", "field/maps/field.lua:4");
  await textOf(page, "#faults pre", "State.taken = State.taken + + 1");
  assert.ok(await page.isVisible("#faults"));
  await textOf(page, "#script-hud", "second version");
  server.replace(SCRIPT, "+ + 1", "+ 1");
  await page.waitForSelector("#faults", { state: "hidden" });
  await page.click("#designer nav >> text=State");
  await textOf(page, "#state", "taken: 1");

  await page.click("#designer >> text=Restart");
  await eventually(
    () => page.evaluate(() => window.modloom.ownPosition()),
    (position) => Math.abs(position?.[2]) < 0.1,
  );
  await page.keyboard.press("c");
  const before = server.read(MAP);
  const { x, y } = await page.evaluate(() => window.modloom.project([6, 2.5, -12]));
  await page.mouse.click(x, y);
  await textOf(page, "#inspector", "race_pickup");
  await nextFrames(page);
  // The gizmo's arrow for the Y axis points up the page.
  await page.mouse.move(x, y - 35);
  await page.mouse.down();
  await page.mouse.move(x, y - 90, { steps: 3 });
  await page.mouse.up();
  const after = await eventually(
    () => server.read(MAP),
    (text) => text !== before,
  );
  const height = Number(/\[6, ([\d.]+), -12\]/.exec(after)[1]);
  assert.ok(height > 3, `it went to a height of ${height}`);
  assert.equal(after, before.replace("[6, 2.5, -12]", `[6, ${height}, -12]`));
  assert.ok(await page.evaluate(() => window.firstLoad), "the page was loaded again");
});

test("a map that is broken at the start shows its error, and starts once it is fixed", async (t) => {
  const { server, page } = await open(t, { ...FIELD, [MAP]: FIELD[MAP].replace('"nitro"', '"nitor"') }, "field");
  await textOf(page, "#faults", "field/maps/field.json:8");
  await textOf(page, "#faults mark", "nitor");
  server.write(MAP, FIELD[MAP]);
  await loaded(page);
  await page.waitForSelector("#faults", { state: "hidden" });
  assert.deepEqual(await shownPickups(page), ["fix", "gas"]);
});

test("markup in names, script text and errors stays text", async (t) => {
  const markup = "<b id=made>x</b>";
  const script = `Hud.set("a", { text = "hud ${markup}" })
Commands.add("me", function(player) player:notify("toast " .. player.name) print(player.name) end)`;
  const { server, page, visit } = await open(t, { ...FIELD, [SCRIPT]: script });
  const guest = await visit(`${server.guestUrl}#name=${encodeURIComponent(markup)}`);
  await textOf(guest, "#script-hud", `hud ${markup}`);
  await guest.keyboard.press("Enter");
  await guest.keyboard.type("me\n");
  await textOf(guest, "#toasts", `toast ${markup}`);
  await textOf(page, "#log", markup);
  server.write(SCRIPT, `error("${markup}")`);
  await textOf(page, "#faults .message", markup);
  assert.deepEqual([await page.$("#made"), await guest.$("#made"), await guest.$("#designer")], [null, null, null]);
});

function nextFrames(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

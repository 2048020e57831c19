import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, loaded, shownPickups, stage, textOf } from "./support.js";

const open = stage();
const position = (page) => page.evaluate(() => window.modloom.ownPosition());
const posture = (page) => page.evaluate(() => window.modloom.ownPosture());

/** A mod whose map has flat ground, a spawn point at the origin, and these elements. */
function yard(elements, rest = {}, script = "") {
  const ground = { id: "ground", kind: "object", position: [0, -0.5, 0], scale: [2000, 1, 2000] };
  const start = { id: "start", kind: "spawn_point", position: [0, 0, 0] };
  return {
    "yard/mod.json": `{ "name": "yard" }`,
    "yard/maps/yard.json": JSON.stringify({ ...rest, elements: [ground, start, ...elements] }),
    "yard/maps/yard.lua": script,
  };
}

test("a player walks to a car, takes cover, picks its lock, gets in, drives and gets out", async (t) => {
  const car = {
    id: "car",
    kind: "vehicle",
    vehicleId: "sedan",
    position: [0, 0, -5],
    rotation: [0, 90, 0],
    locked: true,
  };
  const { page } = await open(t, yard([car]));
  await loaded(page);
  await page.keyboard.down("w");
  await eventually(
    () => position(page),
    ([, , z]) => z < -3.7,
  );
  await page.keyboard.up("w");
  await page.keyboard.press("q");
  await eventually(() => posture(page), "hiddenLow");
  await page.keyboard.press("q");
  await eventually(() => posture(page), "standing");

  await textOf(page, "#prompts", "HOLD [F] TO PICK THE LOCK");
  await page.keyboard.down("f");
  await eventually(() => page.$eval("#lockpick", (meter) => !meter.hidden && meter.value > 0), true);
  await textOf(page, "#prompts", "PRESS [F] TO DRIVE");
  await page.keyboard.up("f");
  await page.keyboard.press("f", { delay: 100 });
  await page.waitForSelector("#gauges", { state: "visible" });

  await page.keyboard.down("w");
  await eventually(
    () => position(page),
    ([x]) => x < -5,
  );
  await page.keyboard.up("w");
  await page.keyboard.down("Space");
  await textOf(page, "#prompts", "PRESS [F] TO GET OUT");
  await page.keyboard.up("Space");
  await page.keyboard.press("f");
  await eventually(() => posture(page), "standing");
  assert.equal(await page.textContent("#life"), "100");
});

test("a fighter sees its plates, its Quad and a swap, and fires", async (t) => {
  const item = (id, classname) => ({ id, kind: "item", classname, position: [0, 0, 0] });
  const script = `Events.on("player:spawned", function(e)
    e.player.inventory:giveWeapon("riotgun")
    e.player.inventory:giveWeapon("voltaic")
    e.player.character:setArmor(60)
  end)`;
  const { page } = await open(
    t,
    yard([item("quad", "item_quad"), item("bolt", "weapon_railgun")], { gametype: "ffa" }, script),
  );
  await loaded(page);
  await textOf(page, "#prompts", "PRESS [F] TO SWAP TO ELECTROBOLT");
  assert.deepEqual(await shownPickups(page), ["bolt"]);
  assert.deepEqual(
    await page.$$eval("#plates meter", (meters) => meters.map(({ value }) => Math.round(value * 25))),
    [25, 25, 10, 0],
  );
  assert.match(await page.textContent("#powerups"), /^Quad ([12]?\d|30)$/);

  await page.keyboard.press("f");
  await textOf(page, "#slots .current", "Electrobolt5");
  await page.keyboard.press("x");
  await textOf(page, "#slots .current", "Electrobolt4");
  await page.keyboard.press("1");
  await textOf(page, "#slots .current", "Blade");
});

test("in Search & Destroy the keys keep their jobs, the dead watch a teammate, and the end shows the standings", async (t) => {
  const script = `Commands.add("finish", function() Game.finish {} end, { key = "End" })`;
  const rest = { gametype: "search_destroy", settings: { arena: { freezeSeconds: 600 } } };
  const { server, page, visit } = await open(t, yard([], rest, script));
  await loaded(page);
  await textOf(page, ".anchor.top", "RED team: attack");

  await page.keyboard.press("2");
  await page.keyboard.press("7");
  await textOf(page, ".menu", "✓ Riotgun");
  assert.match(await page.textContent(".menu"), /✓ Rocket Launcher/);

  for (const name of ["bo", "cy"])
    await loaded(await visit(`${server.guestUrl}#name=${name}`, { width: 200, height: 120 }));
  await page.keyboard.press("r");
  await textOf(page, "#prompts", "Watching cy");

  assert.equal(await page.isVisible(".scoreboards table"), false);
  await page.keyboard.press("End");
  await page.waitForSelector(".scoreboards table", { state: "visible" });
  await textOf(page, ".scoreboards table", "cy");
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { FIELD, MAP } from "./field.js";
import { eventually, loaded, shownPickups, stage, textOf } from "./support.js";

const open = stage();
const tick = async (page) => Number((await page.textContent("#tick")).replace("tick ", ""));
const along = (page) => page.evaluate(() => window.modloom.ownPosition()?.[2]);
const nitro = (page) => page.$eval("#nitro", ({ value }) => value);

test("after a rewind the same inputs miss a pickup that was moved, and a loop follows each save", async (t) => {
  const { server, page } = await open(t, { ...FIELD, [MAP]: FIELD[MAP].replace(`"respawn": 3`, `"respawn": 900`) });
  await loaded(page);
  await page.keyboard.down("w");
  await eventually(
    () => along(page),
    (z) => z < -25,
  );
  await page.keyboard.up("w");
  await page.keyboard.press("p");
  await page.waitForSelector("#designer button >> text=Play");
  const end = await tick(page);
  assert.deepEqual([await nitro(page), await shownPickups(page)], [1, ["fix"]]);

  await page.click("#scrub", { position: { x: 1, y: 10 } });
  await eventually(() => tick(page), 1);
  await eventually(() => shownPickups(page), ["fix", "gas"]);
  server.replace(MAP, "[0, 1, -15]", "[-9, 1, -15]");
  await eventually(() => page.evaluate(() => window.modloom.positionOf("gas")), [-9, 1, -15]);
  await page.click("#timeline button >> text=/^Loop$/");
  await eventually(() => tick(page), end);
  await eventually(
    () => along(page),
    (z) => z < -24,
  );
  assert.deepEqual([await nitro(page), await shownPickups(page)], [0, ["fix", "gas"]]);

  server.replace(MAP, "[-9, 1, -15]", "[0, 1, -20]");
  await eventually(() => nitro(page), 1);
  await eventually(() => tick(page), end);

  await page.click("#timeline button >> text=Record");
  await textOf(page, "#toasts", "field.mlrec");
});

test("a version 1 recording plays, seeks, and follows any player", async (t) => {
  const fixture = readFileSync(new URL("../../../tests/fixtures/version-1.mlrec", import.meta.url));
  const { page } = await open(
    t,
    { "old.mlrec": fixture },
    { command: ["replay", "mods/old.mlrec", "--no-open", "--port", "0"] },
  );
  const camera = () => page.evaluate(() => window.modloom.cameraPosition());
  await loaded(page);
  await page.keyboard.press("p");
  await page.waitForSelector("#timeline button >> text=Play");
  await page.fill("#scrub", "600");
  await textOf(page, "#clock", "0:10.0 / 0:10.0");
  await textOf(page, "#log", "map:race_pickup_consumed");
  const [, , end] = await eventually(camera, ([, , z]) => z < -60);

  await page.fill("#scrub", "60");
  await eventually(camera, ([, , z]) => z > end + 50);
  await eventually(async () => (await page.textContent("#log")).includes("race:started"), false);
  const first = await camera();
  await page.selectOption("#camera", { label: "Bot 2" });
  await eventually(camera, ([x]) => Math.abs(x - first[0]) > 2);
  await page.selectOption("#speed-factor", "8×");
  await page.keyboard.press("p");
  await textOf(page, "#clock", "0:10.0 / 0:10.0");
});

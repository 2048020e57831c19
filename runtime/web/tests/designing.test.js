import assert from "node:assert/strict";
import { test } from "node:test";
import { FIELD, MAP } from "./field.js";
import { eventually, loaded, shownPickups, stage, textOf } from "./support.js";

const open = stage();

test("placing and deleting pickups change the file, and undo gives back every byte", async (t) => {
  const { server, page } = await open(t, FIELD);
  await loaded(page);
  await page.keyboard.press("c");
  const clickAt = async (point) => {
    const { x, y } = await page.evaluate((point) => window.modloom.project(point), point);
    await page.mouse.click(x, y);
  };
  await page.click("#designer nav >> text=Edit");
  await page.click("#designer button >> text=Place");
  await clickAt([-5, 0, -10]);
  await eventually(() => shownPickups(page), ["fix", "gas", "nitro_1"]);
  await textOf(page, "#inspector h3", "nitro_1");

  await clickAt([6, 2, -12]);
  await textOf(page, "#inspector h3", "fix");
  await page.keyboard.press("Delete");
  await eventually(() => shownPickups(page), ["gas", "nitro_1"]);
  assert.match(server.read(MAP), /Nothing but grass[^]*Straight ahead[^]*"id": "nitro_1"/);

  await page.keyboard.press("Control+z");
  await page.keyboard.press("Control+z");
  await eventually(() => shownPickups(page), ["fix", "gas"]);
  assert.equal(server.read(MAP), FIELD[MAP]);
});

test("the clock pauses and steps, and the console runs inside a mod", async (t) => {
  const { page } = await open(t, FIELD);
  await loaded(page);
  await page.keyboard.press("p");
  await page.waitForSelector("#designer button >> text=Play");
  await page.click("#designer nav >> text=Console");
  await page.fill("#console", "State.taken + 42");
  await page.press("#console", "Enter");
  await textOf(page, "#console-output .result", "42");

  const paused = Number((await page.textContent("#tick")).replace("tick ", ""));
  await page.click("#designer button >> text=Step");
  await eventually(() => page.textContent("#tick"), `tick ${paused + 1}`);
  await page.click("#designer nav >> text=Usage");
  await textOf(page, "#usage", "fuel a tick");
});

test("a built-in map is copied to the user's mods, and the copy then reloads", async (t) => {
  const { server, page } = await open(t, {});
  await loaded(page);
  await page.click("#designer nav >> text=Edit");
  await page.click("text=Copy to my mods");
  await page.waitForSelector("text=Copy to my mods", { state: "hidden" });
  server.replace("race/maps/showcase.json", "[55, 1.5, 70]", "[55, 2, 70]");
  await eventually(() => page.evaluate(() => window.modloom.positionOf("repair_3")), [55, 2, 70]);
});

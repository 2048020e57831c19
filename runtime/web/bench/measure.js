// Times the playtest as a designer meets it: from saving a file to the frame that shows it, and loading large maps.
//
//   MODLOOM=BINARY CHROMIUM=BROWSER node bench/measure.js [MTA_RESOURCE...]

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { MODLOOM, launchBrowser, loaded, play, visit } from "../tests/support.js";

const SAVES = 20;
const MAP = "race/maps/showcase.json";
const SCRIPT = "race/maps/showcase.lua";
/** Drawing is done in software, so a small window keeps it from being all that is measured. */
const WINDOW = { width: 480, height: 270 };

function filesOf(name) {
  const folder = fileURLToPath(new URL(`../../../mods/${name}`, import.meta.url));
  const paths = readdirSync(folder, { recursive: true }).filter((path) => /\.\w+$/.test(path));
  return Object.fromEntries(paths.map((path) => [join(name, path), readFileSync(join(folder, path))]));
}

/** Runs in the page. Gives the time just after the first frame that draws the element at this height. */
function drawnAt([id, height]) {
  return new Promise((done) => {
    const look = () => (window.modloom.positionOf(id)[1] === height ? done(Date.now()) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  });
}

async function timeSaves(browser) {
  const server = await play(filesOf("race"), "showcase", "--bots", "5");
  const page = await visit(browser, server.url, WINDOW);
  await loaded(page);
  for (const [file, id, pattern] of [
    [MAP, "repair_3", /(?<=\[55, )[\d.]+/],
    [SCRIPT, "nitro_1", /(?<=lane \* 6, )[\d.]+/],
  ]) {
    const times = [];
    for (let height = 10; times.length < SAVES; height += 1) {
      const [drawn, text] = [page.evaluate(drawnAt, [id, height]), server.read(file).replace(pattern, height)];
      await sleep(300);
      const saved = Date.now();
      server.write(file, text);
      times.push((await drawn) - saved);
    }
    times.sort((a, b) => a - b);
    console.log(`saving ${file}: median ${times[SAVES / 2]} ms, worst ${times.at(-1)} ms`);
  }
  await page.close();
  await server.stop();
}

async function timeLoad(browser, resource) {
  const mods = mkdtempSync(join(tmpdir(), "modloom-"));
  execFileSync(MODLOOM, ["import", resource, "--out", join(mods, "imported")], { stdio: "ignore" });
  const page = await browser.newPage({ viewport: WINDOW });
  const began = Date.now();
  const server = await play({}, "--mods", mods);
  await page.goto(server.url, { waitUntil: "commit" });
  const took = (await (await page.waitForFunction(() => window.modloom?.isLoaded() && Date.now())).jsonValue()) - began;
  const { calls, triangles } = await page.evaluate(() => window.modloom.drawn());
  console.log(
    `${basename(resource)}: ${took} ms from the command to the first frame; ${calls} calls, ${triangles} triangles`,
  );
  await page.close();
  await server.stop();
  rmSync(mods, { recursive: true });
}

const browser = await launchBrowser();
await timeSaves(browser);
await browser.close();
// A browser for each map, since one that draws in software is still busy with the last map's frames.
for (const resource of process.argv.slice(2)) {
  const fresh = await launchBrowser();
  await timeLoad(fresh, resource);
  await fresh.close();
}

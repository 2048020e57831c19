// A real `modloom play` in a folder of its own, and real Chromium pages that join it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

export const MODLOOM = process.env.MODLOOM ?? fileURLToPath(new URL("../../../target/debug/modloom", import.meta.url));
const PATIENCE = 30_000;

export function launchBrowser() {
  return chromium.launch({
    // Without one, Playwright uses the browser that it has installed.
    executablePath: process.env.CHROMIUM || undefined,
    // Drawing is done in software, so that no graphics card is needed.
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
  });
}

/** Writes `files` under `mods/` in a new folder, and starts `modloom play` there, or else `{ command }`. */
export async function play(files, ...args) {
  const folder = mkdtempSync(join(tmpdir(), "modloom-"));
  const path = (name) => join(folder, "mods", name);
  const write = (name, text) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  const child = spawn(MODLOOM, args[0]?.command ?? ["play", "--no-open", "--port", "0", ...args], { cwd: folder });
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  const exited = once(child, "exit");
  const [url] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(() => Promise.reject(new Error(`modloom play ended: ${errors}`))),
  ]);
  const read = (name) => readFileSync(path(name), "utf8");
  return {
    url,
    folder,
    guestUrl: new URL("/", url).href,
    read,
    write,
    replace(name, from, to) {
      if (!read(name).includes(from)) throw new Error(`${name} does not contain ${from}`);
      write(name, read(name).replace(from, to));
    },
    async stop() {
      child.kill();
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}

/** Opens a page as a new visitor. `page.faults` collects what it throws. */
export async function visit(browser, url, { width = 960, height = 540, plain = true, prepare } = {}) {
  const page = await browser.newPage({ viewport: { width, height } });
  page.setDefaultTimeout(PATIENCE);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  await prepare?.(page);
  await page.goto(Object.assign(new URL(url), { search: plain ? "?plain" : "" }).href);
  return page;
}

export function loaded(page) {
  return page.waitForFunction(() => window.modloom?.isLoaded());
}

/** Waits until `read` gives `expected`, or something that `expected` accepts if it is a function. */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    const value = await read();
    if (typeof expected === "function" ? expected(value) : isDeepStrictEqual(value, expected)) return value;
    if (Date.now() > deadline) throw new Error(`expected ${expected}, but it stays ${JSON.stringify(value)}`);
    await sleep(20);
  }
}

export function shownPickups(page) {
  return page.evaluate(() => window.modloom.shownPickups().sort());
}

/** Waits until an element's text includes `part`. */
export function textOf(page, selector, part) {
  return eventually(
    () => page.textContent(selector),
    (text) => text.includes(part),
  );
}

/**
 * Gives a test file its browser. The function that it returns starts a server and the designer's page for one test, and
 * fails that test if any of its pages throws.
 */
export function stage() {
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser.close());
  return async (t, files, ...args) => {
    const [server, pages] = [await play(files, ...args), []];
    t.after(async () => {
      await Promise.all(pages.map((page) => page.close()));
      await server.stop();
      assert.deepEqual(
        pages.flatMap((page) => page.faults),
        [],
      );
    });
    const open = async (url, options) => {
      pages.push(await visit(browser, url, options));
      return pages.at(-1);
    };
    return { server, page: await open(server.url), visit: open };
  };
}

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { FIELD } from "./field.js";
import { MODLOOM, eventually, loaded, stage, textOf } from "./support.js";

const open = stage();

test("a player joins from the lobby, and the operator sees a dropped-in zip and disables it", async (t) => {
  const sign = {
    "../sign/mod.json": `{ "name": "sign", "version": "1.0.0" }`,
    "../sign/main.lua": `Hud.set("sign", { text = "Dropped in", anchor = "left" })`,
  };
  const command = ["serve", "--bind", "127.0.0.1:0", "--password", "sesame"];
  const { server, page, visit } = await open(t, { ...FIELD, ...sign }, { command });
  await page.fill("#name", "<b>Ana</b>");
  await page.fill("#password", "sesame");
  await textOf(page, "#rooms", "0 of 32");
  await page.click("#rooms button");
  await loaded(page);
  assert.equal(await page.$("#designer"), null);

  const admin = await visit(`${server.url}admin`);
  await admin.fill("#token", server.read("../modloom-data/admin-token").trim());
  await admin.press("#token", "Enter");
  await textOf(admin, ".room", "<b>Ana</b>");
  execFileSync(MODLOOM, ["pack", "sign", "--out", "mods"], { cwd: server.folder, stdio: "ignore" });
  await textOf(admin, "#mods", "sign-1.0.0.zip");
  await textOf(page, "#script-hud", "Dropped in");

  await admin.click("#mods tr:has-text('sign') button");
  await textOf(admin, "#mods tr:has-text('sign')", "disabled");
  await eventually(() => page.textContent("#script-hud"), "first version");
  await admin.click(".room button >> text=Kick");
  await textOf(page, "#banner", "kicked");
});

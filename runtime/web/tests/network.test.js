import assert from "node:assert/strict";
import { test } from "node:test";
import { FIELD, MAP, SCRIPT } from "./field.js";
import { eventually, loaded, shownPickups, stage, textOf } from "./support.js";

const open = stage();

/** Stands between a page and the server. It drops every other snapshot, and can cut the line. */
function lossyLine() {
  const line = { passed: 0, dropped: 0, connections: 0 };
  line.prepare = (page) =>
    page.routeWebSocket(/socket/, (socket) => {
      const server = socket.connectToServer();
      line.connections += 1;
      line.cut = () => Promise.all([server.close(), socket.close()]);
      server.onMessage((message) => {
        const lost = typeof message !== "string" && line.dropped <= line.passed;
        if (typeof message !== "string") line[lost ? "dropped" : "passed"] += 1;
        if (!lost) socket.send(message);
      });
    });
  return line;
}

test("the pickups shown converge with half of the snapshots lost, for a late joiner, and after a cut", async (t) => {
  const { server, page, visit } = await open(t, {
    ...FIELD,
    [MAP]: FIELD[MAP].replace('"respawn": 3', '"respawn": 600'),
    [SCRIPT]: `Commands.add("who", function(player) player:notify(#Players.all() .. " players") end)`,
  });
  await loaded(page);
  const line = lossyLine();
  const lossy = await visit(server.guestUrl, line);
  await eventually(() => shownPickups(lossy), ["fix", "gas"]);

  await page.keyboard.down("w");
  await eventually(() => shownPickups(lossy), ["fix"]);
  await page.keyboard.up("w");
  const late = await visit(server.guestUrl);
  await loaded(late);
  assert.deepEqual(await shownPickups(late), ["fix"]);

  // A pickup that sorts first moves every bit of the mask.
  await line.cut();
  const added = `{ "id": "aaa", "kind": "race_pickup", "pickupType": "nitro", "position": [40, 1, 0] },`;
  server.replace(MAP, "/* Straight ahead. */", added);
  for (const client of [page, lossy, late]) await eventually(() => shownPickups(client), ["aaa", "fix"]);
  assert.ok(line.connections > 1 && line.passed > 0 && line.dropped >= line.passed, JSON.stringify(line));

  await lossy.keyboard.press("Enter");
  await lossy.keyboard.type("who\n");
  await textOf(lossy, "#toasts", "3 players");
});

import { mountDesigner } from "./designer/panel";
import { Game } from "./game";
import { Connection } from "./net/connection";
import { takeFromAddress } from "./net/identity";
import { installProbe } from "./probe";
import { mountPlayer } from "./replay/player";
import { mountCharacterHud } from "./ui/characterHud";
import { mountCommandLine } from "./ui/commandLine";
import { h, mount } from "./ui/dom";
import { mountHud } from "./ui/hud";
import { Keys } from "./ui/keys";
import { mountOverlay } from "./ui/overlay";
import { mountScriptHud } from "./ui/scriptHud";

function start(canvas: HTMLCanvasElement): void {
  const connection = new Connection();
  const game = new Game(canvas, connection);
  const keys = new Keys(game);
  mountHud(game);
  mountCharacterHud(game);
  mountScriptHud(connection);
  mountCommandLine(connection, keys);
  mountOverlay(connection);
  installProbe(game);

  let hasTools = false;
  connection.on("welcome", ({ designer, replay }) => {
    if (designer && !hasTools) mountDesigner(game, keys);
    if (replay && !hasTools) mountPlayer(game, keys);
    hasTools ||= designer || replay;
  });
  // A new run's address differs only in its fragment, so pasting it does not load the page again.
  addEventListener("hashchange", () => {
    takeFromAddress();
    connection.open();
  });
  takeFromAddress();
  connection.open();
}

try {
  start(document.getElementById("view") as HTMLCanvasElement);
} catch (error) {
  mount(h("div#banner", `Modloom cannot start: ${String(error)}`));
  throw error;
}

// This module is the entry point of the game's page.

import { mountDesigner } from "./designer/panel";
import { Game } from "./game";
import { Connection } from "./net/connection";
import { importIdentityFromUrl } from "./net/identity";
import { installProbe } from "./probe";
import { mountReplayControls } from "./replay/replayControls";
import { mountBanner } from "./ui/banner";
import { mountCommandLine } from "./ui/commandLine";
import { createElement, mount } from "./ui/dom";
import { mountFaultOverlay } from "./ui/faults";
import { mountHud } from "./ui/hud";
import { mountScriptHud } from "./ui/scriptHud";
import { Shortcuts } from "./ui/shortcuts";

function start(canvas: HTMLCanvasElement): void {
  const connection = new Connection();
  const game = new Game(canvas, connection);
  const shortcuts = new Shortcuts(game);
  mountHud(game);
  mountScriptHud(connection);
  mountCommandLine(connection, shortcuts);
  mountFaultOverlay(connection);
  mountBanner(connection);
  installProbe(game);
  mountToolsOnWelcome(game, shortcuts);

  function connect(): void {
    importIdentityFromUrl();
    connection.open();
  }

  // The URL of a new playtest differs only in its fragment, so pasting it does not load the page again.
  addEventListener("hashchange", connect);
  connect();
}

/** Mounts the designer's panel or the replay controls when the server first offers them. */
function mountToolsOnWelcome(game: Game, shortcuts: Shortcuts): void {
  // The server sends `welcome` again after every reconnection.
  let hasTools = false;
  game.connection.on("welcome", ({ designer, replay }) => {
    if (hasTools) return;
    if (designer) mountDesigner(game, shortcuts);
    if (replay) mountReplayControls(game, shortcuts);
    hasTools = designer || replay;
  });
}

try {
  start(document.getElementById("view") as HTMLCanvasElement);
} catch (error) {
  mount(createElement("div#banner", `Modloom cannot start: ${String(error)}`));
  throw error;
}

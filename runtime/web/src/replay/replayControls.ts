// These controls play a recording. They set the time, the speed and the camera, and show the event log.

import { createLogTab } from "../designer/log";
import { MIN_WINDOW_WIDTH_FOR_PANEL } from "../designer/tabs";
import { createSpeedSelect, togglePause } from "../designer/timeControls";
import type { Game } from "../game";
import type { Connection } from "../net/connection";
import { createButton, createElement, mount, setText } from "../ui/dom";
import type { Shortcuts } from "../ui/shortcuts";
import { toastError } from "../ui/toasts";
import { Scrubber } from "./scrubber";

/** The free camera has this value in the camera drop-down. Every other value is a player's id. */
const FREE_CAMERA = "free";
const SKIP_SECONDS = 5;
const SPEED_FACTORS = [0.1, 0.25, 0.5, 1, 2, 4, 8];
const LOG_REFRESH_MS = 250;

export function mountReplayControls(game: Game, shortcuts: Shortcuts): void {
  const { connection, timeline } = game;

  function seek(tick: number): Promise<unknown> {
    return connection.design("seek", { tick }).catch(toastError);
  }

  function skip(seconds: number): void {
    void seek(Math.max(0, timeline.newestTick + seconds * timeline.tickRate));
  }

  function toggleLog(): void {
    const isShown = document.body.classList.toggle("designing");
    logPanel.hidden = !isShown;
  }

  const logPanel = mountLogPanel(connection);
  const scrubber = new Scrubber(seek);
  const pauseButton = createButton("Pause", "Pause or go on (P)", () => togglePause(game));
  const speedSelect = createSpeedSelect(connection, SPEED_FACTORS);
  const logButton = createButton("Events", "Show or hide the log (`)", toggleLog);
  const controls = createElement("div.row", pauseButton, speedSelect, createCameraSelect(game), logButton);
  mount(createElement("div#timeline", scrubber.element, controls));
  document.body.classList.add("timed");

  connection.on("status", ({ paused }) => setText(pauseButton, paused ? "Play" : "Pause"));
  connection.on("snapshot", ({ tick }) => scrubber.setTick(tick, timeline.tickRate));
  connection.design("timeline", {}).then((report) => scrubber.setReport(report), toastError);

  shortcuts.bind("P", "Pause or go on", () => togglePause(game));
  shortcuts.bind("[", `Go back ${SKIP_SECONDS} seconds`, () => skip(-SKIP_SECONDS));
  shortcuts.bind("]", `Go forward ${SKIP_SECONDS} seconds`, () => skip(SKIP_SECONDS));
  shortcuts.bind("`", "Show or hide the event log", toggleLog);
  if (innerWidth >= MIN_WINDOW_WIDTH_FOR_PANEL) toggleLog();
}

/** Mounts the event log in a side panel, which starts hidden. */
function mountLogPanel(connection: Connection): HTMLElement {
  const log = createLogTab(connection);
  const panel = mount(
    createElement("aside#designer", createElement("header", createElement("strong", "Events")), log.body),
  );
  panel.hidden = true;
  setInterval(() => void log.refresh(), LOG_REFRESH_MS);
  return panel;
}

/** Creates the drop-down that chooses between following one of the players and the free camera. */
function createCameraSelect(game: Game): HTMLSelectElement {
  const { cameraController, cameraRig } = game;
  const select = createElement("select#camera");
  select.ariaLabel = "Whom the camera follows";
  select.addEventListener("change", () => {
    select.blur();
    const playerId = Number(select.value);
    cameraController.spectatedPlayerId = playerId > 0 ? playerId : undefined;
    game.setFreeCamera(select.value === FREE_CAMERA);
  });

  // The options are replaced only when the players change, so that an open drop-down is not disturbed.
  let listedPlayersJson = "";
  game.connection.on("status", ({ players }) => {
    const playersJson = JSON.stringify(players);
    if (playersJson === listedPlayersJson) return;
    listedPlayersJson = playersJson;
    const { spectatedPlayerId } = cameraController;
    const options = players.map(({ id, name }) => new Option(name, String(id), false, id === spectatedPlayerId));
    select.replaceChildren(...options, new Option("Free camera", FREE_CAMERA, false, cameraRig.isFree));
  });
  return select;
}

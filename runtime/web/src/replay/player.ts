// The controls of a recording: the time, its speed, the camera and the event log.

import { logTab } from "../designer/log";
import { speedChoice } from "../designer/speed";
import type { Game } from "../game";
import { button, h, mount, setText } from "../ui/dom";
import type { Keys } from "../ui/keys";
import { toastError } from "../ui/toasts";
import { Scrubber } from "./scrubber";

const FREE = "free";
/** In seconds. */
const SKIP = 5;

export function mountPlayer(game: Game, keys: Keys): void {
  const { connection } = game;
  const seek = (tick: number): Promise<unknown> => connection.design("seek", { tick }).catch(toastError);
  const skip = (seconds: number): unknown =>
    seek(Math.max(0, (game.timeline.newest?.tick ?? 0) + seconds * game.timeline.tickRate));
  const togglePause = (): unknown => connection.design("pause", { paused: !game.status?.paused }).catch(toastError);
  const [scrubber, pause] = [new Scrubber(seek), button("Pause", "Pause or go on (P)", togglePause)];
  const camera = Object.assign(h("select#camera"), { ariaLabel: "Whom the camera follows" });
  camera.addEventListener("change", () => {
    camera.blur();
    game.watched = Number(camera.value) || undefined;
    game.setFreeCamera(camera.value === FREE);
  });
  const log = logTab(connection);
  const panel = mount(h("aside#designer", h("header", h("strong", "Events")), log.body));
  const toggleLog = (): void => {
    panel.hidden = !document.body.classList.toggle("designing");
  };
  const speed = speedChoice(connection, [0.1, 0.25, 0.5, 1, 2, 4, 8]);
  const controls = h("div.row", pause, speed, camera, button("Events", "Show or hide the log (`)", toggleLog));
  mount(h("div#timeline", scrubber.element, controls));
  document.body.classList.add("timed");

  let offered = "";
  connection.on("status", ({ paused, players }) => {
    setText(pause, paused ? "Play" : "Pause");
    if (offered === (offered = JSON.stringify(players))) return;
    const options = players.map(({ id, name }) => new Option(name, String(id), false, id === game.watched));
    camera.replaceChildren(...options, new Option("Free camera", FREE, false, game.cameras.free));
  });
  connection.on("snapshot", ({ tick }) => scrubber.setTick(tick, game.timeline.tickRate));
  connection.design("timeline", {}).then((report) => scrubber.setReport(report), toastError);
  keys.bind("P", "Pause or go on", togglePause);
  keys.bind("[", `Go back ${SKIP} seconds`, () => skip(-SKIP));
  keys.bind("]", `Go forward ${SKIP} seconds`, () => skip(SKIP));
  keys.bind("`", "Show or hide the event log", toggleLog);
  setInterval(() => void log.refresh?.(), 250);
  panel.hidden = true;
  if (innerWidth >= 900) toggleLog();
}

// The timeline of a playtest: going back, running the same inputs again, looping and recording.

import * as THREE from "three";
import type { Game } from "../game";
import type { TimelineReport, Triple } from "../net/messages";
import { Scrubber } from "../replay/scrubber";
import { button, h, mount, setText } from "../ui/dom";
import type { Keys } from "../ui/keys";
import { toast, toastError } from "../ui/toasts";
import { Batch, type Tint } from "../view/batch";
import { glass } from "../view/materials";

/** How often the timeline is fetched, in milliseconds, and how far the key goes back, in seconds. */
const REFRESH = 250;
const BACK = 10;
const OLD: Tint = [1, 0.45, 0.05, 0.9];
const NEW: Tint = [0.1, 0.6, 1, 0.9];

/** The way that people went the last time, and the way that they go now, as ribbons. */
class Trails extends Batch {
  constructor() {
    super([{ geometry: new THREE.BoxGeometry().translate(0, 0, -0.5), material: glass }]);
  }

  show(paths: TimelineReport["paths"]): void {
    this.resize(0);
    for (const path of paths?.old ?? []) this.draw(path, OLD, new THREE.Vector3(0.4, 0.04, 0));
    for (const path of paths?.new ?? []) this.draw(path, NEW, new THREE.Vector3(0.16, 0.1, 0));
  }

  private draw(path: Triple[], tint: Tint, size: THREE.Vector3): void {
    const points = path.map(([x, y, z]) => new THREE.Vector3(x, y + 0.1, z));
    points.slice(1).forEach((to, at) => {
      const from = points[at] ?? to;
      const matrix = new THREE.Matrix4().lookAt(from, to, THREE.Object3D.DEFAULT_UP).setPosition(from);
      // A longer step is a teleport.
      if (from.distanceTo(to) < 20) this.push(matrix.scale(size.setZ(from.distanceTo(to) + 0.01)), tint, [1, 0, 0, 0]);
    });
  }
}

export function mountRewind(game: Game, keys: Keys): HTMLElement {
  const { connection } = game;
  const now = (): number => game.timeline.newest?.tick ?? 0;
  let report: TimelineReport | undefined;
  let loopEnd: number | undefined;
  let isRecording = false;

  const rewind = (tick: number): Promise<unknown> => connection.design("rewind", { tick }).catch(toastError);
  const resume = (rerun: boolean): unknown => connection.design("resume", { rerun }).catch(toastError);
  const toggleLoop = (): void => {
    connection.design("loop", { on: !report?.loop, until: loopEnd ?? null }).catch(toastError);
    loopEnd = undefined;
  };
  const markEnd = (): void => {
    loopEnd = now();
    toast("The loop will end here. Drag back to where it begins, and press Loop");
  };
  const [scrubber, trails] = [new Scrubber(rewind), new Trails()];
  const takeOver = button("Take over", "Play on from here yourself", () => resume(false));
  const rerun = button("Rerun", "Let the recorded inputs run from here", () => resume(true));
  const loop = button("Loop", "Rerun from here after every save (L)", toggleLoop);
  const record = button("Record", "Write this match, from its start, to a file", () =>
    connection.design("record", { on: !isRecording }).catch(toastError),
  );
  const controls = h("div.row", takeOver, rerun, loop, button("Loop end", "End the loop here", markEnd), record);
  const bar = mount(h("div#timeline", scrubber.element, controls));
  game.stage.scene.add(trails);

  const refresh = async (): Promise<void> => {
    if (bar.hidden === true || !game.status?.running) return;
    report = await connection.design("timeline", {});
    scrubber.setReport(report);
    trails.show(report.paths);
    loop.ariaPressed = String(report.loop !== null);
    takeOver.disabled = rerun.disabled = now() >= report.end || !(game.status.paused || game.status.rerunning);
    rerun.ariaPressed = String(game.status.rerunning);
  };
  const poll = (): unknown =>
    refresh()
      .catch(() => undefined)
      .finally(() => setTimeout(poll, REFRESH));
  poll();
  connection.on("snapshot", ({ tick }) => scrubber.setTick(tick, game.timeline.tickRate));
  connection.on("workshop", ({ recording }) => {
    if (recording !== null && !isRecording) toast(`Recording to ${recording}`, "good");
    isRecording = recording !== null;
    setText(record, isRecording ? "Stop recording" : "Record");
    record.ariaPressed = String(isRecording);
  });
  keys.bind("B", `Go back ${BACK} seconds`, () => rewind(Math.max(0, now() - BACK * game.timeline.tickRate)));
  keys.bind("L", "Loop from here, or else the last seconds, after every save", toggleLoop);
  return bar;
}

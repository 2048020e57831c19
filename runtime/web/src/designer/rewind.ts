// The rewind bar is the timeline of a playtest. It goes back, runs the same inputs again, loops and records.

import type { Game } from "../game";
import type { Connection } from "../net/connection";
import type { TimelineReport } from "../net/messages";
import { Scrubber } from "../replay/scrubber";
import { createButton, createElement, mount, setText } from "../ui/dom";
import type { Shortcuts } from "../ui/shortcuts";
import { toast, toastError } from "../ui/toasts";
import { Trails } from "./trails";

const POLL_INTERVAL_MS = 250;
const REWIND_SECONDS = 10;

export class RewindBar {
  readonly element: HTMLElement;
  private readonly scrubber = new Scrubber((tick) => this.rewindTo(tick));
  private readonly trails = new Trails();
  private readonly takeOverButton = createButton("Take over", "Play on from here yourself", () =>
    this.resume({ rerun: false }),
  );
  private readonly rerunButton = createButton("Rerun", "Let the recorded inputs run from here", () =>
    this.resume({ rerun: true }),
  );
  private readonly loopButton = createButton("Loop", "Rerun from here after every save (L)", () => this.toggleLoop());
  private report: TimelineReport | undefined;
  /** The next loop ends at this tick, if the designer has marked one. */
  private loopEndTick: number | undefined;

  constructor(
    private readonly game: Game,
    shortcuts: Shortcuts,
  ) {
    const { connection, timeline } = game;
    const loopEndButton = createButton("Loop end", "End the loop here", () => this.markLoopEnd());
    const recordButton = createRecordButton(connection);
    const controls = createElement(
      "div.row",
      this.takeOverButton,
      this.rerunButton,
      this.loopButton,
      loopEndButton,
      recordButton,
    );
    this.element = mount(createElement("div#timeline", this.scrubber.element, controls));
    game.stage.scene.add(this.trails);

    void this.poll();
    connection.on("snapshot", ({ tick }) => this.scrubber.setTick(tick, timeline.tickRate));
    shortcuts.bind("B", `Go back ${REWIND_SECONDS} seconds`, () =>
      this.rewindTo(Math.max(0, timeline.newestTick - REWIND_SECONDS * timeline.tickRate)),
    );
    shortcuts.bind("L", "Loop from here, or else the last seconds, after every save", () => this.toggleLoop());
  }

  private rewindTo(tick: number): Promise<unknown> {
    return this.game.connection.design("rewind", { tick }).catch(toastError);
  }

  private resume(options: { rerun: boolean }): void {
    this.game.connection.design("resume", options).catch(toastError);
  }

  private toggleLoop(): void {
    const isLooping = Boolean(this.report?.loop);
    this.game.connection.design("loop", { on: !isLooping, until: this.loopEndTick }).catch(toastError);
    this.loopEndTick = undefined;
  }

  private markLoopEnd(): void {
    this.loopEndTick = this.game.timeline.newestTick;
    toast("The loop will end here. Drag back to where it begins, and press Loop");
  }

  private async poll(): Promise<void> {
    try {
      await this.refresh();
    } catch {
      // A failure is not shown, because the next poll tries again.
    }
    setTimeout(() => void this.poll(), POLL_INTERVAL_MS);
  }

  private async refresh(): Promise<void> {
    const { game } = this;
    if (this.element.hidden === true || !game.status?.running) return;
    const report = await game.connection.design("timeline", {});
    this.report = report;
    this.scrubber.setReport(report);
    this.trails.setPaths(report.paths);
    this.loopButton.ariaPressed = String(report.loop !== null);

    const { paused, rerunning } = game.status;
    const isInThePast = game.timeline.newestTick < report.end;
    const canResume = isInThePast && (paused || rerunning);
    this.takeOverButton.disabled = !canResume;
    this.rerunButton.disabled = !canResume;
    this.rerunButton.ariaPressed = String(rerunning);
  }
}

function createRecordButton(connection: Connection): HTMLButtonElement {
  let isRecording = false;
  const button = createButton("Record", "Write this match, from its start, to a file", () =>
    connection.design("record", { on: !isRecording }).catch(toastError),
  );
  connection.on("workshop", ({ recording }) => {
    if (recording !== null && !isRecording) toast(`Recording to ${recording}`, "good");
    isRecording = recording !== null;
    setText(button, isRecording ? "Stop recording" : "Record");
    button.ariaPressed = String(isRecording);
  });
  return button;
}

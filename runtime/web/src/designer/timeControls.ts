// These controls pause a match and set its speed. The designer's panel and the replay controls share them.

import type { Game } from "../game";
import type { Connection } from "../net/connection";
import { createElement, setOptions } from "../ui/dom";
import { toastError } from "../ui/toasts";

export function togglePause(game: Game): void {
  game.connection.design("pause", { paused: !game.status?.paused }).catch(toastError);
}

export function createSpeedSelect(connection: Connection, factors: number[]): HTMLSelectElement {
  const select = createElement("select#speed-factor");
  select.title = "The speed of time";
  select.ariaLabel = "The speed of time";
  setOptions(select, factors.map(speedLabel), speedLabel(1));
  select.addEventListener("change", () => {
    select.blur();
    connection.design("speed", { factor: parseFloat(select.value) }).catch(toastError);
  });
  connection.on("status", ({ speed }) => {
    // The server's value must not replace a choice that the user is still making.
    if (document.activeElement !== select) select.value = speedLabel(speed);
  });
  return select;
}

function speedLabel(factor: number): string {
  return `${factor}×`;
}

// The drop-down for the speed of time.

import type { Connection } from "../net/connection";
import { h, setChoices } from "../ui/dom";
import { toastError } from "../ui/toasts";

export function speedChoice(connection: Connection, factors: number[]): HTMLSelectElement {
  const speed = Object.assign(h("select#speed-factor"), { title: "The speed of time", ariaLabel: "The speed of time" });
  setChoices(
    speed,
    factors.map((factor) => `${factor}×`),
    "1×",
  );
  speed.addEventListener("change", () => {
    speed.blur();
    connection.design("speed", { factor: parseFloat(speed.value) }).catch(toastError);
  });
  connection.on("status", (status) => {
    if (document.activeElement !== speed) speed.value = `${status.speed}×`;
  });
  return speed;
}

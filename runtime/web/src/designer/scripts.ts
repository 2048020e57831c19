// The tabs that look inside scripts: their State, what they use, and a console.

import type { Connection } from "../net/connection";
import type { UsageReport } from "../net/messages";
import { h, setChoices, setText, showJson, table } from "../ui/dom";
import { prompt } from "../ui/prompt";
import { reason } from "../ui/toasts";
import type { Tab } from "./panel";

/** How many characters of a State or a result are shown. */
const SHOWN = 50_000;

/** A drop-down of the mods, which starts at the map's own. */
function modChooser(connection: Connection): HTMLSelectElement {
  const select = Object.assign(h("select"), { ariaLabel: "Mod" });
  connection.on("workshop", ({ mods, mapMod }) => setChoices(select, mods, mapMod));
  return select;
}

export function stateTab(connection: Connection): Tab {
  const [mod, text] = [modChooser(connection), h("pre.scroll#state")];
  const refresh = async (): Promise<void> => {
    setText(text, (await connection.design("state", { mod: mod.value }).then(showJson, reason)).slice(0, SHOWN));
  };
  mod.addEventListener("change", () => void refresh());
  return { body: h("section", h("div.row", mod), text), refresh };
}

function bytes(count: number): string {
  return count < 2 ** 20 ? `${(count / 2 ** 10).toFixed(0)} KiB` : `${(count / 2 ** 20).toFixed(1)} MiB`;
}

export function usageTab(connection: Connection): Tab {
  const list = h("div.scroll#usage");
  const fuelOf = (report: UsageReport | undefined, name: string): number =>
    report?.mods.find(({ mod }) => mod === name)?.handlers.reduce((sum, { fuel }) => sum + fuel, 0) ?? 0;
  let earlier: UsageReport | undefined;

  const refresh = async (): Promise<void> => {
    const report = await connection.design("usage", {});
    const ticks = Math.max(1, report.tick - (earlier?.tick ?? 0));
    const meter = (label: string, share: number): HTMLElement =>
      h("label", h("span", label), Object.assign(h("meter"), { value: share }));
    const sections = report.mods.map(({ mod, memory, suspended, handlers }) => {
      // A reload starts a mod's counts again.
      const fuel = Math.max(0, fuelOf(report, mod) - fuelOf(earlier, mod)) / ticks;
      const rows = handlers
        .slice(0, 12)
        .map(({ label, place, calls, fuel, allocated }) => [
          h("div", label, h("small", place)),
          calls.toLocaleString(),
          fuel.toLocaleString(),
          bytes(allocated),
        ]);
      return h(
        "div.mod",
        h("h3", mod, suspended && h("span.error", " suspended")),
        meter(`${fuel.toFixed(0)} fuel a tick, of ${report.fuelPerTick.toLocaleString()}`, fuel / report.fuelPerTick),
        meter(`${bytes(memory)}, of ${bytes(report.memoryLimit)}`, memory / report.memoryLimit),
        table(["Handler", "Calls", "Fuel", "Allocated"], rows),
      );
    });
    list.replaceChildren(...sections);
    earlier = report;
  };
  return { body: h("section", list), refresh };
}

export function consoleTab(connection: Connection): Tab {
  const [mod, output] = [modChooser(connection), h("div.scroll#console-output")];
  const say = (kind: string, text: string): void => {
    output.append(h(`pre.entry.${kind}`, text.slice(0, SHOWN)));
    if (output.children.length > 300) output.firstElementChild?.remove();
    output.scrollTop = output.scrollHeight;
  };
  const input = prompt("console", "Lua, such as Players.all()", (code) => {
    if (!code) return;
    say("asked", `${mod.value}> ${code}`);
    connection.design("evaluate", { mod: mod.value, code }).then(
      (results) => results.length > 0 && say("result", results.map((result) => showJson(result)).join(", ")),
      (error: unknown) => say("error", reason(error)),
    );
  });
  connection.on("log", ({ entries }) => {
    for (const { kind, name, text } of entries) if (kind === "print" && name === mod.value) say("print", text);
  });
  return { body: h("section", output, h("div.row", mod, input)) };
}

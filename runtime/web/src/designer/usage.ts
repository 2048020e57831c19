// The Usage tab shows how much fuel and memory each mod and each of its handlers uses.

import type { Connection } from "../net/connection";
import type { UsageReport } from "../net/messages";
import { createElement, createMeter, createTable } from "../ui/dom";
import type { Tab } from "./tabs";

const MAX_HANDLER_ROWS = 12;
const KIB = 1024;
const MIB = 1024 * KIB;

type ModUsage = UsageReport["mods"][number];

export function createUsageTab(connection: Connection): Tab {
  const list = createElement("div.scroll#usage");
  let previousReport: UsageReport | undefined;

  async function refresh(): Promise<void> {
    const report = await connection.design("usage", {});
    list.replaceChildren(...report.mods.map((usage) => renderMod(usage, report, previousReport)));
    previousReport = report;
  }

  return { body: createElement("section", list), refresh };
}

function renderMod(usage: ModUsage, report: UsageReport, previousReport: UsageReport | undefined): HTMLElement {
  const heading = createElement("h3", usage.mod);
  if (usage.suspended) heading.append(createElement("span.error", " suspended"));
  const fuel = averageFuelPerTick(usage.mod, report, previousReport);
  const fuelLabel = `${fuel.toFixed(0)} fuel a tick, of ${report.fuelPerTick.toLocaleString()}`;
  const memoryLabel = `${formatBytes(usage.memory)}, of ${formatBytes(report.memoryLimit)}`;
  return createElement(
    "div.mod",
    heading,
    renderGauge(fuelLabel, fuel / report.fuelPerTick),
    renderGauge(memoryLabel, usage.memory / report.memoryLimit),
    renderHandlers(usage.handlers),
  );
}

function renderGauge(label: string, fraction: number): HTMLElement {
  return createElement("label", createElement("span", label), createMeter(fraction));
}

function renderHandlers(handlers: ModUsage["handlers"]): HTMLElement {
  const shown = handlers.slice(0, MAX_HANDLER_ROWS);
  const rows = shown.map(({ label, place, calls, fuel, allocated }) => [
    createElement("div", label, createElement("small", place)),
    calls.toLocaleString(),
    fuel.toLocaleString(),
    formatBytes(allocated),
  ]);
  return createTable(["Handler", "Calls", "Fuel", "Allocated"], rows);
}

/** Returns the fuel that a mod has used in an average tick since the previous report. */
function averageFuelPerTick(mod: string, report: UsageReport, previousReport: UsageReport | undefined): number {
  const ticks = Math.max(1, report.tick - (previousReport?.tick ?? 0));
  // A reload resets a mod's counts, so the difference can be negative.
  const fuel = Math.max(0, totalFuel(mod, report) - totalFuel(mod, previousReport));
  return fuel / ticks;
}

function totalFuel(mod: string, report: UsageReport | undefined): number {
  const usage = report?.mods.find((candidate) => candidate.mod === mod);
  let total = 0;
  for (const handler of usage?.handlers ?? []) total += handler.fuel;
  return total;
}

function formatBytes(bytes: number): string {
  if (bytes < MIB) return `${(bytes / KIB).toFixed(0)} KiB`;
  return `${(bytes / MIB).toFixed(1)} MiB`;
}

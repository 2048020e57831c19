// The text messages of the protocol, as docs/protocol.md describes them.

export const PROTOCOL_VERSION = 1;

export interface Xyz {
  x: number;
  y: number;
  z: number;
}

export interface Rgba {
  r: number;
  g: number;
  b: number;
  a: number;
}

export type Triple = [number, number, number];

export type VisualType =
  | "corona"
  | "icon"
  | "ring"
  | "arrow"
  | "cylinder"
  | "box"
  | "sphere"
  | "ramp"
  | "gun"
  | "cross"
  | "shield"
  | "gem"
  | "mesh";

/** Where an element is, and how large. */
export interface Placed {
  /** The number by which snapshots name it. */
  index: number;
  id: string;
  kind: string;
  position: Xyz;
  rotation?: Xyz | null;
  scale: Xyz;
}

/** A render descriptor. */
export interface Element extends Placed {
  visualType: VisualType;
  mesh?: string;
  color: Rgba;
  opacity: number;
  emission: number;
  pulse: boolean;
  spinSpeed: number;
  visible?: false;
  pickupType?: string;
  isGoal?: true;
}

export interface Volume extends Placed {
  shape: "box" | "sphere" | "cylinder";
}

export interface VehicleDefinition {
  id: string;
  drive: "wheels" | "air";
  size: Xyz;
  topSpeed: number;
  model: string;
  mesh: string | null;
}

export interface BodyDefinition {
  id: string;
  height: number;
  crouchHeight: number;
  radius: number;
  health: number;
  armor: { max: number; plate: number };
  /** The id of the weapon in its first slot. */
  weapon: string;
  model: "person" | "dog";
  mesh: string | null;
  color: Rgba | null;
  firstPerson: boolean;
}

export interface PowerupDefinition {
  id: string;
  name: string;
  color: Rgba;
}

export interface WeaponDefinition extends PowerupDefinition {
  splash: number;
  range: number;
}

export interface Scene {
  serial: number;
  mapId: string;
  name: string;
  gametype: string;
  tickRate: number;
  /** The version of each mod's models and textures. */
  assets: Record<string, string>;
  elements: Element[];
  vehicles: VehicleDefinition[];
  bodies: BodyDefinition[];
  weapons: WeaponDefinition[];
  powerups: PowerupDefinition[];
  route: string[];
  pickupTable: string[];
  pickupTableHash: string;
}

export type CommandList = [name: string, info: { help: string; key: string | null }][];

export interface Status {
  running: boolean;
  paused: boolean;
  speed: number;
  /** Whether recorded inputs are playing, and not ours. */
  rerunning: boolean;
  /** Whether the match has its result. */
  finished: boolean;
  players: { id: number; name: string; isBot: boolean; team: string | null }[];
  commands: CommandList;
}

export interface Workshop {
  mods: string[];
  mapMod: string;
  mapIsBuiltIn: boolean;
  pickupTypes: string[];
  adminCommands: CommandList;
  /** The file that the match is being recorded to. */
  recording: string | null;
}

export type HudEntry = { id: string } & (
  | { kind: "label"; text: string; progress?: number; anchor: string; color?: Rgba }
  | { kind: "menu"; title: string; options: { label: string; command: string; key?: string }[] }
  | { kind: "scoreboard"; columns: string[]; rows: string[][] }
);

export interface Fault {
  mod: string | null;
  file: string | null;
  line: number | null;
  column: number | null;
  message: string;
  help: string | null;
  traceback?: string;
  excerpt: [before: string, fault: string, after: string] | null;
}

export interface LogEntry {
  tick: number;
  kind: "event" | "print" | "warning" | "error";
  name: string;
  text: string;
}

/** What the server says, by type. */
export interface FromServer {
  welcome: { version: number; designer: boolean; replay: boolean };
  scene: { scene: Scene };
  elements: { changes: { added: Element[]; removed: number[] } };
  joined: { player: number };
  status: Status;
  /** An entry without a kind is as it was. */
  hud: { entries: (HudEntry | { id: string; kind?: undefined })[] };
  notice: { text: string };
  granted: { pickupId: string; pickupType: string };
  workshop: Workshop;
  reloaded: { mods: string[]; milliseconds: number };
  faults: { faults: Fault[] };
  log: { entries: LogEntry[]; replace: boolean };
  reply: { id: number; ok: boolean; value: unknown };
}

export interface UsageReport {
  tick: number;
  fuelPerTick: number;
  memoryLimit: number;
  mods: {
    mod: string;
    memory: number;
    suspended: boolean;
    handlers: { label: string; place: string; calls: number; fuel: number; allocated: number }[];
  }[];
}

export interface Inspection {
  place: string | null;
  /** Why it cannot be edited, if it cannot. */
  readOnly: string | null;
  inScript: boolean;
  authored: unknown;
  baked: unknown;
  render: unknown;
}

export interface TimelineReport {
  keyframes: number[];
  end: number;
  marks: [tick: number, event: string][];
  loop: [from: number, to: number] | null;
  /** Why the timeline holds less than it should, if it does. */
  shortfall: string | null;
  /** The way that each person went before the last rewind, and since. */
  paths?: { old: Triple[][]; new: Triple[][] };
}

/** What a designer can ask, by action: the request's fields, and then the reply. */
export interface Design {
  pause: [{ paused: boolean }, null];
  step: [object, null];
  speed: [{ factor: number }, null];
  restart: [object, null];
  usage: [object, UsageReport];
  state: [{ mod: string }, unknown];
  evaluate: [{ mod: string; code: string }, unknown[]];
  volumes: [object, Volume[]];
  inspect: [{ elementId: string }, Inspection];
  move: [{ elementId: string; from: Triple; to: Triple }, null];
  place: [{ pickupType: string; position: Triple }, string];
  delete: [{ elementId: string }, null];
  undo: [object, string];
  copyToMods: [object, string];
  timeline: [object, TimelineReport];
  rewind: [{ tick: number }, null];
  resume: [{ rerun: boolean }, null];
  loop: [{ on: boolean; until: number | null }, null];
  record: [{ on: boolean }, null];
  seek: [{ tick: number }, null];
}

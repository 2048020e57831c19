// This file is generated from the Rust structs by `UPDATE_GENERATED=1 cargo test`.

import type { Reader } from "./reader";

/** This is the type that a method of `Reader` returns. */
type Read<Method extends keyof Reader> = ReturnType<Reader[Method]>;

export const PROTOCOL_VERSION = 1;

/** A client's first message. */
export type Hello = {
  version: number;
  name?: string;
  /** The player's key is derived from this secret. A browser stores it permanently. */
  secret: string;
  /** This id distinguishes the tabs that have the same secret. */
  session: string;
  token?: string;
  /** The room to join on a dedicated server. The default is the first room. */
  room?: string;
  password?: string;
};

/** A message from a client, after its hello. */
export type FromClient = {
  type: "command";
  line: string;
} | {
  type: "design";
  id: number;
  request: Design;
};

/** A request from a designer, or from the viewer of a recording. */
export type Design = {
  action: "pause";
  paused: boolean;
} | {
  action: "step";
} | {
  action: "speed";
  factor: number;
} | {
  action: "restart";
} | {
  action: "usage";
} | {
  action: "state";
  mod: string;
} | {
  action: "evaluate";
  mod: string;
  code: string;
} | {
  action: "volumes";
} | {
  action: "inspect";
  elementId: string;
} | {
  action: "move";
  elementId: string;
  from: [number, number, number];
  to: [number, number, number];
} | {
  action: "place";
  pickupType: string;
  position: [number, number, number];
} | {
  action: "delete";
  elementId: string;
} | {
  action: "undo";
} | {
  action: "copyToMods";
} | {
  action: "timeline";
} | {
  action: "rewind";
  /** A moment of a match, counted in ticks from its start. */
  tick: number;
} | {
  action: "resume";
  rerun: boolean;
} | {
  action: "loop";
  on: boolean;
  /** A moment of a match, counted in ticks from its start. */
  until?: number;
} | {
  action: "record";
  on: boolean;
} | {
  action: "seek";
  /** A moment of a match, counted in ticks from its start. */
  tick: number;
};

/** A message from the server. */
export type ToClient = {
  type: "welcome";
  version: number;
  designer: boolean;
  replay: boolean;
} | {
  type: "scene";
  scene: Scene;
} | {
  type: "elements";
  changes: ElementChanges;
} | {
  type: "joined";
  /** A person or a bot in a match. */
  player: number;
} | (Status) & ({
  type: "status";
}) | {
  type: "hud";
  entries: HudUpdate[];
} | {
  type: "notice";
  text: string;
} | {
  type: "granted";
  pickupId: string;
  pickupType: string;
} | (Workshop) & ({
  type: "workshop";
}) | {
  type: "reloaded";
  mods: string[];
  milliseconds: number;
} | {
  type: "faults";
  faults: Fault[];
} | {
  type: "log";
  entries: LogEntry[];
  /** Whether these entries replace all earlier ones. */
  replace: boolean;
} | {
  type: "reply";
  id: number;
  ok: boolean;
  value: unknown;
};

/** A whole scene. Its parts are borrowed, since there may be very many. */
export type Scene = {
  /** The version of the models and textures of each mod that the scene draws from. */
  assets: Record<string, string>;
  /** The elements that have a render descriptor. */
  elements: SceneElement[];
  /** Tells this scene from those before it. */
  serial: number;
  /** The id of the map. */
  mapId: string;
  /** What players call the map. */
  name: string;
  /** The id of the gametype. */
  gametype: string;
  /** Ticks a second. */
  tickRate: number;
  /** The command that a gamepad's Y button sends. */
  rescueCommand: string | null;
  /** The vehicles' definitions, in the order of their ids. */
  vehicles: VehicleInfo[];
  /** The bodies' definitions, in the order of their ids. */
  bodies: BodyInfo[];
  /** The weapons' definitions, in the order of their ids. */
  weapons: WeaponInfo[];
  /** The powerups' definitions, in the order of their ids. */
  powerups: PowerupInfo[];
  /** The symbols of pickups. */
  icons: IconInfo[];
  /** The ids of the checkpoints, in the order in which they are driven. */
  route: string[];
  /** The ids of the pickups, in the order of their bits in the mask. */
  pickupTable: string[];
  /** The hash of that table, in hexadecimal. */
  pickupTableHash: string;
};

/** An element's render descriptor, with what a client needs to tell it from the others. */
export type SceneElement = {
  /** What is drawn. */
  visualType: VisualType;
  /** The authored position, in metres. */
  position: Vector;
  /** The authored pitch, yaw and roll, in degrees. */
  rotation?: Vector;
  /** The full extents in metres. For a mesh it is a factor. */
  scale: Vector;
  /** The glTF file, as `mod/path`. */
  mesh?: string;
  /** The id of the icon, if the author chose one. */
  icon?: string;
  /** The colour. */
  color: Color;
  /** The factor on the colour's alpha. */
  opacity: number;
  /** How much the element glows. */
  emission: number;
  /** Whether the element swells and shrinks. */
  pulse: boolean;
  /** How fast the element turns about Y, in degrees a second. */
  spinSpeed: number;
  /** The vehicle that is parked here. */
  vehicleId?: string;
  /** It is false for a hidden element, and absent for any other. */
  visible?: boolean;
  /** It is false for an element that starts disabled, and absent for any other. */
  enabled?: boolean;
  /** The number by which snapshots name the element. */
  index: number;
  /** The element's id. */
  id: string;
  /** The element's kind. */
  kind: string;
  /** The type of a race pickup. */
  pickupType?: string;
  /** It is true for a checkpoint that is a goal, and absent for any other element. */
  isGoal?: boolean;
};

/** What is drawn. */
export type VisualType = "corona" | "icon" | "ring" | "arrow" | "cylinder" | "box" | "sphere" | "ramp" | "gun" | "cross" | "shield" | "gem" | "mesh";

export type Vector = { x: number; y: number; z: number };

export type Color = { r: number; g: number; b: number; a: number };

/** What a client knows of a kind of vehicle. */
export type VehicleInfo = {
  /** The definition's id. */
  id: string;
  /** Whether the vehicle drives or flies. */
  drive: Drive;
  /** The vehicle's extents, in metres. */
  size: Vector;
  /** The top speed, in metres a second. */
  topSpeed: number;
  /** The built-in model, which is drawn unless there is a mesh. */
  model: VehicleModel;
  /** The glTF file, as `mod/path`. */
  mesh: string | null;
};

/** How a vehicle moves. */
export type Drive = "wheels" | "air";

/** The built-in vehicle models. */
export type VehicleModel = "car" | "sports" | "truck" | "bike" | "hovercraft" | "helicopter" | "plane";

/** What a client knows of a kind of character. */
export type BodyInfo = {
  /** The definition's id. */
  id: string;
  /** The height when standing, in metres. */
  height: number;
  /** The height when crouching, in metres. */
  crouchHeight: number;
  /** The radius, in metres. */
  radius: number;
  /** The full health. */
  health: number;
  /** How armor works for the body. */
  armor: Armor;
  /** The id of the weapon in the first slot. */
  weapon: string | null;
  /** The built-in model, which is drawn unless there is a mesh. */
  model: BodyModel;
  /** The glTF file, as `mod/path`. */
  mesh: string | null;
  /** The colour of the model, unless each character has its own. */
  color: Color | null;
  /** Whether a player sees through the body's eyes. */
  firstPerson: boolean;
};

/** What armor does. */
export type Armor = {
  /** The most that it can wear. */
  max: number;
  /** The armor in one plate. */
  plate: number;
  /** The share of damage that armor takes. */
  absorption: number;
};

/** The built-in models of characters. */
export type BodyModel = "person" | "dog";

/** What a client knows of a weapon. */
export type WeaponInfo = {
  /** The definition's id. */
  id: string;
  /** What players call the weapon. */
  name: string;
  /** The colour of the weapon's shots. */
  color: Color;
  /** The radius of the weapon's explosion, in metres. */
  splash: number;
  /** How far the weapon reaches, in metres. */
  range: number;
};

/** What a client knows of a powerup. */
export type PowerupInfo = {
  /** The definition's id. */
  id: string;
  /** What players call the powerup. */
  name: string;
  /** The colour of its glow. */
  color: Color;
};

/** The symbol on a pickup. */
export type IconInfo = {
  /** The definition's id. */
  id: string;
  /** The outline, as the data of an SVG path in a square of 100 by 100. */
  path: string;
};

/** The elements that have been added and removed during play. */
export type ElementChanges = {
  /** The indices of the elements that have gone. */
  removed: number[];
  /** The elements that have come. One may have the index of an element that has just gone. */
  added: SceneElement[];
};

/** A player as clients know it. */
export type PlayerInfo = {
  /** The player's id. */
  id: number;
  /** The player's name. */
  name: string;
  /** Whether the runtime drives the player. */
  isBot: boolean;
  /** The player's team. */
  team: string | null;
};

/** How a command is offered. */
export type CommandInfo = {
  /** What the command does. */
  help: string;
  /** The key that runs the command: one character, `F1` to `F12` or a name such as `Home`. It may follow `Ctrl+`. */
  key: string | null;
  /** Whether only the operator's or designer's console may run the command. */
  admin: boolean;
};

/** The state of the match's clock, its players, and the commands that they can type. */
export type Status = {
  running: boolean;
  paused: boolean;
  speed: number;
  /** Whether recorded inputs are playing, and not the clients'. */
  rerunning: boolean;
  /** Whether the match has its result. */
  finished: boolean;
  players: PlayerInfo[];
  commands: [string, CommandInfo][];
};

/** An entry of the HUD, or only its id if the entry has not changed. */
export type HudUpdate = HudEntry | {
  id: string;
};

/** Something that a script shows. */
export type HudEntry = ({
  kind: "label";
  /** What the label says. */
  text: string;
  /** How full the bar is, from 0 to 1. */
  progress?: number;
  /** Where the label goes. The default is the top. */
  anchor: Anchor;
  /** The colour of the text and the bar. */
  color?: Color;
} | {
  kind: "menu";
  /** The line above the options. */
  title: string;
  /** The options, from the top down. */
  options: HudMenuOption[];
} | {
  kind: "scoreboard";
  /** The headings. */
  columns: string[];
  /** The rows, each with one cell for each column. */
  rows: string[][];
}) & ({
  id: string;
});

/** Where on the screen a label goes. */
export type Anchor = "center" | "top" | "bottom" | "left" | "right" | "topLeft" | "topRight" | "bottomLeft" | "bottomRight";

/** One option of a menu. */
export type HudMenuOption = {
  /** What the option says. */
  label: string;
  /** The command that choosing the option runs, such as `vote yes`. */
  command: string;
  /** The key that chooses the option. The default is the digit of its place in the menu. */
  key?: string;
};

/** The mods, pickup types and commands that the designer's panel offers. */
export type Workshop = {
  mods: string[];
  mapMod: string;
  mapIsBuiltIn: boolean;
  pickupTypes: string[];
  adminCommands: [string, CommandInfo][];
  /** The file that the match is being recorded to. */
  recording: string | null;
};

/** A diagnostic with its source line, cut into the text before the fault, the fault, and the text after it. */
export type Fault = (Details) & ({
  excerpt: [string, string, string] | null;
});

/** The fields of a [`Diagnostic`]. */
export type Details = {
  /** How serious it is. */
  severity: Severity;
  /** The mod at fault. */
  mod: string | null;
  /** The path inside the mod. */
  file: string | null;
  /** The line, from 1. */
  line: number | null;
  /** The column in characters, from 1. */
  column: number | null;
  /** What is wrong. */
  message: string;
  /** What to do about it. */
  help: string | null;
  /** The Lua calls that led here, innermost first. */
  traceback?: string;
};

/** How serious a [`Diagnostic`] is. Only an error stops a load. */
export type Severity = "error" | "warning" | "note";

/** A line of the event log: an event, something printed, or an error. */
export type LogEntry = {
  /** A moment of a match, counted in ticks from its start. */
  tick: number;
  kind: LogKind;
  name: string;
  text: string;
};

export type LogKind = "event" | "print" | "warning" | "error";

/** The value of the reply to each [`Design`] that has one, by its action. */
export type Replies = {
  usage: UsageReport;
  state: unknown;
  evaluate: unknown[];
  volumes: Volume[];
  inspect: Inspection;
  /** The id of the new pickup. */
  place: string;
  /** A description of the edit that has been undone. */
  undo: string;
  /** The path of the copy. */
  copyToMods: string;
  timeline: TimelineReport;
};

/** The fuel and memory that the mods have used, and their limits. */
export type UsageReport = {
  /** A moment of a match, counted in ticks from its start. */
  tick: number;
  fuelPerTick: number;
  memoryLimit: number;
  mods: Usage[];
};

/** What one mod has used since it was last loaded. */
export type Usage = {
  /** The mod's name. */
  mod: string;
  /** The mod's Lua memory now, in bytes, garbage included. */
  memory: number;
  /** Whether the mod is suspended for running past its limits. */
  suspended: boolean;
  /** The mod's handlers, timers, commands and exports, the costliest first. */
  handlers: HandlerUsage[];
};

/** What the functions from one line have used for one purpose. */
export type HandlerUsage = {
  /** The event, or what else the functions are called for. */
  label: string;
  /** The file and the line. */
  place: string;
  /** How often the functions were called. */
  calls: number;
  /** The fuel of those calls. */
  fuel: number;
  /** The bytes that they allocated. */
  allocated: number;
};

/** The authoritative volume of a trigger, which may differ from its picture. */
export type Volume = {
  /** The number by which snapshots name the element. */
  index: number;
  id: string;
  kind: string;
  shape: "box" | "sphere" | "cylinder";
  position: Vector;
  rotation: Vector | null;
  scale: Vector;
};

/** An element as it was authored, as it was baked, and as it is rendered. */
export type Inspection = {
  /** The file and the line where the element was written. */
  place: string | null;
  /** Why the element cannot be edited, if it cannot. */
  readOnly: string | null;
  inScript: boolean;
  authored: unknown;
  baked: unknown;
  render: unknown;
};

/** The range of ticks that a designer can rewind to, or that a viewer can seek to. */
export type TimelineReport = {
  /** The ticks that a rewind can land on. */
  keyframes: number[];
  /** The last tick that was played. */
  end: number;
  /** The names of events, each after its tick. */
  marks: [number, string][];
  /** The first and the last tick of the loop. */
  loop: [number, number] | null;
  /** Why the timeline holds less than it should, if it does. */
  shortfall: string | null;
  paths?: Paths;
};

/** The path that each human player took before the last rewind, and the path since then. */
export type Paths = {
  old: [number, number, number][][];
  new: [number, number, number][][];
};

/** What every client sees at one tick. On the wire it is in the postcard format, with [`Own`] behind it. */
export type SharedSnapshot = {
  /** The tick that has just run. */
  tick: number;
  /** The serial of the scene that the snapshot belongs to. */
  scene: number;
  /** A client applies the mask only to the pickup table that has this hash. */
  pickupTableHash: Read<"hash">;
  /** The indices of the elements that are disabled or removed, apart from those that the mask covers. */
  hidden: number[];
  /** The elements that are not where they were authored. */
  moved: Map<number, MovedElement>;
  /** The containers that are open. */
  opened: Map<number, OpenContainer>;
  /** The vehicles. */
  vehicles: Map<number, VehicleView>;
  /** The characters that are not in a vehicle. */
  characters: Map<number, CharacterView>;
  /** The projectiles in flight. */
  projectiles: Map<number, ProjectileView>;
  /** The dropped weapons. */
  drops: Map<number, DropView>;
  /** The shots and explosions of the last 0.15 seconds. */
  traces: TraceView[];
};

/** An element that is not where it was authored. */
export type MovedElement = {
  /** The element's index. */
  id: number;
  /** Where the element is now. */
  position: Read<"position">;
  /** How the element is turned now. */
  rotation: Read<"rotation">;
};

/** A container that is open. */
export type OpenContainer = {
  /** The container's index. */
  id: number;
  /** How many items are in the container. */
  items: number;
};

/** A vehicle. */
export type VehicleView = {
  /** The vehicle's id. */
  id: number;
  /** The place of the vehicle's definition in the scene's list. */
  definition: number;
  /** The id of the player at the wheel, or 0. */
  driver: number;
  /** The position of the vehicle's centre. */
  position: Read<"position">;
  /** How the vehicle is turned. */
  rotation: Read<"rotation">;
  /** The vehicle's paint. */
  color: Read<"rgb">;
  /** The vehicle's share of its full health. */
  health: Read<"share">;
  /** How far the wheels are turned. Positive is right. */
  steering: Read<"steering">;
  /** Whether the vehicle burns nitro. */
  boosting: boolean;
};

/** A character that is not in a vehicle. */
export type CharacterView = {
  /** The character's id. */
  id: number;
  /** The id of the character's player, or 0. */
  player: number;
  /** The place of the character's body in the scene's list. */
  body: number;
  /** The place of the weapon in hand in the scene's list. */
  weapon: number;
  /** The position of the character's feet. */
  position: Read<"position">;
  /** The way that the character faces. */
  yaw: Read<"angle">;
  /** The pitch of the character's aim. */
  pitch: Read<"angle">;
  /** How the character holds itself. */
  posture: Posture;
  /** Why the character is down. */
  status: Condition;
  /** A powerup that the character has. */
  powerup: Read<"optionalPlace">;
  /** The character's share of its full health. */
  health: Read<"share">;
};

/** How a character holds itself. */
export type Posture = "standing" | "crouching" | "down" | "hiddenLow" | "hiddenTall" | "exposed" | "picking";

/** Why a character is down. */
export type Condition = "none" | "stunned" | "knockedOut" | "asleep";

/** A projectile in flight. */
export type ProjectileView = {
  /** The projectile's id. */
  id: number;
  /** The place of its weapon in the scene's list. */
  weapon: number;
  /** Where the projectile is. */
  position: Read<"position">;
};

/** A dropped weapon. */
export type DropView = {
  /** The drop's id. */
  id: number;
  /** The place of the weapon in the scene's list. */
  weapon: number;
  /** Where the weapon lies. */
  position: Read<"position">;
  /** How the weapon is turned. */
  rotation: Read<"rotation">;
};

/** A shot or an explosion. It stays in the snapshots for a moment, and is drawn once. */
export type TraceView = {
  /** A number that tells this trace from the others. */
  id: number;
  /** The place of the weapon in the scene's list. */
  weapon: number;
  /** The id of the character that fired. A script's explosion has 0. */
  shooter: number;
  /** Where the shot began. A weapon's explosion has no start, and that of a script starts at its edge. */
  from: Read<"position"> | undefined;
  /** Where the shot ended, or the centre of the explosion. */
  to: Read<"position">;
};

/** The part of a snapshot that differs between players. */
export type OwnSnapshot = {
  /** Bit `i % 8` of byte `i / 8` says whether entry `i` of the pickup table is there for this player. */
  pickupActiveMask: Read<"mask">;
  /** The indices of the pickups made during play that are gone for this player. */
  taken: number[];
  /** How many checkpoints the player has passed. */
  checkpoints: number;
  /** The index of the checkpoint that counts next. */
  nextCheckpoint: number | undefined;
  /** The player's character. */
  character: OwnCharacter | undefined;
  /** The id of the vehicle that the player sits in. */
  vehicle: number | undefined;
  /** How far that vehicle goes in a second. */
  speed: Read<"centimetres">;
  /** How full its nitro tank is. */
  nitro: Read<"share">;
};

/** What a player alone sees of its character. */
export type OwnCharacter = {
  /** The character's id. */
  id: number;
  /** How often the world has turned the character. The count wraps around. */
  turns: number;
  /** The yaw of the last of those turns. */
  turnedTo: Read<"angle">;
  /** The character's health, rounded up. */
  health: number;
  /** The character's armor, rounded up. */
  armor: number;
  /** The weapon slots that are filled. */
  slots: SlotView[];
  /** The slot in hand, from 0. */
  current: number;
  /** The character's powerups. */
  powerups: PowerupView[];
  /** What the action key and the service key would do. */
  prompts: PromptView[];
  /** How far the character is with picking a lock. */
  lockpick: Read<"share"> | undefined;
  /** How far behind the character a camera can be. */
  room: Read<"decimetres">;
};

/** A weapon slot. */
export type SlotView = {
  /** The place of the weapon in the scene's list. */
  weapon: number;
  /** The ammo for the weapon, unless it needs none. */
  ammo: number | undefined;
};

/** A powerup that a character has. */
export type PowerupView = {
  /** The place of the powerup in the scene's list. */
  powerup: number;
  /** The tick at which the powerup runs out. */
  expiry: number;
};

/** What a key would do. */
export type PromptView = {
  /** The action, such as `take` or `drive`. */
  verb: string;
  /** What players call the thing that the action is done to. */
  subject: string;
};

export type Snapshot = SharedSnapshot & OwnSnapshot;

/** Reads a whole snapshot. An object literal is evaluated in order, which is the order on the wire. */
export function readSnapshot(reader: Reader): Snapshot {
  return {
    tick: reader.unsigned(),
    scene: reader.unsigned(),
    pickupTableHash: reader.hash(),
    hidden: reader.list(() => reader.unsigned()),
    moved: reader.byId(() => ({
      id: reader.unsigned(),
      position: reader.position(),
      rotation: reader.rotation(),
    })),
    opened: reader.byId(() => ({
      id: reader.unsigned(),
      items: reader.unsigned(),
    })),
    vehicles: reader.byId(() => ({
      id: reader.unsigned(),
      definition: reader.unsigned(),
      driver: reader.unsigned(),
      position: reader.position(),
      rotation: reader.rotation(),
      color: reader.rgb(),
      health: reader.share(),
      steering: reader.steering(),
      boosting: reader.boolean(),
    })),
    characters: reader.byId(() => ({
      id: reader.unsigned(),
      player: reader.unsigned(),
      body: reader.unsigned(),
      weapon: reader.unsigned(),
      position: reader.position(),
      yaw: reader.angle(),
      pitch: reader.angle(),
      posture: reader.word(["standing", "crouching", "down", "hiddenLow", "hiddenTall", "exposed", "picking"]),
      status: reader.word(["none", "stunned", "knockedOut", "asleep"]),
      powerup: reader.optionalPlace(),
      health: reader.share(),
    })),
    projectiles: reader.byId(() => ({
      id: reader.unsigned(),
      weapon: reader.unsigned(),
      position: reader.position(),
    })),
    drops: reader.byId(() => ({
      id: reader.unsigned(),
      weapon: reader.unsigned(),
      position: reader.position(),
      rotation: reader.rotation(),
    })),
    traces: reader.list(() => ({
      id: reader.unsigned(),
      weapon: reader.unsigned(),
      shooter: reader.unsigned(),
      from: reader.optional(() => reader.position()),
      to: reader.position(),
    })),
    pickupActiveMask: reader.mask(),
    taken: reader.list(() => reader.unsigned()),
    checkpoints: reader.unsigned(),
    nextCheckpoint: reader.optional(() => reader.unsigned()),
    character: reader.optional(() => ({
      id: reader.unsigned(),
      turns: reader.byte(),
      turnedTo: reader.angle(),
      health: reader.unsigned(),
      armor: reader.unsigned(),
      slots: reader.list(() => ({
        weapon: reader.unsigned(),
        ammo: reader.optional(() => reader.unsigned()),
      })),
      current: reader.byte(),
      powerups: reader.list(() => ({
        powerup: reader.unsigned(),
        expiry: reader.unsigned(),
      })),
      prompts: reader.list(() => ({
        verb: reader.text(),
        subject: reader.text(),
      })),
      lockpick: reader.optional(() => reader.share()),
      room: reader.decimetres(),
    })),
    vehicle: reader.optional(() => reader.unsigned()),
    speed: reader.centimetres(),
    nitro: reader.share(),
  };
}

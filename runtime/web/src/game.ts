// The running game: it takes what the server says, and draws a frame and sends an input for each of the screen's.

import * as THREE from "three";
import { Controls, type Mode } from "./controls";
import type { Connection } from "./net/connection";
import type { Scene, Status } from "./net/messages";
import type { CharacterState, VehicleState } from "./net/snapshot";
import { type Frame, Timeline } from "./net/timeline";
import { toast } from "./ui/toasts";
import { Actors } from "./view/actors";
import { Assets } from "./view/assets";
import { Cameras, type Subject } from "./view/cameras";
import { Elements } from "./view/elements";
import { Figures } from "./view/figures";
import { Ordnance } from "./view/ordnance";
import { time } from "./view/materials";
import { Stage } from "./view/stage";

/** How long the dead see their own body before they watch a teammate, in seconds. */
const MOURNING = 1.5;
/** How far behind a watched teammate the camera may be, in metres. */
const WATCHING_ROOM = 3;

export class Game {
  readonly stage: Stage;
  readonly cameras: Cameras;
  readonly controls: Controls;
  readonly timeline = new Timeline();
  readonly assets = new Assets((message) => toast(message, "error"));
  readonly elements = new Elements(this.assets);
  readonly actors = new Actors(this.assets);
  readonly figures = new Figures(this.assets);
  private readonly ordnance = new Ordnance(this.assets);
  scene: Scene | undefined;
  status: Status | undefined;
  player = 0;
  /** The player that a spectator follows, unless it is the first that there is. */
  watched: number | undefined;
  /** The teammate that is being watched, if one is. */
  teammate: CharacterState | undefined;
  frame: Frame | undefined;
  /** Whether a press on the view may turn it. The editor keeps some for itself. */
  mayDrag: (event: PointerEvent) => boolean = () => true;
  private readonly frameListeners: ((frame: Frame) => void)[] = [];
  /** The last turn of the player's character that the aim has followed. */
  private turn = "";
  /** The match time at which the player's character was last seen alive. */
  private aliveAt = 0;
  private lastFrameAt = performance.now();

  constructor(
    canvas: HTMLCanvasElement,
    readonly connection: Connection,
  ) {
    this.stage = new Stage(canvas, new URLSearchParams(location.search).has("plain"));
    this.cameras = new Cameras(this.stage.camera);
    this.controls = new Controls(
      canvas,
      (event) => this.mayDrag(event),
      () => this.sendInput(),
    );
    this.stage.scene.add(this.elements, this.actors, this.figures, this.ordnance);

    connection.on("scene", ({ scene }) => this.setScene(scene));
    connection.on("elements", ({ changes }) => {
      this.elements.change(changes.added, changes.removed);
      this.reconcile();
    });
    connection.on("joined", ({ player }) => ([this.player, this.turn] = [player, ""]));
    connection.on("status", (status) => {
      this.status = status;
      this.timeline.speed = status.paused ? 0 : status.speed;
    });
    connection.on("snapshot", (snapshot) => {
      if (snapshot.tick < (this.timeline.newest?.tick ?? 0)) this.turn = "";
      this.timeline.push(snapshot);
      const own = snapshot.character;
      if (own && this.turn !== (this.turn = `${own.id} ${own.turns}`))
        this.controls.aim = { yaw: own.turnedTo, pitch: 0 };
      this.reconcile();
    });
    this.stage.renderer.setAnimationLoop(() => this.draw());
  }

  onFrame(listener: (frame: Frame) => void): void {
    this.frameListeners.push(listener);
  }

  private setScene(scene: Scene): void {
    this.scene = scene;
    this.timeline.tickRate = scene.tickRate;
    document.title = `${scene.name} · Modloom`;
    this.assets.setVersions(scene.assets);
    this.elements.setScene(scene);
    this.actors.setDefinitions(scene.vehicles);
    this.figures.setScene(scene);
  }

  private reconcile(): void {
    if (this.timeline.newest) this.elements.reconcile(this.timeline.newest);
  }

  setFreeCamera(free: boolean): void {
    this.cameras.free = free;
    document.body.classList.toggle("free-camera", free);
    this.sendInput();
  }

  /** The player's own vehicle, as it is drawn. */
  get vehicle(): VehicleState | undefined {
    return this.frame?.vehicles.get(this.timeline.newest?.vehicle ?? 0);
  }

  /** The player's own character, as it is drawn, while that is on foot. */
  get walker(): CharacterState | undefined {
    return this.frame?.characters.get(this.timeline.newest?.character?.id ?? 0);
  }

  private get mode(): Mode {
    return this.walker ? "foot" : this.vehicle ? this.actors.definitionOf(this.vehicle).drive : "wheels";
  }

  private sendInput(): void {
    this.connection.sendInput(this.cameras.free ? this.controls.idle() : this.controls.input());
  }

  /** The player's vehicle, or what a spectator follows. */
  private subject(frame: Frame): Subject | undefined {
    const own = this.timeline.newest;
    const isWatched = (player: number): boolean => player > 0 && player === (this.watched ?? player);
    const vehicle =
      own?.character === undefined
        ? [...frame.vehicles.values()].find(({ driver }) => isWatched(driver))
        : this.vehicle;
    const other =
      vehicle || own?.character ? undefined : [...frame.characters.values()].find(({ player }) => isWatched(player));
    if (other)
      return {
        ...other,
        position: other.position.clone().setY(other.position.y + 1),
        pitch: 0,
        length: 0,
        height: 0,
        speed: 0,
      };
    if (!vehicle) return undefined;
    const { x: pitch, y: yaw } = new THREE.Euler().setFromQuaternion(vehicle.rotation, "YXZ");
    const { size } = this.actors.definitionOf(vehicle);
    return {
      position: vehicle.position,
      yaw,
      pitch,
      length: Math.max(size.z, size.x),
      height: size.y,
      speed: own?.speed ?? 0,
    };
  }

  /** The teammate whom the player watches while it is dead, or while it waits for the next round. */
  private watchedTeammate(frame: Frame): CharacterState | undefined {
    const own = this.timeline.newest?.character;
    if (own && own.health > 0) this.aliveAt = frame.time;
    if (own && frame.time - this.aliveAt < MOURNING) return undefined;
    const players = this.status?.players ?? [];
    const team = players.find(({ id }) => id === this.player)?.team ?? null;
    if (team === null) return undefined;
    const teammates = new Set(players.filter((player) => player.team === team).map(({ id }) => id));
    return [...frame.characters.values()].find(({ player, health }) => teammates.has(player) && health > 0);
  }

  private draw(): void {
    const now = performance.now();
    const seconds = Math.min((now - this.lastFrameAt) / 1000, 0.5);
    this.lastFrameAt = now;
    const frame = (this.frame = this.timeline.advance(seconds));
    const { cameras, controls } = this;
    const [look, subject] = [controls.takeLook(seconds), frame && this.subject(frame)];

    this.teammate = frame && !cameras.free ? this.watchedTeammate(frame) : undefined;
    const walker = cameras.free ? undefined : (this.teammate ?? this.walker);
    const body = walker && this.figures.bodyOf(walker);
    const throughEyes = body?.firstPerson && walker?.posture !== "down" ? walker : undefined;
    [controls.mode, controls.capturesMouse] = [this.mode, walker !== undefined];
    if (cameras.free && document.pointerLockElement) document.exitPointerLock();
    const steersAim = controls.mode === "air" && !cameras.free;
    if (!steersAim && !walker) cameras.turn(look.yaw, look.pitch);
    if (cameras.free) {
      cameras.fly(
        new THREE.Vector3(controls.right, controls.up, -controls.forward),
        controls.holds("ShiftLeft", "ShiftRight") > 0,
        seconds,
      );
    } else if (this.teammate) {
      const { position, yaw, pitch } = this.teammate;
      const room = throughEyes ? 0 : WATCHING_ROOM;
      cameras.follow(position, this.figures.eyeHeightOf(this.teammate), { yaw, pitch }, room, seconds);
    } else if (walker) {
      if (this.status?.rerunning) controls.aim = { yaw: walker.yaw, pitch: walker.pitch };
      else controls.turnAim(look, seconds);
      const room = throughEyes ? 0 : (this.timeline.newest?.character?.room ?? 0);
      cameras.follow(walker.position, this.figures.eyeHeightOf(walker), controls.aim, room, seconds);
    } else if (subject) {
      controls.steerAim(subject.yaw, steersAim, look, seconds);
      cameras.chase(subject, seconds, controls.isLooking && !steersAim);
    }
    this.stage.camera.updateMatrixWorld();
    this.sendInput();

    if (frame) {
      time.value = frame.time;
      this.elements.animate(frame.time, frame.moved);
      this.actors.draw(frame);
      this.figures.draw(frame, this.status, throughEyes?.id);
      if (this.scene)
        this.ordnance.draw(
          frame,
          this.scene,
          this.elements,
          throughEyes && { holder: throughEyes, camera: this.stage.camera },
        );
      for (const listener of this.frameListeners) listener(frame);
      this.stage.draw();
    }
  }
}

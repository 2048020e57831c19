// The game holds what the server has said. For each frame of the screen, it sends an input and draws the world.

import { CameraController } from "./cameraController";
import { Controls, type MovementMode } from "./controls/controls";
import type { Connection } from "./net/connection";
import type { CharacterView, OwnCharacter, Scene, Snapshot, Status, VehicleView } from "./net/messages";
import { type Frame, Timeline } from "./net/timeline";
import { toast } from "./ui/toasts";
import { Assets } from "./view/assets";
import { CameraRig } from "./view/cameraRig";
import { Characters } from "./view/characters";
import { Effects } from "./view/effects";
import { setIcons } from "./view/icons";
import { Elements } from "./view/elements";
import { timeUniform } from "./view/materials";
import { Stage } from "./view/stage";
import { Vehicles } from "./view/vehicles";

/** A longer gap between two frames, as after the tab was hidden, counts as this long. */
const MAX_FRAME_SECONDS = 0.5;

export class Game {
  readonly stage: Stage;
  readonly cameraRig: CameraRig;
  readonly cameraController = new CameraController(this);
  readonly controls: Controls;
  readonly timeline = new Timeline();
  readonly assets = new Assets((message) => toast(message, "error"));
  readonly elements = new Elements(this.assets);
  readonly vehicles = new Vehicles(this.assets);
  readonly characters = new Characters(this.assets);
  private readonly effects = new Effects(this.assets);
  scene: Scene | undefined;
  status: Status | undefined;
  /** The id of this client's player is 0 until it has joined. */
  playerId = 0;
  /** This frame is the one on the screen. */
  frame: Frame | undefined;
  /** This function says whether a press may turn the view. The editor replaces it, to keep presses on its gizmo. */
  mayDrag: (event: PointerEvent) => boolean = () => true;
  private readonly frameListeners: ((frame: Frame) => void)[] = [];
  /** The aim has already taken on this turn, which the server gave to the player's character. */
  private lastForcedTurn: { characterId: number; count: number } | undefined;
  private lastFrameMs = performance.now();

  constructor(
    canvas: HTMLCanvasElement,
    readonly connection: Connection,
  ) {
    const isPlain = new URLSearchParams(location.search).has("plain");
    this.stage = new Stage(canvas, isPlain);
    this.cameraRig = new CameraRig(this.stage.camera);
    this.controls = new Controls(
      canvas,
      (event) => this.mayDrag(event),
      () => this.sendInput(),
    );
    this.stage.scene.add(this.elements, this.vehicles, this.characters, this.effects);
    this.listenToServer();
    this.stage.renderer.setAnimationLoop(() => this.update());
  }

  /** Adds a listener that is called in every frame, after the world is updated and before it is rendered. */
  onFrame(listener: (frame: Frame) => void): void {
    this.frameListeners.push(listener);
  }

  setFreeCamera(isFree: boolean): void {
    this.cameraRig.isFree = isFree;
    document.body.classList.toggle("free-camera", isFree);
    this.sendInput();
  }

  /** Returns the player's own vehicle, as it is drawn. */
  get ownVehicle(): VehicleView | undefined {
    return this.frame?.vehicles.get(this.timeline.newest?.vehicle ?? 0);
  }

  /** Returns the player's own character, as it is drawn. There is none while the player is in a vehicle. */
  get ownCharacter(): CharacterView | undefined {
    return this.frame?.characters.get(this.timeline.newest?.character?.id ?? 0);
  }

  private listenToServer(): void {
    const { connection } = this;
    connection.on("scene", ({ scene }) => this.setScene(scene));
    connection.on("elements", ({ changes }) => {
      this.elements.applyChanges(changes.added, changes.removed);
      this.syncElementVisibility();
    });
    connection.on("joined", ({ player }) => {
      this.playerId = player;
      this.lastForcedTurn = undefined;
    });
    connection.on("status", (status) => {
      this.status = status;
      this.timeline.speed = status.paused ? 0 : status.speed;
    });
    connection.on("snapshot", (snapshot) => this.handleSnapshot(snapshot));
  }

  private setScene(scene: Scene): void {
    this.scene = scene;
    this.timeline.tickRate = scene.tickRate;
    document.title = `${scene.name} · Modloom`;
    this.assets.setVersions(scene.assets);
    setIcons(scene.icons);
    this.elements.setScene(scene);
    this.vehicles.setDefinitions(scene.vehicles);
    this.characters.setScene(scene);
  }

  private handleSnapshot(snapshot: Snapshot): void {
    const wentBackInTime = snapshot.tick < this.timeline.newestTick;
    if (wentBackInTime) this.lastForcedTurn = undefined;
    this.timeline.push(snapshot);
    if (snapshot.character) this.syncAimWithForcedTurn(snapshot.character);
    this.syncElementVisibility();
  }

  /** Points the aim where the server has turned the player's character. This happens once for each such turn. */
  private syncAimWithForcedTurn(character: OwnCharacter): void {
    const last = this.lastForcedTurn;
    if (last?.characterId === character.id && last.count === character.turns) return;
    this.lastForcedTurn = { characterId: character.id, count: character.turns };
    this.controls.aim = { yaw: character.turnedTo, pitch: 0 };
  }

  private syncElementVisibility(): void {
    const snapshot = this.timeline.newest;
    if (snapshot) this.elements.syncVisibility(snapshot);
  }

  private movementMode(): MovementMode {
    if (this.ownCharacter) return "foot";
    const vehicle = this.ownVehicle;
    return vehicle ? this.vehicles.definitionOf(vehicle).drive : "wheels";
  }

  private sendInput(): void {
    const input = this.cameraRig.isFree ? this.controls.idleInput() : this.controls.currentInput();
    this.connection.sendInput(input);
  }

  /** Runs one frame. The camera is updated before the input is sent, because it also turns the aim. */
  private update(): void {
    const nowMs = performance.now();
    const seconds = Math.min((nowMs - this.lastFrameMs) / 1000, MAX_FRAME_SECONDS);
    this.lastFrameMs = nowMs;

    this.frame = this.timeline.advance(seconds);
    this.controls.mode = this.movementMode();
    this.cameraController.update(this.frame, seconds);
    this.sendInput();
    if (this.frame) this.draw(this.frame);
  }

  private draw(frame: Frame): void {
    const { firstPersonCharacter } = this.cameraController;
    timeUniform.value = frame.time;
    this.elements.animate(frame.time, frame.moved);
    this.vehicles.draw(frame);
    this.characters.draw(frame, this.status, firstPersonCharacter?.id);
    if (this.scene) {
      const view = firstPersonCharacter ? { character: firstPersonCharacter, camera: this.stage.camera } : undefined;
      this.effects.draw(frame, this.scene, this.elements, view);
    }
    for (const listener of this.frameListeners) listener(frame);
    this.stage.draw();
  }
}

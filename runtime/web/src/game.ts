// The running game: it takes what the server says, and draws a frame and sends an input for each of the screen's.

import * as THREE from "three";
import { Controls } from "./controls";
import type { Connection } from "./net/connection";
import type { Scene, Status } from "./net/messages";
import type { VehicleState } from "./net/snapshot";
import { type Frame, Timeline } from "./net/timeline";
import { toast } from "./ui/toasts";
import { Actors } from "./view/actors";
import { Assets } from "./view/assets";
import { Cameras, type Subject } from "./view/cameras";
import { Elements } from "./view/elements";
import { time } from "./view/materials";
import { Stage } from "./view/stage";

export class Game {
  readonly stage: Stage;
  readonly cameras: Cameras;
  readonly controls: Controls;
  readonly timeline = new Timeline();
  readonly assets = new Assets((message) => toast(message, "error"));
  readonly elements = new Elements(this.assets);
  readonly actors = new Actors(this.assets);
  scene: Scene | undefined;
  status: Status | undefined;
  player = 0;
  frame: Frame | undefined;
  /** Whether a press on the view may turn it. The editor keeps some for itself. */
  mayDrag: (event: PointerEvent) => boolean = () => true;
  private readonly frameListeners: ((frame: Frame) => void)[] = [];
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
    this.stage.scene.add(this.elements, this.actors);

    connection.on("scene", ({ scene }) => this.setScene(scene));
    connection.on("elements", ({ changes }) => {
      this.elements.change(changes.added, changes.removed);
      this.reconcile();
    });
    connection.on("joined", ({ player }) => (this.player = player));
    connection.on("status", (status) => {
      this.status = status;
      this.timeline.speed = status.paused ? 0 : status.speed;
    });
    connection.on("snapshot", (snapshot) => {
      this.timeline.push(snapshot);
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

  private get isFlying(): boolean {
    return this.vehicle !== undefined && this.actors.definitionOf(this.vehicle).drive === "air";
  }

  private sendInput(): void {
    this.connection.sendInput(this.cameras.free ? this.controls.idle() : this.controls.input(this.isFlying));
  }

  /** The player's vehicle or character. A spectator follows the first who drives. */
  private subject(frame: Frame): Subject | undefined {
    const own = this.timeline.newest;
    const walker = frame.characters.get(own?.character ?? 0);
    if (walker)
      return {
        position: walker.position.clone().setY(walker.position.y + walker.height / 2),
        yaw: 0,
        pitch: 0,
        length: 0,
        height: walker.height,
        speed: 0,
      };
    const vehicle =
      own?.character === undefined ? [...frame.vehicles.values()].find(({ driver }) => driver) : this.vehicle;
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

  private draw(): void {
    const now = performance.now();
    const seconds = Math.min((now - this.lastFrameAt) / 1000, 0.5);
    this.lastFrameAt = now;
    const frame = (this.frame = this.timeline.advance(seconds));
    const { cameras, controls } = this;
    const [look, subject] = [controls.takeLook(seconds), frame && this.subject(frame)];

    const steersAim = this.isFlying && !cameras.free;
    if (!steersAim) cameras.turn(look.yaw, look.pitch);
    if (cameras.free) {
      cameras.fly(
        new THREE.Vector3(controls.right, controls.up, -controls.forward),
        controls.holds("ShiftLeft", "ShiftRight") > 0,
        seconds,
      );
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
      for (const listener of this.frameListeners) listener(frame);
      this.stage.draw();
    }
  }
}

// Picking, dragging, placing and deleting elements. The server writes each edit to the author's file, and the
// picture changes when that file has been reloaded.

import * as THREE from "three";
import { TransformControls } from "three/addons/controls/TransformControls.js";
import type { Game } from "../game";
import type { Inspection, Placed } from "../net/messages";
import { toast, toastError } from "../ui/toasts";
import { poseOf, sizeOf } from "../view/elements";
import type { Volumes } from "./volumes";

/** A press that moves fewer pixels than this is a click. */
const CLICK_PIXELS = 4;
/** How long a dragged element is held where it was dropped while its reload is awaited, in milliseconds. */
const AWAIT_RELOAD = 1500;

export class Editor {
  selected: { id: string; inspection: Inspection } | undefined;
  /** The type of pickup that the next click places. */
  placing: string | undefined;
  private readonly handle = new THREE.Object3D();
  private readonly outline = new THREE.LineSegments(
    new THREE.EdgesGeometry(new THREE.BoxGeometry()),
    new THREE.LineBasicMaterial({ color: "#ffe14d", depthTest: false }),
  );
  private readonly gizmo: TransformControls;
  private readonly listeners: (() => void)[] = [];
  /** The element to select once the scene has it. */
  private awaited: string | undefined;
  private release = 0;

  constructor(
    private readonly game: Game,
    private readonly volumes: Volumes,
  ) {
    const { stage, connection } = game;
    const canvas = stage.renderer.domElement;
    this.gizmo = new TransformControls(stage.camera, canvas);
    this.gizmo.translationSnap = 0.1;
    this.outline.visible = false;
    stage.scene.add(this.handle, this.outline, this.gizmo.getHelper());

    // The gizmo hears a press before the camera does.
    game.mayDrag = () => !this.gizmo.dragging;
    this.gizmo.addEventListener("mouseDown", () => this.grab());
    this.gizmo.addEventListener("mouseUp", () => this.drop());
    let press: PointerEvent | undefined;
    canvas.addEventListener(
      "pointerdown",
      (event) => (press = event.button === 0 && !this.gizmo.dragging ? event : undefined),
    );
    canvas.addEventListener("pointerup", (event) => {
      if (press && Math.hypot(event.x - press.x, event.y - press.y) < CLICK_PIXELS) this.click(stage.rayAt(event));
    });
    addEventListener("keydown", ({ key }) => key === "Escape" && this.select(undefined));
    connection.on("scene", () => this.followReload());
    game.onFrame(() => this.follow());
  }

  onSelect(listener: () => void): void {
    this.listeners.push(listener);
  }

  private get element(): Placed | undefined {
    const id = this.selected?.id;
    return id === undefined ? undefined : (this.game.elements.byId.get(id)?.element ?? this.volumes.find(id));
  }

  select(id: string | undefined): void {
    const done = (selected: Editor["selected"]): void => {
      this.selected = selected;
      for (const listener of this.listeners) listener();
    };
    this.placing = undefined;
    if (id === undefined) done(undefined);
    else
      this.game.connection.design("inspect", { elementId: id }).then(
        (inspection) => done({ id, inspection }),
        () => done(undefined),
      );
  }

  private click(ray: THREE.Raycaster): void {
    // That click took the mouse for aiming.
    if (this.game.controls.capturesMouse && this.placing === undefined) return;
    const hits = this.game.elements.hits(ray);
    if (this.placing === undefined) {
      // A checkpoint's light is mostly air, so what stands in it or just behind it comes first.
      const small = hits.find(({ item }) => item.element.kind !== "checkpoint");
      const first = small?.item.element.kind === "object" ? hits[0] : (small ?? hits[0]);
      const volume = first === undefined || first.item.element.kind === "object" ? this.volumes.hit(ray) : undefined;
      this.select(volume?.id ?? first?.item.element.id);
      return;
    }
    const ground = hits.find(({ item }) => item.element.kind === "object");
    if (!ground) {
      toast("Click on the ground to place it");
      return;
    }
    this.game.connection
      .design("place", { pickupType: this.placing, position: ground.point.toArray() })
      .then((id) => (this.awaited = id), toastError);
    this.select(undefined);
  }

  /** Keeps the outline and the gizmo on the selection. */
  private follow(): void {
    const { element, game } = this;
    game.elements.showsAll = game.cameras.free;
    this.outline.visible = element !== undefined;
    // An element that a script moves is dragged by its authored place.
    if (element && !game.elements.held && !this.gizmo.dragging) this.handle.position.copy(element.position);
    if (element && this.selected?.inspection.readOnly === null) this.gizmo.attach(this.handle);
    else this.gizmo.detach();
    if (!element) return;
    const { position, rotation } = game.elements.byId.get(element.id)?.pose ?? {
      ...poseOf(element),
      position: this.handle.position,
    };
    this.outline.position.copy(position);
    this.outline.quaternion.copy(rotation);
    this.outline.scale.copy(sizeOf(element));
  }

  private from = new THREE.Vector3();

  private grab(): void {
    clearTimeout(this.release);
    this.from = this.handle.position.clone();
    this.game.elements.held = this.element && { index: this.element.index, position: this.handle.position };
  }

  private drop(): void {
    const letGo = (): unknown => (this.game.elements.held = undefined);
    const [from, to] = [this.from.toArray(), this.handle.position.toArray()];
    this.release = window.setTimeout(letGo, this.from.equals(this.handle.position) ? 0 : AWAIT_RELOAD);
    if (!this.selected || this.from.equals(this.handle.position)) return;
    this.game.connection.design("move", { elementId: this.selected.id, from, to }).catch((error: unknown) => {
      letGo();
      toastError(error);
    });
  }

  private followReload(): void {
    if (!this.gizmo.dragging) this.game.elements.held = undefined;
    const id = this.awaited ?? this.selected?.id;
    this.awaited = undefined;
    if (id !== undefined) this.select(id);
  }

  frameSelection(): void {
    if (!this.element) return;
    this.game.setFreeCamera(true);
    this.game.cameras.frame(this.outline.position, this.outline.scale.length() / 2);
  }

  deleteSelection(): void {
    if (this.selected) this.game.connection.design("delete", { elementId: this.selected.id }).catch(toastError);
  }

  undo(): void {
    this.game.connection.design("undo", {}).then((what) => toast(`Undone: ${what}`), toastError);
  }
}

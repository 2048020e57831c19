// The editor selects, drags, places and deletes elements. The server writes each edit to the author's file, and the
// picture changes when that file has been reloaded.

import * as THREE from "three";
import { TransformControls } from "three/addons/controls/TransformControls.js";
import type { Game } from "../game";
import type { Inspection, Placed } from "../net/messages";
import { toast, toastError } from "../ui/toasts";
import type { ElementHit } from "../view/elements";
import { poseOf, sizeOf } from "../view/elementStyle";
import type { Volumes } from "./volumes";

/** A press that moves fewer pixels than this is a click, and not a drag. */
const MAX_CLICK_PIXELS = 4;
const LEFT_BUTTON = 0;
/** A dragged element moves in steps of this many metres. */
const SNAP_DISTANCE = 0.1;
/** A dragged element is drawn where it was dropped for at most this long, while the reload is awaited. */
const RELOAD_TIMEOUT_MS = 1500;

export interface EditorSelection {
  id: string;
  inspection: Inspection;
}

export class Editor {
  selection: EditorSelection | undefined;
  /** While this is set, the next click places a pickup of this type instead of selecting an element. */
  pickupTypeToPlace: string | undefined;
  /** The gizmo moves this invisible object, because an instance in a batch is not an object of its own. */
  private readonly handle = new THREE.Object3D();
  private readonly outline = new THREE.LineSegments(
    new THREE.EdgesGeometry(new THREE.BoxGeometry()),
    new THREE.LineBasicMaterial({ color: "#ffe14d", depthTest: false }),
  );
  private readonly gizmo: TransformControls;
  private readonly selectionListeners: (() => void)[] = [];
  /** The element with this id has just been placed. It is selected when the next scene arrives. */
  private placedId: string | undefined;
  private dragStart = new THREE.Vector3();
  private releaseTimer = 0;

  constructor(
    private readonly game: Game,
    private readonly volumes: Volumes,
  ) {
    const { stage, connection } = game;
    const canvas = stage.renderer.domElement;
    this.gizmo = new TransformControls(stage.camera, canvas);
    this.gizmo.translationSnap = SNAP_DISTANCE;
    this.outline.visible = false;
    stage.scene.add(this.handle, this.outline, this.gizmo.getHelper());

    // A press that drags the gizmo must not also turn the camera.
    game.mayDrag = () => !this.gizmo.dragging;
    this.gizmo.addEventListener("mouseDown", () => this.startDrag());
    this.gizmo.addEventListener("mouseUp", () => this.endDrag());
    this.listenForClicks(canvas);
    addEventListener("keydown", ({ key }) => {
      if (key === "Escape") this.select(undefined);
    });
    connection.on("scene", () => this.syncAfterReload());
    game.onFrame(() => this.update());
  }

  /** Adds a listener that is called whenever the selection is set or cleared. */
  onSelect(listener: () => void): void {
    this.selectionListeners.push(listener);
  }

  get isSelectionEditable(): boolean {
    return this.selection?.inspection.readOnly === null;
  }

  /** Selects an element once the server has described it. Without an id, it clears the selection at once. */
  select(id: string | undefined): void {
    this.pickupTypeToPlace = undefined;
    if (id === undefined) {
      this.setSelection(undefined);
      return;
    }
    this.game.connection.design("inspect", { elementId: id }).then(
      (inspection) => this.setSelection({ id, inspection }),
      () => this.setSelection(undefined),
    );
  }

  /** Moves the free camera to where it sees the selection. */
  frameSelection(): void {
    if (!this.selectedElement) return;
    this.game.setFreeCamera(true);
    this.game.cameraRig.frameSphere(this.outline.position, this.outline.scale.length() / 2);
  }

  deleteSelection(): void {
    if (!this.selection) return;
    this.game.connection.design("delete", { elementId: this.selection.id }).catch(toastError);
  }

  undo(): void {
    this.game.connection.design("undo", {}).then((description) => toast(`Undone: ${description}`), toastError);
  }

  private get selectedElement(): Placed | undefined {
    if (!this.selection) return undefined;
    const { id } = this.selection;
    return this.game.elements.byId.get(id)?.element ?? this.volumes.findById(id);
  }

  private setSelection(selection: EditorSelection | undefined): void {
    this.selection = selection;
    for (const listener of this.selectionListeners) listener();
  }

  private listenForClicks(canvas: HTMLCanvasElement): void {
    let press: PointerEvent | undefined;
    canvas.addEventListener("pointerdown", (event) => {
      const mayBeClick = event.button === LEFT_BUTTON && !this.gizmo.dragging;
      press = mayBeClick ? event : undefined;
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!press) return;
      const distance = Math.hypot(event.x - press.x, event.y - press.y);
      if (distance < MAX_CLICK_PIXELS) this.handleClick(this.game.stage.raycasterAt(event));
    });
  }

  private handleClick(raycaster: THREE.Raycaster): void {
    if (this.pickupTypeToPlace !== undefined) {
      this.placePickup(this.pickupTypeToPlace, raycaster);
      return;
    }
    // On foot, a click locks the pointer for aiming, so it does not select.
    if (this.game.controls.locksPointerOnClick) return;
    this.select(this.pickId(raycaster));
  }

  /** Returns the id of the element or the volume that a click most likely meant. */
  private pickId(raycaster: THREE.Raycaster): string | undefined {
    const hits = this.game.elements.hits(raycaster);
    // A checkpoint's light is mostly air, so an element in it or behind it comes first, unless that is scenery.
    const nearestNonCheckpoint = hits.find(({ instance }) => instance.element.kind !== "checkpoint");
    let hit = hits[0];
    if (nearestNonCheckpoint && !isScenery(nearestNonCheckpoint)) hit = nearestNonCheckpoint;

    // A trigger volume comes before scenery, but after any other element.
    if (!hit || isScenery(hit)) {
      const volume = this.volumes.nearestHit(raycaster);
      if (volume) return volume.id;
    }
    return hit?.instance.element.id;
  }

  private placePickup(pickupType: string, raycaster: THREE.Raycaster): void {
    const ground = this.game.elements.hits(raycaster).find(isScenery);
    if (!ground) {
      toast("Click on the ground to place it");
      return;
    }
    this.game.connection.design("place", { pickupType, position: ground.point.toArray() }).then((id) => {
      this.placedId = id;
    }, toastError);
    this.select(undefined);
  }

  private update(): void {
    this.game.elements.showsDesignerMarkers = this.game.cameraRig.isFree;
    const element = this.selectedElement;
    this.outline.visible = element !== undefined;
    if (!element) {
      this.gizmo.detach();
      return;
    }
    this.updateGizmo(element);
    this.updateOutline(element);
  }

  private updateGizmo(element: Placed): void {
    // The gizmo stays at the element's authored position, even if a script has moved the element.
    const isDragged = this.game.elements.dragged !== undefined || this.gizmo.dragging;
    if (!isDragged) this.handle.position.copy(element.position);
    if (this.isSelectionEditable) this.gizmo.attach(this.handle);
    else this.gizmo.detach();
  }

  private updateOutline(element: Placed): void {
    const instance = this.game.elements.byId.get(element.id);
    if (instance) {
      this.outline.position.copy(instance.pose.position);
      this.outline.quaternion.copy(instance.pose.rotation);
    } else {
      // The selection is only a volume, so its outline goes with the gizmo.
      this.outline.position.copy(this.handle.position);
      this.outline.quaternion.copy(poseOf(element).rotation);
    }
    this.outline.scale.copy(sizeOf(element));
  }

  private startDrag(): void {
    clearTimeout(this.releaseTimer);
    this.dragStart = this.handle.position.clone();
    const element = this.selectedElement;
    // The position is the handle's own vector and not a copy, so the element is drawn wherever the gizmo goes.
    this.game.elements.dragged = element ? { index: element.index, position: this.handle.position } : undefined;
  }

  private endDrag(): void {
    const hasMoved = !this.dragStart.equals(this.handle.position);
    this.releaseTimer = window.setTimeout(() => this.releaseDraggedElement(), hasMoved ? RELOAD_TIMEOUT_MS : 0);
    if (!this.selection || !hasMoved) return;
    const move = { elementId: this.selection.id, from: this.dragStart.toArray(), to: this.handle.position.toArray() };
    this.game.connection.design("move", move).catch((error: unknown) => {
      this.releaseDraggedElement();
      toastError(error);
    });
  }

  /** Lets the dragged element be drawn where the scene says again. */
  private releaseDraggedElement(): void {
    this.game.elements.dragged = undefined;
  }

  private syncAfterReload(): void {
    if (!this.gizmo.dragging) this.releaseDraggedElement();
    const id = this.placedId ?? this.selection?.id;
    this.placedId = undefined;
    if (id !== undefined) this.select(id);
  }
}

/** Returns whether a hit is on scenery, such as the ground or a wall. */
function isScenery(hit: ElementHit): boolean {
  return hit.instance.element.kind === "object";
}

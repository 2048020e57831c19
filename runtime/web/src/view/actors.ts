// Vehicles and characters. They are instanced too, and their batches are filled afresh for every frame.

import * as THREE from "three";
import type { VehicleDefinition } from "../net/messages";
import type { VehicleState } from "../net/snapshot";
import type { Frame } from "../net/timeline";
import type { Assets } from "./assets";
import { Batch, type Tint, WHITE } from "./batch";
import { glass, paint } from "./materials";
import { type Model, car, models, person, rotor, wheel } from "./models";

/** What is drawn for a vehicle whose definition a reload has taken away. */
const UNKNOWN: VehicleDefinition = {
  id: "",
  drive: "wheels",
  size: { x: 1.8, y: 1.4, z: 4.4 },
  topSpeed: 40,
  model: "car",
  mesh: null,
};
const BURNT: Tint = [0.04, 0.035, 0.03, 1];
/** In radians: the front wheels at full lock, and a bike's lean. */
const LOCK = 0.45;
const LEAN = 0.5;

function matrix(
  position: THREE.Vector3Like,
  [x, y, z]: [number, number, number],
  scale: THREE.Vector3Like,
): THREE.Matrix4 {
  const rotation = new THREE.Quaternion().setFromEuler(new THREE.Euler(x, y, z, "YXZ"));
  return new THREE.Matrix4().compose(new THREE.Vector3().copy(position), rotation, new THREE.Vector3().copy(scale));
}

export class Actors extends THREE.Group {
  private definitions: VehicleDefinition[] = [];
  private readonly batches = new Map<unknown, Batch>();
  private readonly flame = new THREE.ConeGeometry(0.5, 1, 8).translate(0, 0.5, 0).rotateX(Math.PI / 2);
  /** Where each vehicle was in the last frame, and how far it has rolled, in metres. */
  private trips = new Map<number, { at: THREE.Vector3; rolled: number }>();

  constructor(private readonly assets: Assets) {
    super();
  }

  setDefinitions(definitions: VehicleDefinition[]): void {
    this.definitions = definitions;
    // Those of glTF files are kept by their address, which may have changed.
    const current = definitions.map(({ mesh }) => mesh && this.assets.urlOf(mesh));
    for (const [key, batch] of this.batches) {
      if (typeof key !== "string" || current.includes(key)) continue;
      batch.removeFromParent().release();
      this.batches.delete(key);
    }
  }

  definitionOf(vehicle: VehicleState): VehicleDefinition {
    return this.definitions[vehicle.definition] ?? UNKNOWN;
  }

  private batch(model: THREE.BufferGeometry | string, material: THREE.Material = paint): Batch {
    const key = typeof model === "string" ? this.assets.urlOf(model) : model;
    const known = this.batches.get(key);
    if (known) return known;
    const batch = new Batch(typeof model === "string" ? [] : [{ geometry: model, material }]);
    if (typeof model === "string") void this.assets.load(model, false).then((parts) => batch.setParts(parts));
    this.batches.set(key, batch);
    this.add(batch);
    return batch;
  }

  draw(frame: Frame): void {
    for (const batch of this.batches.values()) batch.resize(0);
    const earlier = this.trips;
    this.trips = new Map();
    for (const vehicle of frame.vehicles.values()) {
      const { at, rolled } = earlier.get(vehicle.id) ?? { at: vehicle.position, rolled: 0 };
      const advance = -vehicle.position.clone().sub(at).applyQuaternion(vehicle.rotation.clone().invert()).z;
      this.trips.set(vehicle.id, { at: vehicle.position, rolled: rolled + advance });
      this.drawVehicle(vehicle, rolled + advance, frame.time);
    }
    for (const { position, height, radius, health, player } of frame.characters.values()) {
      const { r, g, b } = new THREE.Color().setHSL((player * 0.381) % 1, 0.6, 0.5);
      const at = position.clone().setY(position.y + (health > 0 ? 0 : radius / 2));
      this.batch(person).push(
        matrix(at, [health > 0 ? 0 : Math.PI / 2, 0, 0], { x: radius * 2, y: height, z: radius * 2 }),
        [r, g, b, 1],
      );
    }
  }

  private drawVehicle(vehicle: VehicleState, rolled: number, seconds: number): void {
    const { size, mesh, model: name } = this.definitionOf(vehicle);
    const model = models[name] ?? car;
    const body = new THREE.Matrix4().compose(vehicle.position, vehicle.rotation, new THREE.Vector3(1, 1, 1));
    if (model.open && mesh === null) {
      // It leans about the line on which its tyres stand.
      body.multiply(matrix({ x: 0, y: -size.y / 2, z: 0 }, [0, 0, -vehicle.steering * LEAN], { x: 1, y: 1, z: 1 }));
      body.multiply(new THREE.Matrix4().makeTranslation(0, size.y / 2, 0));
    }
    const part = (
      batch: Batch,
      at: THREE.Vector3Like,
      turn: [number, number, number],
      scale: THREE.Vector3Like,
      tint: Tint,
      glow = 0,
    ): void => {
      batch.push(matrix(new THREE.Vector3().copy(at).multiply(size), turn, scale).premultiply(body), tint, [
        glow,
        0,
        0,
        0,
      ]);
    };
    const { r, g, b } = new THREE.Color(vehicle.color);
    const [color, trim]: [Tint, Tint] = vehicle.health > 0 ? [[r, g, b, 1], WHITE] : [BURNT, [0.25, 0.25, 0.25, 1]];

    if (vehicle.boosting) {
      const length = size.z * (0.4 + 0.08 * Math.sin(seconds * 70));
      for (const x of [-0.25, 0.25])
        part(
          this.batch(this.flame, glass),
          { x, y: -0.2, z: 0.5 },
          [0, 0, 0],
          { x: 0.35, y: 0.35, z: length },
          [0.15, 0.55, 1, 0.8],
          2.5,
        );
    }
    if (mesh !== null) {
      this.batch(mesh).push(body, trim);
      return;
    }
    part(this.batch(model.paint), new THREE.Vector3(), [0, 0, 0], size, color);
    part(this.batch(model.trim), new THREE.Vector3(), [0, 0, 0], size, trim);
    const diameter = model.wheelSize * size.y;
    for (const [x, z] of model.wheels) {
      const turn: [number, number, number] = [(-2 * rolled) / diameter, z < 0 ? -vehicle.steering * LOCK : 0, 0];
      part(
        this.batch(wheel),
        { x, y: model.wheelSize / 2 - 0.5, z },
        turn,
        { x: diameter * 0.38, y: diameter, z: diameter },
        trim,
      );
    }
    if (model.rotor)
      part(
        this.batch(rotor),
        model.rotor.at,
        rotorTurn(model.rotor, vehicle, seconds),
        new THREE.Vector3().setScalar(model.rotor.span * size.z),
        trim,
      );
    if (model.open && vehicle.driver)
      part(this.batch(person), { x: 0, y: -0.25, z: 0.2 }, [-0.5, 0, 0], { x: 0.65, y: 1.45, z: 0.65 }, color);
  }
}

function rotorTurn(
  { axis }: NonNullable<Model["rotor"]>,
  { driver, health }: VehicleState,
  seconds: number,
): [number, number, number] {
  const angle = driver && health > 0 ? seconds * 23 : 0.5;
  return axis === "y" ? [0, angle, 0] : [0, 0, angle];
}

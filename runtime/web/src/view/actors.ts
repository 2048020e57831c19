// Vehicles.

import * as THREE from "three";
import type { VehicleDefinition } from "../net/messages";
import type { VehicleState } from "../net/snapshot";
import type { Frame } from "../net/timeline";
import { type Batch, type Tint, WHITE } from "./batch";
import { glass } from "./materials";
import { type Model, car, models, person, rotor, wheel } from "./models";
import { Puppets, matrix } from "./puppets";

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

export class Actors extends Puppets {
  private definitions: VehicleDefinition[] = [];
  private readonly flame = new THREE.ConeGeometry(0.5, 1, 8).translate(0, 0.5, 0).rotateX(Math.PI / 2);
  /** Where each vehicle was in the last frame, and how far it has rolled, in metres. */
  private trips = new Map<number, { at: THREE.Vector3; rolled: number }>();

  setDefinitions(definitions: VehicleDefinition[]): void {
    this.definitions = definitions;
    this.keepMeshes(definitions);
  }

  definitionOf(vehicle: VehicleState): VehicleDefinition {
    return this.definitions[vehicle.definition] ?? UNKNOWN;
  }

  draw(frame: Frame): void {
    this.empty();
    const earlier = this.trips;
    this.trips = new Map();
    for (const vehicle of frame.vehicles.values()) {
      const { at, rolled } = earlier.get(vehicle.id) ?? { at: vehicle.position, rolled: 0 };
      const advance = -vehicle.position.clone().sub(at).applyQuaternion(vehicle.rotation.clone().invert()).z;
      this.trips.set(vehicle.id, { at: vehicle.position, rolled: rolled + advance });
      this.drawVehicle(vehicle, rolled + advance, frame.time);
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

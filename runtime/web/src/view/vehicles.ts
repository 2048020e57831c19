// This module draws the vehicles.

import * as THREE from "three";
import type { Vector, VehicleInfo, VehicleView } from "../net/messages";
import type { Frame } from "../net/timeline";
import { type Tint, WHITE, emissiveLook } from "./batch";
import { DynamicBatches } from "./dynamicBatches";
import { glass } from "./materials";
import { type EulerAngles, NO_ROTATION, ORIGIN, UNIT_SCALE, composeMatrix, uniformScale } from "./transforms";
import { type Rotor, type VehicleModel, car, rider, rotorBlade, vehicleModels, wheel } from "./vehicleModels";

/** This definition is used for a vehicle whose own definition a reload has removed. */
const FALLBACK_DEFINITION: VehicleInfo = {
  id: "",
  drive: "wheels",
  size: { x: 1.8, y: 1.4, z: 4.4 },
  topSpeed: 40,
  model: "car",
  mesh: null,
};

const WRECKED_PAINT: Tint = [0.04, 0.035, 0.03, 1];
const WRECKED_TRIM: Tint = [0.25, 0.25, 0.25, 1];
const FLAME_TINT: Tint = [0.15, 0.55, 1, 0.8];
const FLAME_LOOK = emissiveLook(2.5);

/** At full steering, the front wheels turn and a bike leans by these angles, in radians. */
const MAX_STEERING_ANGLE = 0.45;
const MAX_LEAN_ANGLE = 0.5;
/** A wheel's width is this fraction of its diameter. */
const WHEEL_WIDTH = 0.38;
/** A rotor turns at this speed, in radians a second. */
const ROTOR_SPEED = 23;
/** A rotor stands still at this angle, in radians. */
const ROTOR_REST_ANGLE = 0.5;

/** An odometer tracks how far a vehicle has rolled, which decides the angle of its wheels. */
interface Odometer {
  position: THREE.Vector3;
  /** The distance is in metres. Reversing lowers it. */
  distance: number;
}

/** A chassis is what a vehicle's parts are placed on. */
interface Chassis {
  matrix: THREE.Matrix4;
  size: Vector;
}

export class Vehicles extends DynamicBatches {
  private definitions: VehicleInfo[] = [];
  private readonly flameGeometry = new THREE.ConeGeometry(0.5, 1, 8).translate(0, 0.5, 0).rotateX(Math.PI / 2);
  private odometers = new Map<number, Odometer>();

  setDefinitions(definitions: VehicleInfo[]): void {
    this.definitions = definitions;
    this.removeUnusedAssets(definitions);
  }

  definitionOf(vehicle: VehicleView): VehicleInfo {
    return this.definitions[vehicle.definition] ?? FALLBACK_DEFINITION;
  }

  draw(frame: Frame): void {
    this.clearInstances();
    // The map is built again for each frame, so that vehicles that are gone drop out of it.
    const previousOdometers = this.odometers;
    this.odometers = new Map();
    for (const vehicle of frame.vehicles.values()) {
      const odometer = advanceOdometer(previousOdometers.get(vehicle.id), vehicle);
      this.odometers.set(vehicle.id, odometer);
      this.drawVehicle(vehicle, odometer.distance, frame.time);
    }
  }

  private drawVehicle(vehicle: VehicleView, distance: number, matchTime: number): void {
    const definition = this.definitionOf(vehicle);
    const { size, mesh } = definition;
    const model = vehicleModels[definition.model] ?? car;
    const chassis = { matrix: new THREE.Matrix4().compose(vehicle.position, vehicle.rotation, UNIT_SCALE), size };
    if (model.hasRider && mesh === null) leanIntoTurn(chassis, vehicle.steering);

    if (vehicle.boosting) this.drawNitroFlames(chassis, matchTime);
    const trimTint = trimTintOf(vehicle);
    if (mesh !== null) {
      this.assetBatch(mesh).push(chassis.matrix, trimTint);
      return;
    }

    const paintTint = paintTintOf(vehicle);
    const bodyMatrix = partMatrix(chassis, ORIGIN, NO_ROTATION, size);
    this.geometryBatch(model.paint).push(bodyMatrix, paintTint);
    this.geometryBatch(model.trim).push(bodyMatrix, trimTint);
    this.drawWheels(chassis, model, vehicle, distance);
    if (model.rotor) this.drawRotor(chassis, model.rotor, vehicle, matchTime);
    if (model.hasRider && vehicle.driver !== 0) this.drawRider(chassis, paintTint);
  }

  private drawNitroFlames(chassis: Chassis, matchTime: number): void {
    const flicker = 0.08 * Math.sin(matchTime * 70);
    const scale = { x: 0.35, y: 0.35, z: chassis.size.z * (0.4 + flicker) };
    for (const x of [-0.25, 0.25]) {
      const matrix = partMatrix(chassis, { x, y: -0.2, z: 0.5 }, NO_ROTATION, scale);
      this.geometryBatch(this.flameGeometry, glass).push(matrix, FLAME_TINT, FLAME_LOOK);
    }
  }

  private drawWheels(chassis: Chassis, model: VehicleModel, vehicle: VehicleView, distance: number): void {
    const diameter = model.wheelSize * chassis.size.y;
    const scale = { x: diameter * WHEEL_WIDTH, y: diameter, z: diameter };
    const spinAngle = (-2 * distance) / diameter;
    // The wheels touch the bottom of the model's box, which is at -0.5.
    const y = model.wheelSize / 2 - 0.5;
    for (const { x, z } of model.wheels) {
      const isFrontWheel = z < 0;
      const steeringAngle = isFrontWheel ? -vehicle.steering * MAX_STEERING_ANGLE : 0;
      const matrix = partMatrix(chassis, { x, y, z }, [spinAngle, steeringAngle, 0], scale);
      this.geometryBatch(wheel).push(matrix, trimTintOf(vehicle));
    }
  }

  private drawRotor(chassis: Chassis, rotor: Rotor, vehicle: VehicleView, matchTime: number): void {
    const isRunning = vehicle.driver !== 0 && vehicle.health > 0;
    const angle = isRunning ? matchTime * ROTOR_SPEED : ROTOR_REST_ANGLE;
    const rotation: EulerAngles = rotor.axis === "y" ? [0, angle, 0] : [0, 0, angle];
    const matrix = partMatrix(chassis, rotor.position, rotation, uniformScale(rotor.span * chassis.size.z));
    this.geometryBatch(rotorBlade).push(matrix, trimTintOf(vehicle));
  }

  private drawRider(chassis: Chassis, tint: Tint): void {
    const seat = { x: 0, y: -0.25, z: 0.2 };
    const forwardLean: EulerAngles = [-0.5, 0, 0];
    const scale = { x: 0.65, y: 1.45, z: 0.65 };
    this.geometryBatch(rider).push(partMatrix(chassis, seat, forwardLean, scale), tint);
  }
}

function advanceOdometer(previous: Odometer | undefined, { position, rotation }: VehicleView): Odometer {
  if (!previous) return { position, distance: 0 };
  const localMovement = position.clone().sub(previous.position).applyQuaternion(rotation.clone().invert());
  // A vehicle's nose points along -Z.
  return { position, distance: previous.distance - localMovement.z };
}

/** Rolls a chassis about the line on which its tyres touch the ground. */
function leanIntoTurn({ matrix, size }: Chassis, steering: number): void {
  const ground = { x: 0, y: -size.y / 2, z: 0 };
  matrix.multiply(composeMatrix(ground, [0, 0, -steering * MAX_LEAN_ANGLE], UNIT_SCALE));
  matrix.multiply(new THREE.Matrix4().makeTranslation(0, size.y / 2, 0));
}

/** Returns the world matrix of a part. `position` is in fractions of the vehicle's size, and `scale` is in metres. */
function partMatrix(
  chassis: Chassis,
  position: THREE.Vector3Like,
  rotation: EulerAngles,
  scale: THREE.Vector3Like,
): THREE.Matrix4 {
  const offset = new THREE.Vector3().copy(position).multiply(chassis.size);
  return composeMatrix(offset, rotation, scale).premultiply(chassis.matrix);
}

function paintTintOf(vehicle: VehicleView): Tint {
  if (vehicle.health <= 0) return WRECKED_PAINT;
  const color = new THREE.Color(vehicle.color);
  return [color.r, color.g, color.b, 1];
}

function trimTintOf(vehicle: VehicleView): Tint {
  return vehicle.health > 0 ? WHITE : WRECKED_TRIM;
}

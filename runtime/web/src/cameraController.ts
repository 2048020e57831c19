// The camera controller decides in each frame what the camera follows, and turns the camera and the player's aim.

import * as THREE from "three";
import type { Game } from "./game";
import type { CharacterView, VehicleView } from "./net/messages";
import type { Frame } from "./net/timeline";
import type { YawPitch } from "./numbers";
import type { ChaseTarget } from "./view/cameraRig";

/** A dead player sees their own body for this long before the camera moves to a teammate. */
const DEATH_VIEW_SECONDS = 1.5;
/** A snapshot does not give the free space behind a teammate, so the camera assumes this much, in metres. */
const TEAMMATE_CLEARANCE = 3;
/** A spectator's camera chases a point this many metres above a character's feet. */
const SPECTATED_HEIGHT = 1;

export class CameraController {
  /** A spectator follows the player with this id. Without one, it follows the first player that it finds. */
  spectatedPlayerId: number | undefined;
  /** The camera follows this teammate while the player is dead, or waits for the next round. */
  watchedTeammate: CharacterView | undefined;
  /** In a first-person view, the camera looks through the eyes of this character. */
  firstPersonCharacter: CharacterView | undefined;
  /** The player's character was last seen alive at this match time, in seconds. */
  private lastAliveTime = 0;

  constructor(private readonly game: Game) {}

  update(frame: Frame | undefined, seconds: number): void {
    const { cameraRig, controls, stage } = this.game;
    const look = controls.takeLookDelta(seconds);
    const character = this.chooseCharacter(frame);
    controls.locksPointerOnClick = character !== undefined;
    this.firstPersonCharacter = character && this.isFirstPerson(character) ? character : undefined;

    if (cameraRig.isFree) {
      this.updateFreeCamera(look, seconds);
    } else if (this.watchedTeammate) {
      this.updateTeammateCamera(this.watchedTeammate, seconds);
    } else if (character) {
      this.updateOwnCharacterCamera(character, look, seconds);
    } else {
      this.updateChaseCamera(frame, look, seconds);
    }
    stage.camera.updateMatrixWorld();
  }

  /** Updates `watchedTeammate`, and returns the character that the on-foot camera follows, if there is one. */
  private chooseCharacter(frame: Frame | undefined): CharacterView | undefined {
    if (!frame || this.game.cameraRig.isFree) {
      this.watchedTeammate = undefined;
      return undefined;
    }
    const own = this.game.timeline.newest?.character;
    if (own && own.health > 0) this.lastAliveTime = frame.time;
    const showsOwnCharacter = own !== undefined && frame.time - this.lastAliveTime < DEATH_VIEW_SECONDS;
    this.watchedTeammate = showsOwnCharacter ? undefined : this.findLivingTeammate(frame);
    return this.watchedTeammate ?? this.game.ownCharacter;
  }

  private findLivingTeammate(frame: Frame): CharacterView | undefined {
    const players = this.game.status?.players ?? [];
    const team = players.find(({ id }) => id === this.game.playerId)?.team ?? null;
    if (team === null) return undefined;
    const teammateIds = new Set(players.filter((player) => player.team === team).map(({ id }) => id));
    return [...frame.characters.values()].find(({ player, health }) => teammateIds.has(player) && health > 0);
  }

  private isFirstPerson(character: CharacterView): boolean {
    return this.game.characters.bodyOf(character).firstPerson && character.posture !== "down";
  }

  private updateFreeCamera(look: YawPitch, seconds: number): void {
    const { cameraRig, controls } = this.game;
    if (document.pointerLockElement) document.exitPointerLock();
    cameraRig.turn(look);
    const move = new THREE.Vector3(controls.right, controls.up, -controls.forward);
    cameraRig.updateFree(move, controls.isShiftDown, seconds);
  }

  private updateTeammateCamera(teammate: CharacterView, seconds: number): void {
    const { cameraRig, characters } = this.game;
    const aim = { yaw: teammate.yaw, pitch: teammate.pitch };
    const clearance = this.firstPersonCharacter ? 0 : TEAMMATE_CLEARANCE;
    cameraRig.updateOnFoot(teammate.position, characters.eyeHeightOf(teammate), aim, clearance, seconds);
  }

  private updateOwnCharacterCamera(character: CharacterView, look: YawPitch, seconds: number): void {
    const { cameraRig, characters, controls, status, timeline } = this.game;
    if (status?.rerunning) {
      // Recorded inputs are playing, so the aim comes from the character and not from the player.
      controls.aim = { yaw: character.yaw, pitch: character.pitch };
    } else {
      controls.updateOnFootAim(look, seconds);
    }
    const spaceBehind = timeline.newest?.character?.room ?? 0;
    const clearance = this.firstPersonCharacter ? 0 : spaceBehind;
    cameraRig.updateOnFoot(character.position, characters.eyeHeightOf(character), controls.aim, clearance, seconds);
  }

  private updateChaseCamera(frame: Frame | undefined, look: YawPitch, seconds: number): void {
    const { cameraRig, controls } = this.game;
    // In an aircraft, looking moves the aim. Otherwise it orbits the camera.
    const isFlying = controls.mode === "air";
    if (!isFlying) cameraRig.turn(look);
    if (!frame) return;
    const target = this.findChaseTarget(frame);
    if (!target) return;

    if (isFlying) controls.updateAircraftAim(target.yaw, look, seconds);
    else controls.aim = { yaw: target.yaw, pitch: 0 };
    const isOrbiting = controls.isLooking && !isFlying;
    cameraRig.updateChase(target, seconds, isOrbiting);
  }

  /** Returns the player's own vehicle. For a spectator, it returns another player's vehicle, or else character. */
  private findChaseTarget(frame: Frame): ChaseTarget | undefined {
    const isSpectator = this.game.timeline.newest?.character === undefined;
    if (!isSpectator) {
      const { ownVehicle } = this.game;
      return ownVehicle ? this.vehicleTarget(ownVehicle) : undefined;
    }
    for (const vehicle of frame.vehicles.values()) {
      if (this.isSpectated(vehicle.driver)) return this.vehicleTarget(vehicle);
    }
    for (const character of frame.characters.values()) {
      if (this.isSpectated(character.player)) return characterTarget(character);
    }
    return undefined;
  }

  private isSpectated(playerId: number): boolean {
    // The id 0 stands for no player.
    if (playerId === 0) return false;
    return this.spectatedPlayerId === undefined || playerId === this.spectatedPlayerId;
  }

  private vehicleTarget(vehicle: VehicleView): ChaseTarget {
    const angles = new THREE.Euler().setFromQuaternion(vehicle.rotation, "YXZ");
    const { size } = this.game.vehicles.definitionOf(vehicle);
    return {
      position: vehicle.position,
      yaw: angles.y,
      pitch: angles.x,
      length: Math.max(size.z, size.x),
      height: size.y,
      speed: this.game.timeline.newest?.speed ?? 0,
    };
  }
}

function characterTarget(character: CharacterView): ChaseTarget {
  const position = character.position.clone();
  position.y += SPECTATED_HEIGHT;
  return { position, yaw: character.yaw, pitch: 0, length: 0, height: 0, speed: 0 };
}

---@meta
-- This file is generated from the runtime's declarations.

---@class Event
---@field name string
---@field tick integer

---@class CancellableEvent: Event
---@field cancelled boolean? Whether an earlier handler has cancelled it.
---@field cancel fun(self: CancellableEvent) Leaves everything as it was.

---An eligible vehicle touched a race pickup.
---@class MapRacePickupHitEvent: CancellableEvent
---@field pickupId string
---@field pickupType string
---@field player Player
---@field vehicle Vehicle

---A race pickup's effects have been applied. It has a `respawnTick` if it returns at a known tick.
---@class MapRacePickupConsumedEvent: Event
---@field pickupId string
---@field pickupType string
---@field player Player
---@field vehicle Vehicle
---@field effect { amount: number?, vehicleId: string? }
---@field respawnTick integer?

---A race pickup is back. The event has a `player` if the pickup's scope is `player`.
---@class MapRacePickupRespawnedEvent: Event
---@field pickupId string
---@field pickupType string
---@field player Player?

---A player passed its next checkpoint. The event comes after the checkpoint's vehicle change.
---@class MapCheckpointHitEvent: Event
---@field checkpointId string
---@field isGoal boolean
---@field player Player
---@field vehicle Vehicle

---Something entered a marker.
---@class MapMarkerHitEvent: Event
---@field markerId string
---@field player Player?
---@field character Character?
---@field vehicle Vehicle?

---Something left a marker.
---@class MapMarkerLeftEvent: Event
---@field markerId string
---@field player Player?
---@field character Character?
---@field vehicle Vehicle?

---An eligible character reached an item.
---@class MapItemHitEvent: CancellableEvent
---@field itemId string
---@field classname string
---@field player Player?
---@field character Character

---An item's effects have been applied. It has a `respawnTick` if it returns at a known tick.
---@class MapItemConsumedEvent: Event
---@field itemId string
---@field classname string
---@field player Player?
---@field character Character
---@field respawnTick integer?

---An item is back.
---@class MapItemRespawnedEvent: Event
---@field itemId string
---@field classname string

---Something passed a teleport.
---@class MapTeleportedEvent: Event
---@field elementId string
---@field player Player?
---@field character Character?
---@field vehicle Vehicle?

---A door or a container was opened.
---@class MapOpenedEvent: Event
---@field elementId string
---@field character Character?
---@field player Player?

---A door or a container was closed.
---@class MapClosedEvent: Event
---@field elementId string
---@field character Character?
---@field player Player?

---A character tried a door or a container that is locked.
---@class MapFoundLockedEvent: Event
---@field elementId string
---@field character Character
---@field player Player?

---A player joined.
---@class PlayerJoinedEvent: Event
---@field player Player

---A player is leaving, and can still be read.
---@class PlayerLeftEvent: Event
---@field player Player

---A player got a new character.
---@class PlayerSpawnedEvent: Event
---@field player Player

---A player pressed a button.
---@class PlayerPressedEvent: Event
---@field player Player
---@field button Button

---A player released a button.
---@class PlayerReleasedEvent: Event
---@field player Player
---@field button Button

---The action key has come to offer a player a swap.
---@class PlayerSwapPromptEvent: Event
---@field player Player
---@field weapon string

---A vehicle appeared.
---@class VehicleSpawnedEvent: Event
---@field vehicle Vehicle
---@field player Player?

---A vehicle became another kind.
---@class VehicleChangedEvent: Event
---@field vehicle Vehicle
---@field player Player?
---@field from string
---@field to string

---A vehicle is about to lose health. In a collision the attacker is the other player, or its vehicle if no player drives that.
---@class VehicleDamageEvent: CancellableEvent
---@field vehicle Vehicle
---@field player Player?
---@field amount number
---@field attacker Player|Character|Vehicle?
---@field cause string

---A vehicle lost health.
---@class VehicleDamagedEvent: Event
---@field vehicle Vehicle
---@field player Player?
---@field amount number
---@field attacker Player|Character|Vehicle?
---@field cause string

---A vehicle's health reached zero. The cause is `impact`, `fall`, `crush`, `script`, or what `damage` was given.
---@class VehicleWreckedEvent: Event
---@field vehicle Vehicle
---@field player Player?
---@field attacker Player|Character|Vehicle?
---@field cause string

---Someone took or left the wheel. `from` and `to` are the old and the new driver.
---@class VehicleDriverChangedEvent: Event
---@field vehicle Vehicle
---@field player Player?
---@field character Character?
---@field from Character?
---@field to Character?

---A character picked a vehicle's lock.
---@class VehicleUnlockedEvent: Event
---@field vehicle Vehicle
---@field player Player?
---@field character Character

---A garage repaired a vehicle, and gave it a new colour.
---@class VehicleResprayedEvent: Event
---@field vehicle Vehicle
---@field player Player?
---@field character Character
---@field elementId string

---A garage is storing a vehicle, which goes after the handlers.
---@class VehicleStoredEvent: Event
---@field vehicle Vehicle
---@field player Player?
---@field character Character
---@field elementId string

---A character is about to lose health.
---@class CharacterDamageEvent: CancellableEvent
---@field character Character
---@field player Player?
---@field amount number
---@field attacker Player|Character|Vehicle?
---@field cause string

---A character lost health.
---@class CharacterDamagedEvent: Event
---@field character Character
---@field player Player?
---@field amount number
---@field attacker Player|Character|Vehicle?
---@field cause string

---A character's health reached zero.
---@class CharacterDiedEvent: Event
---@field character Character
---@field player Player?
---@field attacker Player|Character|Vehicle?
---@field cause string

---The runtime brought a dead character back.
---@class CharacterRespawnedEvent: Event
---@field character Character
---@field player Player?

---A character was knocked down.
---@class CharacterKnockedDownEvent: Event
---@field character Character
---@field player Player?
---@field status Status?

---A character got up again.
---@class CharacterStoodUpEvent: Event
---@field character Character
---@field player Player?

---A character fired a weapon.
---@class CharacterFiredEvent: Event
---@field character Character
---@field player Player?
---@field weapon string

---A character is about to go for a seat by the action key.
---@class CharacterEnterEvent: CancellableEvent
---@field character Character
---@field player Player?
---@field vehicle Vehicle
---@field seat integer

---A character is about to leave its seat by the action key.
---@class CharacterExitEvent: CancellableEvent
---@field character Character
---@field player Player?
---@field vehicle Vehicle
---@field seat integer

---A driver is being pulled out. `character` and `player` are the driver's.
---@class CharacterCarjackedEvent: Event
---@field character Character
---@field player Player?
---@field attacker Player|Character|Vehicle
---@field vehicle Vehicle

---A character took a seat.
---@class CharacterEnteredEvent: Event
---@field character Character
---@field player Player?
---@field vehicle Vehicle
---@field seat integer

---A character left its seat.
---@class CharacterExitedEvent: Event
---@field character Character
---@field player Player?
---@field vehicle Vehicle
---@field seat integer

---A round began. The event comes for round 1 too, after `mod:started`.
---@class GameRoundStartedEvent: Event
---@field round integer

---The tick is done, apart from this.
---@class GameTickEvent: Event

---The server is ending the match, which is no longer live. A gametype answers with `Game.finish`, and the result gets `timedOut = true`.
---@class GameTimeUpEvent: Event

---A script called `Game.finish`.
---@class GameFinishedEvent: Event
---@field result any

---This mod has loaded. Only it gets the event, after each load.
---@class ModStartedEvent: Event
---@field reloaded boolean

---A mod was added, changed or removed.
---@class ModReloadedEvent: Event
---@field mod string

---A reload failed, and the old version plays on.
---@class ModReloadFailedEvent: Event
---@field mod string?
---@field message string

---A script failed at a place where it had not failed before.
---@class ModErrorEvent: Event
---@field mod string
---@field message string

---@class EventsApi
---Calls a function for every event of a name, which may end in `*`. The filter may be left
---out, and is a table of fields that must be equal. It fails for a name or a field that the
---runtime's events do not have.
---
---```lua
---Events.on("map:marker_hit", { markerId = "finish" }, function(e)
---  print(e.player)
---end)
---```
---@field on fun(name: "map:race_pickup_hit", handler: fun(e: MapRacePickupHitEvent)): Subscription
---@field on fun(name: "map:race_pickup_hit", filter: table, handler: fun(e: MapRacePickupHitEvent)): Subscription
---@field on fun(name: "map:race_pickup_consumed", handler: fun(e: MapRacePickupConsumedEvent)): Subscription
---@field on fun(name: "map:race_pickup_consumed", filter: table, handler: fun(e: MapRacePickupConsumedEvent)): Subscription
---@field on fun(name: "map:race_pickup_respawned", handler: fun(e: MapRacePickupRespawnedEvent)): Subscription
---@field on fun(name: "map:race_pickup_respawned", filter: table, handler: fun(e: MapRacePickupRespawnedEvent)): Subscription
---@field on fun(name: "map:checkpoint_hit", handler: fun(e: MapCheckpointHitEvent)): Subscription
---@field on fun(name: "map:checkpoint_hit", filter: table, handler: fun(e: MapCheckpointHitEvent)): Subscription
---@field on fun(name: "map:marker_hit", handler: fun(e: MapMarkerHitEvent)): Subscription
---@field on fun(name: "map:marker_hit", filter: table, handler: fun(e: MapMarkerHitEvent)): Subscription
---@field on fun(name: "map:marker_left", handler: fun(e: MapMarkerLeftEvent)): Subscription
---@field on fun(name: "map:marker_left", filter: table, handler: fun(e: MapMarkerLeftEvent)): Subscription
---@field on fun(name: "map:item_hit", handler: fun(e: MapItemHitEvent)): Subscription
---@field on fun(name: "map:item_hit", filter: table, handler: fun(e: MapItemHitEvent)): Subscription
---@field on fun(name: "map:item_consumed", handler: fun(e: MapItemConsumedEvent)): Subscription
---@field on fun(name: "map:item_consumed", filter: table, handler: fun(e: MapItemConsumedEvent)): Subscription
---@field on fun(name: "map:item_respawned", handler: fun(e: MapItemRespawnedEvent)): Subscription
---@field on fun(name: "map:item_respawned", filter: table, handler: fun(e: MapItemRespawnedEvent)): Subscription
---@field on fun(name: "map:teleported", handler: fun(e: MapTeleportedEvent)): Subscription
---@field on fun(name: "map:teleported", filter: table, handler: fun(e: MapTeleportedEvent)): Subscription
---@field on fun(name: "map:opened", handler: fun(e: MapOpenedEvent)): Subscription
---@field on fun(name: "map:opened", filter: table, handler: fun(e: MapOpenedEvent)): Subscription
---@field on fun(name: "map:closed", handler: fun(e: MapClosedEvent)): Subscription
---@field on fun(name: "map:closed", filter: table, handler: fun(e: MapClosedEvent)): Subscription
---@field on fun(name: "map:found_locked", handler: fun(e: MapFoundLockedEvent)): Subscription
---@field on fun(name: "map:found_locked", filter: table, handler: fun(e: MapFoundLockedEvent)): Subscription
---@field on fun(name: "player:joined", handler: fun(e: PlayerJoinedEvent)): Subscription
---@field on fun(name: "player:joined", filter: table, handler: fun(e: PlayerJoinedEvent)): Subscription
---@field on fun(name: "player:left", handler: fun(e: PlayerLeftEvent)): Subscription
---@field on fun(name: "player:left", filter: table, handler: fun(e: PlayerLeftEvent)): Subscription
---@field on fun(name: "player:spawned", handler: fun(e: PlayerSpawnedEvent)): Subscription
---@field on fun(name: "player:spawned", filter: table, handler: fun(e: PlayerSpawnedEvent)): Subscription
---@field on fun(name: "player:pressed", handler: fun(e: PlayerPressedEvent)): Subscription
---@field on fun(name: "player:pressed", filter: table, handler: fun(e: PlayerPressedEvent)): Subscription
---@field on fun(name: "player:released", handler: fun(e: PlayerReleasedEvent)): Subscription
---@field on fun(name: "player:released", filter: table, handler: fun(e: PlayerReleasedEvent)): Subscription
---@field on fun(name: "player:swap_prompt", handler: fun(e: PlayerSwapPromptEvent)): Subscription
---@field on fun(name: "player:swap_prompt", filter: table, handler: fun(e: PlayerSwapPromptEvent)): Subscription
---@field on fun(name: "vehicle:spawned", handler: fun(e: VehicleSpawnedEvent)): Subscription
---@field on fun(name: "vehicle:spawned", filter: table, handler: fun(e: VehicleSpawnedEvent)): Subscription
---@field on fun(name: "vehicle:changed", handler: fun(e: VehicleChangedEvent)): Subscription
---@field on fun(name: "vehicle:changed", filter: table, handler: fun(e: VehicleChangedEvent)): Subscription
---@field on fun(name: "vehicle:damage", handler: fun(e: VehicleDamageEvent)): Subscription
---@field on fun(name: "vehicle:damage", filter: table, handler: fun(e: VehicleDamageEvent)): Subscription
---@field on fun(name: "vehicle:damaged", handler: fun(e: VehicleDamagedEvent)): Subscription
---@field on fun(name: "vehicle:damaged", filter: table, handler: fun(e: VehicleDamagedEvent)): Subscription
---@field on fun(name: "vehicle:wrecked", handler: fun(e: VehicleWreckedEvent)): Subscription
---@field on fun(name: "vehicle:wrecked", filter: table, handler: fun(e: VehicleWreckedEvent)): Subscription
---@field on fun(name: "vehicle:driver_changed", handler: fun(e: VehicleDriverChangedEvent)): Subscription
---@field on fun(name: "vehicle:driver_changed", filter: table, handler: fun(e: VehicleDriverChangedEvent)): Subscription
---@field on fun(name: "vehicle:unlocked", handler: fun(e: VehicleUnlockedEvent)): Subscription
---@field on fun(name: "vehicle:unlocked", filter: table, handler: fun(e: VehicleUnlockedEvent)): Subscription
---@field on fun(name: "vehicle:resprayed", handler: fun(e: VehicleResprayedEvent)): Subscription
---@field on fun(name: "vehicle:resprayed", filter: table, handler: fun(e: VehicleResprayedEvent)): Subscription
---@field on fun(name: "vehicle:stored", handler: fun(e: VehicleStoredEvent)): Subscription
---@field on fun(name: "vehicle:stored", filter: table, handler: fun(e: VehicleStoredEvent)): Subscription
---@field on fun(name: "character:damage", handler: fun(e: CharacterDamageEvent)): Subscription
---@field on fun(name: "character:damage", filter: table, handler: fun(e: CharacterDamageEvent)): Subscription
---@field on fun(name: "character:damaged", handler: fun(e: CharacterDamagedEvent)): Subscription
---@field on fun(name: "character:damaged", filter: table, handler: fun(e: CharacterDamagedEvent)): Subscription
---@field on fun(name: "character:died", handler: fun(e: CharacterDiedEvent)): Subscription
---@field on fun(name: "character:died", filter: table, handler: fun(e: CharacterDiedEvent)): Subscription
---@field on fun(name: "character:respawned", handler: fun(e: CharacterRespawnedEvent)): Subscription
---@field on fun(name: "character:respawned", filter: table, handler: fun(e: CharacterRespawnedEvent)): Subscription
---@field on fun(name: "character:knocked_down", handler: fun(e: CharacterKnockedDownEvent)): Subscription
---@field on fun(name: "character:knocked_down", filter: table, handler: fun(e: CharacterKnockedDownEvent)): Subscription
---@field on fun(name: "character:stood_up", handler: fun(e: CharacterStoodUpEvent)): Subscription
---@field on fun(name: "character:stood_up", filter: table, handler: fun(e: CharacterStoodUpEvent)): Subscription
---@field on fun(name: "character:fired", handler: fun(e: CharacterFiredEvent)): Subscription
---@field on fun(name: "character:fired", filter: table, handler: fun(e: CharacterFiredEvent)): Subscription
---@field on fun(name: "character:enter", handler: fun(e: CharacterEnterEvent)): Subscription
---@field on fun(name: "character:enter", filter: table, handler: fun(e: CharacterEnterEvent)): Subscription
---@field on fun(name: "character:exit", handler: fun(e: CharacterExitEvent)): Subscription
---@field on fun(name: "character:exit", filter: table, handler: fun(e: CharacterExitEvent)): Subscription
---@field on fun(name: "character:carjacked", handler: fun(e: CharacterCarjackedEvent)): Subscription
---@field on fun(name: "character:carjacked", filter: table, handler: fun(e: CharacterCarjackedEvent)): Subscription
---@field on fun(name: "character:entered", handler: fun(e: CharacterEnteredEvent)): Subscription
---@field on fun(name: "character:entered", filter: table, handler: fun(e: CharacterEnteredEvent)): Subscription
---@field on fun(name: "character:exited", handler: fun(e: CharacterExitedEvent)): Subscription
---@field on fun(name: "character:exited", filter: table, handler: fun(e: CharacterExitedEvent)): Subscription
---@field on fun(name: "game:round_started", handler: fun(e: GameRoundStartedEvent)): Subscription
---@field on fun(name: "game:round_started", filter: table, handler: fun(e: GameRoundStartedEvent)): Subscription
---@field on fun(name: "game:tick", handler: fun(e: GameTickEvent)): Subscription
---@field on fun(name: "game:tick", filter: table, handler: fun(e: GameTickEvent)): Subscription
---@field on fun(name: "game:time_up", handler: fun(e: GameTimeUpEvent)): Subscription
---@field on fun(name: "game:time_up", filter: table, handler: fun(e: GameTimeUpEvent)): Subscription
---@field on fun(name: "game:finished", handler: fun(e: GameFinishedEvent)): Subscription
---@field on fun(name: "game:finished", filter: table, handler: fun(e: GameFinishedEvent)): Subscription
---@field on fun(name: "mod:started", handler: fun(e: ModStartedEvent)): Subscription
---@field on fun(name: "mod:started", filter: table, handler: fun(e: ModStartedEvent)): Subscription
---@field on fun(name: "mod:reloaded", handler: fun(e: ModReloadedEvent)): Subscription
---@field on fun(name: "mod:reloaded", filter: table, handler: fun(e: ModReloadedEvent)): Subscription
---@field on fun(name: "mod:reload_failed", handler: fun(e: ModReloadFailedEvent)): Subscription
---@field on fun(name: "mod:reload_failed", filter: table, handler: fun(e: ModReloadFailedEvent)): Subscription
---@field on fun(name: "mod:error", handler: fun(e: ModErrorEvent)): Subscription
---@field on fun(name: "mod:error", filter: table, handler: fun(e: ModErrorEvent)): Subscription
---@field on fun(name: string, handler: fun(e: any)): Subscription
---@field on fun(name: string, filter: table, handler: fun(e: any)): Subscription
---Does as `Events.on` does, and ends the subscription at its first event.
---@field once fun(name: "map:race_pickup_hit", handler: fun(e: MapRacePickupHitEvent)): Subscription
---@field once fun(name: "map:race_pickup_hit", filter: table, handler: fun(e: MapRacePickupHitEvent)): Subscription
---@field once fun(name: "map:race_pickup_consumed", handler: fun(e: MapRacePickupConsumedEvent)): Subscription
---@field once fun(name: "map:race_pickup_consumed", filter: table, handler: fun(e: MapRacePickupConsumedEvent)): Subscription
---@field once fun(name: "map:race_pickup_respawned", handler: fun(e: MapRacePickupRespawnedEvent)): Subscription
---@field once fun(name: "map:race_pickup_respawned", filter: table, handler: fun(e: MapRacePickupRespawnedEvent)): Subscription
---@field once fun(name: "map:checkpoint_hit", handler: fun(e: MapCheckpointHitEvent)): Subscription
---@field once fun(name: "map:checkpoint_hit", filter: table, handler: fun(e: MapCheckpointHitEvent)): Subscription
---@field once fun(name: "map:marker_hit", handler: fun(e: MapMarkerHitEvent)): Subscription
---@field once fun(name: "map:marker_hit", filter: table, handler: fun(e: MapMarkerHitEvent)): Subscription
---@field once fun(name: "map:marker_left", handler: fun(e: MapMarkerLeftEvent)): Subscription
---@field once fun(name: "map:marker_left", filter: table, handler: fun(e: MapMarkerLeftEvent)): Subscription
---@field once fun(name: "map:item_hit", handler: fun(e: MapItemHitEvent)): Subscription
---@field once fun(name: "map:item_hit", filter: table, handler: fun(e: MapItemHitEvent)): Subscription
---@field once fun(name: "map:item_consumed", handler: fun(e: MapItemConsumedEvent)): Subscription
---@field once fun(name: "map:item_consumed", filter: table, handler: fun(e: MapItemConsumedEvent)): Subscription
---@field once fun(name: "map:item_respawned", handler: fun(e: MapItemRespawnedEvent)): Subscription
---@field once fun(name: "map:item_respawned", filter: table, handler: fun(e: MapItemRespawnedEvent)): Subscription
---@field once fun(name: "map:teleported", handler: fun(e: MapTeleportedEvent)): Subscription
---@field once fun(name: "map:teleported", filter: table, handler: fun(e: MapTeleportedEvent)): Subscription
---@field once fun(name: "map:opened", handler: fun(e: MapOpenedEvent)): Subscription
---@field once fun(name: "map:opened", filter: table, handler: fun(e: MapOpenedEvent)): Subscription
---@field once fun(name: "map:closed", handler: fun(e: MapClosedEvent)): Subscription
---@field once fun(name: "map:closed", filter: table, handler: fun(e: MapClosedEvent)): Subscription
---@field once fun(name: "map:found_locked", handler: fun(e: MapFoundLockedEvent)): Subscription
---@field once fun(name: "map:found_locked", filter: table, handler: fun(e: MapFoundLockedEvent)): Subscription
---@field once fun(name: "player:joined", handler: fun(e: PlayerJoinedEvent)): Subscription
---@field once fun(name: "player:joined", filter: table, handler: fun(e: PlayerJoinedEvent)): Subscription
---@field once fun(name: "player:left", handler: fun(e: PlayerLeftEvent)): Subscription
---@field once fun(name: "player:left", filter: table, handler: fun(e: PlayerLeftEvent)): Subscription
---@field once fun(name: "player:spawned", handler: fun(e: PlayerSpawnedEvent)): Subscription
---@field once fun(name: "player:spawned", filter: table, handler: fun(e: PlayerSpawnedEvent)): Subscription
---@field once fun(name: "player:pressed", handler: fun(e: PlayerPressedEvent)): Subscription
---@field once fun(name: "player:pressed", filter: table, handler: fun(e: PlayerPressedEvent)): Subscription
---@field once fun(name: "player:released", handler: fun(e: PlayerReleasedEvent)): Subscription
---@field once fun(name: "player:released", filter: table, handler: fun(e: PlayerReleasedEvent)): Subscription
---@field once fun(name: "player:swap_prompt", handler: fun(e: PlayerSwapPromptEvent)): Subscription
---@field once fun(name: "player:swap_prompt", filter: table, handler: fun(e: PlayerSwapPromptEvent)): Subscription
---@field once fun(name: "vehicle:spawned", handler: fun(e: VehicleSpawnedEvent)): Subscription
---@field once fun(name: "vehicle:spawned", filter: table, handler: fun(e: VehicleSpawnedEvent)): Subscription
---@field once fun(name: "vehicle:changed", handler: fun(e: VehicleChangedEvent)): Subscription
---@field once fun(name: "vehicle:changed", filter: table, handler: fun(e: VehicleChangedEvent)): Subscription
---@field once fun(name: "vehicle:damage", handler: fun(e: VehicleDamageEvent)): Subscription
---@field once fun(name: "vehicle:damage", filter: table, handler: fun(e: VehicleDamageEvent)): Subscription
---@field once fun(name: "vehicle:damaged", handler: fun(e: VehicleDamagedEvent)): Subscription
---@field once fun(name: "vehicle:damaged", filter: table, handler: fun(e: VehicleDamagedEvent)): Subscription
---@field once fun(name: "vehicle:wrecked", handler: fun(e: VehicleWreckedEvent)): Subscription
---@field once fun(name: "vehicle:wrecked", filter: table, handler: fun(e: VehicleWreckedEvent)): Subscription
---@field once fun(name: "vehicle:driver_changed", handler: fun(e: VehicleDriverChangedEvent)): Subscription
---@field once fun(name: "vehicle:driver_changed", filter: table, handler: fun(e: VehicleDriverChangedEvent)): Subscription
---@field once fun(name: "vehicle:unlocked", handler: fun(e: VehicleUnlockedEvent)): Subscription
---@field once fun(name: "vehicle:unlocked", filter: table, handler: fun(e: VehicleUnlockedEvent)): Subscription
---@field once fun(name: "vehicle:resprayed", handler: fun(e: VehicleResprayedEvent)): Subscription
---@field once fun(name: "vehicle:resprayed", filter: table, handler: fun(e: VehicleResprayedEvent)): Subscription
---@field once fun(name: "vehicle:stored", handler: fun(e: VehicleStoredEvent)): Subscription
---@field once fun(name: "vehicle:stored", filter: table, handler: fun(e: VehicleStoredEvent)): Subscription
---@field once fun(name: "character:damage", handler: fun(e: CharacterDamageEvent)): Subscription
---@field once fun(name: "character:damage", filter: table, handler: fun(e: CharacterDamageEvent)): Subscription
---@field once fun(name: "character:damaged", handler: fun(e: CharacterDamagedEvent)): Subscription
---@field once fun(name: "character:damaged", filter: table, handler: fun(e: CharacterDamagedEvent)): Subscription
---@field once fun(name: "character:died", handler: fun(e: CharacterDiedEvent)): Subscription
---@field once fun(name: "character:died", filter: table, handler: fun(e: CharacterDiedEvent)): Subscription
---@field once fun(name: "character:respawned", handler: fun(e: CharacterRespawnedEvent)): Subscription
---@field once fun(name: "character:respawned", filter: table, handler: fun(e: CharacterRespawnedEvent)): Subscription
---@field once fun(name: "character:knocked_down", handler: fun(e: CharacterKnockedDownEvent)): Subscription
---@field once fun(name: "character:knocked_down", filter: table, handler: fun(e: CharacterKnockedDownEvent)): Subscription
---@field once fun(name: "character:stood_up", handler: fun(e: CharacterStoodUpEvent)): Subscription
---@field once fun(name: "character:stood_up", filter: table, handler: fun(e: CharacterStoodUpEvent)): Subscription
---@field once fun(name: "character:fired", handler: fun(e: CharacterFiredEvent)): Subscription
---@field once fun(name: "character:fired", filter: table, handler: fun(e: CharacterFiredEvent)): Subscription
---@field once fun(name: "character:enter", handler: fun(e: CharacterEnterEvent)): Subscription
---@field once fun(name: "character:enter", filter: table, handler: fun(e: CharacterEnterEvent)): Subscription
---@field once fun(name: "character:exit", handler: fun(e: CharacterExitEvent)): Subscription
---@field once fun(name: "character:exit", filter: table, handler: fun(e: CharacterExitEvent)): Subscription
---@field once fun(name: "character:carjacked", handler: fun(e: CharacterCarjackedEvent)): Subscription
---@field once fun(name: "character:carjacked", filter: table, handler: fun(e: CharacterCarjackedEvent)): Subscription
---@field once fun(name: "character:entered", handler: fun(e: CharacterEnteredEvent)): Subscription
---@field once fun(name: "character:entered", filter: table, handler: fun(e: CharacterEnteredEvent)): Subscription
---@field once fun(name: "character:exited", handler: fun(e: CharacterExitedEvent)): Subscription
---@field once fun(name: "character:exited", filter: table, handler: fun(e: CharacterExitedEvent)): Subscription
---@field once fun(name: "game:round_started", handler: fun(e: GameRoundStartedEvent)): Subscription
---@field once fun(name: "game:round_started", filter: table, handler: fun(e: GameRoundStartedEvent)): Subscription
---@field once fun(name: "game:tick", handler: fun(e: GameTickEvent)): Subscription
---@field once fun(name: "game:tick", filter: table, handler: fun(e: GameTickEvent)): Subscription
---@field once fun(name: "game:time_up", handler: fun(e: GameTimeUpEvent)): Subscription
---@field once fun(name: "game:time_up", filter: table, handler: fun(e: GameTimeUpEvent)): Subscription
---@field once fun(name: "game:finished", handler: fun(e: GameFinishedEvent)): Subscription
---@field once fun(name: "game:finished", filter: table, handler: fun(e: GameFinishedEvent)): Subscription
---@field once fun(name: "mod:started", handler: fun(e: ModStartedEvent)): Subscription
---@field once fun(name: "mod:started", filter: table, handler: fun(e: ModStartedEvent)): Subscription
---@field once fun(name: "mod:reloaded", handler: fun(e: ModReloadedEvent)): Subscription
---@field once fun(name: "mod:reloaded", filter: table, handler: fun(e: ModReloadedEvent)): Subscription
---@field once fun(name: "mod:reload_failed", handler: fun(e: ModReloadFailedEvent)): Subscription
---@field once fun(name: "mod:reload_failed", filter: table, handler: fun(e: ModReloadFailedEvent)): Subscription
---@field once fun(name: "mod:error", handler: fun(e: ModErrorEvent)): Subscription
---@field once fun(name: "mod:error", filter: table, handler: fun(e: ModErrorEvent)): Subscription
---@field once fun(name: string, handler: fun(e: any)): Subscription
---@field once fun(name: string, filter: table, handler: fun(e: any)): Subscription
Events = {}

---Ends a subscription, and returns whether it was still there. It fails for a subscription of
---another mod.
---@param subscription Subscription
---@return boolean
function Events.off(subscription) end

---Emits an event, which is delivered once the running handler returns. Its name must begin
---with the mod's own, which is `vault` in the example. The payload is plain data, is copied,
---and may not have `name` or `tick`. A mod can [declare its events](formats.md#a-mod).
---
---```lua
---Events.emit("vault:opened", { player = player })
---```
---@param name string
---@param payload table?
function Events.emit(name, payload) end

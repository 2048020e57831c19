---@meta
-- Handles compare with `==`, serve as table keys and can be kept in `State`. Fields read, and methods write.

---@class Handle
---@field id integer It stays readable after the thing is gone.
local Handle = {}

---Whether it is still there. Anything else on a stale handle is an error.
---@return boolean
function Handle:exists() end

---@class TimerHandle: Handle

---@class Subscription: Handle

---@class Input
---@field forward number? From -1 to 1. At the wheel, the throttle.
---@field right number? From -1 to 1. At the wheel, the steering.
---@field yaw number? The aim in degrees. Positive is left.
---@field pitch number? The aim in degrees. Positive is up.
---@field slot integer?
---@field sprint boolean?
---@field jump boolean?
---@field crouch boolean?
---@field fire boolean?
---@field use boolean?
---@field cover boolean?
---@field expose boolean?
---@field service boolean?
---@field nitro boolean?
---@field brake boolean?

---@alias Button "sprint"|"jump"|"crouch"|"fire"|"use"|"cover"|"expose"|"service"|"nitro"|"brake"

---@class Effect
---@field type "nitro"|"repair"|"vehicle_change"|"impulse"
---@field amount number? For `nitro` and `repair`: a fraction of the tank, or of full health.
---@field vehicleId string|integer? For `vehicle_change`.
---@field forward number? For `impulse`: added speed.
---@field up number? For `impulse`: added speed.

---@class DamageOptions
---@field attacker Player|Character|Vehicle?
---@field cause string? The default is "script".

---@class SpawnOptions
---@field spawnPointId string?
---@field position Vector? On the ground. Without it or `spawnPointId`, a free spawn point is taken.
---@field rotation Vector?
---@field vehicleId string|integer? The default is the spawn point's. Without any, the player is on foot.

---@class Player: Handle
---@field name string
---@field key string The same across reconnects and matches. Taking a name does not give its key.
---@field isBot boolean
---@field team string?
---@field character Character? Nil for a spectator.
---@field vehicle Vehicle? The one that it sits in.
---@field checkpoints integer How many it has passed.
---@field nextCheckpointId string? Nil after the route's end.
local Player = {}

---Gives it a new character. Its old one, and the vehicle that it was given, are removed. Team and progress stay.
---@param options SpawnOptions?
function Player:spawn(options) end

---Removes its character, and the vehicle that it was given.
function Player:spectate() end

---@param team string?
function Player:setTeam(team) end

---A frozen player can aim, and nothing else.
---@param frozen boolean
function Player:setFrozen(frozen) end

---@param id string?
---@param count integer? Replaces `checkpoints`.
function Player:setNextCheckpoint(id, count) end

---Shows it a short message.
---@param text string|number
function Player:notify(text) end

---Sends a bot somewhere. Nil sends it back to the route.
---@param position Vector?
function Player:setGoal(position) end

---@class Vehicle: Handle
---@field vehicleId string The id of its definition.
---@field elementId string? The map element that parked it.
---@field position vector Its centre.
---@field rotation vector Pitch, yaw and roll in degrees.
---@field forward vector
---@field velocity vector
---@field health number At 0 it is wrecked.
---@field nitro number From 0 to 1.
---@field driver Character?
---@field locked boolean
---@field color string As "#rrggbb".
local Vehicle = {}

---A teleport. It touches what is at the destination, and nothing on the way.
---@param position Vector
function Vehicle:setPosition(position) end

---@param rotation Vector
function Vehicle:setRotation(rotation) end

---@param velocity Vector
function Vehicle:setVelocity(velocity) end

---0 wrecks it, and more than 0 mends a wreck.
---@param health number
function Vehicle:setHealth(health) end

---@param nitro number
function Vehicle:setNitro(nitro) end

---@param locked boolean
function Vehicle:setLocked(locked) end

---Holds it in place, in the air too.
---@param frozen boolean
function Vehicle:setFrozen(frozen) end

---Turns it into another kind, as a `vehicle_change` pickup does.
---@param vehicleId string|integer
function Vehicle:change(vehicleId) end

---Takes effect at the tick's damage step, where `vehicle:damage` can cancel it.
---@param amount number
---@param options DamageOptions?
function Vehicle:damage(amount, options) end

---@param effect Effect
function Vehicle:applyEffect(effect) end

---Removes it. Its occupants are set down beside it.
function Vehicle:destroy() end

---@class Character: Handle
---@field player Player?
---@field body string The id of its body definition.
---@field input Input
---@field position vector Its feet.
---@field velocity vector
---@field health number
---@field stance "standing"|"down"|"seated"
---@field vehicle Vehicle?
---@field seat integer? 1 drives.
local Character = {}

---A teleport, out of its seat if it has one.
---@param position Vector
function Character:setPosition(position) end

---@param health number
function Character:setHealth(health) end

---Takes effect at the tick's damage step, where `character:damage` can cancel it.
---@param amount number
---@param options DamageOptions?
function Character:damage(amount, options) end

---Seats it at once.
---@param vehicle Vehicle
---@param seat integer? The default is 1.
function Character:enter(vehicle, seat) end

function Character:destroy() end

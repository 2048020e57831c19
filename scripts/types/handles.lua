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
---@field type "nitro"|"repair"|"vehicle_change"|"impulse"|"health"|"armor"|"ammo"|"weapon"|"powerup"|"carry"
---@field amount number? For `nitro` and `repair`, a fraction of the tank or of full health.
---@field cap number? For `health`: the most that it heals to.
---@field plates number? For `armor`, in place of `amount`.
---@field ammo string?
---@field weapon string?
---@field powerup string?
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
---@field inventory Inventory? That of its character.
---@field swapPrompt string? The weapon that the action key would swap to.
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

---Sends a bot somewhere. Nil leaves it to itself.
---@param position Vector?
---@param options { use: boolean? }? Whether it holds the action key there.
function Player:setGoal(position, options) end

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

---@alias Status "stunned"|"knocked_out"|"asleep"

---@class Character: Handle
---@field player Player?
---@field body string The id of its body definition.
---@field input Input
---@field position vector Its feet.
---@field velocity vector
---@field health number
---@field elementId string? The map element that posted it.
---@field grounded boolean
---@field armor number
---@field stance "standing"|"crouching"|"down"|"seated"
---@field status Status? Why it is down.
---@field cover "hidden"|"exposed"?
---@field action "take"|"swap"|"open"|"close"|"locked"|"drive"|"ride"|"carjack"|"lockpick"|"step_out"|"bail_out"? What the action key would do.
---@field lockpick number? How far it is with a lock, from 0 to 1.
---@field inventory Inventory
---@field bag string[] The classnames of what it carries.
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

---Sets the velocity that input does not erase, and that wears off on the ground.
---@param velocity Vector
function Character:setVelocity(velocity) end

---@param armor number
function Character:setArmor(armor) end

---It holds until it is replaced. Fields left out are 0 or false.
---@param input Input
function Character:setInput(input) end

---@param effect Effect
function Character:applyEffect(effect) end

---@param seconds number
---@param status Status?
function Character:knockDown(seconds, status) end

---@param id string
---@return integer? tick When it runs out.
function Character:powerupExpiry(id) end

---@param classname string
---@return boolean hadOne
function Character:removeFromBag(classname) end

---@class Inventory: Handle
---@field MAX_WEAPONS integer
---@field weapons string[] By slot.
---@field currentWeapon string
local Inventory = {}

---It gives no ammo. With full slots it drops a gun, as a swap does.
---@param id string
---@return { acquired: boolean, dropped: string? }
function Inventory:giveWeapon(id) end

---The weapon in the first slot cannot be removed.
---@param id string
---@return boolean removed
function Inventory:removeWeapon(id) end

---@param id string
---@return boolean isCarried
function Inventory:setCurrentWeapon(id) end

---@param id string
---@return boolean
function Inventory:hasWeapon(id) end

---How many slots are filled.
---@return integer
function Inventory:getSlotCount() end

---@param ammo string
---@param amount integer
function Inventory:giveAmmo(ammo, amount) end

---@param ammo string
---@param amount integer
function Inventory:setAmmo(ammo, amount) end

---@param ammo string
---@return integer
function Inventory:getAmmo(ammo) end

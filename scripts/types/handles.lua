---@meta
-- This file is generated from the runtime's declarations.

---@class Handle
---@field id number The handle's number among those of its kind. It stays readable after the thing is gone.
local Handle = {}

---Returns whether the thing is still there. Anything else on a stale handle is an error.
---@return boolean
function Handle:exists() end

---@class Player: Handle
---@field name string The player's name.
---@field key string A text that stands for the player across reconnects and matches. Taking a name does not give its key.
---@field isBot boolean Whether the runtime drives the player.
---@field team string? The player's team.
---@field character Character? The player's character. A spectator has none.
---@field vehicle Vehicle? The vehicle that the player sits in.
---@field inventory Inventory? The inventory of the player's character.
---@field swapPrompt string? The weapon that the action key would swap to.
---@field checkpoints integer How many checkpoints the player has passed.
---@field nextCheckpointId string? The id of the checkpoint that counts now. It is nil after the route's end.
local Player = {}

---Gives the player a new character. The old one is removed, with the vehicle that came with
---it. The player's team and progress stay. It fails for a player who is leaving.
---
---```lua
---player:spawn { spawnPointId = "pole", vehicleId = "sedan" }
---```
---@param options SpawnOptions?
function Player:spawn(options) end

---Removes the player's character, and the vehicle that came with it.
function Player:spectate() end

---Puts the player in a team, or in none.
---@param team string?
function Player:setTeam(team) end

---Freezes the player, or lets it go. A frozen player can aim, and nothing else.
---@param frozen boolean
function Player:setFrozen(frozen) end

---Chooses the checkpoint that counts next for the player. A `count` replaces
---`player.checkpoints`.
---@param id string?
---@param count integer?
function Player:setNextCheckpoint(id, count) end

---Shows the player a short message. It is cut after 1,000 bytes.
---@param text string|number
function Player:notify(text) end

---Sends a bot to a position. Nil leaves the bot to itself. It fails for a player that is no
---bot.
---
---```lua
---player:setGoal(Map.position("lever"), { use = true })
---```
---@param position Vector?
---@param options GoalOptions?
function Player:setGoal(position, options) end

---@class Character: Handle
---@field player Player? The character's player. A pedestrian has none.
---@field body string The id of the character's body definition.
---@field elementId string? The id of the map element that placed the character.
---@field input Input The input that the character follows.
---@field position vector The position of the character's feet.
---@field velocity vector The character's velocity, in metres a second.
---@field grounded boolean Whether the character stands on something.
---@field health number The character's health. At 0 it is dead.
---@field armor number The character's armor.
---@field stance "standing"|"crouching"|"down"|"seated" How the character holds itself.
---@field status Status? Why the character is down.
---@field cover "hidden"|"exposed"? Whether the character leans out of its cover. It is nil for one that is not in cover.
---@field action "take"|"swap"|"open"|"close"|"locked"|"drive"|"ride"|"carjack"|"lockpick"|"step_out"|"bail_out"|string? What the [action key](characters.md#the-action-key) would do.
---@field lockpick number? How far the character is with picking a lock, from 0 to 1.
---@field vehicle Vehicle? The vehicle that the character sits in.
---@field seat integer? The number of the character's seat. Seat 1 drives.
---@field inventory Inventory The character's weapons and ammo.
---@field bag string[] The classnames of the items that the character carries.
local Character = {}

---Teleports the character, out of its seat if it has one. One that is put into the ground is
---lifted onto it.
---@param position Vector
function Character:setPosition(position) end

---Sets the push velocity, which is added to walking and which ground friction slows down.
---@param velocity Vector
function Character:setVelocity(velocity) end

---Sets the character's health. Health over full wears off.
---@param health number
function Character:setHealth(health) end

---Sets the character's armor, up to the most that its body can have.
---@param armor number
function Character:setArmor(armor) end

---Gives the character an input, which holds until it is replaced. Fields that are left out are
---0 or false.
---
---```lua
---character:setInput { forward = 1, yaw = 90, sprint = true }
---```
---@param input Input
function Character:setInput(input) end

---Damages the character at the tick's damage step, where a handler of `character:damage` can
---cancel that.
---@param amount number
---@param options DamageOptions?
function Character:damage(amount, options) end

---Applies an effect, as an item does.
---
---```lua
---character:applyEffect { type = "health", amount = 25 }
---```
---@param effect Effect
function Character:applyEffect(effect) end

---Knocks the character down for some seconds.
---@param seconds number
---@param status Status?
function Character:knockDown(seconds, status) end

---Seats the character at once. The default is seat 1, which drives. It fails if the seat is
---taken.
---@param vehicle Vehicle
---@param seat integer?
function Character:enter(vehicle, seat) end

---Returns the tick at which a powerup runs out, if the character has it.
---@param id string|integer
---@return integer?
function Character:powerupExpiry(id) end

---Removes one item from the character's bag, and returns whether there was one.
---@param classname string
---@return boolean
function Character:removeFromBag(classname) end

---Removes the character.
function Character:destroy() end

---@class Vehicle: Handle
---@field vehicleId string The id of the vehicle's definition.
---@field elementId string? The id of the map element that parked the vehicle.
---@field position vector The position of the vehicle's centre.
---@field rotation vector The vehicle's pitch, yaw and roll, in degrees.
---@field forward vector The direction in which the vehicle's nose points.
---@field velocity vector The vehicle's velocity, in metres a second.
---@field health number The vehicle's health. At 0 it is wrecked.
---@field nitro number How full the nitro tank is, from 0 to 1.
---@field driver Character? The character at the wheel.
---@field locked boolean Whether the vehicle's lock has to be picked before anybody gets in.
---@field color string The vehicle's colour, as `#rrggbb`.
local Vehicle = {}

---Teleports the vehicle. It touches what is at the destination, and nothing on the way.
---@param position Vector
function Vehicle:setPosition(position) end

---Turns the vehicle to this pitch, yaw and roll, in degrees.
---@param rotation Vector
function Vehicle:setRotation(rotation) end

---Sets the vehicle's velocity, in metres a second. It fails for a speed past the limit.
---@param velocity Vector
function Vehicle:setVelocity(velocity) end

---Sets the vehicle's health. 0 wrecks it, and more than 0 mends a wreck.
---@param health number
function Vehicle:setHealth(health) end

---Sets how full the nitro tank is, from 0 to 1.
---@param nitro number
function Vehicle:setNitro(nitro) end

---Locks or unlocks the vehicle.
---@param locked boolean
function Vehicle:setLocked(locked) end

---Holds the vehicle in place, in the air too. Nothing moves a frozen vehicle, so movable
---objects pass through it.
---@param frozen boolean
function Vehicle:setFrozen(frozen) end

---Turns the vehicle into another kind, as a `vehicle_change` pickup does.
---@param vehicleId string|integer
function Vehicle:change(vehicleId) end

---Damages the vehicle at the tick's damage step, where a handler of `vehicle:damage` can
---cancel that.
---
---```lua
---vehicle:damage(250, { attacker = player, cause = "mine" })
---```
---@param amount number
---@param options DamageOptions?
function Vehicle:damage(amount, options) end

---Applies an effect, as a pickup does.
---
---```lua
---vehicle:applyEffect { type = "impulse", up = 12 }
---```
---@param effect Effect
function Vehicle:applyEffect(effect) end

---Removes the vehicle. Its occupants are set down beside it.
function Vehicle:destroy() end

---@class TimerHandle: Handle

---@class Subscription: Handle

---@class Inventory: Handle
---@field MAX_WEAPONS integer The number of weapon slots, which is 3.
---@field currentWeapon string The id of the weapon in hand.
---@field weapons string[] The ids of the weapons, by slot.
local Inventory = {}

---Gives a weapon, and no ammo. With full slots it drops a gun, as a swap does.
---@param id string|integer
---@return GivenWeapon
function Inventory:giveWeapon(id) end

---Removes a weapon, and returns whether it has. The guns after it move up. The weapon in the
---first slot stays.
---@param id string|integer
---@return boolean
function Inventory:removeWeapon(id) end

---Puts a weapon in hand, and returns whether the inventory has it.
---@param id string|integer
---@return boolean
function Inventory:setCurrentWeapon(id) end

---Returns whether the inventory has a weapon.
---@param id string|integer
---@return boolean
function Inventory:hasWeapon(id) end

---Returns how many slots are filled.
---@return integer
function Inventory:getSlotCount() end

---Adds ammo of one type, up to the type's capacity.
---@param ammo string|integer
---@param amount integer
function Inventory:giveAmmo(ammo, amount) end

---Sets the ammo of one type, up to the type's capacity.
---@param ammo string|integer
---@param amount integer
function Inventory:setAmmo(ammo, amount) end

---Returns how much ammo of one type the inventory has.
---@param ammo string|integer
---@return integer
function Inventory:getAmmo(ammo) end

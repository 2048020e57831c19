---@meta
-- This file is generated from the runtime's declarations.

---This mod's table for this match. It outlives reloads, and holds plain data, vectors and handles.
---@type table
State = {}

---This mod's settings, read-only.
---@type table<string, any>
Settings = {}

---@alias Button "sprint"|"jump"|"crouch"|"fire"|"use"|"cover"|"expose"|"service"|"nitro"|"brake"

---@alias DefinitionKind "racePickupTypes"|"items"|"vehicles"|"bodies"|"weapons"|"ammo"|"powerups"|"gametypes"|"icons"|"defaults"

---@alias ElementKind "race_pickup"|"checkpoint"|"marker"|"spawn_point"|"item"|"object"|"vehicle"|"character"|"door"|"container"|"jump_pad"|"teleport"|"hurt"|"garage"

---@alias Status "stunned"|"knocked_out"|"asleep"

---The size and force of a blast.
---@class BlastOptions
---@field radius number? The default is 5 metres.
---@field damage number? The default is 80.
---@field push number? The default is 10. The push grows with the damage.
---@field attacker Player|Character|Vehicle?

---What `Characters.spawn` makes.
---@class CharacterOptions
---@field body string|integer? The default is the game's default body.
---@field position Vector
---@field yaw number? The heading in degrees. Positive is left.
---@field stays boolean? Whether it stays dead, and does not respawn.

---How a command is offered.
---@class CommandInfo
---@field help string? What the command does.
---@field key string? The key that runs the command: one character, `F1` to `F12` or a name such as `Home`. It may follow `Ctrl+`.
---@field admin boolean? Whether only the operator's or designer's console may run the command.

---Who or what does some damage.
---@class DamageOptions
---@field attacker Player|Character|Vehicle?
---@field cause string? The default is `script`.

---Where an element moves to. What is left out stays as it is.
---@class Destination
---@field position Vector?
---@field rotation Vector? Angles move as numbers, so 0 to 360 is a full turn.

---A weapon that lies on the ground.
---@class DroppedWeapon
---@field id string
---@field weapon string
---@field ammo integer
---@field position vector
---@field settled boolean Whether the weapon has come to rest.

---One native effect. Pickups list them, and scripts can apply them directly.
---@class Effect
---@field type "nitro"|"repair"|"vehicle_change"|"impulse"|"health"|"armor"|"ammo"|"weapon"|"powerup"|"carry"
---@field amount number?
---@field vehicleId string|integer? The new vehicle. A pickup type may leave it to each pickup.
---@field forward number? Along the heading, in metres a second.
---@field up number? Upward, in metres a second.
---@field cap number? The most that it heals to. The default is full health, and more than that wears off.
---@field plates number? How many plates. One that is partly used counts as the first.
---@field ammo string? The type of ammo.
---@field weapon string? The weapon's id.
---@field powerup string? The powerup's id.

---The parameters by which one pickup overrides the effects of its type.
---@class EffectParameters
---@field amount number? Replaces each effect's `amount`. `null` leaves them.
---@field vehicleId string|integer? The vehicle of a `vehicle_change` effect.

---One thing in a map.
---@class Element
---@field id string? Unique in the map.
---@field kind ElementKind What it is. Each kind has further keys of its own.
---@field position Vector In metres. Y is up, forward is -Z and right is +X.
---@field rotation Vector? Pitch (x), yaw (y) and roll (z) in degrees. Positive yaw turns left.
---@field scale Vector? Full extents, centred on `position`; for a mesh, a factor. The default is 1, unless the kind has another.
---@field tags string[]? Words for scripts to find it by.
---@field visual Visual? How it looks. Looks never decide what happens.
---@field collision boolean? When false, it is decoration: it never blocks, fires or grants.
---@field render boolean? When false, it has no render descriptor. It still works.
---@field visible boolean? When false, it is hidden. It still works.
---@field enabled boolean? When false, it is inert and unseen until a script enables it.
---@field pickupType string? The pickup's type: `nitro`, `repair`, `vehicle_change`, or one that a mod defines.
---@field effect EffectParameters? Overrides the parameters of the type's effects.
---@field respawn number|"round"|"never"? When a taken pickup returns: seconds, "round" or "never". With 0 it stays. The default is its type's.
---@field scope "shared"|"player"? For whom a taken pickup is gone. The default is `shared`.
---@field shape "box"|"sphere"|"cylinder"|"ramp"|"mesh"?
---@field nextCheckpointId string? The id of the checkpoint that follows this one.
---@field isGoal boolean? Whether this checkpoint is the finish. By default the route's last one is.
---@field vehicleId string|integer?
---@field markerType "cylinder"|"arrow"|"corona"|"ring"? How the marker looks, unless its `visual` says otherwise.
---@field team string?
---@field classname string? The id or an alias of the item's definition.
---@field suspended boolean? Whether the item stays in the air, and does not fall to the floor.
---@field count number? Replaces the `amount` of the item's effects.
---@field gametypes string[]? The gametypes, by id or tag, to which the item is limited.
---@field notGametypes string[]? The gametypes, by id or tag, that leave the item out.
---@field mesh string?
---@field movable boolean? Whether scripts can move this object. It then carries what stands on it.
---@field clip boolean? Whether this object stops only characters and vehicles, and lets shots, sight and items pass.
---@field locked boolean?
---@field body string? The id of the pedestrian's body. The default is the game's, which is `person`.
---@field stays boolean? Whether a pedestrian that dies lies where it fell for good.
---@field open boolean?
---@field seconds number? How long the door takes to open or close.
---@field slide Vector? How far the door slides to open. Without it, the door swings about its left edge.
---@field automatic boolean? Whether the door opens for whoever comes near, and closes behind them.
---@field items string[]? The classnames of what the container holds.
---@field target Vector?
---@field yaw number? The heading, in degrees, to which the teleport turns what passes it.
---@field damage number? The health that the volume takes each time.
---@field interval number? The seconds between those times.
---@field service "respray"|"store"? What the garage does.
---@field stillSpeed number? The speed below which the garage counts a vehicle as still, in metres a second.

---What `inventory:giveWeapon` has done.
---@class GivenWeapon
---@field acquired boolean Whether the weapon is new to the inventory.
---@field dropped string? The gun that was dropped to make room.

---What a bot does at its goal.
---@class GoalOptions
---@field use boolean? Whether the bot holds the action key there.

---A line of text on the screen, with a bar if it has `progress`.
---@class HudLabel
---@field text string|number? What the label says.
---@field progress number? How full the bar is, from 0 to 1.
---@field anchor "center"|"top"|"bottom"|"left"|"right"|"topLeft"|"topRight"|"bottomLeft"|"bottomRight"? Where the label goes. The default is the top.
---@field color string|table<string, number>? The colour of the text and the bar.

---A list of options that a player chooses from.
---@class HudMenu
---@field title string|number? The line above the options.
---@field options HudMenuOption[] The options, from the top down.

---One option of a menu.
---@class HudMenuOption
---@field label string|number What the option says.
---@field command string The command that choosing the option runs, such as `vote yes`.
---@field key string? The key that chooses the option. The default is the digit of its place in the menu.

---A table of scores.
---@class HudScoreboard
---@field columns (string|number)[] The headings.
---@field rows (string|number)[][] The rows, each with one cell for each column.

---An input in plain units, as people and scripts write it.
---@class Input
---@field forward number? From -1 to 1. At the wheel, the throttle.
---@field right number? From -1 to 1. At the wheel, the steering.
---@field yaw number? The aim, in degrees. Positive is left.
---@field pitch number? The aim, in degrees. Positive is up.
---@field slot integer? The weapon slot to switch to, or 0.
---@field sprint boolean? Runs.
---@field jump boolean? Jumps.
---@field crouch boolean? Crouches.
---@field fire boolean? Fires.
---@field use boolean? The action key.
---@field cover boolean? Takes or leaves cover.
---@field expose boolean? Leans out of cover.
---@field service boolean? Uses a garage.
---@field nitro boolean? Burns nitro.
---@field brake boolean? The handbrake.

---The first thing that a ray met.
---@class RayHit
---@field position vector
---@field normal vector The normal of the surface there.
---@field distance number The metres from the start of the ray.
---@field elementId string? The map element that the ray met, or that placed what it met.
---@field vehicle Vehicle?
---@field character Character?

---What a ray passes through.
---@class RayOptions
---@field ignore Handle|Handle[]? A player stands for its character and its vehicle.

---One match of a room's rotation.
---@class RotationEntry
---@field map string The id of the map.
---@field gametype string? The id of the gametype. There is none where the map's own is played.
---@field title string What tells the entry from the others, such as `foundry: duel`.
---@field isCurrent boolean Whether this is the match that is running.

---Where a player spawns, and in what.
---@class SpawnOptions
---@field spawnPointId string?
---@field position Vector? A place on the ground. Without it or `spawnPointId`, a free spawn point is taken.
---@field rotation Vector?
---@field vehicleId string|integer? The default is the spawn point's vehicle. Without any, the player is on foot.

---One layer of the rules by which items come and go. Keys are categories or item ids, and an id wins.
---@class SpawnRules
---@field respawn table<string, number>? The seconds until a taken item returns. One without a timer waits for the next round.
---@field firstDelay table<string, number>? The seconds from each round's start until an item appears.
---@field respawnMode "timed"|"round"|"alternating"? When a taken item returns.
---@field exclude string[]? The items that are left out of the map. It replaces the list of the layers below.

---What `Vehicles.spawn` makes.
---@class VehicleOptions
---@field vehicleId string|integer
---@field position Vector The place on the ground.
---@field rotation Vector?
---@field locked boolean?

---An authored look. Whatever is left out comes from the pickup's type, or else from the element's kind.
---@class Visual
---@field visualType "corona"|"icon"|"ring"|"arrow"|"cylinder"|"box"|"sphere"|"ramp"|"gun"|"cross"|"shield"|"gem"|"mesh"? What is drawn.
---@field mesh string? A glTF file: beside this file, or else from the mod's root.
---@field icon string? The id of the symbol on an `icon`. The default is the icon that has the id of the pickup's type, or else a star.
---@field color string|table<string, number>? The colour.
---@field opacity number? From 0 to 1. It multiplies the colour's alpha.
---@field emission number? How much it glows: 0 is lit by the scene alone.
---@field pulse boolean? Whether it swells and shrinks.
---@field spinSpeed number? How fast it turns about Y, in degrees a second.

Timer = {}

---Calls a function once, after at least one tick. A reload or a rewind ends such a timer.
---
---Given the name of an event, the timer emits that event with the payload, as `Events.emit`
---does. A named timer outlives reloads and rewinds, so use one for what must happen, such as
---shutting a door.
---
---```lua
---Timer.after(3, "vault:shut", { doorId = "gate" })
---```
---@param seconds number
---@param action fun()|string
---@param payload table?
---@return TimerHandle
function Timer.after(seconds, action, payload) end

---Calls a function again and again, at least one tick apart. A reload or a rewind ends the
---timer.
---@param seconds number
---@param action fun()
---@return TimerHandle
function Timer.every(seconds, action) end

---Ends a timer or a task, and returns whether it was pending. It fails for a timer of another
---mod.
---@param timer TimerHandle
---@return boolean
function Timer.cancel(timer) end

---Starts a function in which `Timer.wait` works. It starts at once, or after `mod:started` if
---a top level made it.
---
---```lua
---Timer.task(function()
---  Timer.wait(3)
---  Game.setLive(true)
---end)
---```
---@param action fun()
---@return TimerHandle
function Timer.task(action) end

---Pauses a task for some seconds, or else for one tick. It fails outside a function that
---`Timer.task` runs.
---@param seconds number?
function Timer.wait(seconds) end

Storage = {}

---Returns a copy of a stored value, or nil. The entries are private to the mod, and are
---[kept between matches](formats.md#storage).
---@param key string
---@return any
function Storage.get(key) end

---Stores plain data without handles. Nil deletes the entry. It fails at a top level, and past
---the mod's limit.
---
---```lua
---Storage.set(Map.fullId() .. "/" .. player.key, { seconds = 61.5 })
---```
---@param key string
---@param value any
function Storage.set(key, value) end

---Deletes an entry. It fails at a top level.
---@param key string
function Storage.delete(key) end

---Lists the keys that begin with a prefix, or else all keys, in the order of their bytes.
---@param prefix string?
---@return string[]
function Storage.keys(prefix) end

Map = {}

---Returns the id of the map.
---@return string
function Map.id() end

---Returns the id of the map as `MOD/NAME`, whatever other mods are there. That suits a key in
---`Storage`.
---@return string
function Map.fullId() end

---Adds an element in the shape of its JSON, and returns its id. It makes up an id if there is
---none. At a top level the element is baked with the map, and in a handler it appears at once.
---It fails for an id that is in use.
---
---```lua
---local id = Map.add { kind = "race_pickup", pickupType = "nitro", position = { 0, 1, -40 } }
---```
---@param element Element
---@return string
function Map.add(element) end

---Removes an element. One of the baked map keeps its id after a handler has removed it, so to
---take an element away and bring it back, use `Map.setEnabled`. Only a top level can remove a
---checkpoint of the route.
---@param id string
function Map.remove(id) end

---Lists the ids of the elements of one kind, or else of all elements.
---@param kind ElementKind?
---@return string[]
function Map.list(kind) end

---Returns an element as it was authored, read-only, or nil.
---@param id string
---@return Element?
function Map.get(id) end

---Returns an element's authoritative descriptor, read-only, or nil.
---@param id string
---@return table?
function Map.getBaked(id) end

---Returns an element's render descriptor, read-only, or nil.
---@param id string
---@return table?
function Map.getRender(id) end

---Returns whether an element is enabled and is not waiting to return, for one player or else
---for everyone.
---@param id string
---@param player Player?
---@return boolean
function Map.isActive(id, player) end

---Enables or disables an element. A disabled one is inert and unseen.
---@param id string
---@param enabled boolean
function Map.setEnabled(id, enabled) end

---Moves a trigger, a decoration or a movable object at a steady pace, or else at once. It
---replaces an earlier move, and fails for any other element.
---
---```lua
---Map.move("lift", { position = { 0, 8, -20 } }, 4)
---```
---@param id string
---@param to Destination
---@param seconds number?
function Map.move(id, to, seconds) end

---Returns where an element is now.
---@param id string
---@return vector
function Map.position(id) end

---Returns the handle of a `vehicle` or a `character` element.
---@param id string
---@return Vehicle|Character?
function Map.entity(id) end

---Returns whether a door or a container is open. A door counts as open once it has begun to
---open.
---@param id string
---@return boolean
function Map.isOpen(id) end

---Opens or closes a door or a container. A lock does not stop a script.
---@param id string
---@param open boolean
function Map.setOpen(id, open) end

---Returns whether a door or a container is locked.
---@param id string
---@return boolean
function Map.isLocked(id) end

---Locks or unlocks a door or a container.
---@param id string
---@param locked boolean
function Map.setLocked(id, locked) end

---Lists the ids of the checkpoints, in the order in which they are driven.
---@return string[]
function Map.route() end

---Returns the id of the first spawn point on which nothing stands, of one team or else of any.
---@param team string?
---@return string?
function Map.freeSpawnPoint(team) end

---Lists the ids of the pickups, in the order of their bits in the active mask.
---@return string[]
function Map.pickupTable() end

---Returns the bytes of the active mask. It has one bit for each entry of the pickup table,
---lowest bit first.
---@param player Player?
---@return string
function Map.activeMask(player) end

Data = {}

---Returns a definition with its defaults filled in, or nil. In a match it is read-only.
---
---```lua
---local topSpeed = Data.get("vehicles", "sedan").topSpeed
---```
---@param kind DefinitionKind
---@param id string|integer
---@return table?
function Data.get(kind, id) end

---Returns every definition of a kind, by id.
---@param kind DefinitionKind
---@return table<string, table>
function Data.all(kind) end

---Adds a definition. It works only in `data.lua`, and fails if the id is taken.
---
---```lua
---Data.define("vehicles", "taxi", { extends = "sedan", topSpeed = 40 })
---```
---@param kind DefinitionKind
---@param id string|integer
---@param definition table
function Data.define(kind, id, definition) end

---Changes some keys of a definition. It works only in `data.lua`.
---@param kind DefinitionKind
---@param id string|integer
---@param patch table
function Data.patch(kind, id, patch) end

---Removes a definition. It works only in `data.lua`.
---@param kind DefinitionKind
---@param id string|integer
function Data.remove(kind, id) end

Gametype = {}

---Returns the id of the gametype.
---@return string
function Gametype.id() end

---Returns all the [layers](arena.md#spawn-rules) of the spawn rules, merged.
---@return SpawnRules
function Gametype.getItemSpawnRules() end

---Changes some of the spawn rules. What a top level sets is replaced at a reload, and what a
---handler sets stays.
---
---```lua
---Gametype.setItemSpawnRules { respawn = { weapon = 5 } }
---```
---@param patch SpawnRules
function Gametype.setItemSpawnRules(patch) end

Game = {}

---Returns the ticks since the match began.
---@return integer
function Game.tick() end

---Returns the seconds since the match began.
---@return number
function Game.time() end

---Returns the ticks in a second.
---@return integer
function Game.tickRate() end

---Returns the number of the round, from 1.
---@return integer
function Game.round() end

---Begins the next round. That brings back the pickups that are due, fills containers, and
---clears drops and projectiles.
function Game.nextRound() end

---Sets whether the game is live, which is the default. Pickups and checkpoints count only
---while it is.
---@param live boolean
function Game.setLive(live) end

---Sets whether vehicles collide with each other.
---@param collisions boolean
function Game.setVehicleCollisions(collisions) end

---Ends the match with a result, which is plain data. Only the first call counts. `modloom run`
---prints `result.standings` as a table.
---
---```lua
---Game.finish { standings = { { name = player.name, coins = 10 } } }
---```
---@param result any
function Game.finish(result) end

---Lists the ids of all maps. On a dedicated server, it lists those of the room's rotation.
---@return string[]
function Game.maps() end

---Chooses the map that a server loads after this match. If that map fails to load, the server
---goes on as if it had not been chosen.
---@param id string
function Game.setNextMap(id) end

---Lists what the room plays in turn. Outside a dedicated server, each map is an entry.
---@return RotationEntry[]
function Game.rotation() end

---Chooses the entry of the rotation that is played after this match, by its title.
---@param title string
function Game.setNextMatch(title) end

World = {}

---Finds the first solid thing between two points.
---
---```lua
---local hit = World.raycast(vehicle.position, vehicle.position + vehicle.forward * 30, { ignore = vehicle })
---```
---@param from Vector
---@param to Vector
---@param options RayOptions?
---@return RayHit?
function World.raycast(from, to, options) end

---Lists the vehicles, and the characters on foot, that reach into a sphere. The nearest comes
---first.
---@param position Vector
---@param radius number
---@return (Vehicle|Character)[]
function World.overlap(position, radius) end

---Lists the dropped weapons, oldest first.
---@return DroppedWeapon[]
function World.drops() end

---Sets off a blast that works as [a weapon's splash](arena.md#items) does. Its damage has the
---cause `explosion`.
---
---```lua
---World.explode(Map.position("barrel"), { radius = 8, attacker = player })
---```
---@param position Vector
---@param options BlastOptions?
function World.explode(position, options) end

Hud = {}

---Shows a label to one player, or else to everyone. It replaces the entry with the same id.
---Ids are private to the mod.
---
---```lua
---Hud.set("fuel", { text = "Fuel", progress = 0.4, anchor = "bottomLeft" }, player)
---```
---@param id string
---@param label HudLabel
---@param player Player?
function Hud.set(id, label, player) end

---Shows a menu to one player, or else to everyone. The option that a player chooses runs as
---that player's command.
---
---```lua
---Hud.menu("vote", { title = "Again?", options = { { label = "Yes", command = "vote yes" } } })
---```
---@param id string
---@param menu HudMenu
---@param player Player?
function Hud.menu(id, menu, player) end

---Shows the mod's scoreboard to everyone. Its id is `scoreboard`.
---
---```lua
---Hud.scoreboard { columns = { "Name", "Coins" }, rows = { { player.name, 3 } } }
---```
---@param scoreboard HudScoreboard
function Hud.scoreboard(scoreboard) end

---Removes an entry from one player's screen, or else from every screen.
---@param id string
---@param player Player?
function Hud.clear(id, player) end

Commands = {}

---Offers a command that players can type. Its function gets the player and the words after the
---name. From a console the player may be nil. All mods share the names of commands, so it
---fails for a name that another mod has.
---
---```lua
---Commands.add("horn", function(player, args)
---  print(player, args[1])
---end, { help = "Sounds the horn", key = "G" })
---```
---@param name string
---@param handler fun(player: Player?, args: string[])
---@param options CommandInfo?
function Commands.add(name, handler, options) end

Mods = {}

---Offers a function to the mods that depend on this one.
---@param name string
---@param handler function
function Mods.export(name, handler) end

---Calls the newest code of a function that another mod exports. Arguments and results are
---plain data, and are copied. It fails unless that mod is a declared dependency.
---
---```lua
---local balance = Mods.call("bank", "balance", player)
---```
---@param mod string
---@param name string
---@param ... any
---@return any ...
function Mods.call(mod, name, ...) end

---Returns whether a mod is loaded. `data.lua` can call this too.
---@param mod string
---@return boolean
function Mods.has(mod) end

Players = {}

---Lists the players, in the order in which they joined.
---@return Player[]
function Players.all() end

Vehicles = {}

---Lists the vehicles, oldest first.
---@return Vehicle[]
function Vehicles.all() end

---Creates a vehicle without a driver. It fails once the mod has reached its limit of bodies.
---
---```lua
---local car = Vehicles.spawn { vehicleId = "sedan", position = { 0, 0, -20 } }
---```
---@param options VehicleOptions
---@return Vehicle
function Vehicles.spawn(options) end

Characters = {}

---Lists the characters, oldest first.
---@return Character[]
function Characters.all() end

---Creates a pedestrian. It respawns at this position. The call fails once the mod has reached
---its limit of bodies.
---
---```lua
---local guard = Characters.spawn { position = { 4, 0, -6 }, yaw = 90 }
---```
---@param options CharacterOptions
---@return Character
function Characters.spawn(options) end

---@meta
-- The runtime's globals, apart from `Events` and `Test`.

---This mod's table for this match. It outlives reloads, and holds plain data, vectors and handles.
---@type table
State = {}

---This mod's settings, read-only.
---@type table<string, any>
Settings = {}

Timer = {}

---Calls a function later. Given an event's name, it emits that instead, and then outlives reloads.
---@param seconds number
---@param fn fun()|string
---@param payload table? For a named timer.
---@return TimerHandle
function Timer.after(seconds, fn, payload) end

---@param seconds number
---@param fn fun()
---@return TimerHandle
function Timer.every(seconds, fn) end

---@param timer TimerHandle
---@return boolean wasPending
function Timer.cancel(timer) end

---Starts a function in which `Timer.wait` works.
---@param fn fun()
---@return TimerHandle
function Timer.task(fn) end

---@param seconds number? The default is one tick.
function Timer.wait(seconds) end

---@alias ElementKind "race_pickup"|"checkpoint"|"marker"|"spawn_point"|"object"|"vehicle"|"item"|"character"|"door"|"container"|"garage"|"jump_pad"|"teleport"|"hurt"

---@class Visual
---@field visualType "corona"|"icon"|"ring"|"arrow"|"cylinder"|"box"|"sphere"|"ramp"|"gun"|"cross"|"shield"|"gem"|"mesh"?
---@field mesh string?
---@field color string|{ r: number, g: number, b: number, a: number? }?
---@field opacity number?
---@field emission number?
---@field pulse boolean?
---@field spinSpeed number?

---A map element, in the shape of its JSON.
---@class Element
---@field id string? `Map.add` makes one up if it is missing.
---@field kind ElementKind
---@field position Vector
---@field rotation Vector?
---@field scale Vector?
---@field tags string[]?
---@field visual Visual?
---@field collision boolean?
---@field render boolean?
---@field visible boolean?
---@field enabled boolean?
---@field shape "box"|"sphere"|"cylinder"|"ramp"|"mesh"?
---@field pickupType string?
---@field effect { amount: number?, vehicleId: string|integer? }?
---@field respawn number|"round"|"never"?
---@field scope "shared"|"player"?
---@field nextCheckpointId string?
---@field isGoal boolean?
---@field vehicleId string|integer?
---@field markerType "cylinder"|"arrow"|"corona"|"ring"?
---@field team string?
---@field mesh string?
---@field movable boolean?
---@field locked boolean?
---@field clip boolean?
---@field classname string?
---@field suspended boolean?
---@field count number?
---@field gametypes string[]?
---@field notGametypes string[]?
---@field body string?
---@field stays boolean?
---@field open boolean?
---@field seconds number?
---@field slide Vector?
---@field automatic boolean?
---@field items string[]?
---@field service "respray"|"store"?
---@field stillSpeed number?
---@field target Vector?
---@field yaw number?
---@field damage number?
---@field interval number?

Map = {}

---@return string
function Map.id() end

---Always `MOD/NAME`, whatever other mods are there, which suits a key in `Storage`.
---@return string
function Map.fullId() end

---At the top level, the element is baked with the map. In a handler, it is made at once.
---@param element Element
---@return string id
function Map.add(element) end

---@param id string
function Map.remove(id) end

---@param kind ElementKind? The default is all.
---@return string[] ids
function Map.list(kind) end

---The element as it was authored, read-only.
---@param id string
---@return Element?
function Map.get(id) end

---Its authoritative descriptor, read-only.
---@param id string
---@return table?
function Map.getBaked(id) end

---Its render descriptor, read-only.
---@param id string
---@return table?
function Map.getRender(id) end

---Whether it is enabled and not waiting to return.
---@param id string
---@param player Player?
---@return boolean
function Map.isActive(id, player) end

---@param id string
---@param enabled boolean
function Map.setEnabled(id, enabled) end

---Moves a trigger or a movable object at a steady pace. It replaces an earlier move.
---@param id string
---@param to { position: Vector?, rotation: Vector? }
---@param seconds number? The default is at once.
function Map.move(id, to, seconds) end

---Where it is now.
---@param id string
---@return vector
function Map.position(id) end

---The handle of a `vehicle` or a `character` element.
---@param id string
---@return Vehicle|Character?
function Map.entity(id) end

---@param id string A door or a container.
---@return boolean
function Map.isOpen(id) end

---@param id string
---@param open boolean
function Map.setOpen(id, open) end

---@param id string A door or a container.
---@return boolean
function Map.isLocked(id) end

---@param id string
---@param locked boolean
function Map.setLocked(id, locked) end

---@return string[] checkpointIds
function Map.route() end

---The first spawn point on which nothing stands.
---@param team string?
---@return string? id
function Map.freeSpawnPoint(team) end

---@return string[] pickupIds
function Map.pickupTable() end

---One bit for each entry of the pickup table, lowest bit first.
---@param player Player?
---@return string bytes
function Map.activeMask(player) end

---@alias DefinitionKind "racePickupTypes"|"items"|"vehicles"|"bodies"|"weapons"|"ammo"|"powerups"|"gametypes"

Data = {}

---@param kind DefinitionKind
---@param id string|integer
---@return table?
function Data.get(kind, id) end

---@param kind DefinitionKind
---@return table<string, table>
function Data.all(kind) end

---Only in `data.lua`.
---@param kind DefinitionKind
---@param id string|integer
---@param definition table
function Data.define(kind, id, definition) end

---Only in `data.lua`.
---@param kind DefinitionKind
---@param id string|integer
---@param patch table
function Data.patch(kind, id, patch) end

---Only in `data.lua`.
---@param kind DefinitionKind
---@param id string|integer
function Data.remove(kind, id) end

Gametype = {}

---@return string
function Gametype.id() end

---Keys are categories or item ids, and an id wins.
---@class SpawnRules
---@field respawn table<string, number>?
---@field firstDelay table<string, number>?
---@field respawnMode "timed"|"round"|"alternating"?
---@field exclude string[]?

---All layers, merged.
---@return SpawnRules
function Gametype.getItemSpawnRules() end

---What a top level sets is replaced at a reload, and what a handler sets stays.
---@param patch SpawnRules
function Gametype.setItemSpawnRules(patch) end

Game = {}

---@return integer
function Game.tick() end

---The seconds since the match began.
---@return number
function Game.time() end

---@return integer
function Game.tickRate() end

---From 1.
---@return integer
function Game.round() end

---Begins the next round, and brings back the pickups that are due.
function Game.nextRound() end

---Pickups and checkpoints count only while the game is live, which is the default.
---@param live boolean
function Game.setLive(live) end

---@param collisions boolean
function Game.setVehicleCollisions(collisions) end

---Ends the match. Only the first call counts.
---@param result any Plain data.
function Game.finish(result) end

---@return string[] ids
function Game.maps() end

---@param id string
function Game.setNextMap(id) end

---@class RotationEntry
---@field map string
---@field gametype string? Nil where the map's own is played.
---@field title string What tells it from the other entries, such as `foundry: duel`.
---@field isCurrent boolean Whether it is the match that is running.

---What the room plays in turn. Outside a dedicated server, each map is an entry.
---@return RotationEntry[]
function Game.rotation() end

---Chooses the entry of the rotation that is played after this match.
---@param title string
function Game.setNextMatch(title) end

Players = {}

---In the order in which they joined.
---@return Player[]
function Players.all() end

Vehicles = {}

---@return Vehicle[]
function Vehicles.all() end

---@param options { vehicleId: string|integer, position: Vector, rotation: Vector?, locked: boolean? } The position is on the ground.
---@return Vehicle
function Vehicles.spawn(options) end

Characters = {}

---@return Character[]
function Characters.all() end

---A pedestrian, whose post this is.
---@param options { body: string?, position: Vector, yaw: number?, stays: boolean? }
---@return Character
function Characters.spawn(options) end

---@class RayHit
---@field position vector
---@field normal vector
---@field distance number
---@field elementId string?
---@field vehicle Vehicle?
---@field character Character?

World = {}

---The dropped weapons, oldest first.
---@return { id: string, weapon: string, ammo: integer, position: vector, settled: boolean }[]
function World.drops() end

---@param from Vector
---@param to Vector
---@param options { ignore: Handle|Handle[] }?
---@return RayHit?
function World.raycast(from, to, options) end

---The vehicles, and the characters on foot, that reach into a sphere. The nearest comes first.
---@param position Vector
---@param radius number
---@return (Vehicle|Character)[]
function World.overlap(position, radius) end

---Sets off a blast like a rocket's. Its damage has the cause `explosion`.
---@param position Vector
---@param options { radius: number?, damage: number?, push: number?, attacker: Handle? }? The defaults are 5, 80 and 10.
function World.explode(position, options) end

---@alias Anchor "center"|"top"|"bottom"|"left"|"right"|"topLeft"|"topRight"|"bottomLeft"|"bottomRight"

Hud = {}

---@param id string Private to the mod.
---@param label { text: string|number?, progress: number?, anchor: Anchor?, color: string? }
---@param player Player? The default is everyone.
function Hud.set(id, label, player) end

---The chosen option runs as that player's command.
---@param id string
---@param menu { title: string?, options: { label: string, command: string, key: string? }[] }
---@param player Player?
function Hud.menu(id, menu, player) end

---Its id is "scoreboard".
---@param scoreboard { columns: string[], rows: (string|number)[][] }
function Hud.scoreboard(scoreboard) end

---@param id string
---@param player Player? The default is everyone.
function Hud.clear(id, player) end

Commands = {}

---@param name string
---@param fn fun(player: Player?, args: string[]) The player is nil for an operator's console.
---@param options { help: string?, key: string?, admin: boolean? }?
function Commands.add(name, fn, options) end

---Plain data on disk, private to this mod. It outlives matches, so it cannot hold handles.
Storage = {}

---@param key string
---@return any value A copy, or nil.
function Storage.get(key) end

---@param key string
---@param value any Nil deletes.
function Storage.set(key, value) end

---@param key string
function Storage.delete(key) end

---@param prefix string?
---@return string[] keys In the order of their bytes.
function Storage.keys(prefix) end

Mods = {}

---@param name string
---@param fn function
function Mods.export(name, fn) end

---Calls the newest code of a declared dependency. Arguments and results are copied.
---@param mod string
---@param name string
---@param ... any
---@return any ...
function Mods.call(mod, name, ...) end

---@param mod string
---@return boolean
function Mods.has(mod) end

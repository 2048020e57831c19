---@meta
-- `Test`, which exists in `tests/*.lua` alone.

Test = {}

---@param name string
---@param body fun()
function Test.case(name, body) end

---Starts a fresh match. `map` and `gametype` are ids, or tables in the shape of their JSON.
---@param options { map: string|table?, gametype: string|table?, seed: integer?, settings: table?, pickupRespawnTime: number? }?
function Test.start(options) end

---Returns once `player:joined` has been handled.
---@param name string
---@param options { bot: boolean }?
---@return Player
function Test.join(name, options) end

---@param player Player
function Test.leave(player) end

---The input holds until it is replaced. Fields left out are 0 or false.
---@param player Player
---@param input Input
function Test.input(player, input) end

---@param player Player? Nil is the operator's console.
---@param line string
---@return boolean ran
---@return string? message
function Test.command(player, line) end

---@param ticks integer? The default is 1.
function Test.step(ticks) end

---@param seconds number
function Test.run(seconds) end

---Ends the match as a server does when its rotation's `seconds` are over.
function Test.timeUp() end

---All such events since the start. The name may end in `*`.
---@param name string
---@return table[]
function Test.events(name) end

---A copy of a mod's `State`.
---@param mod string? The default is the mod under test.
---@return table
function Test.state(mod) end

---@return string
function Test.hash() end

---@class Snapshot
---@field tick integer

---The match as it is now.
---@return Snapshot
function Test.snapshot() end

---Goes back to a snapshot. The mods restart as in a reload, and the test's own code runs on.
---@param snapshot Snapshot
function Test.restore(snapshot) end

---What a player sees: this mod's HUD entries by id, and others' by `mod/id`.
---@param player Player?
---@return table<string, table>
function Test.hud(player) end

---Lays a file over this mod, in memory, and hot-reloads.
---@param path string
---@param text string
---@return boolean reloaded
---@return string? message
function Test.write(path, text) end

---Deep equality.
---@param actual any
---@param expected any
function Test.equal(actual, expected) end

---@param actual number|Vector
---@param expected number|Vector
---@param tolerance number? The default is 0.0001.
function Test.near(actual, expected, tolerance) end

---@param fn fun()
---@param text string? What the error must contain.
function Test.errors(fn, text) end

---@meta
-- What Luau adds to Lua 5.1, as far as mods are likely to use it.

---A native vector. Positions and velocities come back as these.
---@class vector
---@field x number
---@field y number
---@field z number
---@operator add(vector): vector
---@operator sub(vector): vector
---@operator mul(vector|number): vector
---@operator div(vector|number): vector
---@operator unm: vector

---A vector as the API takes it: a native one, `{ x = 0, y = 2, z = 0 }` or `{ 0, 2, 0 }`.
---@alias Vector vector|{ x: number, y: number, z: number }|number[]

---@class VectorLibrary
---@field zero vector
---@field one vector
---@field create fun(x: number, y: number, z: number): vector
---@field magnitude fun(v: vector): number
---@field normalize fun(v: vector): vector
---@field dot fun(a: vector, b: vector): number
---@field cross fun(a: vector, b: vector): vector
---@field angle fun(a: vector, b: vector, axis: vector?): number
---@field floor fun(v: vector): vector
---@field ceil fun(v: vector): vector
---@field abs fun(v: vector): vector
---@field sign fun(v: vector): vector
---@field clamp fun(v: vector, min: vector, max: vector): vector
---@field min fun(...: vector): vector
---@field max fun(...: vector): vector
---@field lerp fun(a: vector, b: vector, t: number): vector
vector = {}

---@type table<string, function>
bit32 = {}

---@type table<string, function>
buffer = {}

---@type table<string, any>
utf8 = {}

---Like `type`, and says "player", "character", "vehicle", "timer" or "subscription" for a handle.
---@param value any
---@return string
function typeof(value) end

---@param x number
---@param min number
---@param max number
---@return number
function math.clamp(x, min, max) end

---@param a number
---@param b number
---@param t number
---@return number
function math.lerp(a, b, t) end

---@param x number
---@return integer
function math.round(x) end

---@param x number
---@return integer
function math.sign(x) end

---@param text string
---@param separator string?
---@return string[]
function string.split(text, separator) end

---@param t table
function table.clear(t) end

---@generic T: table
---@param t T
---@return T
function table.clone(t) end

---@generic T
---@param count integer
---@param value T?
---@return T[]
function table.create(count, value) end

---@param list any[]
---@param value any
---@param from integer?
---@return integer?
function table.find(list, value, from) end

---@generic T: table
---@param t T
---@return T
function table.freeze(t) end

---A value as text, with the contents of tables, as `print` shows them.
---@param value any
---@return string
function debug.describe(value) end

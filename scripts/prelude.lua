-- Runs first in every VM, and finishes the parts of the API that are simpler in Lua than in Rust.
-- It returns the metatables of events that cannot and that can be cancelled.

---@class Native The functions that only this file gets.
---@field resolve fun(name: string): string
---@field load fun(path: string): function
---@field log fun(line: string)
---@field unknown fun(what: string, name: any, known: string[])

---@type Native
local native = ...

-- Scripts may replace globals, so what is used below is held here.
local coroutine, table, error, getmetatable, next, pairs, rawset, select, tostring, type =
  coroutine, table, error, getmetatable, next, pairs, rawset, select, tostring, type

-- A script that has run out of fuel gets that error at every return. Returning through one of these wrappers raises it
-- again at once, so nothing more runs between one `pcall` and the next one further out.
---@param catch function
---@return function
local function rethrowing(catch)
  return function(...)
    return catch(...)
  end
end
rawset(_G, "pcall", rethrowing(pcall))
rawset(_G, "xpcall", rethrowing(xpcall))
rawset(coroutine, "resume", rethrowing(coroutine.resume))

-- How deep a table is shown, and how many entries of it in all.
local SHOWN_DEPTH = 4
local SHOWN_ENTRIES = 200

---@param value any
---@param depth integer How many tables lie around it.
---@param room { entries: integer } How many more entries may be shown.
---@return string
local function describe(value, depth, room)
  if type(value) == "string" then
    return ("%q"):format(value)
  elseif type(value) == "vector" then
    return ("(%.7g, %.7g, %.7g)"):format(value.x, value.y, value.z)
  elseif type(value) ~= "table" then
    return tostring(value)
  elseif getmetatable(value) and not tostring(value):match("^table: 0x") then
    -- A table with a `__tostring` speaks for itself.
    return tostring(value)
  elseif depth == SHOWN_DEPTH then
    return "{...}"
  end

  local items, fields = {}, {}
  local isCut = false
  for key, inner in next, value do
    if room.entries == 0 then
      isCut = true
      break
    end
    room.entries = room.entries - 1
    local shown = describe(inner, depth + 1, room)
    if key == #items + 1 then
      items[key] = shown
    elseif type(key) == "string" and key:match("^[%a_][%w_]*$") then
      table.insert(fields, key .. " = " .. shown)
    else
      table.insert(fields, "[" .. describe(key, depth + 1, room) .. "] = " .. shown)
    end
  end
  table.sort(fields)
  table.move(fields, 1, #fields, #items + 1, items)
  if isCut then
    table.insert(items, "...")
  end
  return "{" .. table.concat(items, ", ") .. "}"
end

-- `debug.info` could hand a script the functions of its callers.
debug = { traceback = debug.traceback }

---@param value any
---@return string
local function show(value)
  return describe(value, 0, { entries = SHOWN_ENTRIES })
end
rawset(debug, "describe", show)

---@type table<string, any>
local modules = {}
---@type table<string, boolean>
local loading = {}

---@param name string
---@return any
function require(name)
  local path = native.resolve(name)
  if modules[path] == nil then
    if loading[path] then
      error("require: `" .. path .. "` is still loading, or failed; do two files require each other?", 2)
    end
    loading[path] = true
    local result = native.load(path)()
    modules[path] = result == nil or result
  end
  return modules[path]
end

function print(...)
  local parts = {}
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    parts[i] = type(value) == "table" and show(value) or tostring(value)
  end
  native.log(table.concat(parts, "\t"))
end

-- `data.lua` has no timers or events.
if Timer then
  ---@type table<thread, boolean>
  local tasks = setmetatable({}, { __mode = "k" })
  -- The native `task` takes a coroutine, and the native `wait` only checks its argument.
  ---@type fun(thread: any): TimerHandle
  local startTask = Timer.task
  local checkWait = Timer.wait

  ---@param fn function
  ---@return TimerHandle
  rawset(Timer, "task", function(fn)
    if type(fn) ~= "function" then
      error("Timer.task: expected a function, found " .. tostring(fn), 2)
    end
    local thread = coroutine.create(fn)
    tasks[thread] = true
    return startTask(thread)
  end)

  ---@param seconds number?
  rawset(Timer, "wait", function(seconds)
    if not tasks[coroutine.running()] then
      error("Timer.wait: it works only inside a function given to `Timer.task`", 2)
    end
    checkWait(seconds)
    coroutine.yield(seconds or 0)
  end)
end

-- The runtime's tables have capitals. A misspelt member of one is an error that suggests the right one.
for name, api in pairs(_G) do
  if type(api) == "table" and name:match("^%u") then
    ---@param key any
    local function unknownMember(_, key)
      local known = {}
      for member in pairs(api) do
        known[#known + 1] = member
      end
      table.sort(known)
      native.unknown("`" .. name .. "` function", key, known)
    end
    setmetatable(api, table.freeze { __index = unknownMember, __metatable = name })
  end
end

---@param cancel fun(event: table)
---@return table
local function eventMetatable(cancel)
  return table.freeze { __index = table.freeze { cancel = cancel }, __metatable = "event" }
end

---@param event any
local function checkSelf(event)
  if type(event) ~= "table" then
    error("cancel: expected an event to call it on; write `e:cancel()`", 3)
  end
end

local plainEvent = eventMetatable(function(event)
  checkSelf(event)
  error("`" .. tostring(event.name) .. "` cannot be cancelled", 2)
end)

local cancellableEvent = eventMetatable(function(event)
  checkSelf(event)
  rawset(event, "cancelled", true)
end)

-- A vector is read in both of the ways in which it is written, as `v.x` and as `v[1]`.
local vectorMetatable = table.freeze {
  __metatable = "vector",
  ---@param v vector
  ---@param key any
  ---@return number
  __index = function(v, key)
    if key == 1 or key == "x" or key == "X" then
      return v.x
    elseif key == 2 or key == "y" or key == "Y" then
      return v.y
    elseif key == 3 or key == "z" or key == "Z" then
      return v.z
    end
    error("a vector has no `" .. tostring(key) .. "`; it has `x`, `y` and `z`, and `vector` has its functions", 2)
  end,
  __newindex = function()
    error("a vector is readonly; make a new one, as in `vector.create(1, v.y, v.z)`", 2)
  end,
}

return plainEvent, cancellableEvent, vectorMetatable

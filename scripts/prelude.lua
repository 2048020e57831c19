-- Runs first in every VM, and finishes the parts of the API that are simpler in Lua than in Rust.
-- It returns the metatables of events that cannot and that can be cancelled.

---@class Native The functions that only this file gets.
---@field resolve fun(name: string): string
---@field load fun(path: string): function
---@field log fun(line: string)
---@field unknown fun(what: string, name: any, known: string[])
---@field task fun(thread: thread): TimerHandle
---@field checkWait fun(seconds: number): number

---@type Native
local native = ...

-- Scripts may replace globals, so what is used below is held here.
local coroutine, table, error, pairs, rawset, select, tostring, type =
  coroutine, table, error, pairs, rawset, select, tostring, type

-- `debug.info` could hand a script the functions of its callers.
debug = { traceback = debug.traceback }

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
    parts[i] = tostring((select(i, ...)))
  end
  native.log(table.concat(parts, "\t"))
end

-- `data.lua` has no timers or events.
if Timer then
  ---@type table<thread, boolean>
  local tasks = setmetatable({}, { __mode = "k" })

  ---@param fn function
  ---@return TimerHandle
  rawset(Timer, "task", function(fn)
    if type(fn) ~= "function" then
      error("Timer.task: expected a function, found " .. tostring(fn), 2)
    end
    local thread = coroutine.create(fn)
    tasks[thread] = true
    return native.task(thread)
  end)

  ---@param seconds number?
  rawset(Timer, "wait", function(seconds)
    if not tasks[coroutine.running()] then
      error("Timer.wait: it works only inside a function given to `Timer.task`", 2)
    end
    coroutine.yield(native.checkWait(seconds or 0))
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

return eventMetatable(function(event)
  checkSelf(event)
  error("`" .. tostring(event.name) .. "` cannot be cancelled", 2)
end),
  eventMetatable(function(event)
    checkSelf(event)
    rawset(event, "cancelled", true)
  end)

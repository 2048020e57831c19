-- The `Test` library. This file runs as a coroutine: it loads one test file, tells the host the names of its cases,
-- and runs the one that the host picks. Whatever needs the match is asked of the host by yielding.

---@type string
local path = ...

local thread = coroutine.running()
---@type string[], function[]
local names, bodies = {}, {}
local running = false

-- `types/test.lua` describes it to editors.
local Test = {}
rawset(_G, "Test", Test)

---Yields a request, and raises the host's refusal at the line of the test that asked.
---@param name string
---@return function
local function request(name)
  return function(...)
    if not running or coroutine.running() ~= thread then
      error("Test." .. name .. ": it works only in the body of a case, and not in a handler or a task", 2)
    end
    local reply = table.pack(coroutine.yield(name, ...))
    if not reply[1] then
      error("Test." .. name .. ": " .. reply[2], 2)
    end
    return table.unpack(reply, 2, reply.n)
  end
end

for name in
  ("start join leave input command step run timeUp events state hash write hud snapshot restore"):gmatch("%a+")
do
  Test[name] = request(name)
end

---@param name string
---@param body fun()
function Test.case(name, body)
  if running or type(name) ~= "string" or type(body) ~= "function" then
    error("Test.case: expected a name and a function, at the top level of a test file", 2)
  end
  table.insert(names, name)
  table.insert(bodies, body)
end

local show = debug.describe

---A vector in any of its three spellings as a native one, or else nil.
---@param value any
---@return vector?
local function asVector(value)
  if type(value) == "table" then
    local x, y, z = value.x or value[1], value.y or value[2], value.z or value[3]
    return type(x) == "number" and type(y) == "number" and type(z) == "number" and vector.create(x, y, z) or nil
  end
  return type(value) == "vector" and value or nil
end

---Says where two values first differ, or gives nil if they are equal all the way down.
---@param actual any
---@param expected any
---@param at string
---@param compared table<table, table>
---@return string?
local function difference(actual, expected, at, compared)
  if type(actual) == "table" and type(expected) == "table" then
    if compared[actual] == expected then
      return nil
    end
    compared[actual] = expected
    for _, side in ipairs { expected, actual } do
      for key in pairs(side) do
        local step = type(key) == "string" and "." .. key or "[" .. tostring(key) .. "]"
        local found = difference(actual[key], expected[key], at .. step, compared)
        if found then
          return found
        end
      end
    end
    return nil
  end
  local vectors = type(actual) == "vector" or type(expected) == "vector"
  if actual == expected or (vectors and asVector(actual) == asVector(expected)) then
    return nil
  end
  return (at == "" and "" or "at " .. at .. ": ") .. "expected " .. show(expected) .. ", found " .. show(actual)
end

---@param actual any
---@param expected any
function Test.equal(actual, expected)
  local found = difference(actual, expected, "", {})
  if found then
    error(found, 2)
  end
end

---@param actual number|Vector
---@param expected number|Vector
---@param tolerance number?
function Test.near(actual, expected, tolerance)
  tolerance = tolerance or 1e-4
  local a, b = asVector(actual), asVector(expected)
  local gap = a and b and vector.magnitude(a - b)
  if type(actual) == "number" and type(expected) == "number" then
    gap = math.abs(actual - expected)
  end
  -- NaN is not within any tolerance.
  local within = gap and gap <= tolerance
  if not within then
    error("expected " .. show(expected) .. " within " .. tolerance .. ", found " .. show(actual), 2)
  end
end

---@param fn fun()
---@param text string?
function Test.errors(fn, text)
  if type(fn) ~= "function" then
    error("Test.errors: expected a function, found " .. show(fn), 2)
  end
  local ok, message = pcall(fn)
  if ok then
    error("expected an error, and there was none", 2)
  elseif text and not tostring(message):find(text, 1, true) then
    error("expected an error with " .. show(text) .. ", found " .. show(message), 2)
  end
end

require(path)
local case = coroutine.yield("cases", names)
running = true
bodies[case]()

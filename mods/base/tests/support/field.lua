-- A flat field with a sedan at the origin, facing -Z.
local field = {}

function field.map(elements, extra)
  local map = extra or {}
  map.elements = {
    { id = "ground", kind = "object", position = { 0, -0.5, 0 }, scale = { 4000, 1, 4000 } },
    { id = "start", kind = "spawn_point", position = { 0, 0, 0 }, vehicleId = "sedan" },
  }
  for _, element in ipairs(elements or {}) do
    table.insert(map.elements, element)
  end
  return map
end

function field.start(elements, extra)
  Test.start { map = field.map(elements, extra) }
  local player = Test.join("ana")
  return player, player.vehicle
end

local function element(defaults, fields)
  for key, value in pairs(fields or {}) do
    defaults[key] = value
  end
  return defaults
end

function field.pickup(id, z, fields)
  return element({ id = id, kind = "race_pickup", pickupType = "nitro", position = { 0, 1, z } }, fields)
end

function field.checkpoint(id, z, nextId, fields)
  return element({ id = id, kind = "checkpoint", position = { 0, 1, z }, nextCheckpointId = nextId }, fields)
end

-- Puts a vehicle down at rest, and lets one tick pass.
function field.visit(vehicle, z, x)
  vehicle:setPosition { x or 0, 0.7, z }
  vehicle:setVelocity { 0, 0, 0 }
  Test.step()
end

function field.count(name)
  return #Test.events(name)
end

function field.ids(name, key)
  local ids = {}
  for i, event in ipairs(Test.events(name)) do
    ids[i] = event[key]
  end
  return ids
end

function field.speed(vehicle)
  return vector.magnitude(vehicle.velocity)
end

return field

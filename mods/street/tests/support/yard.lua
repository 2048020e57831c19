-- Flat ground with a player on foot at the origin, facing -Z.
local yard = {}

function yard.start(elements, options)
  options = options or {}
  options.map = {
    elements = {
      { id = "ground", kind = "object", position = { 0, -0.5, 0 }, scale = { 4000, 1, 4000 } },
      { id = "start", kind = "spawn_point", position = { 0, 0, 0 } },
      table.unpack(elements or {}),
    },
  }
  Test.start(options)
  local player = Test.join("ana")
  Test.step()
  return player, player.character
end

-- A box that stands on the ground.
function yard.box(id, x, z, scale, rotation)
  return { id = id, kind = "object", position = { x, scale[2] / 2, z }, scale = scale, rotation = rotation }
end

function yard.car(x, z, fields)
  local car = { id = "car", kind = "vehicle", vehicleId = "sedan", position = { x, 0, z } }
  for key, value in pairs(fields or {}) do
    car[key] = value
  end
  return car
end

function yard.hold(player, input, seconds)
  Test.input(player, input)
  Test.run(seconds)
end

-- Presses a button for one tick, and lets go for another.
function yard.tap(player, button, yaw)
  Test.input(player, { [button] = true, yaw = yaw })
  Test.step()
  Test.input(player, { yaw = yaw })
  Test.step()
end

function yard.count(name)
  return #Test.events(name)
end

-- The seconds from one event to another, of which each must have occurred once.
function yard.between(first, second)
  Test.equal({ yard.count(first), yard.count(second) }, { 1, 1 })
  return (Test.events(second)[1].tick - Test.events(first)[1].tick) / Game.tickRate()
end

-- Keeps a vehicle at a velocity for a while.
function yard.cruise(vehicle, velocity, seconds)
  for _ = 1, seconds * 60 do
    vehicle:setVelocity(velocity)
    Test.step()
  end
end

return yard

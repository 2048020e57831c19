local chance = require("tests/support/chance")
local field = require("tests/support/field")

local V = vector.create
local VEHICLES = { "sedan", "sports", "truck", "bike", "hovercraft", "helicopter", "plane" }
local TICK_RATES = { 20, 30, 60, 60, 120, 240 }
local TRIALS = 300

-- Starts a match in empty space, where nothing falls.
local function startInSpace(seed, elements)
  local gametype = { gravity = 0, tickRate = chance.pick(TICK_RATES) }
  Test.start { map = { killY = -50000, elements = elements }, gametype = gametype, seed = seed }
end

local function leastHalfExtent(vehicle)
  local size = Data.get("vehicles", vehicle.vehicleId).size
  return math.min(size.x, size.y, size.z) / 2
end

-- Launches a vehicle that is turned at random, so that it is at `target` after `seconds`.
local function launch(target, velocity, seconds)
  local vehicle = Vehicles.spawn { vehicleId = chance.pick(VEHICLES), position = target - velocity * seconds }
  vehicle:setRotation(chance.rotation())
  vehicle:setPosition(target - velocity * seconds)
  vehicle:setVelocity(velocity)
  return vehicle
end

-- How near to the origin the line from `from` to `to` comes.
local function nearestApproach(from, to)
  local way = to - from
  local share = math.clamp(-vector.dot(from, way) / math.max(vector.dot(way, way), 1e-9), 0, 1)
  return vector.magnitude(from + way * share)
end

Test.case("no vehicle passes through another, at any speed, angle and tick rate", function()
  for trial = 1, TRIALS do
    math.randomseed(trial)
    startInSpace(trial, {})
    local first = chance.direction() * chance.number(0, 400) * chance.pick { 0, 0.1, 1, 1 }
    local second = chance.direction() * chance.number(60, 400)
    local seconds = 20 / vector.magnitude(first - second) + chance.number(0, 0.05)
    local a = launch(vector.zero, first, seconds)
    local b = launch(chance.direction() * 0.2, second, seconds)
    -- A hull ends above its wheels, so two that touch belly to belly are nearer than their sizes suggest.
    local limit = (leastHalfExtent(a) + leastHalfExtent(b)) / 4
    for _ = 1, (seconds + 0.25) * Game.tickRate() do
      local before = b.position - a.position
      Test.step()
      local nearest = nearestApproach(before, b.position - a.position)
      assert(nearest > limit, ("trial %d: their centres came within %.2f m"):format(trial, nearest))
    end
  end
end)

local SHEETS = {
  ["a fixed wall"] = { kind = "object" },
  ["a locked door"] = { kind = "door", locked = true },
  ["a movable object"] = { kind = "object", movable = true },
}

for name, keys in pairs(SHEETS) do
  Test.case("no vehicle passes through " .. name .. ", at any speed, angle and tick rate", function()
    for trial = 1, TRIALS do
      math.randomseed(trial)
      local yaw = chance.number(-180, 180)
      local facing = V(math.sin(math.rad(yaw)), 0, math.cos(math.rad(yaw)))
      local sheet = table.clone(keys)
      sheet.id = "sheet"
      sheet.position = { 0, 0, 0 }
      sheet.rotation = { 0, yaw, 0 }
      sheet.scale = { 1000, 1000, chance.pick { 0.02, 0.1, 1 } }
      startInSpace(trial, { sheet })

      local direction = chance.direction()
      local approach = vector.dot(direction, facing)
      direction = vector.normalize(direction - facing * (approach + math.abs(approach) + 0.1))
      local velocity = direction * chance.number(30, 400)
      local seconds = 8 / -vector.dot(velocity, facing) + chance.number(0, 0.05)
      local vehicle = launch(vector.zero, velocity, seconds)
      if sheet.movable and trial % 2 == 0 then
        Map.move("sheet", { position = facing * chance.number(-50, 300) }, 1)
      end
      for _ = 1, (math.min(seconds, 0.5) + 0.25) * Game.tickRate() do
        Test.step()
        local gap = vector.dot(vehicle.position - Map.position("sheet"), facing)
        assert(gap > 0, ("trial %d: its centre is %.2f m behind"):format(trial, -gap))
      end
    end
  end)
end

Test.case("two vehicles of any kind that are driven head on are both harmed", function()
  for _, id in ipairs { "sedan", "sports", "truck", "bike", "hovercraft" } do
    for lead = 0, 9 do
      Test.start { map = field.map() }
      local ana, bo = Test.join("ana"), Test.join("bo")
      ana:spawn { vehicleId = id, position = { 20, 0, 100 + lead * 0.19 } }
      bo:spawn { vehicleId = id, position = { 20.2, 0, -100 }, rotation = { 0, 180, 0 } }
      local a, b = ana.vehicle, bo.vehicle
      Test.input(ana, { forward = 1 })
      Test.input(bo, { forward = 1 })
      while a.health == 1000 do
        Test.step()
        assert(a.position.z > b.position.z, id .. " passed through another")
      end
      assert(b.health < 1000)
    end
  end
end)

Test.case("a door and a movable object harm a fast car as a fixed wall does", function()
  for _, speed in ipairs { 15, 80, 300 } do
    local healths = {}
    for name, keys in pairs(SHEETS) do
      local sheet = table.clone(keys)
      sheet.id = "sheet"
      sheet.position = { 0, 10, -12 }
      sheet.scale = { 40, 20, 0.1 }
      local _, car = field.start { sheet }
      Test.run(0.5)
      car:setVelocity { 0, 0, -speed }
      Test.run(1)
      assert(car.position.z > -12, name .. " let it through")
      table.insert(healths, car.health)
    end
    assert(healths[1] < 1000)
    Test.near(healths[2], healths[1], 10)
    Test.near(healths[3], healths[1], 10)
  end
end)

Test.case("a door that swings open does not pass through a car", function()
  for _, seconds in ipairs { 0.05, 0.2, 1 } do
    local door = { id = "door", kind = "door", position = { 0, 2, -6 }, scale = { 16, 4, 0.1 }, seconds = seconds }
    local _, car = field.start { door }
    car:setPosition { 0, 0.7, -12 }
    Test.run(0.5)
    local before = car.position
    Map.setOpen("door", true)
    Test.run(seconds + 1)
    assert(vector.magnitude(car.position - before) > 3, "the door did not move it")
  end
end)

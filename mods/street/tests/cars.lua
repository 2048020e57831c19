local yard = require("tests/support/yard")

-- The sedan's driver's door is 1.6 m to the player's right.
local function beside(fields, more)
  local player, own = yard.start { yard.car(3, 0.2, fields), table.unpack(more or {}) }
  return player, own, Map.entity("car")
end

local function seated(more)
  local player, own, car = beside({}, more)
  own:enter(car)
  return player, own, car
end

Test.case("it walks to the nearest door, takes half a second to get in, and drives", function()
  local player, own, car = beside()
  Test.equal(own.action, "drive")
  yard.tap(player, "use")
  Test.run(0.8)
  Test.near(own.position, { 1.6, 0, 0 }, 0.16)
  Test.equal(own.vehicle, nil)
  Test.run(0.3)
  Test.equal({ own.vehicle, own.seat, own.stance, car.driver }, { car, 1, "seated", own })
  Test.near(yard.between("character:enter", "character:entered"), 1.45 / 3 + 0.5, 0.04)
  yard.hold(player, { forward = 1 }, 2)
  Test.equal(car.position.z < -10, true)
  Test.near(own.position, car.position, 0.7)
end)

Test.case("a passenger rides along, and has no say", function()
  local player, own, car = beside()
  own:setPosition { 5.5, 0, 0 }
  Test.equal(own.action, "ride")
  yard.tap(player, "use")
  yard.hold(player, { forward = 1 }, 2)
  Test.equal(own.seat, 2)
  Test.near(car.position.z, 0.2, 0.01)
  local driver = Characters.spawn { position = { 9, 0, 0 } }
  driver:enter(car)
  driver:setInput { forward = 1 }
  Test.run(2)
  Test.equal(own.position.z < -10, true)
end)

Test.case("it walks round a vehicle to a free door on the other side", function()
  local player, own = yard.start { yard.car(-1, -0.2, { vehicleId = "bike" }) }
  Characters.spawn({ position = { 9, 0, 0 } }):enter(Map.entity("car"), 2)
  yard.tap(player, "use")
  Test.run(2.5)
  Test.equal(own.seat, 1)
end)

Test.case("a door is out of reach past 2.5 m, behind a wall, on a wreck, and at 2 m/s", function()
  local _, own, car = beside()
  own:setPosition { -0.85, 0, 0 }
  Test.equal(own.action, "drive")
  own:setPosition { -0.95, 0, 0 }
  Test.equal(own.action, nil)
  own:setPosition { 0, 0, 0 }
  for speed, action in pairs { [1.9] = "drive", [2.1] = false } do
    car:setVelocity { 0, 0, -speed }
    Test.equal(own.action or false, action)
  end
  car:setVelocity { 0, 0, 0 }
  car:setHealth(0)
  Test.equal(own.action, nil)
  _, own = beside({}, { yard.box("wall", 0.7, 0, { 0.1, 3, 20 }) })
  Test.equal(own.action, nil)
end)

Test.case("a seat is reserved while someone is on the way, and free again once they are stopped", function()
  local player, own, car = beside { vehicleId = "sports" }
  local rival = Test.join("bo")
  rival.character:setPosition { 0, 0, 1 }
  yard.tap(player, "use")
  Test.equal(rival.character.action, nil)
  own:knockDown(5)
  yard.tap(rival, "use")
  Test.run(1.5)
  Test.equal(car.driver, rival.character)
end)

Test.case("it gives up on a car that drives off, and scripts can refuse entry and exit", function()
  local player, own, car = beside()
  yard.tap(player, "use")
  yard.cruise(car, { 0, 0, -5 }, 0.2)
  Test.run(3)
  Test.equal(own.vehicle, nil)

  player, own, car = beside()
  for _, name in ipairs { "character:enter", "character:exit" } do
    Events.on(name, function(e)
      e:cancel()
    end)
  end
  yard.tap(player, "use")
  Test.run(2)
  Test.near(own.position, { 0, 0, 0 })
  own:enter(car)
  yard.tap(player, "use")
  Test.equal({ own.vehicle, yard.count("character:exit") }, { car, 1 })
end)

Test.case("a carjacker pulls the driver out, who is down for 2 s, and takes the wheel after 0.8 s", function()
  local player, own, car = beside()
  local victim = Characters.spawn { position = { 9, 0, 0 } }
  victim:enter(car)
  Test.equal(own.action, "carjack")
  yard.tap(player, "use")
  Test.run(1)
  Test.equal({ victim.stance, victim.health, car.driver }, { "down", 100 })
  Test.run(2)
  local jacked = Test.events("character:carjacked")[1]
  Test.equal({ jacked.character, jacked.attacker, jacked.vehicle, car.driver }, { victim, player, car, own })
  Test.equal(Test.events("character:entered")[2].tick - jacked.tick, 48)
  Test.equal(yard.between("character:carjacked", "character:stood_up"), 2)
end)

Test.case("a lock takes 4 s of holding, standing still; a tap does nothing", function()
  local player, own, car = beside { locked = true }
  Test.equal(own.action, "lockpick")
  yard.tap(player, "use")
  Test.run(5)
  Test.equal({ car.locked, own.lockpick, own.vehicle }, { true })
  yard.hold(player, { use = true, forward = 1 }, 3.95)
  Test.near(own.position, { 0, 0, 0 })
  Test.near(own.lockpick, 3.95 / 4)
  Test.equal(car.locked, true)
  yard.hold(player, { use = true }, 1)
  Test.equal({ car.locked, Test.events("vehicle:unlocked")[1].player, own.action }, { false, player, "drive" })
end)

Test.case("letting go or damage starts the lock over", function()
  local player, own, car = beside { locked = true }
  yard.hold(player, { use = true }, 3)
  yard.hold(player, {}, 0.1)
  yard.hold(player, { use = true }, 3)
  own:damage(1)
  Test.run(3.9)
  Test.equal(car.locked, true)
  Test.run(0.2)
  Test.equal(car.locked, false)
end)

Test.case("by its speed it steps out, bails out or stays in", function()
  for _, case in ipairs {
    { 2.5, "standing", 100 },
    { 7, "down", 100 },
    { 20, "down", 76 },
    { 25, "down", 66 },
    { 26, "seated", 100 },
  } do
    local player, own, car = seated()
    car:setVelocity { 0, 0, -case[1] }
    yard.tap(player, "use")
    Test.equal({ own.stance, own.health }, { case[2], case[3] })
    Test.run(2)
    if case[2] == "down" then
      Test.equal({ yard.between("character:exited", "character:stood_up"), own.health }, { 1.5, case[3] })
    elseif case[2] == "standing" then
      Test.near(own.position, { 1.6, 0, 0 }, 0.05)
    end
  end
end)

Test.case("a blocked door tries the others, and with all blocked it stays in", function()
  local left, right = yard.box("left", 1.9, 0, { 0.1, 3, 10 }), yard.box("right", 4.1, 0, { 0.1, 3, 10 })
  local player, own = seated { left }
  yard.tap(player, "use")
  Test.near(own.position, { 4.4, 0, 0 }, 0.05)
  local car
  player, own, car = seated { left, right }
  yard.tap(player, "use")
  Test.equal({ own.vehicle, own.action }, { car })
  car:destroy()
  Test.near(own.position.x, 3, 0.71)
end)

Test.case("at every 15 degrees, all seats at once, nobody ends up in or beyond a wall or the car", function()
  for yaw = 0, 345, 15 do
    for _, walls in ipairs { { -1.1 }, { -1.1, 1.1 }, { -1.1, 1.9 } } do
      local right = vector.create(math.cos(math.rad(yaw)), 0, -math.sin(math.rad(yaw)))
      local elements = { yard.car(20, 0, { rotation = { 0, yaw, 0 } }) }
      for i, offset in ipairs(walls) do
        elements[i + 1] = yard.box("wall" .. i, 20 + right.x * offset, right.z * offset, { 0.05, 3, 30 }, { 0, yaw, 0 })
      end
      yard.start(elements)
      local riders = {}
      for seat = 1, 4 do
        riders[seat] = Characters.spawn { position = { 50, 0, 0 } }
        riders[seat]:enter(Map.entity("car"), seat)
        riders[seat]:setInput { use = true }
      end
      Test.run(0.5)
      for _, rider in ipairs(riders) do
        local offset = vector.dot(rider.position - Map.position("car"), right)
        Test.equal(rider.stance, walls[2] == 1.1 and "seated" or "standing")
        if rider.stance == "standing" then
          Test.equal(offset > 1.17 and vector.dot(rider.position, right) - 20 * right.x < (walls[2] or 9) - 0.37, true)
          Test.near(rider.position.y, 0, 0.01)
        end
      end
    end
  end
end)

Test.case("nobody gets out in a race", function()
  Test.start { map = "showcase" }
  local player = Test.join("ana")
  Test.run(4)
  yard.tap(player, "use")
  Test.equal(player.character.stance, "seated")
end)

Test.case("a garage resprays or stores a car that stands still in it, for its driver", function()
  local player, own, car = seated { { id = "shop", kind = "garage", position = { 3, 1, 0 }, service = "respray" } }
  local color = car.color
  car:setHealth(300)
  car:setVelocity { 0, 0, -0.4 }
  yard.tap(player, "service")
  own:enter(car, 2)
  yard.tap(player, "service")
  Test.equal({ car.color, car.health }, { color, 300 })
  own:enter(car, 1)
  yard.tap(player, "service")
  Test.equal({ car.color ~= color, car.health, yard.count("vehicle:resprayed") }, { true, 1000, 1 })
  car:setPosition { 30, 0.7, 0 }
  yard.tap(player, "service")
  Test.equal(yard.count("vehicle:resprayed"), 1)

  player, own, car = seated { { id = "lockup", kind = "garage", position = { 3, 1, 0 }, service = "store" } }
  local passenger, stored = Characters.spawn { position = { 9, 0, 0 } }, nil
  passenger:enter(car, 2)
  Events.on("vehicle:stored", function(e)
    stored = e.vehicle.vehicleId
  end)
  yard.tap(player, "service")
  Test.equal({ stored, car:exists(), own.stance, passenger.stance }, { "sedan", false, "standing", "standing" })
end)

Test.case("an axis-aligned car brakes no harder than one that is a degree off", function()
  local distances = {}
  for i, yaw in ipairs { 0, 1 } do
    local player, own, car = beside { rotation = { 0, yaw, 0 } }
    local from = car.position
    own:enter(car)
    car:setVelocity(car.forward * 30)
    yard.hold(player, { brake = true }, 5)
    distances[i] = vector.magnitude(car.position - from)
  end
  Test.near(distances[1] / distances[2], 1, 0.05)
end)

local yard = require("tests/support/yard")

local function press(width, position)
  return {
    id = "press",
    kind = "object",
    movable = true,
    position = position or { 0, 5, 0 },
    scale = { width, 4, width },
  }
end

local function isInside(character, width)
  local offset = character.position + vector.create(0, 0.5, 0) - Map.position("press")
  return math.abs(offset.x) < width / 2 and math.abs(offset.y) < 2 and math.abs(offset.z) < width / 2
end

Test.case("an object that comes down crushes one who has no room to give way", function()
  for _, seconds in ipairs { 0.02, 0.3, 2, 10 } do
    local _, own = yard.start { press(8) }
    Map.move("press", { position = { 0, 2, 0 } }, seconds)
    Test.run(seconds + 0.1)
    local death = Test.events("character:died")[1]
    Test.equal({ seconds, death and death.cause, own.health }, { seconds, "crush", 0 })
    Test.near(own.position, { 0, 0, 0 }, 0.1)
  end
end)

Test.case("it pushes aside one who has room", function()
  for _, seconds in ipairs { 0.02, 0.3, 2, 10 } do
    for width, x in pairs { [8] = 3, [2] = 0, [3] = -0.5 } do
      local _, own = yard.start { press(width) }
      own:setPosition { x, 0, 0 }
      Map.move("press", { position = { 0, 2, 0 } }, seconds)
      Test.run(seconds + 0.5)
      Test.equal({ width, own.health, isInside(own, width) }, { width, 100, false })
      Test.near(own.position.y, 0, 0.05)
    end
  end
end)

Test.case("one who fits under it by crouching is not harmed", function()
  local _, own = yard.start { press(20) }
  Map.move("press", { position = { 0, 3.3, 0 } }, 1)
  Test.run(2)
  Test.equal({ own.health, own.stance }, { 100, "crouching" })
  Map.move("press", { position = { 0, 5, 0 } }, 1)
  Test.run(2)
  Test.equal(own.stance, "standing")
end)

Test.case("an object that moves sideways pushes a character along, at any speed", function()
  for _, speed in ipairs { 1, 10, 100, 400 } do
    local _, own = yard.start { press(8, { -6, 2, 0 }) }
    Map.move("press", { position = { 4, 2, 0 } }, 10 / speed)
    Test.run(10 / speed + 0.1)
    Test.equal(own.health, 100)
    assert(own.position.x > 8.2, ("at %d m/s it ended at %s"):format(speed, tostring(own.position)))
  end
end)

Test.case("it crushes one whom it pushes against a wall, or lifts against a ceiling", function()
  local _, own = yard.start { press(8, { -6, 2, 0 }), yard.box("wall", 2, 0, { 1, 4, 20 }) }
  Map.move("press", { position = { -2.5, 2, 0 } }, 1)
  Test.run(1.1)
  Test.equal({ own.health, Test.events("character:died")[1].cause }, { 0, "crush" })

  local ceiling = { id = "ceiling", kind = "object", position = { 0, 4.5, 0 }, scale = { 20, 1, 20 } }
  _, own = yard.start { press(8, { 0, -1.99, 0 }), ceiling }
  Map.move("press", { position = { 0, 1.9, 0 } }, 2)
  Test.run(2.1)
  Test.equal({ own.health, Test.events("character:died")[1].cause }, { 0, "crush" })
end)

Test.case("a lift carries its rider up and down unharmed", function()
  for _, seconds in ipairs { 0.2, 3 } do
    local _, own = yard.start { press(4, { 0, -1.99, 0 }) }
    for _, top in ipairs { 10, 0.01 } do
      Map.move("press", { position = { 0, top - 2, 0 } }, seconds)
      Test.run(seconds + 4)
      Test.near(own.position, { 0, top, 0 }, 0.05)
    end
    Test.equal(own.health, 100)
  end
end)

Test.case("an object that comes down on a vehicle wrecks it", function()
  for _, seconds in ipairs { 0.05, 0.5, 3 } do
    yard.start { press(12, { 30, 5, 0 }), yard.car(30, 0) }
    Map.move("press", { position = { 30, 2, 0 } }, seconds)
    Test.run(seconds + 0.2)
    local wreck = Test.events("vehicle:wrecked")[1]
    Test.equal({ seconds, wreck and wreck.cause }, { seconds, "crush" })
  end
end)

Test.case("a vehicle that is pushed against a thin wall is wrecked there, at any speed and tick rate", function()
  for _, vehicleId in ipairs { "bike", "sedan", "truck", "helicopter" } do
    for _, tickRate in ipairs { 20, 60, 240 } do
      for _, speed in ipairs { 2, 5, 12, 30, 100, 400 } do
        local piston = yard.box("piston", 22, 0, { 8, 10, 60 })
        piston.movable = true
        local wall = yard.box("wall", 35, 0, { 0.2, 10, 60 })
        yard.start({ piston, wall, yard.car(31, 0, { vehicleId = vehicleId }) }, { gametype = { tickRate = tickRate } })
        local car = Map.entity("car")
        Map.move("piston", { position = { 30.9, 5, 0 } }, 8.9 / speed)
        Test.run(8.9 / speed + 0.5)
        local what = ("%s at %d m/s and %d ticks: %s"):format(vehicleId, speed, tickRate, tostring(car.position))
        assert(car.health == 0 and car.position.x > 30 and car.position.x < 35 and car.position.y < 3, what)

        Map.move("piston", { position = { 0, 5, 0 } })
        Test.run(0.2)
        car:setVelocity { -5, 0, 0 }
        Test.step()
        assert(car.velocity.x < -1, what .. " stays pinned")
      end
    end
  end
end)

Test.case("a door that shuts on a vehicle waits for it, and neither harms nor holds it", function()
  for _, slide in ipairs { { 0, 4.5, 0 }, { -6, 0, 0 } } do
    for _, seconds in ipairs { 0.05, 0.5, 3 } do
      local gate = { id = "gate", kind = "door", position = { 30, 2, 0 }, scale = { 6, 4, 0.2 }, slide = slide }
      gate.open = true
      gate.seconds = seconds
      local player = yard.start { gate, yard.box("post", 33.5, 0, { 1, 4, 10 }) }
      player:spawn { position = { 31, 0, 0 }, vehicleId = "sedan" }
      local function isShut()
        return World.raycast({ 32.8, 0.3, 3 }, { 32.8, 0.3, -3 }) ~= nil
      end
      Map.setOpen("gate", false)
      Test.run(4)
      Test.equal({ player.vehicle.health, isShut() }, { 1000, false })
      yard.hold(player, { forward = 1 }, 4)
      Test.equal({ player.vehicle.health, isShut(), player.vehicle.position.z < -20 }, { 1000, true, true })
    end
  end
end)

Test.case("a door that pinches someone can be opened again", function()
  local gate =
    { id = "gate", kind = "door", position = { 0, 2, 0 }, scale = { 6, 4, 2 }, slide = { 0, 4, 0 }, open = true }
  yard.start { gate }
  Map.setOpen("gate", false)
  Test.run(2)
  assert(World.raycast({ 2, 3, 3 }, { 2, 3, -3 }))
  Map.setOpen("gate", true)
  Test.run(2)
  assert(not World.raycast({ 2, 3, 3 }, { 2, 3, -3 }))
end)

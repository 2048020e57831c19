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

Test.case("a door that shuts on a vehicle waits for it", function()
  local gate =
    { id = "gate", kind = "door", position = { 30, 2, 0 }, scale = { 6, 4, 0.2 }, slide = { 0, 4, 0 }, open = true }
  yard.start { gate, yard.car(30, 0) }
  local car = Map.entity("car")
  Map.setOpen("gate", false)
  Test.run(2)
  assert(car.health > 0 and car.position.y > 0.2, "it is at " .. tostring(car.position))
  local function isOpenAtKneeHeight()
    return World.raycast({ 32.5, 0.5, 5 }, { 32.5, 0.5, -5 }) == nil
  end
  assert(isOpenAtKneeHeight())
  car:setPosition { 50, 0.7, 0 }
  Test.run(1)
  assert(not isOpenAtKneeHeight())
end)

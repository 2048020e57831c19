local yard = require("tests/support/yard")

local function ramp(degrees)
  local height = 10 * math.tan(math.rad(degrees))
  return { id = "ramp", kind = "object", shape = "ramp", position = { 0, height / 2, -7 }, scale = { 6, height, 10 } }
end

Test.case("a person and a dog walk, sprint, crouch and jump at their bodies' speeds", function()
  for body, speeds in pairs { person = { 3, 6.5, 1.5, 5 }, dog = { 4, 9, 1.5, 4.5 } } do
    local player = yard.start({}, { gametype = { body = body } })
    player:spawn {}
    local own = player.character
    for i, input in ipairs { { forward = 1 }, { forward = 1, sprint = true }, { forward = 1, crouch = true } } do
      yard.hold(player, input, 0.5)
      Test.near(own.velocity, { 0, 0, -speeds[i] }, 0.01)
      Test.equal(own.stance, i == 3 and "crouching" or "standing")
    end
    yard.tap(player, "jump")
    local top = 0
    for _ = 1, 90 do
      Test.step()
      top = math.max(top, own.position.y)
    end
    Test.near(top, speeds[4] ^ 2 / (2 * 9.81), 0.01)
    Test.near(own.position.y, 0, 0.001)
  end
end)

Test.case("it walks along its aim, and no faster across a corner", function()
  local player, own = yard.start()
  yard.hold(player, { forward = 1, yaw = 90, pitch = 60 }, 1)
  Test.near(own.position, { -3, 0, 0 }, 0.01)
  yard.hold(player, { forward = 1, right = 1 }, 1)
  Test.near(vector.magnitude(own.velocity), 3, 0.01)
end)

Test.case("a dog fits where a person does not, and a person who crouches stays down until there is room", function()
  local player, own = yard.start { { id = "beam", kind = "object", position = { 0, 1.7, -3 }, scale = { 10, 1, 2 } } }
  local dog = Characters.spawn { body = "dog", position = { 2, 0, 0 } }
  dog:setInput { forward = 1 }
  yard.hold(player, { forward = 1 }, 2)
  Test.near(dog.position.z, -8, 0.1)
  Test.near(own.position.z, -1.65, 0.01)
  yard.hold(player, { forward = 1, crouch = true }, 1)
  yard.hold(player, {}, 0.5)
  Test.equal(own.stance, "crouching")
  yard.hold(player, { forward = 1 }, 1.5)
  Test.equal(own.stance, "standing")
end)

Test.case("it slides along a wall and a car, and neither climbs nor moves them", function()
  for _, obstacle in ipairs { yard.box("wall", 1.9, -2, { 1.8, 1.4, 4.4 }), yard.car(1.9, -2) } do
    local player, own = yard.start { obstacle }
    yard.hold(player, { right = 1, sprint = true }, 1)
    Test.near(own.position, { 0.65, 0, 0 }, 0.02)
    yard.hold(player, { forward = 1, right = 1 }, 1)
    Test.near(own.position, { 0.65, 0, -3 / math.sqrt(2) }, 0.03)
    Test.near(Map.position(obstacle.id).x, 1.9, 0.01)
    Test.equal(own.health, 100)
  end
end)

Test.case("speed and height are steady across a tiled floor and along a tiled wall", function()
  local tiles = {}
  for i = 0, 29 do
    table.insert(tiles, yard.box("floor" .. i, 0, -i, { 4, 0.2, 1 }))
    table.insert(
      tiles,
      { id = "wall" .. i, kind = "object", position = { 1, 1.5, -i }, scale = { 1, 3, 1 }, movable = i % 2 == 0 }
    )
  end
  local player, own = yard.start(tiles)
  yard.hold(player, { forward = 1, right = 1, sprint = true }, 0.5)
  for _ = 1, 240 do
    Test.step()
    Test.near(own.position.y, 0.2, 0.001)
    Test.near(own.velocity.z, -6.5 / math.sqrt(2), 0.05)
  end
end)

Test.case("it goes up and down 40 and 46 degrees without leaving the ground", function()
  for _, degrees in ipairs { 40, 46 } do
    local player, own = yard.start { ramp(degrees) }
    for _, forward in ipairs { 1, -1 } do
      Test.input(player, { forward = forward, sprint = true })
      for _ = 1, 100 do
        local before = own.position.y
        Test.step()
        Test.equal({ own.grounded, (own.position.y - before) * forward > -0.001 }, { true, true })
      end
      Test.near(own.position.y, forward == 1 and 8.83 * math.tan(math.rad(degrees)) or 0, 0.2)
    end
  end
end)

Test.case("it does not climb 55 degrees, even by jumping, and stands still on 30", function()
  local player, own = yard.start { ramp(55) }
  yard.hold(player, { forward = 1, sprint = true }, 3)
  Test.near(own.position.y, 0, 0.01)
  yard.hold(player, { forward = 1, sprint = true, jump = true }, 5)
  yard.hold(player, { forward = 1 }, 2)
  Test.near(own.position.y, 0, 0.01)

  player, own = yard.start { ramp(30) }
  yard.hold(player, { forward = 1 }, 2)
  yard.hold(player, {}, 0.1)
  local stood = own.position
  Test.run(5)
  Test.near(own.position, stood, 0.001)
end)

Test.case("it slides down a wall of 89 degrees as fast as it falls", function()
  local player, own = yard.start { yard.box("cliff", 0, -2, { 20, 40, 2 }, { -1, 0, 0 }) }
  own:setPosition { 0, 19.6, -0.6 }
  yard.hold(player, { forward = 1 }, 2.1)
  Test.near(own.position.y, 0, 0.01)
end)

Test.case("it takes a step of 0.35 m at any pace, and not one of 0.4 m", function()
  for _, input in ipairs { { forward = 0.1 }, { forward = 1 }, { forward = 1, sprint = true }, { forward = 1, yaw = 60 } } do
    for _, height in ipairs { 0.1, 0.35, 0.4 } do
      local player, own = yard.start { yard.box("step", 0, -20.5, { 80, height, 40 }) }
      yard.hold(player, input, 3)
      Test.near(own.position.y, height < 0.4 and height or 0, 0.001)
    end
  end
end)

Test.case("it goes up and down stairs at full speed, and keeps to them", function()
  local stairs = { yard.box("top", 0, -14.6, { 4, 3, 20 }) }
  for i = 1, 12 do
    table.insert(stairs, yard.box("stair" .. i, 0, -0.85 - 0.3 * i, { 4, 0.25 * i, 0.3 }))
  end
  local player, own = yard.start(stairs)
  for _, forward in ipairs { 1, -1 } do
    Test.input(player, { forward = forward, sprint = true })
    for _ = 1, 60 do
      Test.step()
      Test.equal(own.grounded, true)
    end
    Test.near(own.position, forward == 1 and { 0, 3, -6.5 } or { 0, 0, 0 }, 0.1)
  end
end)

Test.case("input does not erase a push, which wears off only on the ground", function()
  local player, own = yard.start()
  own:applyEffect { type = "impulse", forward = 10, up = 9.81 }
  yard.hold(player, { forward = -1 }, 1.5)
  Test.near(own.velocity.z, -7, 0.01)
  Test.run(2)
  Test.near(own.velocity, { 0, 0, 3 }, 0.01)
end)

Test.case("nothing carries it through a thin wall or the floor", function()
  local _, own = yard.start { yard.box("pane", 0, -30, { 40, 40, 0.02 }) }
  own:setPosition { 0, 30, 0 }
  own:setVelocity { 0, -200, -300 }
  Test.run(1)
  Test.near(own.position, { 0, 0, -29.64 }, 0.01)
end)

Test.case("a moving platform carries it", function()
  local lift = { id = "lift", kind = "object", position = { 0, 0.1, 0 }, scale = { 4, 0.2, 4 }, movable = true }
  local _, own = yard.start { lift }
  for _, to in ipairs { vector.create(10, 6.1, 0), vector.create(0, 0.1, 8) } do
    Map.move("lift", { position = to }, 2)
    Test.run(2.1)
    Test.near(own.position, to + vector.create(0, 0.1, 0), 0.02)
  end
end)

Test.case("characters do not pass through each other, and two in one place part", function()
  local player, own = yard.start()
  local other = Characters.spawn { position = { 0, 0, -2 } }
  yard.hold(player, { forward = 1 }, 2)
  Test.equal(other.position.z < own.position.z - 0.6, true)
  Test.input(player, {})
  other:setPosition(own.position)
  Test.run(2)
  Test.near(vector.magnitude(other.position - own.position), 0.75, 0.1)
  Test.near(other.position.y + own.position.y, 0, 0.001)
end)

Test.case("a frozen player aims and stays put", function()
  local player, own = yard.start()
  player:setFrozen(true)
  yard.hold(player, { forward = 1, jump = true, yaw = 45 }, 1)
  Test.near(own.position, { 0, 0, 0 })
  Test.equal(own.input.yaw, 45)
end)

Test.case("patching a body's speed and size changes the characters that are there", function()
  local player, own = yard.start { yard.box("wall", 0, -21, { 10, 5, 2 }) }
  Test.equal({
    Test.write("data/big.json", [[{ "patch": { "bodies": { "person": { "walk": 12, "radius": 1, "height": 4 } } } }]]),
  }, { true })
  yard.hold(player, { forward = 1 }, 1)
  Test.near(own.position.z, -12, 0.01)
  Test.run(1)
  Test.near(own.position.z, -19, 0.01)
  Test.near(World.raycast({ 0, 10, -19 }, { 0, 0, -19 }).position.y, 4, 0.01)
  Test.equal(player.character, own)
end)

Test.case("a jump pad throws a character and a car to its apex", function()
  local pad =
    { id = "pad", kind = "jump_pad", position = { 0, 0, -20 }, scale = { 4, 0.4, 4 }, target = { 5, 10, -40 } }
  yard.start { pad }
  for _, thing in ipairs {
    Characters.spawn { position = { 9, 0, 0 } },
    Vehicles.spawn { vehicleId = "sedan", position = { 20, 0, 0 } },
  } do
    thing:setPosition { 0, thing == Vehicles.all()[1] and 0.7 or 0, -20 }
    Test.step(2)
    while thing.velocity.y > 0 do
      Test.step()
    end
    Test.near(thing.position, { 5, 10, -40 }, 0.6)
    thing:destroy()
  end
end)

Test.case("a jump pad whose target is no higher still gets there", function()
  local _, own = yard.start { { id = "pad", kind = "jump_pad", position = { 0, 0, 0 }, target = { 0, 0, -10 } } }
  Test.run(0.65)
  Test.near(own.position, { 0, 0, -10 }, 0.5)
end)

Test.case("a teleport turns what passes it, and two can lead into each other", function()
  local player, own = yard.start {
    { id = "a", kind = "teleport", position = { 0, 1, -3 }, target = { 50, 0, 0 }, yaw = 90 },
    { id = "b", kind = "teleport", position = { 50, 1, 0 }, target = { 0, 0, -3 } },
  }
  yard.hold(player, { forward = 1 }, 2)
  Test.equal(yard.count("map:teleported"), 1)
  Test.near(own.velocity, { -3, 0, 0 }, 0.01)

  local car = Vehicles.spawn { vehicleId = "sedan", position = { 0, 0, 3 } }
  own:destroy()
  car:setVelocity { 0, 0, -20 }
  Test.run(0.25)
  Test.near(vector.normalize(car.velocity), { -1, 0, 0 }, 0.05)
  Test.equal(Test.events("map:teleported")[2].vehicle, car)
end)

Test.case("a hurt volume takes its damage at its interval", function()
  local _, own = yard.start { { id = "fire", kind = "hurt", position = { 0, 1, 0 }, damage = 7, interval = 0.5 } }
  Test.run(1.2)
  Test.equal({ own.health, Test.events("character:damaged")[1].cause }, { 100 - 3 * 7, "hurt" })
end)

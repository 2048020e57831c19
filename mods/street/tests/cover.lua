local yard = require("tests/support/yard")

-- A wall 6 m long whose face is 1 m ahead.
local function behind(height)
  local player, own = yard.start { yard.box("wall", 0, -1.25, { 6, height, 0.5 }) }
  yard.tap(player, "cover")
  Test.run(0.3)
  return player, own
end

Test.case("cover is low from 0.8 to 1.5 m, and tall above", function()
  for height, stance in pairs { [0.8] = "crouching", [1.5] = "crouching", [1.6] = "standing" } do
    local _, own = behind(height)
    Test.equal({ own.cover, own.stance }, { "hidden", stance })
    Test.near(own.position, { 0, 0, -0.6 }, 0.01)
  end
  Test.equal(select(2, behind(0.7)).cover, nil)
end)

Test.case("it must be within 1.2 m along the aim", function()
  local player, own = yard.start { yard.box("wall", 0, -1.5, { 6, 3, 0.5 }) }
  yard.tap(player, "cover")
  own:setPosition { 0, 0, -0.1 }
  yard.tap(player, "cover", 180)
  Test.equal(own.cover, nil)
  yard.tap(player, "cover")
  Test.equal(own.cover, "hidden")
end)

Test.case("it moves along at 1.5 m/s, never away, and stops at the end", function()
  local player, own = behind(3)
  yard.hold(player, { right = 1, sprint = true }, 1)
  Test.near(own.position, { 1.5, 0, -0.6 }, 0.03)
  yard.hold(player, { forward = -1, jump = true }, 1)
  Test.near(own.position, { 1.5, 0, -0.6 }, 0.03)
  yard.hold(player, { forward = 1, yaw = 90 }, 5)
  Test.near(own.position, { -2.65, 0, -0.6 }, 0.03)
  Test.equal(own.cover, "hidden")
end)

Test.case("exposing pops it up behind low cover for as long as it is held", function()
  local player, own = behind(1.1)
  yard.hold(player, { expose = true }, 0.5)
  Test.equal({ own.cover, own.stance }, { "exposed", "standing" })
  Test.near(own.position, { 0, 0, -0.6 }, 0.01)
  yard.hold(player, {}, 0.1)
  Test.equal({ own.cover, own.stance }, { "hidden", "crouching" })
end)

Test.case("at the end of tall cover it steps out past the edge, and back", function()
  local player, own = behind(3)
  yard.hold(player, { expose = true }, 0.5)
  Test.near(own.position, { 0, 0, -0.6 }, 0.01)
  yard.hold(player, { right = 1 }, 3)
  local hidden = own.position
  yard.hold(player, { expose = true }, 0.5)
  Test.near(own.position, hidden + vector.create(0.7, 0, 0), 0.01)
  local eyes = own.position + vector.create(0, 1.6, 0)
  Test.equal({ own.cover, World.raycast(eyes, eyes + vector.create(0, 0, -9), { ignore = own }) }, { "exposed" })
  yard.hold(player, {}, 0.5)
  Test.near(own.position, hidden, 0.01)
end)

Test.case("the key lets go again, and so does a knockdown", function()
  local player, own = behind(1.1)
  yard.tap(player, "cover")
  yard.hold(player, { forward = -1 }, 1)
  Test.equal({ own.cover, own.stance }, { nil, "standing" })
  Test.near(own.position.z, 2.4, 0.01)
  own = select(2, behind(1.1))
  own:knockDown(0.1)
  Test.run(0.5)
  Test.equal(own.cover, nil)
end)

Test.case("a sedan is low cover and a truck tall, until it drives off", function()
  for vehicleId, stance in pairs { sedan = "crouching", truck = "standing" } do
    local player, own = yard.start { yard.car(0, -2, { vehicleId = vehicleId, rotation = { 0, 90, 0 } }) }
    yard.tap(player, "cover")
    Test.run(1)
    Test.equal({ own.cover, own.stance }, { "hidden", stance })
    yard.cruise(Map.entity("car"), { -6, 0, 0 }, 1)
    Test.equal({ own.cover, own.stance, own.health }, { nil, "standing", 100 })
  end
end)

Test.case("a car still hurts the hidden", function()
  local _, own = behind(1.1)
  yard.cruise(
    Vehicles.spawn { vehicleId = "sedan", position = { 5, 0, 0.2 }, rotation = { 0, 90, 0 } },
    { -8, 0, 0 },
    0.5
  )
  Test.equal({ own.health, own.cover }, { 72 })
end)

Test.case("a vehicle that drives off does not take along one who hides behind it", function()
  for _, velocity in ipairs { { 0, 0, -0.5 }, { 0, 0, -3 }, { 0, 0, -20 }, { 2, 0, -2 }, { 5, 0, 0 } } do
    local player, own = yard.start { yard.car(0, -3.2) }
    Test.run(0.5)
    yard.tap(player, "cover")
    Test.run(0.3)
    Test.equal(own.cover, "hidden")
    local place = own.position
    yard.cruise(Map.entity("car"), velocity, 2)
    Test.equal(own.cover, nil)
    Test.near(own.position, place, 0.1)
  end
end)

Test.case("a wall that moves off lets go, and one that rides on the same platform does not", function()
  local wall = yard.box("wall", 0, -1.25, { 6, 3, 0.5 })
  wall.movable = true
  local player, own = yard.start { wall }
  yard.tap(player, "cover")
  Map.move("wall", { position = { 0, 1.5, -5 } }, 2)
  Test.run(2)
  Test.equal(own.cover, nil)
  Test.near(own.position.z, -0.6, 0.2)

  player, own = yard.start {
    wall,
    { id = "deck", kind = "object", movable = true, position = { 0, -0.4, 0 }, scale = { 8, 1, 8 } },
  }
  own:setPosition { 0, 0.1, 0 }
  yard.tap(player, "cover")
  Test.run(0.3)
  Map.move("wall", { position = { 0, 1.5, -11.25 } }, 4)
  Map.move("deck", { position = { 0, -0.4, -10 } }, 4)
  Test.run(4.2)
  Test.equal(own.cover, "hidden")
  Test.near(own.position.z, -10.6, 0.1)
end)

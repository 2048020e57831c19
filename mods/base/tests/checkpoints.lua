local field = require("tests/support/field")
local checkpoint, visit, count = field.checkpoint, field.visit, field.count

local HIT = "map:checkpoint_hit"

Test.case("only the next checkpoint counts, and the last is the goal", function()
  local player, car = field.start { checkpoint("b", -40, "c"), checkpoint("c", -60), checkpoint("a", -20, "b") }
  Test.equal(Map.route(), { "a", "b", "c" })
  visit(car, -40)
  Test.equal({ player.checkpoints, player.nextCheckpointId }, { 0, "a" })
  for _, z in ipairs { -20, -40, -60 } do
    visit(car, z)
  end
  Test.equal(field.ids(HIT, "isGoal"), { false, false, true })
  Test.equal({ player.checkpoints, player.nextCheckpointId }, { 3, nil })
end)

Test.case("a ring starts at the first in the file, and a script decides on another lap", function()
  local player, car = field.start { checkpoint("b", -40, "a"), checkpoint("a", -20, "b") }
  visit(car, -40)
  visit(car, -20)
  Test.equal({ Map.route(), player.nextCheckpointId }, { { "b", "a" }, nil })
  player:setNextCheckpoint("b", 10)
  visit(car, -40)
  Test.equal(player.checkpoints, 11)
end)

Test.case("two within one tick both count, in order, and not when driven backward", function()
  local thin = { scale = { 6, 6, 0.2 } }
  local player, car = field.start { checkpoint("a", -3, "b", thin), checkpoint("b", -6, nil, thin) }
  car:setVelocity { 0, 0, -390 }
  Test.step()
  Test.equal(field.ids(HIT, "checkpointId"), { "a", "b" })
  visit(car, -8.6)
  player:setNextCheckpoint("a", 0)
  car:setVelocity { 0, 0, 390 }
  Test.step()
  Test.equal(player.nextCheckpointId, "b")
end)

Test.case("a checkpoint that the vehicle is already inside counts as soon as it is next", function()
  local player, car = field.start { checkpoint("a", -30, "b"), checkpoint("b", -30, nil, { scale = { 40, 40, 40 } }) }
  visit(car, -15)
  visit(car, -30)
  Test.equal({ player.checkpoints, field.ids(HIT, "tick") }, { 2, { 2, 2 } })
end)

Test.case("a teleport across the line passes nothing", function()
  local player, car = field.start { checkpoint("a", -20) }
  visit(car, -60)
  Test.equal(player.checkpoints, 0)
end)

Test.case("wrecks, spectators and people on foot take no checkpoints", function()
  local player, car = field.start { checkpoint("a", -20) }
  car:setHealth(0)
  visit(car, -20)
  player:spawn { position = { 0, 0, -20 } }
  Test.step()
  player:spectate()
  Test.step()
  Test.equal({ count(HIT), player.character, car:exists() }, { 0, nil, false })
end)

Test.case("a checkpoint changes the vehicle before its event", function()
  local _, car = field.start { checkpoint("a", -20, nil, { vehicleId = "truck" }) }
  local seen
  Events.on(HIT, function(e)
    seen = e.vehicle.vehicleId
  end)
  visit(car, -20)
  Test.equal(seen, "truck")
end)

Test.case("a cylinder of 20 km is exact at its side", function()
  local player, car = field.start { checkpoint("a", -50, nil, { shape = "cylinder", scale = { 16, 20000, 16 } }) }
  visit(car, -50, 8.91)
  Test.equal(player.checkpoints, 0)
  visit(car, -50, 8.89)
  Test.equal(player.checkpoints, 1)
end)

Test.case("bad links are errors that name the ids", function()
  local function refused(elements, text)
    Test.errors(function()
      field.start(elements)
    end, text)
  end
  refused(
    { checkpoint("a", -20, "bb"), checkpoint("b", -40) },
    "`a` leads to `bb`, which is no checkpoint (did you mean `b`?)"
  )
  refused(
    { checkpoint("a", -20, "c"), checkpoint("b", -40, "c"), checkpoint("c", -60) },
    "`a` and `b` both lead to `c`"
  )
  refused({ checkpoint("a", -20, "b"), checkpoint("b", -40), checkpoint("c", -60) }, "never reaches `c`")
end)

Test.case("a marker tells when it is entered and when it is left", function()
  local player, car = field.start { { id = "m", kind = "marker", position = { 0, 1, -20 }, scale = { 4, 4, 4 } } }
  visit(car, -20)
  Test.step(10)
  visit(car, -60)
  Test.equal(Test.events("map:marker_*"), {
    { name = "map:marker_hit", tick = 1, markerId = "m", player = player, character = player.character, vehicle = car },
    {
      name = "map:marker_left",
      tick = 12,
      markerId = "m",
      player = player,
      character = player.character,
      vehicle = car,
    },
  })
end)

Test.case("a marker that is passed within a tick, or switched off, is left too", function()
  local _, car = field.start { { id = "m", kind = "marker", position = { 0, 1, -3 }, scale = { 4, 4, 0.1 } } }
  car:setVelocity { 0, 0, -390 }
  Test.step(3)
  visit(car, -3)
  Map.setEnabled("m", false)
  Test.step(3)
  Test.equal(field.ids("map:marker_*", "tick"), { 1, 1, 4, 5 })
  Test.equal(count("map:marker_left"), 2)
end)

Test.case("a character on foot touches markers", function()
  local player = field.start { { id = "m", kind = "marker", position = { 0, 1, -20 } } }
  player.character:setPosition { 0, 0, -20 }
  Test.step()
  local hit = Test.events("map:marker_hit")[1]
  Test.equal({ hit.character, hit.vehicle, player.character.stance }, { player.character, nil, "standing" })
end)

local yard = require("tests/support/yard")

Test.case("a slow car shoves someone out of its way, unhurt", function()
  local _, own = yard.start { yard.car(0.2, 5) }
  local car = Map.entity("car")
  yard.cruise(car, { 0, 0, -3.5 }, 4)
  Test.equal({ own.health, yard.count("character:knocked_down"), car.position.z < -7 }, { 100, 0, true })
  Test.equal(own.position.x < -1, true)
end)

Test.case("a fast car knocks down and takes 7 health for each m/s over 4, once", function()
  local _, own = yard.start { yard.car(0, 4) }
  local car = Map.entity("car")
  yard.cruise(car, { 0, 0, -10 }, 2)
  Test.equal({ own.health, own.stance, own.status }, { 100 - 42, "down" })
  Test.run(1)
  local hit = Test.events("character:damaged")[1]
  Test.equal({ hit.cause, hit.attacker, own.stance }, { "vehicle", car, "standing" })
  Test.equal(yard.between("character:knocked_down", "character:stood_up"), 2.5)
end)

Test.case("a car at 50 or 390 m/s hits a runner once, and its driver is to blame", function()
  for _, speed in ipairs { 50, 390 } do
    local player = yard.start { yard.car(20, speed / 5 + 2.5) }
    local car, runner = Map.entity("car"), Characters.spawn { position = { 18.7, 0, 0 } }
    player.character:enter(car)
    runner:setHealth(1e5)
    runner:setInput { right = 1, sprint = true }
    yard.cruise(car, { 0, 0, -speed }, 1)
    local hits = Test.events("character:damaged")
    Test.equal({ #hits, hits[1].attacker }, { 1, player })
    Test.near(hits[1].amount, (speed - 4) * 7, speed / 2)
  end
end)

Test.case("one who is pushed against a wall is set down beside the car, and not in or beyond the wall", function()
  local _, own = yard.start {
    yard.car(0, 3.5),
    yard.box("wall", 0, -0.45, { 20, 3, 0.1 }),
    yard.box("left", -0.5, -0.2, { 0.2, 3, 0.3 }),
    yard.box("right", 0.5, -0.2, { 0.2, 3, 0.3 }),
  }
  yard.cruise(Map.entity("car"), { 0, 0, -3 }, 2)
  Test.equal(
    { math.abs(own.position.x) > 1.2, own.position.z > -0.06, own.position.y < 0.01, own.health },
    { true, true, true, 100 }
  )
end)

Test.case("one who gets up under a car is set down beside it", function()
  local _, own = yard.start { yard.car(10, 0) }
  own:knockDown(1)
  Map.entity("car"):setPosition { 0.2, 0.7, 0 }
  Test.run(0.9)
  Test.near(own.position, { 0, 0, 0 }, 0.01)
  Test.run(0.2)
  Test.near(own.position, { -1.15, 0, 0 }, 0.02)
end)

Test.case("a knockdown has a status until it ends, ignores input, and is not death", function()
  for _, status in ipairs { "stunned", "knocked_out", "asleep" } do
    local player, own = yard.start()
    own:knockDown(6, status)
    yard.hold(player, { forward = 1, jump = true, fire = true }, 5.9)
    Test.equal({ own.stance, own.status, own.position.z, yard.count("character:fired") }, { "down", status, 0, 0 })
    Test.run(0.2)
    Test.equal({ own.stance, own.status }, { "standing" })
    Test.equal({ Test.events("character:knocked_down")[1].status, yard.count("character:respawned") }, { status, 0 })
    Test.errors(function()
      own:knockDown(1, "aslep")
    end, "did you mean `asleep`")
  end
end)

Test.case("a second knockdown takes the later end", function()
  for _, times in ipairs { { 3, 1 }, { 1, 3 } } do
    local _, own = yard.start()
    own:knockDown(times[1])
    own:knockDown(times[2])
    Test.run(2.9)
    Test.equal(own.stance, "down")
    Test.run(0.2)
    Test.equal(own.stance, "standing")
  end
end)

Test.case(
  "the dead lie for 5 s: a pedestrian is back at its post, a player at the nearest free spawn point, and one that stays never",
  function()
    local player, own = yard.start {
      { id = "near", kind = "spawn_point", position = { 0, 0, -20 } },
      { id = "nearest", kind = "spawn_point", position = { 0, 0, -14 } },
      yard.car(0, -14),
      { id = "walker", kind = "character", position = { 10, 0, 0 } },
      { id = "guard", kind = "character", position = { 20, 0, 0 }, stays = true },
    }
    local walker, guard = Map.entity("walker"), Map.entity("guard")
    walker:setInput { forward = 1 }
    own:setPosition { 3, 0, -13 }
    Test.run(1)
    for _, character in ipairs(Characters.all()) do
      character:damage(500)
    end
    Test.run(4.9)
    Test.equal({ own.stance, walker.stance, walker.health }, { "down", "down", 0 })
    Test.run(0.2)
    Test.equal({ player.character, own.health, own.stance, walker.health }, { own, 100, "standing", 100 })
    Test.near(own.position, { 0, 0, -20 })
    Test.near(walker.position, { 10, 0, 0 })
    Test.run(30)
    Test.equal({ guard.stance, guard.health, yard.count("character:respawned") }, { "down", 0, 2 })
  end
)

Test.case("a gametype can take over the players' respawns, and not the pedestrians'", function()
  local player = yard.start(
    { { id = "walker", kind = "character", position = { 10, 0, 0 } } },
    { gametype = { respawn = "script" } }
  )
  player:spawn {}
  player.character:setHealth(0)
  Map.entity("walker"):setHealth(0)
  Test.run(6)
  Test.equal({ player.character.health, Map.entity("walker").health }, { 0, 100 })
end)

Test.case("one who falls off the map dies of it, and comes back", function()
  local _, own = yard.start()
  own:setPosition { 3000, 0, 0 }
  Test.run(9)
  Test.equal({ Test.events("character:died")[1].cause, own.health, own.position.x }, { "fall", 100, 0 })
end)

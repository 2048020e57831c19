local sprint = require("tests/support/sprint")

local function started(settings, extra)
  local ana, ben = sprint.start("race", settings, extra)
  Test.run(3)
  return ana, ben
end

Test.case("nobody moves, or takes a pickup on the grid, during the countdown", function()
  local ana, ben = sprint.start(
    "race",
    {},
    { id = "n", kind = "race_pickup", pickupType = "nitro", position = { -3, 1, 0 } }
  )
  Test.input(ana, { forward = 1 })
  Test.run(2.9)
  Test.near(ana.vehicle.position, { -3, 0.7, 0 }, 0.01)
  Test.near(ben.vehicle.position, { 3, 0.7, 0 }, 0.01)
  Test.equal({ ana.vehicle.nitro, Test.hud(ana).countdown.text }, { 0, "1" })
  Test.run(1.5)
  assert(ana.vehicle.position.z < -5)
  Test.equal(Test.hud(ana).countdown, nil)
end)

Test.case("the ranking is by finish, then checkpoints, then distance to the next", function()
  local ana, ben = started()
  ben.vehicle:setPosition { 3, 0.7, -20 }
  Test.equal(Mods.call("race", "ranking"), { ben, ana })
  sprint.pass(ana, 1)
  ana.vehicle:setPosition { 0, 0.7, 100 }
  Test.equal(Mods.call("race", "ranking"), { ana, ben })
  sprint.pass(ben, 1, 2, 3)
  sprint.pass(ana, 2, 3)
  Test.equal(Mods.call("race", "ranking"), { ben, ana })
  local first = Test.events("race:finished")[1]
  Test.equal({ first.player, first.rank, first.time }, { ben, 1, 4 / 60 })
  Test.equal({ sprint.result().winner, sprint.result().standings[2].name }, { "ben", "ana" })
end)

Test.case("laps go round the route again", function()
  local ana = started { race = { laps = 2 } }
  sprint.pass(ana, 1, 2, 3)
  Test.equal({ #Test.events("race:finished"), ana.nextCheckpointId }, { 0, "cp1" })
  sprint.pass(ana, 1, 2, 3)
  Test.equal({ #Test.events("race:finished"), ana.checkpoints }, { 1, 6 })
end)

Test.case("the first finish leaves the rest 30 seconds", function()
  local ana = started()
  sprint.pass(ana, 1, 2, 3)
  Test.run(29.9)
  Test.equal(sprint.result(), nil)
  Test.run(0.2)
  Test.equal(
    sprint.result().standings[2],
    { rank = 2, name = "ben", finished = false, checkpoints = 0, note = "0 of 3 checkpoints" }
  )
end)

Test.case("the time limit ends the race", function()
  started { timeLimit = 5 }
  Test.run(5)
  Test.equal(Test.events("game:finished")[1].tick, 8 * 60)
end)

Test.case("a wreck restores the vehicle as it was at the last checkpoint, repaired", function()
  local ana = started()
  ana.vehicle:change("truck")
  ana.vehicle:setNitro(0.5)
  ana.vehicle:setHealth(200)
  Test.input(ana, { forward = 1 })
  Test.run(4)
  Test.input(ana, {})
  Test.equal(ana.checkpoints, 1)
  ana.vehicle:change("bike")
  ana.vehicle:setRotation { 0, 170, 0 }
  ana.vehicle:setHealth(0)
  Test.run(1.5)
  local car = ana.vehicle
  Test.equal({ car.vehicleId, car.health, car.nitro, ana.checkpoints, #Vehicles.all() }, { "truck", 1000, 0.5, 1, 2 })
  Test.near(car.position, { -3, 1.45, -46 }, 1)
  Test.near(car.forward, { 0, 0, -1 }, 0.01)
  assert(car.velocity.z < -15)
end)

Test.case("a fall is one rescue, and a racer who passed backward faces the way on", function()
  local ana = started()
  ana.vehicle:setRotation { 0, 180, 0 }
  sprint.pass(ana, 1)
  ana.vehicle:setPosition { 500, 0, 0 }
  Test.run(8)
  Test.equal(#Test.events("player:spawned"), 3)
  Test.near(ana.vehicle.forward, { 0, 0, -1 }, 0.1)
end)

Test.case("respawning at the line counts no lap", function()
  local ana = started { laps = 3 }
  sprint.pass(ana, 1, 2, 3)
  for _ = 1, 3 do
    Test.command(ana, "respawn")
    Test.step(5)
  end
  Test.equal({ ana.checkpoints, #Test.events("race:lap") }, { 3, 1 })
end)

Test.case("ghosts drive through each other", function()
  local ana, ben = started { ghost = true }
  ben.vehicle:setPosition { -3, 0.7, -20 }
  Test.input(ana, { forward = 1 })
  Test.run(3)
  assert(ana.vehicle.position.z < -30)
  Test.near(ben.vehicle.position, { -3, 0.7, -20 }, 0.01)
end)

Test.case("one who leaves is not waited for, and one who joins late races", function()
  local ana, ben = started()
  local cy = Test.join("cy")
  sprint.pass(ana, 1, 2, 3)
  sprint.pass(cy, 1, 2, 3)
  Test.leave(ben)
  Test.step()
  Test.equal(#sprint.result().standings, 2)
end)

Test.case("a reload in any phase leaves the race as it was", function()
  local function race(reloading)
    local ana, ben = sprint.start("race")
    Test.input(ana, { forward = 1 })
    Test.input(ben, { forward = 0.6 })
    for second = 1, 14 do
      Test.run(1)
      assert(not reloading or Test.write("lib/unused.lua", "--" .. second))
    end
    return { assert(sprint.result()), Test.hash() }
  end
  Test.equal(race(false), race(true))
end)

Test.case("a bot that is stuck on its roof respawns, and finishes", function()
  sprint.start("race")
  local bot = Test.join("bot", { bot = true })
  Test.run(3)
  bot.vehicle:setRotation { 0, 0, 180 }
  Test.run(25)
  Test.equal(Test.events("race:finished")[1].player, bot)
end)

Test.case("bots finish the showcase, and meet every kind of pickup on it", function()
  Test.start { map = "showcase", seed = 3 }
  for _ = 1, 6 do
    Test.join("bot", { bot = true })
  end
  Test.run(140)
  Test.equal(#Test.events("race:finished"), 6)
  local met = {}
  for _, hit in ipairs(Test.events("map:race_pickup_hit")) do
    met[hit.pickupType] = true
  end
  Test.equal(met, { nitro = true, repair = true, vehicle_change = true, race_boost = true })
end)

Test.case("a person's best time is stored, and a slower one leaves it", function()
  local ana, ben = started()
  local function key(player)
    return "best:race/inline:1:" .. player.key
  end
  Storage.set(key(ana), { name = "ana", time = 100 })
  Storage.set(key(ben), { name = "ben", time = 0.001 })
  sprint.pass(ana, 1, 2, 3)
  sprint.pass(ben, 1, 2, 3)
  Test.equal(Storage.get(key(ana)), { name = "ana", time = Test.events("race:finished")[1].time })
  Test.equal(Storage.get(key(ben)).time, 0.001)
  assert(Test.command(ana, "best"))
end)

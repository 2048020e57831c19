local field = require("tests/support/field")
local pickup, visit, count = field.pickup, field.visit, field.count

local HIT, CONSUMED, RESPAWNED = "map:race_pickup_hit", "map:race_pickup_consumed", "map:race_pickup_respawned"

Test.case("driving through nitro fills the tank", function()
  local player, car = field.start { pickup("n", -10) }
  Test.equal(car.nitro, 0)
  Test.input(player, { forward = 1 })
  Test.run(4)
  Test.equal(car.nitro, 1)
  Test.equal(count(CONSUMED), 1)
end)

Test.case("the three events reach a handler with their fields", function()
  local seen = {}
  Events.on("map:race_pickup_*", function(e)
    table.insert(seen, e)
  end)
  local player, car = field.start { pickup("n", -10, { effect = { amount = 0.5 } }) }
  visit(car, -10)
  visit(car, 0)
  Test.run(6)
  Test.equal(seen, {
    { name = HIT, tick = 1, pickupId = "n", pickupType = "nitro", player = player, vehicle = car },
    {
      name = CONSUMED,
      tick = 1,
      pickupId = "n",
      pickupType = "nitro",
      player = player,
      vehicle = car,
      effect = { amount = 0.5 },
      respawnTick = 301,
    },
    { name = RESPAWNED, tick = 301, pickupId = "n", pickupType = "nitro" },
  })
  Test.equal(Test.events("map:race_pickup_*"), seen)
  Test.equal(car.nitro, 0.5)
end)

Test.case("effects come between the hit and the consumed event", function()
  local _, car = field.start { pickup("n", -10) }
  local tanks = {}
  Events.on("map:race_pickup_*", function(e)
    table.insert(tanks, e.vehicle.nitro)
  end)
  visit(car, -10)
  Test.equal(tanks, { 0, 1 })
end)

Test.case("repair adds a share of full health, and is consumed even when not needed", function()
  local _, car = field.start {
    pickup("a", -10, { pickupType = "repair", effect = { amount = 0.25 } }),
    pickup("b", -20, { pickupType = "repair" }),
    pickup("c", -30, { pickupType = "repair" }),
  }
  car:setHealth(100)
  visit(car, -10)
  Test.equal(car.health, 350)
  visit(car, -20)
  visit(car, -30)
  Test.equal(car.health, 1000)
  Test.equal(count(CONSUMED), 3)
end)

Test.case("a cancelled hit changes nothing until the vehicle has left and come back", function()
  local _, car = field.start { pickup("n", -10) }
  Events.once(HIT, function(e)
    e:cancel()
  end)
  visit(car, -10)
  Test.run(1)
  Test.equal({ count(HIT), count(CONSUMED), car.nitro, Map.isActive("n") }, { 1, 0, 0, true })
  visit(car, 0)
  visit(car, -10)
  Test.equal({ count(HIT), car.nitro }, { 2, 1 })
end)

Test.case("with respawn 0 it stays, and grants once on each entry", function()
  local _, car = field.start { pickup("n", -10, { respawn = 0, effect = { amount = 0.25 } }) }
  for _ = 1, 2 do
    visit(car, -10)
    Test.run(0.5)
    visit(car, 0)
  end
  Test.equal({ car.nitro, count(RESPAWNED), Map.activeMask() }, { 0.5, 0, "\1" })
  Test.equal(Test.events(CONSUMED)[1].respawnTick, nil)
end)

Test.case("a new round brings back all but those that never return", function()
  local _, car = field.start {
    pickup("round", -10, { respawn = "round" }),
    pickup("never", -20, { respawn = "never" }),
    pickup("slow", -30, { respawn = 20 }),
  }
  for _, z in ipairs { -10, -20, -30, 0 } do
    visit(car, z)
  end
  Test.run(10)
  Test.equal(Map.activeMask(), "\0")
  Game.nextRound()
  Test.run(20)
  Test.equal(Map.activeMask(), "\5")
  Test.equal(field.ids(RESPAWNED, "pickupId"), { "round", "slow" })
  Test.equal(field.ids("game:round_started", "round"), { 1, 2 })
end)

Test.case("two cars parked in a pickup: one consume a cycle, and the nearer one wins", function()
  local _, far = field.start { pickup("n", -10, { scale = { 12, 3, 3 }, respawn = 1 }) }
  local near = Test.join("ben").vehicle
  far:setPosition { -4, 0.7, -10 }
  near:setPosition { 2, 0.7, -10 }
  Test.step(181)
  Test.equal(field.ids(CONSUMED, "tick"), { 1, 61, 121, 181 })
  Test.equal({ count(HIT), count(RESPAWNED), near.nitro, far.nitro }, { 4, 3, 1, 0 })
end)

Test.case("with scope player it is gone for the taker alone", function()
  local ana, car = field.start { pickup("n", -10, { scope = "player", respawn = 1 }) }
  local ben = Test.join("ben")
  visit(car, -10)
  visit(car, -30)
  Test.equal({ Map.isActive("n", ana), Map.isActive("n", ben), Map.activeMask(ana) }, { false, true, "\0" })
  visit(ben.vehicle, -10)
  visit(ben.vehicle, 0)
  Test.run(2)
  Test.equal(field.ids(RESPAWNED, "player"), { ana, ben })
end)

Test.case("a late joiner finds a taken pickup gone", function()
  local _, car = field.start { pickup("a", -10), pickup("b", -20) }
  visit(car, -10)
  Test.equal(Map.activeMask(Test.join("ben")), "\2")
end)

Test.case("the mask has a bit for each of 70 pickups, lowest first", function()
  local pickups = {}
  for i = 1, 70 do
    pickups[i] = pickup("p" .. i, -10 * i, { enabled = i ~= 2 })
  end
  local _, car = field.start(pickups)
  visit(car, -660)
  Test.equal(Map.activeMask(), "\253" .. ("\255"):rep(7) .. "\61")
  Test.equal({ #Map.pickupTable(), Map.pickupTable()[66] }, { 70, "p66" })
end)

for _, shape in ipairs { "box", "sphere", "cylinder" } do
  Test.case("300 m/s through a 3 m " .. shape .. " is one hit, wherever the ticks fall", function()
    local _, car = field.start { pickup("n", -50, { shape = shape, respawn = 0 }) }
    for offset = 0, 9 do
      car:setPosition { 0, 0.7, offset * 0.5 }
      car:setVelocity { 0, 0, -300 }
      Test.step(30)
      Test.equal(count(HIT), offset + 1)
    end
  end)

  Test.case("a " .. shape .. " is as big as its picture, to the centimetre", function()
    local _, car = field.start { pickup("n", -50, { shape = shape, scale = { 3, 3, 5 } }) }
    for hits, x in ipairs { 1.5 + 0.9 + 0.01, 1.5 + 0.9 - 0.01 } do
      car:setPosition { x, 0.7, 0 }
      car:setVelocity { 0, 0, -40 }
      Test.run(2)
      Test.equal(count(HIT), hits - 1)
    end
  end)
end

Test.case("pickups within one tick are taken in the order in which they are reached", function()
  local small = { scale = { 0.5, 0.5, 0.5 } }
  local _, car = field.start { pickup("a", -6, small), pickup("b", -4, small), pickup("c", -5, small) }
  car:setVelocity { 0, 0, -300 }
  Test.step()
  Test.equal(field.ids(CONSUMED, "pickupId"), { "b", "c", "a" })
end)

Test.case("what is not eligible fires no event", function()
  local player, car = field.start {
    pickup("n", -10),
    pickup("same", -20, { pickupType = "vehicle_change", effect = { vehicleId = "sedan" } }),
    pickup("decoration", -30, { collision = false }),
    { id = "parked", kind = "vehicle", vehicleId = "sedan", position = { 0, 0, -40 } },
    pickup("under_parked", -40),
  }
  visit(car, -20)
  visit(car, -30)
  Game.setLive(false)
  visit(car, -10)
  visit(car, 0)
  Game.setLive(true)
  car:setHealth(0)
  visit(car, -10)
  player:spawn { position = { 0, 0, -10 } }
  Test.step()
  Test.equal(count(HIT), 0)
  Test.equal(Map.pickupTable(), { "n", "same", "under_parked" })
end)

Test.case("a pickup that is enabled around a vehicle hits it", function()
  local _, car = field.start { pickup("n", 0, { enabled = false, respawn = 0 }) }
  for hits = 1, 2 do
    Test.step(5)
    Map.setEnabled("n", true)
    Test.step(5)
    Test.equal({ count(HIT), car.nitro }, { hits, 1 })
    Map.setEnabled("n", false)
  end
end)

Test.case("hidden and unrendered pickups still work", function()
  local _, car = field.start { pickup("a", -10, { visible = false }), pickup("b", -20, { render = false }) }
  visit(car, -10)
  visit(car, -20)
  Test.equal({ count(CONSUMED), Map.getRender("a").visible, Map.getRender("b") }, { 2, false, nil })
end)

Test.case("a vehicle that the first of two overlapping pickups destroys meets nothing more", function()
  local _, car = field.start { pickup("a", -10), pickup("b", -10.5) }
  local later = 0
  Events.on(HIT, function(e)
    e.vehicle:destroy()
  end)
  Events.on(HIT, function()
    later = later + 1
  end)
  visit(car, -10)
  Test.equal({ count(HIT), count(CONSUMED), later, Map.activeMask() }, { 1, 0, 0, "\3" })
end)

Test.case("a handler that disables or replaces the pickup prevents the grant", function()
  local _, car = field.start { pickup("a", -10) }
  Map.add(pickup("b", -20))
  Events.on(HIT, function(e)
    Map.remove(e.pickupId)
    Map.add(pickup(e.pickupId .. "2", -100))
  end)
  visit(car, -10)
  visit(car, -20)
  Test.equal({ count(HIT), count(CONSUMED), car.nitro, Map.isActive("b2") }, { 2, 0, 0, true })
end)

Test.case("a moving pickup is swept too", function()
  local _, car = field.start { pickup("n", -50) }
  Map.move("n", { position = { 0, 1, 50 } }, 2 / 60)
  Test.step(40)
  Test.equal(car.nitro, 1)
  Test.near(Map.position("n"), { 0, 1, 50 })
  Test.run(5)
  visit(car, 50)
  Test.equal(count(CONSUMED), 2)
end)

Test.case("a teleport touches its destination and nothing on the way", function()
  local _, car = field.start { pickup("between", -50), pickup("there", -100) }
  visit(car, -100)
  Test.equal(field.ids(CONSUMED, "pickupId"), { "there" })
end)

Test.case("a pickup made during play works, and is not in the table", function()
  local _, car = field.start { pickup("baked", -50) }
  local id = Map.add { kind = "race_pickup", pickupType = "nitro", position = vector.create(0, 1, -10) }
  visit(car, -10)
  Test.equal({ car.nitro, Map.pickupTable(), Map.list("race_pickup") }, { 1, { "baked" }, { "baked", id } })
  Map.remove(id)
  Test.run(6)
  Test.equal({ Map.get(id), count(RESPAWNED) }, { nil, 0 })
end)

Test.case("a custom type has its own effects, and one without any is granted all the same", function()
  field.start()
  assert(
    Test.write(
      "data/custom.json",
      [[{ "racePickupTypes": { "coin": {},
        "boost": { "respawn": 10, "effects": [{"type": "nitro", "amount": 0.5}, {"type": "impulse", "forward": 15}] } } }]]
    )
  )
  local _, car =
    field.start { pickup("boost", -10, { pickupType = "boost" }), pickup("coin", -40, { pickupType = "coin" }) }
  visit(car, -10)
  Test.near(car.velocity, { 0, 0, -15 }, 0.01)
  Test.equal({ car.nitro, Test.events(CONSUMED)[1].respawnTick }, { 0.5, 601 })
  visit(car, -40)
  Test.equal(count(CONSUMED), 2)
end)

local steer = require("lib/steer")
local yard = require("tests/support/yard")

local function walk(own, x, z)
  for _ = 1, 1200 do
    if steer.walk(own, vector.create(x, 0, z), 0.2, { sprint = true }) then
      return
    end
    Test.step()
  end
  error(("it did not get to %d, %d, and is at %s"):format(x, z, tostring(own.position)), 2)
end

local function park(car, x)
  car:setPosition { x, 0.6, -44 }
  car:setVelocity { 0, 0, 0 }
  Test.run(1)
end

Test.case("the mission is passed on foot and at the wheel, with a reload on the way", function()
  Test.start { map = "town" }
  local player = Test.join("ana")
  local own, prize = player.character, Map.entity("prize")
  walk(own, 14, 23)
  walk(own, 14, 17)
  yard.tap(player, "use")
  Test.run(0.6)
  walk(own, 14, 8.3)
  yard.tap(player, "use")
  yard.tap(player, "use")
  Test.equal(Test.hud(player).mission.text, "Pick the lock of the sports car")
  Test.equal({ Test.write("note.lua", "") }, { true })

  own:setPosition { 28, 0.15, 0.2 }
  yard.hold(player, { use = true }, 4.1)
  yard.hold(player, {}, 0.1)
  yard.tap(player, "use")
  Test.run(1.5)
  Test.equal(prize.driver, own)
  for _, x in ipairs { -20, 20 } do
    park(prize, x)
    yard.tap(player, "service")
  end
  Test.equal({ yard.count("street:mission_passed"), Test.hud(player).mission.text }, { 1, "Mission passed" })
end)

local FIRST_STEP = "Take the ledger from the chest in the house"

local function takeLedger(player)
  player.character:setPosition { 14, 0.15, 8.3 }
  yard.tap(player, "use")
  yard.tap(player, "use")
  Test.equal(player.character.bag, { "ledger" })
end

Test.case("a car that is stored too early is parked again", function()
  Test.start { map = "town" }
  local player = Test.join("ana")
  player.character:enter(Map.entity("prize"))
  park(player.vehicle, 20)
  yard.tap(player, "service")
  Test.equal(Test.hud(player).mission.text, "Mission failed: the sports car was stored too early")
  Test.run(2)
  Test.equal({ Map.entity("prize").locked, yard.count("street:mission_passed") }, { true, 0 })
end)

Test.case("a mission that has become impossible fails with its reason, and starts again", function()
  for reason, spoil in pairs {
    ["the sports car is wrecked"] = function()
      Map.entity("prize"):setHealth(0)
    end,
    ["the sports car is gone"] = function()
      Map.entity("prize"):destroy()
    end,
    ["the one who had the ledger died"] = function(thief)
      thief.character:setHealth(0)
    end,
    ["the ledger is lost"] = Test.leave,
  } do
    Test.start { map = "town" }
    local thief, friend = Test.join("ana"), Test.join("bo")
    takeLedger(thief)
    spoil(thief)
    Test.step(2)
    Test.equal(Test.hud(friend).mission.text, "Mission failed: " .. reason)
    assert(Test.write("note.lua", "-- " .. reason))
    Test.run(2)
    local prize = Map.entity("prize")
    Test.equal({ Test.hud(friend).mission.text, prize.health, prize.locked }, { FIRST_STEP, 1000, true })
    if thief:exists() then
      thief:spectate()
    end
    takeLedger(friend)
    Test.equal(
      { Test.hud(friend).mission.text, yard.count("street:mission_failed") },
      { "Pick the lock of the sports car", 1 }
    )
  end
end)

Test.case("the guard goes for whoever has the ledger", function()
  Test.start { map = "town" }
  local player = Test.join("ana")
  player.character:setPosition { 14, 0.15, 19 }
  Test.run(2)
  Test.equal(player.character.health, 100)
  player.character:setPosition { 14, 0.15, 8.3 }
  yard.tap(player, "use")
  yard.tap(player, "use")
  player.character:setPosition { 24, 0.15, 18 }
  Test.run(3)
  Test.equal(Test.events("character:damaged")[1].cause, "baton")
end)

Test.case("strollers and traffic go round the block and nobody is hurt", function()
  Test.start { map = "town" }
  local seen = {}
  for _ = 1, 90 do
    Test.run(1)
    for id, corner in pairs(Test.state().corners) do
      seen[id] = bit32.bor(seen[id] or 0, 2 ^ corner)
    end
  end
  Test.equal(seen, { taxi = 15, commuter = 15, walker_1 = 15, walker_2 = 15, walker_3 = 15 })
  Test.equal(yard.count("character:damaged") + yard.count("vehicle:damaged"), 0)
end)

Test.case("the stairs lead to the shop's roof", function()
  Test.start { map = "town" }
  local own = Test.join("ana").character
  walk(own, -6.75, 20)
  walk(own, -6.75, 12)
  walk(own, -14, 14)
  Test.near(own.position.y, 3.15, 0.01)
end)

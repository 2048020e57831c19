local pit = require("tests/support/pit")

-- Aims at the middle of a fighter this far ahead.
local function pitchAt(distance)
  return math.deg(math.atan2(1.75 / 2 - 1.575, distance))
end

Test.case("each weapon has its damage, push, interval and ammo", function()
  local rows = {
    blade = { 80, 2, 0.5 },
    machinegun = { 10, 2, 0.1 },
    riotgun = { 90, 2.5, 0.8 },
    glauncher = { 80, 10, 0.8 },
    rlauncher = { 80, 10, 0.8 },
    plasmagun = { 15, 4.5, 0.1 },
    voltaic = { 7, 1.5, 0.05 },
    electrobolt = { 75, 3.5, 1.25 },
    instagun = { 200, 12, 1.3 },
  }
  for weapon, row in pairs(rows) do
    local player, own, inventory = pit.start()
    local ammo, dummy = Data.get("weapons", weapon).ammo, pit.dummy { 0, 0, -3 }
    own:setHealth(1e6)
    if ammo then
      pit.arm(inventory, weapon)
    end
    Test.input(player, { fire = true, pitch = pitchAt(3) })
    while dummy.health == 10000 and Game.tick() < 30 do
      Test.step()
    end
    Test.equal({ weapon, 10000 - dummy.health, Test.events("character:damaged")[1].cause }, { weapon, row[1], weapon })
    Test.input(player, { fire = true, yaw = 180 })
    Test.step()
    Test.near(-dummy.velocity.z, row[1] * row[2] / 32 * 0.88, 0.15 + row[1] * row[2] / 400)
    Test.run(1.5)
    local shots = Test.events("character:fired")
    Test.equal(shots[2].tick - shots[1].tick, math.round(row[3] * 60))
    Test.equal(ammo and inventory:getAmmo(ammo), ammo and 20 - #shots)
  end
end)

Test.case("a gun without ammo does not fire", function()
  local player, _, inventory = pit.start()
  inventory:giveWeapon("machinegun")
  inventory:setAmmo("bullets", 3)
  Test.input(player, { fire = true })
  Test.run(2)
  Test.equal({ pit.count("character:fired"), inventory:getAmmo("bullets") }, { 3, 0 })
end)

Test.case("the Blade reaches 3 m and the Voltaic 26, and a wall stops a shot where a clip does not", function()
  for _, case in ipairs {
    { "blade", 3.3, true },
    { "blade", 3.6, false },
    { "voltaic", 26.3, true },
    { "voltaic", 26.6, false },
    { "electrobolt", 100, true, true },
    { "electrobolt", 100, false, false },
  } do
    local player, _, inventory = pit.start {
      case[4] ~= nil and { id = "wall", kind = "object", position = { 0, 1, -9 }, scale = { 5, 5, 1 }, clip = case[4] }
        or nil,
    }
    local dummy = pit.dummy { 0, 0, -case[2] }
    if case[1] ~= "blade" then
      pit.arm(inventory, case[1])
    end
    pit.tap(player, "fire", { pitch = pitchAt(case[2]) })
    Test.equal({ case, dummy.health < 10000 }, { case, case[3] })
  end
end)

Test.case("pellets spread, so fewer hit from afar", function()
  local player, _, inventory = pit.start()
  local dummy = pit.dummy { 0, 0, -15 }
  pit.arm(inventory, "riotgun")
  pit.tap(player, "fire", { pitch = pitchAt(15) })
  Test.near(10000 - dummy.health, 40, 30)
end)

Test.case("projectiles fly at their speeds", function()
  for weapon, speed in pairs { rlauncher = 57, plasmagun = 78 } do
    local player, _, inventory = pit.start()
    pit.dummy { 0, 0, -speed - 0.47 }
    pit.arm(inventory, weapon)
    pit.tap(player, "fire", { pitch = pitchAt(speed) })
    Test.run(1.5)
    Test.near(Test.events("character:damaged")[1].tick - Test.events("character:fired")[1].tick, 60, 1)
  end
end)

Test.case("a grenade bounces, and explodes after 1.5 s", function()
  local player, own, inventory = pit.start()
  pit.arm(inventory, "glauncher")
  pit.tap(player, "fire", { pitch = -90 })
  Test.run(2)
  Test.equal(
    { Test.events("character:damaged")[1].tick - Test.events("character:fired")[1].tick, own.health < 30 },
    { 90, true }
  )
end)

Test.case("splash falls to a fifth at its edge, and needs a line of sight", function()
  local player, _, inventory = pit.start {
    { id = "target", kind = "object", position = { 0, 2, -21 }, scale = { 30, 4, 2 } },
    { id = "shield", kind = "object", position = { -1, 2, -19 }, scale = { 0.1, 4, 2 } },
  }
  local half, edge, beyond, shielded =
    pit.dummy { 2.35 + 0.42, 0, -19.5 },
    pit.dummy { 4.7 + 0.42, 0, -19.5 },
    pit.dummy { 6.5, 0, -19.5 },
    pit.dummy { -2, 0, -19.5 }
  pit.arm(inventory, "rlauncher")
  pit.tap(player, "fire", { pitch = pitchAt(20) })
  Test.run(0.5)
  Test.equal({ 10000 - half.health, 10000 - edge.health, beyond.health, shielded.health }, { 48, 16, 10000, 10000 })
end)

Test.case("a rocket jump pushes half as hard, and with the Quad four times as hard and to death", function()
  for factor, health in pairs { [1] = 20, [4] = 0 } do
    local player, own, inventory = pit.start()
    pit.arm(inventory, "rlauncher")
    if factor == 4 then
      own:applyEffect { type = "powerup", powerup = "quad" }
    end
    pit.tap(player, "fire", { pitch = -90 })
    Test.step()
    Test.equal({ own.health, Test.events("character:damaged")[1].amount }, { health, 80 * factor })
    Test.near(own.velocity.y, 12.5 * factor, 0.7)
  end
end)

Test.case("a shot damages a vehicle, and passes the dead", function()
  local player, _, inventory =
    pit.start { { id = "van", kind = "vehicle", vehicleId = "truck", position = { 0, 0, -20 } } }
  Characters.spawn({ position = { 0, 0, -10 } }):setHealth(0)
  pit.arm(inventory, "electrobolt")
  pit.tap(player, "fire", { pitch = -2.5 })
  Test.equal({ Map.entity("van").health, Test.events("vehicle:damaged")[1].attacker }, { 925, player })
end)

Test.case("the hidden can neither shoot nor be shot, the exposed can do both, and splash reaches either", function()
  local player, own, inventory =
    pit.start { { id = "wall", kind = "object", position = { 0, 0.5, -1.25 }, scale = { 6, 1, 0.5 } } }
  local enemy, foe, theirs = pit.join("bo", { 0, 0, 10 })
  pit.arm(inventory, "machinegun")
  pit.arm(theirs, "machinegun", "rlauncher")
  pit.tap(player, "cover")
  for _, expose in ipairs { false, true } do
    Test.input(player, { expose = expose })
    Test.run(0.3)
    pit.tap(player, "fire", { yaw = 180, pitch = pitchAt(10), expose = expose })
    pit.tap(enemy, "fire", { pitch = pitchAt(10) })
    Test.equal({ own.health, foe.health }, expose and { 90, 90 } or { 100, 100 })
  end
  Test.input(player, {})
  theirs:setCurrentWeapon("rlauncher")
  Test.run(0.3)
  Test.equal(own.cover, "hidden")
  pit.tap(enemy, "fire", { pitch = pitchAt(10) })
  Test.run(0.3)
  Test.near(own.health, 10, 5)
end)

Test.case("a fighter runs at 10 m/s, jumps at 8.4 and steps up 0.57 m", function()
  local player, own =
    pit.start { { id = "step", kind = "object", position = { 0, 0.285, -25 }, scale = { 9, 0.57, 40 } } }
  Test.input(player, { forward = 1 })
  Test.run(1)
  Test.near(own.position, { 0, 0.57, -10 }, 0.1)
  Test.input(player, { jump = true })
  Test.run(0.33)
  Test.near(own.position.y, 0.57 + 8.4 ^ 2 / 50, 0.01)
end)

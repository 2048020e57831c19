local pit = require("tests/support/pit")

Test.case("armor comes in plates", function()
  local rows = {
    { "item_armor_shard", 58, 63 },
    { "item_armor_shard", 98, 100 },
    { "item_armor_ga", 58, 75 },
    { "item_armor_ga", 50, 75 },
    { "item_armor_jacket", 0, 25 },
    { "item_armor_ya", 58, 100 },
    { "item_armor_combat", 10, 50 },
    { "item_armor_ra", 1, 100 },
    { "item_armor_body", 0, 100 },
  }
  for _, row in ipairs(rows) do
    local _, own = pit.start { pit.item(row[1]) }
    own:setArmor(row[2])
    pit.visit(own)
    Test.equal({ row[1], own.armor }, { row[1], row[3] })
  end
end)

Test.case("armor takes 66% of damage, in whole numbers, for as long as it lasts", function()
  for _, row in ipairs { { 100, 50, 67, 83 }, { 100, 10, 93, 97 }, { 10, 50, 0, 60 }, { 0, 50, 0, 50 } } do
    local _, own = pit.start()
    own:setArmor(row[1])
    own:damage(row[2])
    Test.step()
    Test.equal({ own.armor, own.health }, { row[3], row[4] })
  end
end)

Test.case("health heals to 100, and mega and ultra to 200", function()
  local rows = {
    { "item_health_small", 50, 55 },
    { "item_health_small", 98, 100 },
    { "item_health_medium", 50, 75 },
    { "item_health", 90, 100 },
    { "item_health_large", 20, 70 },
    { "item_health_large", 70, 100 },
    { "item_health_mega", 40, 140 },
    { "item_health_ultra", 150, 200 },
  }
  for _, row in ipairs(rows) do
    local _, own = pit.start { pit.item(row[1]) }
    own:setHealth(row[2])
    pit.visit(own)
    Test.equal({ row[1], own.health }, { row[1], row[3] })
  end
end)

Test.case("overheal loses 1 each second, from a second after it began, down to 100", function()
  local _, own = pit.start { pit.item("item_health_mega") }
  own:setHealth(3)
  pit.visit(own)
  Test.step(58)
  Test.equal(own.health, 103)
  Test.step()
  Test.equal(own.health, 102)
  Test.run(1)
  Test.equal(own.health, 101)
  Test.run(5)
  Test.equal(own.health, 100)
end)

Test.case("an item that would give nothing stays and fires no event, until it is of use", function()
  local _, own, inventory = pit.start {
    pit.item("item_health_large"),
    pit.item("item_armor_ra", { id = "armor" }),
    pit.item("ammo_cells", { id = "ammo" }),
  }
  own:setHealth(150)
  own:setArmor(100)
  inventory:setAmmo("cells", 200)
  own:setPosition { 0, 0, -20 }
  Test.run(0.5)
  Test.equal({ own.health, pit.count("map:item_*"), Map.activeMask() }, { 150, 0, "\7" })
  own:setHealth(60)
  Test.step()
  Test.equal({ own.health, Map.activeMask() }, { 100, "\6" })
end)

Test.case("every weapon and ammo box gives its amount, under each of its classnames", function()
  local rows = {
    machinegun = { "bullets", 50, 50, { "machinegun", "chaingun" }, { "bullets", "belt", "machinegun" } },
    riotgun = { "shells", 10, 10, { "riotgun", "shotgun" }, { "shells", "riotgun" } },
    glauncher = { "grenades", 10, 10, { "grenadelauncher" }, { "grenades", "grenadelauncher" } },
    rlauncher = { "rockets", 10, 10, { "rocketlauncher" }, { "rockets", "rocketlauncher" } },
    plasmagun = { "cells", 50, 50, { "plasmagun", "bfg" }, { "cells", "bfg", "plasmagun" } },
    voltaic = { "lasers", 50, 100, { "voltaic", "lasergun", "lightning" }, { "lasers", "lightning", "lasergun" } },
    electrobolt = { "bolts", 5, 10, { "electrobolt", "railgun" }, { "bolts", "slugs", "electrobolt" } },
    instagun = { "instas", 5, 5, { "instagun" }, { "instas", "instagun" } },
  }
  for weapon, row in pairs(rows) do
    for at, prefix in pairs { [4] = "weapon_", [5] = "ammo_" } do
      for _, name in ipairs(row[at]) do
        local _, own, inventory = pit.start { pit.item(prefix .. name) }
        pit.visit(own)
        Test.equal({ inventory:hasWeapon(weapon), inventory:getAmmo(row[1]) }, { at == 4, row[at - 2] })
        Test.equal(Map.getBaked("it").classname, prefix .. row[at][1])
      end
    end
  end
end)

Test.case("an item is touched by the capsule at its 1 m box, and `count` overrides its amount", function()
  for _, case in ipairs { { 0.95, 0, 0, 3 }, { 0.99, 0, 0, 0 }, { 0.9, 0, 0.9, 0 }, { 0, 0.98, 0, 3 }, { 0, 1.03, 0, 0 } } do
    local _, own, inventory = pit.start { pit.item("ammo_rockets", { count = 3 }) }
    pit.visit(own, { case[1], case[2], case[3] - 20 })
    Test.equal({ case, inventory:getAmmo("rockets") }, { case, case[4] })
  end
end)

Test.case("an item falls to the floor unless it is suspended, and one in solid is tried higher or disabled", function()
  pit.start {
    pit.item("item_quad", { id = "falls", position = { 0, 9, -20 } }),
    pit.item("item_quad", { id = "hangs", position = { 5, 9, -20 }, suspended = true }),
    pit.item("item_quad", { id = "sunk", position = { 10, -0.3, -20 } }),
    pit.item("item_quad", { id = "buried", position = { 15, -0.9, -20 } }),
  }
  Map.add(pit.item("item_quad", { id = "late", position = { 20, 9, -20 } }))
  for id, height in pairs { falls = 0, hangs = 9, sunk = 0, late = 0 } do
    Test.equal({ Map.position(id).y, Map.isActive(id) }, { height, true })
  end
  Test.equal({ Map.getBaked("buried").enabled, Map.pickupTable() }, { false, { "falls", "hangs", "sunk", "buried" } })
end)

Test.case("a script can refuse an item, and of two who reach one the nearer gets it", function()
  local _, own, inventory = pit.start { pit.item("weapon_voltaic") }
  local veto = Events.on("map:item_hit", { classname = "weapon_voltaic" }, function(e)
    e:cancel()
  end)
  own:setPosition { 0, 0, -20 }
  Test.run(1)
  Test.equal({ pit.count("map:item_hit"), inventory:getSlotCount() }, { 1, 1 })
  Events.off(veto)
  own:setPosition { 0, 0, 0 }
  Test.step(2)
  own:setPosition { 2, 0, -20 }
  local nearer = pit.join("bo", { -1, 0, -20 })
  Test.step()
  Test.equal({ pit.count("map:item_consumed"), Test.events("map:item_consumed")[1].player }, { 1, nearer })
end)

Test.case("the Quad lasts 30 s to the tick, is extended by another, and is lost on death", function()
  local _, own = pit.start { pit.item("item_quad"), pit.item("item_quad", { id = "more", position = { 9, 0, 0 } }) }
  pit.visit(own)
  local expiry = Test.events("map:item_consumed")[1].tick + 1800
  Test.equal(own:powerupExpiry("quad"), expiry)
  Test.run(10)
  pit.visit(own, { 9, 0, 0 })
  Test.step(expiry + 1800 - Game.tick() - 1)
  Test.equal(own:powerupExpiry("quad"), expiry + 1800)
  Test.step()
  Test.equal(own:powerupExpiry("quad"), nil)
  own:applyEffect { type = "powerup", powerup = "quad" }
  own:setHealth(0)
  Test.equal(own:powerupExpiry("quad"), nil)
end)

Test.case("the warshell and regeneration have no definition", function()
  Test.equal(
    { Data.get("items", "item_warshell"), Data.get("items", "item_regen"), Data.get("items", "item_quad").category },
    { [3] = "powerup" }
  )
end)

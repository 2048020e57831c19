local pit = require("tests/support/pit")

-- The seconds for which the item is gone once it is taken.
local function absence(own)
  own:setHealth(10)
  pit.visit(own)
  local taken = Test.events("map:item_consumed")[pit.count("map:item_consumed")]
  Test.step(taken.respawnTick - Game.tick() - 1)
  Test.equal(Map.isActive("it"), false)
  Test.step()
  Test.equal(
    { Map.isActive("it"), Test.events("map:item_respawned")[pit.count("map:item_respawned")].tick },
    { true, Game.tick() }
  )
  return (taken.respawnTick - taken.tick) / 60
end

Test.case("each type has its timer", function()
  local timers = {
    weapon_riotgun = 15,
    ammo_shells = 15,
    item_armor_ga = 25,
    item_health_small = 20,
    item_health_mega = 60,
    item_health_ultra = 60,
    item_quad = 120,
  }
  for classname, seconds in pairs(timers) do
    Test.equal(absence(select(2, pit.start { pit.item(classname) })), seconds)
  end
end)

Test.case("armor and mega health are absent for the first 15 s of each round", function()
  for classname, isDelayed in pairs {
    item_armor_shard = true,
    item_health_ultra = true,
    item_quad = false,
    item_health = false,
  } do
    pit.start({ pit.item(classname) }, {})
    for _ = 1, 2 do
      Test.step(899)
      Test.equal(Map.isActive("it"), not isDelayed)
      Test.step()
      Test.equal(Map.activeMask(), "\1")
      Game.nextRound()
    end
  end
end)

Test.case("the gametype, a script and the operator override in that order, and an id beats its category", function()
  local rules = { respawn = { weapon = 30, ammo = 2, ammo_shells = 3 } }
  local _, own = pit.start({ pit.item("weapon_riotgun") }, rules)
  Test.equal(absence(own), 30)
  Gametype.setItemSpawnRules { respawn = { weapon = 4 } }
  Test.equal(absence(own), 4)
  Test.equal(absence(select(2, pit.start({ pit.item("ammo_shells") }, rules))), 3)

  _, own = pit.start({ pit.item("weapon_riotgun") }, rules, { pickupRespawnTime = 7 })
  Gametype.setItemSpawnRules { respawn = { weapon = 4, health = 1 } }
  Test.equal(absence(own), 7)
  Test.equal(Gametype.getItemSpawnRules(), {
    respawn = { weapon = 7, ammo = 2, ammo_shells = 3, armor = 25, health = 1, megaHealth = 60, powerup = 120 },
    firstDelay = { armor = 15, megaHealth = 15 },
    respawnMode = "timed",
    exclude = {},
  })
  Test.errors(function()
    Gametype.setItemSpawnRules { respawn = { wepon = 1 } }
  end, "did you mean `weapon`")
end)

Test.case(
  "a taken item is back with the next round when timed or by round, and a round later when alternating",
  function()
    for mode, presence in pairs { timed = { true, true }, round = { true, true }, alternating = { false, true } } do
      local _, own = pit.start({ pit.item("item_quad") }, { respawnMode = mode })
      pit.visit(own)
      Test.run(mode == "timed" and 1 or 130)
      Test.equal(Map.isActive("it"), false)
      for _, isThere in ipairs(presence) do
        Game.nextRound()
        Test.equal(Map.isActive("it"), isThere)
      end
    end
  end
)

Test.case("a reload changes the rules in mid-match, without renumbering, and deleting the line undoes it", function()
  local _, own = pit.start { pit.item("item_quad"), pit.item("ammo_shells", { id = "shells", position = { 9, 0, 0 } }) }
  Test.write("main.lua", [[Gametype.setItemSpawnRules { exclude = { "powerup" }, respawn = { powerup = 1 } }]])
  pit.visit(own)
  Test.equal({ Map.activeMask(), Map.pickupTable(), pit.count("map:item_hit") }, { "\2", { "it", "shells" }, 0 })
  Test.write(
    "main.lua",
    [[Gametype.setItemSpawnRules { respawn = { powerup = 2 } } State.seen = Gametype.getItemSpawnRules().respawn.powerup]]
  )
  Test.equal({ Map.activeMask(), absence(own), Test.state().seen }, { "\3", 2, 2 })
  Test.write("main.lua", "")
  Test.equal(Gametype.getItemSpawnRules().respawn.powerup, 120)
end)

Test.case("items can be limited to gametypes, by id or by tag", function()
  local map = pit.map {
    pit.item("ammo_shells", { id = "a", gametypes = { "duel", "bomb" } }),
    pit.item("ammo_shells", { id = "b", notGametypes = { "free" } }),
    pit.item("ammo_shells", { id = "c", notGametypes = { "duel" } }),
  }
  for gametype, mask in pairs { ffa = "\4", duel = "\1", search_destroy = "\7" } do
    Test.start { map = map, gametype = gametype }
    Test.equal(Map.activeMask(), mask)
  end
end)

Test.case("of items that share a team, one is present at a time, and each gets its turn", function()
  local _, own = pit.start({
    pit.item("item_quad", { id = "a", team = "t" }),
    pit.item("item_quad", { id = "b", team = "t" }),
  }, { respawn = { powerup = 0.1 } })
  local masks = {}
  for _ = 1, 20 do
    masks[Map.activeMask()] = true
    pit.visit(own)
    Test.equal(Map.activeMask(), "\0")
    Test.run(0.1)
  end
  Test.equal(masks, { ["\1"] = true, ["\2"] = true })
end)

local pit = require("tests/support/pit")

local function settle()
  Test.run(2)
  return World.drops()
end

Test.case("there are three slots, and the Blade never leaves the first", function()
  local player, own, inventory = pit.start()
  Test.equal(
    { inventory.MAX_WEAPONS, inventory.weapons, inventory.currentWeapon, inventory:getSlotCount() },
    { 3, { "blade" }, "blade", 1 }
  )
  Test.equal(
    { inventory:removeWeapon("blade"), inventory:hasWeapon("blade"), own.inventory == player.inventory },
    { false, true, true }
  )
  own:destroy()
  Test.equal({ inventory:exists(), player.inventory }, { false })
end)

Test.case("giveWeapon fills the slots, gives no ammo, and at capacity drops the gun in hand", function()
  local _, _, inventory = pit.start()
  Test.equal({ inventory:giveWeapon("rlauncher"), inventory.currentWeapon }, { { acquired = true }, "rlauncher" })
  Test.equal({ inventory:giveWeapon("riotgun"), inventory.currentWeapon }, { { acquired = true }, "rlauncher" })
  Test.equal({ inventory:giveWeapon("riotgun"), inventory:getAmmo("shells") }, { { acquired = false }, 0 })
  Test.equal(inventory:giveWeapon("voltaic"), { acquired = true, dropped = "rlauncher" })
  Test.equal(
    { inventory.weapons, inventory.currentWeapon, World.drops()[1].weapon },
    { { "blade", "voltaic", "riotgun" }, "voltaic", "rlauncher" }
  )
  Test.errors(function()
    inventory:giveWeapon("rlaucher")
  end, "did you mean `rlauncher`")
end)

Test.case("weapons are switched by a script or by the slot input, and removed", function()
  local player, _, inventory = pit.start()
  pit.arm(inventory, "rlauncher", "riotgun")
  Test.equal(
    { inventory:setCurrentWeapon("voltaic"), inventory:setCurrentWeapon("blade"), inventory.currentWeapon },
    { false, true, "blade" }
  )
  Test.input(player, { slot = 3 })
  Test.step()
  Test.equal(
    { inventory:removeWeapon("rlauncher"), inventory.currentWeapon, inventory.weapons },
    { true, "riotgun", { "blade", "riotgun" } }
  )
  inventory:removeWeapon("riotgun")
  Test.equal({ inventory.currentWeapon, inventory:hasWeapon("riotgun"), #World.drops() }, { "blade", false, 0 })
end)

Test.case("each of the eight ammo types has a pool of 200", function()
  local _, _, inventory = pit.start()
  for _, ammo in ipairs { "shells", "bullets", "rockets", "cells", "grenades", "bolts", "instas", "lasers" } do
    inventory:setAmmo(ammo, 150)
    inventory:giveAmmo(ammo, 30)
    Test.equal(inventory:getAmmo(ammo), 180)
    inventory:giveAmmo(ammo, 30)
    Test.equal(inventory:getAmmo(ammo), 200)
  end
  Test.errors(function()
    inventory:giveAmmo("shells", -1)
  end, "not negative")
end)

Test.case("walking over a weapon: a free slot takes it, and one that is held gives its ammo", function()
  local _, own, inventory = pit.start { pit.item("weapon_rocketlauncher") }
  pit.visit(own)
  Test.equal({ inventory.currentWeapon, inventory:getAmmo("rockets") }, { "rlauncher", 10 })
  Test.run(15)
  pit.visit(own)
  Test.equal({ inventory:getSlotCount(), inventory:getAmmo("rockets"), pit.count("player:swap_prompt") }, { 2, 20, 0 })
  inventory:setAmmo("rockets", 200)
  Test.run(15)
  pit.visit(own)
  Test.equal({ Map.isActive("it"), pit.count("map:item_hit") }, { true, 2 })
end)

Test.case(
  "walking over a weapon with full slots and the Blade in hand swaps out the gun least recently held",
  function()
    for _, order in ipairs { { "riotgun", "voltaic" }, { "voltaic", "riotgun" } } do
      local _, own, inventory = pit.start { pit.item("weapon_rocketlauncher") }
      pit.arm(inventory, "riotgun", "voltaic")
      for _, weapon in ipairs { order[1], order[2], "blade" } do
        inventory:setCurrentWeapon(weapon)
      end
      pit.visit(own)
      Test.equal(
        { inventory.weapons[1], inventory.currentWeapon, inventory:hasWeapon(order[2]) },
        { "blade", "rlauncher", true }
      )
      Test.equal({ World.drops()[1].weapon, pit.count("player:swap_prompt") }, { order[1], 0 })
    end
  end
)

Test.case("with full slots and a gun in hand it prompts, and one press is one swap", function()
  local player, own, inventory = pit.start { pit.item("weapon_rocketlauncher") }
  pit.arm(inventory, "riotgun", "voltaic")
  own:setPosition { 0, 0, -17.5 }
  Test.run(1)
  Test.equal(
    { player.swapPrompt, own.action, pit.count("player:swap_prompt"), pit.count("map:item_hit") },
    { "rlauncher", "swap", 1, 0 }
  )
  Test.input(player, { use = true })
  Test.run(3)
  Test.equal({ inventory.weapons, inventory.currentWeapon }, { { "blade", "rlauncher", "voltaic" }, "rlauncher" })
  Test.equal({ player.swapPrompt, World.drops()[1].ammo, inventory:getAmmo("shells") }, { "riotgun", 20, 0 })
  own:setPosition { 0, 0, 0 }
  Test.step()
  Test.equal(player.swapPrompt, nil)
end)

Test.case("a weapon's reach is a cylinder of 3 m, from 0.75 m below to 2.75 m above, in sight", function()
  local wall = { id = "wall", kind = "object", position = { 1, 10, -20 }, scale = { 0.1, 9, 3 } }
  for _, case in ipairs {
    { 0, 0, 2.95, true },
    { 0, 0, 3.05, false },
    { -2.2, 0, 2.2, false },
    { 0, -0.7, 0, true },
    { 0, -0.8, 0, false },
    { 0, 2.7, 0, true },
    { 0, 2.8, 0, false },
    { 2, 0, 0, false },
  } do
    local _, own, inventory =
      pit.start { pit.item("weapon_voltaic", { position = { 0, 10, -20 }, suspended = true }), wall }
    pit.visit(own, { case[1], 10 + case[2], -20 + case[3] })
    Test.equal({ case, inventory:hasWeapon("voltaic") }, { case, case[4] })
  end
end)

Test.case("the dead drop their guns with their ammo, and those tumble, settle and are taken once", function()
  local _, own, inventory = pit.start()
  pit.arm(inventory, "rlauncher", "riotgun")
  inventory:setAmmo("rockets", 7)
  local _, other, others = pit.join("bo", { 0, 0, 2 })
  own:setHealth(0)
  Test.step(10)
  Test.equal(
    { inventory.weapons, inventory:getAmmo("rockets"), World.drops()[1].settled, others:getSlotCount() },
    { { "blade" }, 0, false, 1 }
  )
  other:setPosition { 0, 0, 20 }
  for _, drop in ipairs(settle()) do
    Test.equal(drop.settled, true)
    Test.near(drop.position.y, 0.1, 0.25)
    pit.visit(other, drop.position)
  end
  Test.equal({ others:getAmmo("rockets"), others:getAmmo("shells"), World.drops() }, { 7, 20, {} })
  Test.run(40)
  Test.equal({ pit.count("map:item_consumed"), pit.count("map:item_respawned"), World.drops() }, { 2, 0, {} })
end)

Test.case("guns of one ammo type share a pool, which stays with the last of them", function()
  local _, own, inventory = pit.start()
  Test.write("data/twin.json", [[{ "weapons": { "twin": { "extends": "riotgun" } } }]])
  pit.arm(inventory, "riotgun", "twin")
  inventory:giveWeapon("voltaic")
  Test.equal({ World.drops()[1].ammo, inventory:getAmmo("shells") }, { 0, 20 })
  inventory:giveWeapon("riotgun")
  own:setHealth(0)
  local drops = World.drops()
  Test.equal({ drops[3].weapon, drops[3].ammo, drops[4].weapon, drops[4].ammo }, { "riotgun", 0, "twin", 20 })
end)

Test.case("a drop lasts 30 s, goes at a new round, and can be refused", function()
  for _, ending in ipairs { "time", "round" } do
    local _, own, inventory = pit.start()
    pit.arm(inventory, "rlauncher")
    own:setHealth(0)
    pit.join("bo", { 0, 0, 0 })
    local veto = Events.on("map:item_hit", function(e)
      e:cancel()
    end)
    Test.run(29.9)
    Test.equal({ #World.drops(), pit.count("map:item_hit") }, { 1, 1 })
    if ending == "time" then
      Test.run(0.2)
    else
      Game.nextRound()
    end
    Test.equal(World.drops(), {})
    Events.off(veto)
  end
end)

Test.case("a weapon dropped from 100 m rests on a thin floor", function()
  local _, own, inventory =
    pit.start { { id = "sheet", kind = "object", position = { 0, 5, 0 }, scale = { 60, 0.02, 60 } } }
  pit.arm(inventory, "rlauncher")
  own:setPosition { 0, 105, 0 }
  own:setHealth(0)
  Test.run(6)
  Test.equal(World.drops()[1].settled, true)
  Test.near(World.drops()[1].position.y, 5.15, 0.2)
end)

Test.case("an empty gun is taken only by the action key", function()
  for _, guns in ipairs { {}, { "riotgun", "plasmagun" } } do
    local player, own, inventory = pit.start()
    pit.arm(inventory, table.unpack(guns))
    inventory:setCurrentWeapon("blade")
    local _, other, theirs = pit.join("bo", { 0, 0, -20 })
    theirs:giveWeapon("rlauncher")
    theirs:setCurrentWeapon("rlauncher")
    other:setHealth(0)
    Test.run(2)
    local before = inventory.weapons
    own:setPosition(World.drops()[1].position)
    Test.run(0.5)
    Test.equal({ inventory.weapons, inventory.currentWeapon }, { before, "blade" })
    pit.tap(player, "use")
    assert(inventory:hasWeapon("rlauncher"))
  end
end)

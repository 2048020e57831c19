local pit = require("tests/support/pit")

local function start(gametype, settings, ...)
  Test.start {
    map = pit.map {
      { id = "near", kind = "spawn_point", position = { 10, 0, 0 } },
      { id = "far", kind = "spawn_point", position = { 50, 0, 0 } },
    },
    gametype = gametype,
    settings = settings,
  }
  return pit.joinAll(...)
end

local function frag(killer, victim)
  victim.character:damage(1000, { attacker = killer })
  Test.run(3.1)
end

Test.case("fighters spawn with the Blade alone, and after 3 s at the point furthest from their enemies", function()
  local ana, bo = start("ffa", {}, "ana", "bo")
  Test.equal(
    { ana.character.body, ana.inventory.weapons, ana.character.armor, bo.character.position.x },
    { "fighter", { "blade" }, 0, 50 }
  )
  pit.arm(bo.inventory, "rlauncher")
  ana.character:setPosition { 45, 0, 0 }
  bo.character:damage(1000, { attacker = ana })
  Test.run(2.95)
  Test.equal(bo.character.health, 0)
  Test.run(0.1)
  Test.equal({ bo.character.health, bo.character.position.x, bo.inventory.weapons }, { 100, 0, { "blade" } })
end)

Test.case("20 frags win, and killing oneself costs one", function()
  local ana, bo = start("ffa", {}, "ana", "bo")
  frag(ana, ana)
  for _ = 1, 20 do
    frag(ana, bo)
  end
  Test.equal({ pit.result(), Test.hud(ana).frags.text, Test.hud(ana).scoreboard.rows[2][4] }, { nil, "19 frags", "20" })
  frag(ana, bo)
  Test.equal({ pit.result().winner, pit.result().standings[1].score }, { "ana", 20 })
end)

Test.case("ffa ends after 10 minutes, in a draw too", function()
  start("ffa", {}, "ana", "bo")
  Test.run(599.9)
  Test.equal(pit.result(), nil)
  Test.run(0.2)
  Test.equal({ #pit.result().standings, pit.result().winner }, { 2 })
end)

Test.case("a duel has two players, waits for the second, and goes into overtime", function()
  local ana = start("duel", { timeLimit = 10 }, "ana")
  Test.run(20)
  local bo, cy = Test.join("bo"), Test.join("cy")
  Test.run(20)
  Test.equal({ pit.result(), cy.character, Test.hud(ana).clock.text }, { [3] = "Overtime" })
  frag(bo, ana)
  Test.equal(pit.result().winner, "bo")
end)

Test.case("a spectator takes the place of a duellist who leaves", function()
  local ana, _, cy = start("duel", {}, "ana", "bo", "cy")
  Test.leave(ana)
  Test.equal(cy.character.health, 100)
end)

Test.case("a reload keeps the score, and the dead still come back", function()
  local ana, bo = start("ffa", {}, "ana", "bo")
  bo.character:damage(1000, { attacker = ana })
  Test.run(1)
  Test.write("note.lua", "")
  Test.run(2.1)
  Test.equal({ bo.character.health, Test.state().match.scores[ana].frags, pit.count("player:spawned") }, { 100, 1, 3 })
end)

Test.case("the Foundry has one Quad and two bomb sites, and bots fetch items and fight on it", function()
  Test.start { map = "foundry" }
  local quads = 0
  for _, id in ipairs(Map.list("item")) do
    quads = quads + (Map.getBaked(id).classname == "item_quad" and 1 or 0)
  end
  Test.equal({ quads, Map.list("marker") }, { 1, { "site_a", "site_b" } })
  for i = 1, 6 do
    Test.join("bot" .. i, { bot = true })
  end
  Test.run(60)
  local taken, frags = {}, 0
  for _, e in ipairs(Test.events("map:item_consumed")) do
    taken[e.classname] = true
  end
  for _, e in ipairs(Test.events("character:died")) do
    frags = frags + (e.attacker and e.attacker ~= e.player and 1 or 0)
  end
  Test.equal({ taken.item_quad, taken.weapon_electrobolt, frags >= 10 }, { true, true, true })
end)

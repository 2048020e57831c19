local pit = require("tests/support/pit")

local SITE = { -20, 0, -26 }

local function start(settings)
  Test.start { map = "foundry", gametype = "search_destroy", settings = settings }
  return Test.join("ana"), Test.join("bo")
end

local function phase()
  return Test.state().match.phase
end

local function lastWin()
  local won = Test.events("arena:round_won")[pit.count("arena:round_won")]
  return won and { won.team, won.reason }
end

local function work(player, seconds)
  player.character:setPosition(SITE)
  Test.input(player, { use = true })
  Test.run(seconds)
end

Test.case("teams start frozen for 10 s on their own spawn points, with the default kit and full armor", function()
  local red, blue = start()
  Test.equal({ red.team, blue.team, red.character.position.z, blue.character.position.z }, { "red", "blue", 35, -36 })
  Test.equal({ red.inventory.weapons, red.character.armor }, { { "blade", "rlauncher", "machinegun" }, 100 })
  Test.equal(
    { red.inventory:getAmmo("rockets"), red.inventory:getAmmo("bullets"), #Test.hud(red).loadout.options },
    { 15, 150, 7 }
  )
  Test.input(red, { forward = 1 })
  Test.run(9.9)
  Test.equal(red.character.position.z, 35)
  Test.run(0.3)
  Test.equal({ red.character.position.z < 35, Test.hud(red).loadout }, { true })
end)

Test.case("a loadout applies from the next round, and a wrong one is refused", function()
  local red, blue = start()
  Test.command(red, "loadout electrobolt plasmagun")
  Test.command(red, "loadout riotgun voltaic")
  Test.command(blue, Test.hud(blue).loadout.options[2].command)
  Test.equal(red.inventory.weapons, { "blade", "rlauncher", "machinegun" })
  Test.run(105.1)
  Test.equal(
    { Game.round(), red.inventory.weapons, blue.inventory.weapons[2] },
    { 2, { "blade", "electrobolt", "plasmagun" }, "voltaic" }
  )
  Test.equal(
    { red.inventory:getAmmo("bolts"), red.inventory:getAmmo("cells"), blue.inventory:getAmmo("lasers") },
    { 15, 140, 180 }
  )
end)

Test.case("the defenders win after 90 s", function()
  start()
  Test.run(99.9)
  Test.equal(lastWin(), nil)
  Test.run(0.2)
  Test.equal(lastWin(), { "blue", "time" })
end)

Test.case("there is no Quad, and one Red Armor a round", function()
  local red = start()
  Test.run(16)
  red.character:setArmor(0)
  pit.visit(red.character, Map.position("red_armor"))
  Test.run(80)
  Test.equal({ red.character.armor, Map.isActive("red_armor"), Map.isActive("quad") }, { 100, false, false })
  Test.run(25)
  Test.equal({ Game.round(), Map.isActive("red_armor"), Map.isActive("quad") }, { 2, true, false })
end)

Test.case(
  "arming takes 4 s of holding in a site, and the bomb goes off 30 s later though the attackers are dead",
  function()
    local red, blue = start()
    Test.run(90)
    work(blue, 5)
    blue.character:setPosition { 0, 0, -30 }
    work(red, 3)
    Test.input(red, {})
    Test.step()
    Test.equal(phase(), "live")
    Test.run(106.9 - 100 + 10)
    work(red, 4.1)
    Test.equal(Test.events("arena:bomb_armed")[1].site, "site_a")
    red.character:setHealth(0)
    Test.run(29.8)
    Test.equal({ phase(), red.character.health }, { "armed", 0 })
    Test.run(0.2)
    Test.equal(lastWin(), { "red", "explosion" })
  end
)

Test.case("defusing takes 7 s, through a reload in every phase", function()
  local red, blue = start()
  local function reload(expected)
    Test.equal({ Test.write("note.lua", "-- " .. expected .. Game.tick()) }, { true })
    Test.equal(phase(), expected)
  end
  reload("freeze")
  Test.run(10.1)
  work(red, 2)
  reload("live")
  Test.run(2.1)
  red.character:setPosition { 0, 0, 30 }
  work(blue, 3)
  reload("armed")
  Test.run(3.9)
  Test.equal(lastWin(), nil)
  Test.run(0.2)
  Test.equal(lastWin(), { "blue", "defusal" })
  reload("pause")
  Test.run(5)
  Test.equal({ phase(), Game.round(), Map.get("arena_bomb") }, { "freeze", 2 })
end)

Test.case("there is no friendly fire and no respawn, and a late joiner waits for the next round", function()
  local red, blue = start()
  local mate = Test.join("cy")
  Test.run(10.1)
  local late = Test.join("di")
  mate.character:damage(50, { attacker = red })
  Test.step()
  Test.equal({ mate.team, mate.character.armor, late.character }, { "red", 100 })
  mate.character:damage(1000, { attacker = blue })
  Test.run(20)
  Test.equal({ mate.character.health, phase() }, { 0, "live" })
  blue.character:damage(1000, { attacker = red })
  Test.run(5.1)
  Test.equal({ lastWin(), mate.character.health, late.character.health }, { { "red", "elimination" }, 100, 100 })
end)

Test.case("sides swap after 9 rounds, and it takes 10 with a lead of 2", function()
  local red, blue = start { freezeSeconds = 0.1, pauseSeconds = 0.1 }
  for round = 1, 20 do
    Test.run(0.2)
    Test.equal({ Game.round(), red.character.position.z > 0, pit.count("game:finished") }, { round, round <= 9, 0 })
    local loser = (round % 2 == 0 and round < 19) and red or blue
    loser.character:setHealth(0)
    Test.step(2)
  end
  local result = Test.events("game:finished")[1].result
  Test.equal({ result.winner, result.rounds }, { "red", { red = 11, blue = 9 } })
end)

Test.case("an attacking bot walks to a site and arms the bomb", function()
  Test.start { map = "foundry", gametype = "search_destroy" }
  Test.join("ana", { bot = true })
  Test.run(50)
  Test.equal(pit.count("arena:bomb_armed"), 1)
end)

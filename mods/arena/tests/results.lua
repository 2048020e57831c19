local pit = require("tests/support/pit")

local SITE = { 0, 0, -30 }
local QUICK = { freezeSeconds = 1, pauseSeconds = 1, respawnSeconds = 0.5 }

local function start(gametype, settings, ...)
  local elements = { { id = "site", kind = "marker", tags = { "bomb_site" }, position = SITE, scale = { 8, 4, 8 } } }
  for i = 1, 4 do
    table.insert(elements, { id = "r" .. i, kind = "spawn_point", team = "red", position = { i * 6, 0, 0 } })
    table.insert(elements, { id = "b" .. i, kind = "spawn_point", team = "blue", position = { i * 6, 0, -90 } })
  end
  local all = table.clone(QUICK)
  for key, value in pairs(settings) do
    all[key] = value
  end
  Test.start { map = pit.map(elements), gametype = gametype, settings = all }
  return pit.joinAll(...)
end

local function frag(killer, victim)
  victim.character:damage(1000, { attacker = killer })
  Test.run(0.6)
end

local function column(name)
  local values = {}
  for i, standing in ipairs(pit.result().standings) do
    values[i] = standing[name] or false
  end
  return values
end

local function arm(player)
  Test.run(1.1)
  player.character:setPosition(SITE)
  Test.input(player, { use = true })
  Test.run(4.2)
  Test.equal(pit.count("arena:bomb_armed"), 1)
end

Test.case("equal frags share a rank, and a draw has no winner", function()
  local ana, bo, cy = start("ffa", { timeLimit = 3 }, "ana", "bo", "cy")
  frag(bo, cy)
  frag(ana, cy)
  Test.run(3)
  Test.equal({ column("rank"), pit.result().winner }, { { 1, 1, 3 } })
end)

Test.case("the score of one who leaves stays, and is its own again when it comes back", function()
  local ana, bo, cy = start("ffa", { timeLimit = 5 }, "ana", "bo", "cy")
  frag(ana, bo)
  frag(ana, bo)
  frag(cy, bo)
  Test.leave(ana)
  Test.leave(cy)
  Test.join("cy")
  Test.run(5)
  Test.equal({ pit.result().winner, column("score"), column("note") }, { "ana", { 2, 1, 0 }, { "left", false, false } })
end)

Test.case("the rocket of one who has left hurts nobody, and so costs nobody a frag", function()
  for _, gametype in ipairs { "ffa", "search_destroy" } do
    local ana, _, mate = start(gametype, {}, "ana", "bo", "cy")
    Test.run(1.1)
    ana.character:setPosition { 50, 0, 0 }
    mate.character:setPosition { 50, 0, -30 }
    pit.arm(ana.inventory, "rlauncher")
    ana.inventory:setCurrentWeapon("rlauncher")
    pit.tap(ana, "fire")
    Test.equal(pit.count("character:fired"), 1)
    Test.leave(ana)
    Test.run(2)
    Test.equal(pit.count("character:damaged"), 0)
  end
end)

Test.case("damage that is still pending when its dealer leaves is dropped", function()
  local ana, bo = start("ffa", {}, "ana", "bo")
  bo.character:damage(1000, { attacker = ana })
  Test.leave(ana)
  Test.step(2)
  Test.equal(bo.character.health, 100)
end)

Test.case("one who takes the place of a duellist starts a new duel, with a full clock and no deficit", function()
  local ana, bo, cy = start("duel", { timeLimit = 10 }, "ana", "bo", "cy")
  frag(ana, bo)
  Test.run(8)
  Test.leave(bo)
  Test.equal(Test.events("arena:duel_forfeited")[1].winner, ana)
  frag(cy, ana)
  Test.run(9)
  Test.equal(pit.result(), nil)
  Test.run(1)
  Test.equal({ pit.result().winner, column("score") }, { "cy", { 1, 0 } })
end)

Test.case("a duellist who leaves with nobody waiting has lost, even from the lead", function()
  local ana, bo = start("duel", {}, "ana", "bo")
  frag(ana, bo)
  Test.leave(ana)
  Test.equal({ pit.result().winner, column("note") }, { "bo", { false, "left" } })
end)

Test.case("the round ends when the last of a side leaves, with the bomb armed or not", function()
  local red, blue = start("search_destroy", {}, "ana", "bo")
  arm(red)
  Test.leave(blue)
  Test.step()
  Test.equal({ Test.events("arena:round_won")[1].team, pit.count("arena:round_won") }, { "red", 1 })

  red = start("search_destroy", {}, "ana", "bo")
  Test.run(1.1)
  Test.leave(red)
  Test.step()
  Test.equal(Test.events("arena:round_won")[1].team, "blue")
end)

Test.case("after a whole side has left, the next round has even teams", function()
  local ana, bo, cy, di = start("search_destroy", {}, "ana", "bo", "cy", "di")
  Test.run(1.1)
  Test.leave(bo)
  Test.leave(di)
  Test.run(1.5)
  Test.equal({ Game.round(), ana.team, cy.team, cy.character.position.z }, { 2, "red", "blue", -90 })
  Test.equal({ Test.hud(ana).side.text, Test.hud(cy).side.text }, { "RED team: attack", "BLUE team: defend" })
end)

Test.case("a team without players wins no round, and its first player does not lose one by joining", function()
  local _, blue = start("search_destroy", { roundSeconds = 2 }, "ana", "bo")
  Test.run(1.1)
  Test.leave(blue)
  Test.run(10.5)
  local newcomer = Test.join("cy")
  Test.run(1.5)
  assert(newcomer.character and Game.round() > 3)
  Test.timeUp()
  Test.equal(pit.result().rounds, { red = 1, blue = 0 })
end)

Test.case("after the sides swap, those who find no free spawn point start near their own side's", function()
  start("search_destroy", { swapAfter = 1 })
  Game.nextRound()
  for i = 1, 12 do
    local player = Test.join("guest " .. i)
    Test.equal(player.character.position.z < -45, player.team == "red")
  end
end)

Test.case("the bomb goes off with a blast, which costs its victims no frag", function()
  local red, blue = start("search_destroy", { fuseSeconds = 1 }, "ana", "bo")
  arm(red)
  blue.character:setPosition { 3, 0, -30 }
  red.character:setPosition { 0, 0, 0 }
  Test.run(1.1)
  Test.equal({ Test.events("character:died")[1].cause, red.character.health }, { "explosion", 100 })
  Test.timeUp()
  Test.equal({ pit.result().winner, column("score") }, { "red", { 0, 0 } })
end)

Test.case("the loadout picker leaves the weapon keys alone", function()
  local red = start("search_destroy", {}, "ana")
  for _, option in ipairs(Test.hud(red).loadout.options) do
    assert(not table.find({ "1", "2", "3" }, option.key or "1"), option.label)
  end
end)

Test.case("when time is up everyone stops, and the standings are shown", function()
  for gametype, verdict in pairs { ffa = "ana wins", duel = "ana wins", search_destroy = "RED wins" } do
    local ana, bo = start(gametype, {}, "ana", "bo")
    Test.run(1.1)
    frag(ana, bo)
    Test.timeUp()
    Test.step()
    local hud, position = Test.hud(ana), ana.character.position
    Test.equal({ hud.result.text, pit.result().timedOut, #hud.scoreboard.rows }, { verdict, true, 2 })
    Test.input(ana, { forward = 1 })
    Test.run(3)
    Test.equal({ Test.hud(ana), ana.character.position }, { hud, position })
  end
end)

-- Plays a match in which players come, go and die at random. It gives the players' names by handle.
local function playAtRandom(gametype, seed)
  start(gametype, { timeLimit = 20, fragLimit = 6, roundSeconds = 3, roundsToWin = 3 })
  math.randomseed(seed)
  local names = {}
  while not pit.result() do
    local players = Players.all()
    local player, other = players[math.random(math.max(#players, 1))], players[math.random(math.max(#players, 1))]
    local roll = math.random(20)
    if not player or (roll <= 4 and #players < 7) then
      local name = "guest " .. Game.tick()
      names[Test.join(name)] = name
    elseif roll <= 6 then
      Test.leave(player)
    elseif Game.time() > 40 then
      Test.timeUp()
    elseif player.character then
      player.character:damage(1000, { attacker = other })
    end
    Test.step(({ 1, 1, 1, 20, 40 })[math.random(5)])
  end
  return names
end

-- Each fighter's frags and deaths by name, from the events alone. A duel counts from the moment that it has two.
local function scoresFromEvents(gametype, names)
  local scores, present = {}, {}
  local function add(player, key, amount)
    scores[names[player]] = scores[names[player]] or { score = 0, deaths = 0 }
    scores[names[player]][key] = scores[names[player]][key] + amount
  end
  for _, event in ipairs(Test.events("*")) do
    if event.name == "game:finished" then
      break
    elseif event.name == "player:joined" then
      table.insert(present, event.player)
      scores = gametype == "duel" and #present == 2 and {} or scores
    elseif event.name == "player:left" then
      local place = table.find(present, event.player)
      table.remove(present, place)
      scores = gametype == "duel" and place <= 2 and #present ~= 1 and {} or scores
    elseif event.name == "character:died" then
      add(event.player, "deaths", 1)
      local isWatching = gametype == "duel" and table.find(present, event.attacker) > 2
      if not isWatching then
        add(event.attacker, "score", event.attacker == event.player and -1 or 1)
      end
    end
  end
  return scores
end

for _, gametype in ipairs { "ffa", "duel", "search_destroy" } do
  Test.case("whoever joins and leaves, the standings of " .. gametype .. " agree with its events", function()
    local compared = 0
    for seed = 1, 40 do
      local scores = scoresFromEvents(gametype, playAtRandom(gametype, seed))
      local standings = pit.result().standings
      local isForfeited = gametype == "duel" and standings[2] and standings[2].note == "left"
      for _, standing in ipairs(standings) do
        local expected = scores[standing.name] or { score = 0, deaths = 0 }
        Test.equal({ seed, standing.score, standing.deaths }, { seed, expected.score, expected.deaths })
        scores[standing.name] = nil
        compared = compared + standing.deaths

        local better = 0
        for _, other in ipairs(standings) do
          better = better + (other.score > standing.score and 1 or 0)
        end
        assert(standing.rank == better + 1 or isForfeited, seed)
      end
      Test.equal({ seed, scores }, { seed, {} })

      if gametype == "search_destroy" then
        local rounds = { red = 0, blue = 0 }
        for _, event in ipairs(Test.events("arena:round_won")) do
          rounds[event.team] = rounds[event.team] + 1
        end
        local leader = rounds.red > rounds.blue and "red" or rounds.blue > rounds.red and "blue" or nil
        Test.equal({ seed, pit.result().rounds, pit.result().winner }, { seed, rounds, leader })
      elseif pit.result().winner then
        assert(pit.result().winner == standings[1].name and (not standings[2] or standings[2].rank > 1), seed)
      else
        assert(not standings[2] or standings[2].rank == 1, seed)
      end
      Test.run(2)
      Test.equal(pit.count("game:finished"), 1)
    end
    assert(compared > 40, compared)
  end)
end

local sprint = require("tests/support/sprint")

local function column(name)
  local values = {}
  for i, standing in ipairs(sprint.result().standings) do
    values[i] = standing[name] or false
  end
  return values
end

Test.case("a winner who leaves before the end is still the winner", function()
  local ana, ben = sprint.start("race")
  Test.run(3.1)
  sprint.pass(ana, 1, 2, 3)
  Test.leave(ana)
  sprint.pass(ben, 1, 2, 3)
  Test.step()
  Test.equal({ sprint.result().winner, column("name"), column("rank") }, { "ana", { "ana", "ben" }, { 1, 2 } })
  Test.equal(column("note"), { "left", false })
end)

Test.case("one who has finished and comes back does not race again", function()
  local ana = sprint.start("race")
  Test.run(3.1)
  sprint.pass(ana, 1, 2, 3)
  Test.leave(ana)
  Test.equal(Test.join("ana").vehicle, nil)
end)

Test.case("the race ends when the last one who was still driving leaves", function()
  local ana, ben = sprint.start("race")
  Test.run(3.1)
  sprint.pass(ana, 1, 2, 3)
  Test.leave(ben)
  Test.step()
  Test.equal(column("name"), { "ana" })
end)

Test.case("a dead heat shares the rank, and has no winner", function()
  local ana, ben = sprint.start("race")
  Test.run(3.1)
  sprint.pass(ana, 1, 2)
  sprint.pass(ben, 1, 2)
  ana.vehicle:setPosition { -3, 0.7, -150 }
  sprint.pass(ben, 3)
  Test.step()
  local finishes = Test.events("race:finished")
  Test.equal({ finishes[1].rank, finishes[2].rank, column("rank"), sprint.result().winner }, { 1, 1, { 1, 1 } })
end)

Test.case("a derby's double wreck shares the rank, and has no winner", function()
  local ana, ben = sprint.start("derby")
  Test.run(3.1)
  ana.vehicle:setHealth(0)
  ben.vehicle:setHealth(0)
  Test.step(2)
  local out = Test.events("race:eliminated")
  Test.equal({ out[1].rank, out[2].rank, column("rank"), sprint.result().winner }, { 1, 1, { 1, 1 } })
end)

Test.case("leaving a derby is one more way to go out", function()
  local ana = sprint.start("derby")
  Test.run(3.1)
  Test.leave(ana)
  Test.step()
  Test.equal(
    { sprint.result().winner, column("name"), column("note") },
    { "ben", { "ben", "ana" }, { "driving", "left" } }
  )
end)

Test.case("a rescue never counts as driving", function()
  for _, count in ipairs { 1, 2 } do
    local elements = {
      { id = "ground", kind = "object", position = { 0, -0.5, 0 }, scale = { 200, 1, 200 } },
      { id = "grid", kind = "spawn_point", position = { 0, 0, 0 }, vehicleId = "sedan" },
    }
    for i = 1, count do
      local nextId = i < count and "cp" .. i + 1 or nil
      table.insert(elements, { id = "cp" .. i, kind = "checkpoint", position = { 0, 1, 0 }, nextCheckpointId = nextId })
    end
    Test.start { map = { elements = elements }, gametype = "race", settings = { laps = 9 } }
    local ana = Test.join("ana")
    Test.run(3.5)
    local passed = ana.checkpoints
    for _ = 1, 3 do
      assert(Test.command(ana, "respawn"))
      Test.run(0.5)
    end
    ana.vehicle:setHealth(0)
    Test.run(3)
    Test.equal({ count, ana.checkpoints, ana.vehicle.health }, { count, passed, 1000 })
  end
end)

Test.case("two who are rescued at one checkpoint are not put into each other", function()
  local ana, ben = sprint.start("race")
  Test.run(3.1)
  sprint.pass(ana, 1)
  sprint.pass(ben, 1)
  for _ = 1, 2 do
    Test.command(ana, "respawn")
    Test.command(ben, "respawn")
    Test.run(1)
  end
  assert(vector.magnitude(ana.vehicle.position - ben.vehicle.position) > 4.4)
end)

Test.case("a derby whose only rival left in the countdown takes in the next one who joins", function()
  local ana, ben = sprint.start("derby")
  Test.leave(ben)
  Test.run(5)
  Test.join("cy")
  Test.equal(Test.join("di").vehicle, nil)
  ana.vehicle:setHealth(0)
  Test.step(2)
  Test.equal(sprint.result().winner, "cy")
end)

Test.case("a race whose time is up before the start has no winner, and all share the rank", function()
  sprint.start("race")
  Test.timeUp()
  Test.equal({ column("rank"), sprint.result().winner }, { { 1, 1 } })
end)

Test.case("when time is up everyone stops, the standings are shown, and no time is set afterwards", function()
  for _, gametype in ipairs { "race", "derby" } do
    local ana, ben = sprint.start(gametype)
    Test.run(3.1)
    sprint.pass(ben, 1, 2)
    ana.vehicle:setHealth(500)
    Test.timeUp()
    Test.step()
    Test.equal({ sprint.result().winner, sprint.result().timedOut }, { "ben", true })
    local hud = Test.hud(ben)
    Test.equal(hud.countdown.text, "ben wins")
    sprint.pass(ben, 3)
    Test.run(2)
    Test.equal({ Test.hud(ben), #Test.events("race:finished"), Storage.keys() }, { hud, 0, {} })
  end
end)

-- Plays a match in which players come, go, get on and are wrecked at random. It gives the players' names by handle.
local function playAtRandom(gametype, seed)
  sprint.start(gametype, { timeLimit = 20 })
  math.randomseed(seed)
  local names, joins = {}, 0
  while not sprint.result() do
    local players = Players.all()
    for _, player in ipairs(players) do
      names[player] = player.name
    end
    local player = players[math.random(math.max(#players, 1))]
    local roll = math.random(20)
    if roll <= 4 and #players < 8 then
      joins = joins + 1
      Test.join("guest " .. joins)
    elseif roll <= 6 and player then
      Test.leave(player)
    elseif roll <= 9 and player and player.vehicle then
      player.vehicle:setHealth(0)
    elseif roll == 10 and math.random(10) == 1 then
      Test.timeUp()
    elseif player and player.vehicle and player.nextCheckpointId then
      player.vehicle:setPosition(Map.position(player.nextCheckpointId) + vector.create(math.random(-8, 8), 0, 0))
    end
    Test.step(({ 0, 1, 1, 30, 60 })[math.random(5)])
  end
  return names
end

for gametype, eventName in pairs { race = "race:finished", derby = "race:eliminated" } do
  Test.case("whoever joins and leaves, the standings of a " .. gametype .. " agree with its events", function()
    local compared = 0
    for seed = 1, 60 do
      local names = playAtRandom(gametype, seed)
      local standings = sprint.result().standings
      local byName = {}
      for place, standing in ipairs(standings) do
        assert(not byName[standing.name], seed)
        byName[standing.name] = standing
        assert(standing.rank == place or standing.rank == standings[place - 1].rank, seed)
      end

      local placed = {}
      for _, event in ipairs(Test.events(eventName)) do
        local name = names[event.player]
        Test.equal({ seed, byName[name].rank, byName[name].time }, { seed, event.rank, event.time })
        placed[name] = true
        compared = compared + 1
      end
      for _, standing in ipairs(standings) do
        local hasResult = standing.finished or (gametype == "derby" and standing.note ~= "driving")
        Test.equal({ seed, hasResult }, { seed, placed[standing.name] == true })
      end

      local isClear = #Test.events("race:started") == 1 and standings[1] and (not standings[2] or standings[2].rank > 1)
      Test.equal({ seed, sprint.result().winner }, { seed, isClear and standings[1].name or nil })
      Test.run(5)
      Test.equal(#Test.events("game:finished"), 1)
    end
    assert(compared > 60, compared)
  end)
end

Test.case("asking another gametype for the ranking is an error that says who has it", function()
  sprint.start("freeroam")
  Test.errors(function()
    Mods.call("race", "ranking")
  end, "exported by `gametypes/derby.lua`, `gametypes/race.lua`")
end)

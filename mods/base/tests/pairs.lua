local chance = require("tests/support/chance")
local field = require("tests/support/field")

local function marker(id, x)
  return { id = id, kind = "marker", position = { x, 1, 0 }, scale = { 14, 6, 14 } }
end

local function place()
  return { chance.number(-15, 15), 0, chance.number(-8, 8) }
end

-- Each kind of pair: the event that opens one, the event that closes it, and the fields that both must have alike.
local PAIRS = {
  { "map:marker_hit", "map:marker_left", { "markerId", "player", "character", "vehicle" } },
  { "character:entered", "character:exited", { "character", "player", "vehicle", "seat" } },
  { "player:pressed", "player:released", { "player", "button" } },
}

local function keyOf(event, fields)
  local parts = {}
  for i, name in ipairs(fields) do
    local value = event[name]
    parts[i] = type(value) == "userdata" and value.id or tostring(value)
  end
  return table.concat(parts, " ")
end

-- Follows the pairs, and gives those that are open by their keys. What breaks a pair is an error.
local function openPairs()
  local open, closed = {}, 0
  for _, event in ipairs(Test.events("*")) do
    for _, pair in ipairs(PAIRS) do
      if event.name == pair[1] or event.name == pair[2] then
        local key = pair[1] .. " " .. keyOf(event, pair[3])
        local opens = event.name == pair[1]
        assert((open[key] == nil) == opens, ("tick %d: %s is out of turn for %s"):format(event.tick, event.name, key))
        open[key] = opens and event or nil
        closed = closed + (opens and 0 or 1)
      end
    end
    if event.name == "player:left" then
      for key, opener in pairs(open) do
        assert(opener.player ~= event.player, key .. " is open as its player leaves")
      end
    end
  end
  return open, closed
end

-- What may happen to a random player, character and vehicle. Each of those may be nil.
local ACTIONS = {
  function()
    Test.join("guest")
  end,
  function(player)
    Test.leave(player)
  end,
  function(player)
    player:spawn { position = place(), vehicleId = chance.pick { "sedan", "bike", false } or nil }
  end,
  function(player)
    player:spectate()
  end,
  function(player)
    Test.input(
      player,
      { forward = 1, right = chance.number(-1, 1), use = math.random(3) == 1, jump = math.random(2) == 1 }
    )
  end,
  function()
    Characters.spawn { body = "person", position = place() }
  end,
  function(_, character)
    character:setHealth(0)
  end,
  function(_, character)
    character:setPosition(place())
  end,
  function(_, character, vehicle)
    character:enter(vehicle, math.random(2))
  end,
  function(_, character, vehicle)
    character:enter(vehicle)
  end,
  function(_, character)
    character:destroy()
  end,
  function()
    Vehicles.spawn { vehicleId = "sedan", position = place() }
  end,
  function(_, _, vehicle)
    vehicle:setPosition(vector.create(chance.number(-15, 15), chance.pick { 1, 1, 1, -500 }, 0))
  end,
  function(_, _, vehicle)
    vehicle:change(chance.pick { "sedan", "bike", "truck" })
  end,
  function(_, _, vehicle)
    vehicle:setHealth(0)
  end,
  function(_, _, vehicle)
    vehicle:destroy()
  end,
  function()
    Map.setEnabled(chance.pick { "west", "east" }, math.random(3) > 1)
  end,
  function()
    Map.move("east", { position = place() }, chance.pick { 0, 0.5 })
  end,
  function()
    if Map.get("added") then
      Map.remove("added")
    else
      Map.add(marker("added", 0))
    end
  end,
  function()
    local declared = 'Map.add { id = "declared", kind = %q, position = { 0, 1, 0 }, scale = { %d, 6, 9 } }'
    assert(
      Test.write("main.lua", chance.pick { "", declared:format("marker", math.random(20)), declared:format("hurt", 9) })
    )
  end,
  function()
    Game.setLive(math.random(2) == 1)
    Game.nextRound()
  end,
}

Test.case("whatever happens, every enter event has exactly one leave event", function()
  local total = 0
  for seed = 1, 40 do
    Test.write("main.lua", "")
    Test.start { map = field.map { marker("west", -5), marker("east", 5) }, seed = seed }
    Test.join("ana")
    Test.join("bo")
    for _ = 1, 120 do
      -- An action that is refused, as for a taken seat, changes nothing.
      pcall(
        chance.pick(ACTIONS),
        chance.pick(Players.all()),
        chance.pick(Characters.all()),
        chance.pick(Vehicles.all())
      )
      Test.step(chance.pick { 0, 1, 1, 5, 40 })
    end
    for _, player in ipairs(Players.all()) do
      Test.leave(player)
    end
    for _, body in ipairs(Characters.all()) do
      body:destroy()
    end
    for _, body in ipairs(Vehicles.all()) do
      body:destroy()
    end
    Test.step()
    local open, closed = openPairs()
    Test.equal({ seed, (next(open)) }, { seed })
    total = total + closed
  end
  assert(total > 1000, total)
end)

local function enterZone()
  Test.start { map = field.map { marker("zone", 100) } }
  local player = Test.join("ana")
  player:spawn { position = { 100, 0, 0 } }
  Test.step()
  Test.equal(field.count("map:marker_hit"), 1)
  return player
end

local WAYS_OUT = {
  spawning = function(player)
    player:spawn {}
  end,
  spectating = function(player)
    player:spectate()
  end,
  leaving = Test.leave,
  dying = function(player)
    player.character:setHealth(0)
    Test.run(6)
  end,
}

Test.case("a marker is left by spawning, spectating, leaving, and coming back elsewhere after death", function()
  for how, act in pairs(WAYS_OUT) do
    local player = enterZone()
    act(player)
    Test.step()
    Test.equal({ how, field.ids("map:marker_left", "player") }, { how, { player } })
  end
end)

Test.case("a seat is left in those ways too", function()
  for how, act in pairs(WAYS_OUT) do
    local player = enterZone()
    local car = Vehicles.spawn { vehicleId = "sedan", position = { 50, 0, 0 } }
    player.character:enter(car)
    act(player)
    Test.step()
    local exits = field.ids("character:exited", "vehicle")
    Test.equal({ how, #exits, exits[2], car.driver }, { how, 2, car })
  end
end)

Test.case("one who leaves can still be read in the events that end its pairs", function()
  Test.write(
    "main.lua",
    [[
    State.seen = {}
    for _, name in ipairs { "map:marker_left", "player:released", "player:left" } do
      Events.on(name, function(e) table.insert(State.seen, e.name .. " " .. e.player.name) end)
    end
  ]]
  )
  local player = enterZone()
  Test.input(player, { sprint = true })
  Test.step()
  Test.leave(player)
  Test.equal(Test.state().seen, { "player:released ana", "map:marker_left ana", "player:left ana" })
end)

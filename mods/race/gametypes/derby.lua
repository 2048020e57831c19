-- Derby: nobody comes back, and the last one driving wins.

local heat = require("lib/heat")

local WRECK_SECONDS = 3

---@class Fighter: Entrant
---@field rank integer? Set once it is out, as is `time`.
---@field time number? How long it lasted.

---@type table<Player, Fighter>
local fighters = heat.state.entrants --[[@as table]]

---The players who may have lost their vehicles since the last tick.
---@type Player[]
State.heat.suspects = State.heat.suspects or {}
---How many are still in.
State.heat.driving = State.heat.driving or 0

---Ranks those still driving by their health, and then the others by how long they lasted.
---@return Placing[]
local function placings()
  return heat.rank(function(player, fighter)
    if fighter.rank then
      return { fighter.rank, 0 }
    end
    return { 0, player.vehicle and -player.vehicle.health or 0 }
  end)
end

---@return Standing[]
local function standings()
  local list = {}
  for place, placing in ipairs(placings()) do
    local fighter = fighters[placing.player]
    local note = fighter.hasLeft and "left" or fighter.rank and "out" or "driving"
    list[place] = { rank = placing.rank, name = fighter.name, time = fighter.time or heat.time(), note = note }
  end
  return list
end

---Puts players out. Those who go out together share a rank.
---@param players Player[]
local function eliminate(players)
  State.heat.driving = State.heat.driving - #players
  for _, player in ipairs(players) do
    local fighter = fighters[player]
    fighter.rank = State.heat.driving + 1
    fighter.time = heat.time()
    Timer.after(WRECK_SECONDS, "race:wreck_cleared", { player = player })
    Events.emit("race:eliminated", { player = player, rank = fighter.rank, time = fighter.time })
  end
end

---@param player Player
---@return boolean
local function isDriving(player)
  return player.vehicle ~= nil and player.vehicle.health > 0 and player.character.health > 0
end

---Puts out the suspects who are no longer driving.
local function checkSuspects()
  local out, seen = {}, {}
  for _, player in ipairs(State.heat.suspects) do
    local fighter = fighters[player]
    if fighter and not fighter.rank and not seen[player] and not isDriving(player) then
      seen[player] = true
      table.insert(out, player)
    end
  end
  State.heat.suspects = {}
  eliminate(out)
end

for _, name in ipairs { "vehicle:wrecked", "character:died", "character:exited" } do
  Events.on(name, function(e)
    if fighters[e.player] and not heat.state.over then
      table.insert(State.heat.suspects, e.player)
    end
  end)
end

-- These come before the heat's own handlers, which decide whether the match is over.
for _, name in ipairs { "game:tick", "game:time_up" } do
  Events.on(name, function()
    if State.heat.suspects[1] and heat.state.started and not heat.state.over then
      checkSuspects()
    end
  end)
end

heat.run {
  standings = standings,

  enter = function(player)
    -- One who has been driving alone gets a rival.
    if heat.state.started and State.heat.contested then
      player:notify("The derby has begun, so you are watching")
      return
    end
    heat.lineUp(player)
    fighters[player] = { name = player.name }
    State.heat.driving = State.heat.driving + 1
    State.heat.contested = heat.state.started and State.heat.driving > 1
  end,

  -- Leaving after the start is one more way to go out.
  leave = function(player, fighter)
    if fighter.rank then
      return true
    elseif heat.state.started and not heat.state.over then
      eliminate { player }
      return true
    end
    State.heat.driving = State.heat.driving - 1
    return false
  end,

  -- Someone who plays alone drives until it is wrecked, or until a rival joins.
  isDecided = function()
    return State.heat.driving <= (State.heat.contested and 1 or 0)
  end,

  refresh = function()
    Hud.set("rank", { text = State.heat.driving .. " driving", anchor = "topRight" })
    heat.showStandings(standings())
  end,
}

Events.on("mod:started", function()
  Game.setVehicleCollisions(true)
end)

Events.on("race:started", function()
  State.heat.contested = State.heat.driving > 1
end)

Events.on("race:wreck_cleared", function(e)
  if e.player:exists() then
    e.player:spectate()
  end
end)

Mods.export("ranking", function()
  return heat.present(placings())
end)

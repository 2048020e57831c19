-- Race: first through all the checkpoints, `laps` times over.

local heat = require("lib/heat")
local records = require("lib/records")
local rescue = require("lib/rescue")

local WRECK_SECONDS = 1.5
local LAST_CALL_SECONDS = 30
local COASTING_SECONDS = 3

---@class Racer
---@field lap integer
---@field saved Saved
---@field time number? Set once it has finished, as is `rank`.
---@field rank integer?

---@type table<Player, Racer>
local racers = heat.state.entrants
local route = Map.route()

-- The last lap ends at the last checkpoint that is a goal.
local goal = route[#route]
for _, id in ipairs(route) do
  goal = Map.getBaked(id).isGoal and id or goal
end

---By finish, then by checkpoints, then by distance to the next one.
---@return Player[]
local function ranking()
  return heat.sorted(function(player, racer)
    local vehicle, nextId = player.vehicle, player.nextCheckpointId
    local distance = vehicle and nextId and vector.magnitude(Map.position(nextId) - vehicle.position)
    return { racer.rank or math.huge, -player.checkpoints, distance or math.huge }
  end)
end

---@return Standing[]
local function standings()
  local list = {}
  for rank, player in ipairs(ranking()) do
    local time = racers[player].time
    local note = not time and ("%d of %d checkpoints"):format(player.checkpoints, #route * Settings.laps) or nil
    list[rank] = {
      rank = rank,
      name = player.name,
      time = time,
      finished = time ~= nil,
      checkpoints = player.checkpoints,
      note = note,
    }
  end
  return list
end

heat.run {
  standings = standings,

  enter = function(player)
    heat.lineUp(player)
    player:setNextCheckpoint(route[1], 0)
    racers[player] = { lap = 1, saved = rescue.save(player.vehicle) }
  end,

  isDecided = function()
    for _, racer in pairs(racers) do
      if not racer.time then
        return false
      end
    end
    return heat.state.endTick ~= nil
  end,

  refresh = function()
    local order = ranking()
    for rank, player in ipairs(order) do
      if not player.isBot then
        local racer = racers[player]
        Hud.set("rank", { text = ("%d / %d"):format(rank, #order), anchor = "topRight" }, player)
        local lap = Settings.laps > 1 and ("Lap %d / %d   "):format(racer.lap, Settings.laps) or ""
        Hud.set("time", { text = lap .. heat.clock(racer.time or heat.time()):sub(1, racer.time and -1 or -4) }, player)
      end
    end
    heat.showStandings(standings())
  end,
}

Events.on("mod:started", function()
  Game.setVehicleCollisions(not Settings.ghost)
  -- An edit may have added checkpoints for one who had run out of them.
  for player, racer in pairs(racers) do
    if not racer.time and not player.nextCheckpointId then
      player:setNextCheckpoint(route[1])
    end
  end
end)

---@param player Player
---@param racer Racer
local function finish(player, racer)
  State.heat.finishers = (State.heat.finishers or 0) + 1
  racer.time, racer.rank = heat.time(), State.heat.finishers
  heat.state.endTick = heat.state.endTick or heat.tickIn(LAST_CALL_SECONDS)
  player:setNextCheckpoint(nil)
  player:notify(("Finished %d. in %s"):format(racer.rank, heat.clock(racer.time)))
  records.submit(player, racer.time)
  Timer.after(COASTING_SECONDS, "race:coasted", { player = player })
  Events.emit("race:finished", { player = player, rank = racer.rank, time = racer.time })
end

Events.on("map:checkpoint_hit", function(e)
  local racer = racers[e.player]
  if not racer or racer.time then
    return
  end
  -- On a route of one checkpoint, a rescue into it would count a lap.
  if #route > 1 and e.vehicle:exists() then
    racer.saved = rescue.save(e.vehicle, e.checkpointId)
  end
  if e.checkpointId == goal and racer.lap >= Settings.laps then
    finish(e.player, racer)
  elseif e.checkpointId == route[#route] then
    racer.lap = racer.lap + 1
    e.player:setNextCheckpoint(route[1])
    Events.emit("race:lap", { player = e.player, lap = racer.lap })
  end
end)

-- Those who have finished make room for the rest.
Events.on("race:coasted", function(e)
  if e.player:exists() and not heat.state.over then
    e.player:spectate()
  end
end)

---@param player Player?
local function putBack(player)
  local racer = player and racers[player]
  if player and racer and not racer.time and not heat.state.over then
    rescue.restore(player, racer.saved)
  end
end

---@param e { player: Player?, vehicle: Vehicle?, character: Character? }
local function onLoss(e)
  if e.player and e.player.character then
    Timer.after(WRECK_SECONDS, "race:rescue_due", { player = e.player, character = e.player.character })
  end
end

Events.on("vehicle:wrecked", onLoss)
Events.on("character:died", onLoss)

-- A fall wrecks the vehicle and kills its driver too, and the player may have respawned meanwhile.
Events.on("race:rescue_due", function(e)
  if e.character:exists() then
    putBack(e.player)
  end
end)

Commands.add("respawn", function(player)
  if heat.state.started then
    putBack(player)
  end
end, { help = "Go back to your last checkpoint", key = "R" })

Mods.export("ranking", ranking)

-- Race: first through all the checkpoints, `laps` times over.

local heat = require("lib/heat")
local records = require("lib/records")
local rescue = require("lib/rescue")

local WRECK_SECONDS = 1.5
local LAST_CALL_SECONDS = 30
local COASTING_SECONDS = 3

---@class Racer: Entrant
---@field lap integer
---@field saved Saved
---@field time number? Set once it has finished, as are `rank` and `checkpoints`.
---@field rank integer?
---@field checkpoints integer?

---@type table<Player, Racer>
local racers = heat.state.entrants --[[@as table]]
local route = Map.route()

-- The last lap ends at the last checkpoint that is a goal.
local goal = route[#route]
for _, id in ipairs(route) do
  goal = Map.getBaked(id).isGoal and id or goal
end

---Ranks by finish, then by checkpoints, then by the centimetres to the next one.
---@return Placing[]
local function placings()
  return heat.rank(function(player, racer)
    if racer.rank then
      return { racer.rank, 0, 0 }
    end
    local vehicle, nextId = player.vehicle, player.nextCheckpointId
    local distance = math.huge
    if vehicle and nextId then
      distance = math.round(100 * vector.magnitude(Map.position(nextId) - vehicle.position))
    end
    return { math.huge, -player.checkpoints, distance }
  end)
end

---@param order Placing[]
---@return Standing[]
local function standingsOf(order)
  local list = {}
  for place, placing in ipairs(order) do
    local racer = racers[placing.player]
    local checkpoints = racer.checkpoints or placing.player.checkpoints
    local note = nil
    if racer.hasLeft then
      note = "left"
    elseif not racer.time then
      note = ("%d of %d checkpoints"):format(checkpoints, #route * Settings.laps)
    end
    list[place] = {
      rank = placing.rank,
      name = racer.name,
      time = racer.time,
      finished = racer.time ~= nil,
      checkpoints = checkpoints,
      note = note,
    }
  end
  return list
end

---The keys of those who finished and then left. If they come back, they watch.
---@type table<string, boolean>
State.heat.finishedKeys = State.heat.finishedKeys or {}

heat.run {
  standings = function()
    return standingsOf(placings())
  end,

  enter = function(player)
    if State.heat.finishedKeys[player.key] then
      player:notify("You have finished this race, so you are watching")
      return
    end
    heat.lineUp(player)
    player:setNextCheckpoint(route[1], 0)
    racers[player] = { name = player.name, lap = 1, saved = rescue.save(player.vehicle) }
  end,

  leave = function(player, racer)
    if racer.time then
      State.heat.finishedKeys[player.key] = true
    end
    return racer.time ~= nil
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
    local order = placings()
    for _, placing in ipairs(order) do
      local player = placing.player
      local racer = racers[player]
      if not racer.hasLeft and not player.isBot then
        Hud.set("rank", { text = ("%d / %d"):format(placing.rank, #order), anchor = "topRight" }, player)
        local lap = Settings.laps > 1 and ("Lap %d / %d   "):format(racer.lap, Settings.laps) or ""
        Hud.set("time", { text = lap .. heat.clock(racer.time or heat.time()):sub(1, racer.time and -1 or -4) }, player)
      end
    end
    heat.showStandings(standingsOf(order))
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
  racer.time = heat.time()
  racer.checkpoints = player.checkpoints
  -- Those who finish in the same tick have the same time, and so share a rank.
  local last = State.heat.lastFinish
  racer.rank = last and last.time == racer.time and last.rank or State.heat.finishers
  State.heat.lastFinish = { time = racer.time, rank = racer.rank }
  heat.state.endTick = heat.state.endTick or heat.tickIn(LAST_CALL_SECONDS)
  player:setNextCheckpoint(nil)
  player:notify(("Finished %d. in %s"):format(racer.rank, heat.clock(racer.time)))
  records.submit(player, racer.time)
  Timer.after(COASTING_SECONDS, "race:coasted", { player = player })
  Events.emit("race:finished", { player = player, rank = racer.rank, time = racer.time })
end

Events.on("map:checkpoint_hit", function(e)
  local racer = racers[e.player]
  if not racer or racer.time or heat.state.over then
    return
  end
  if e.vehicle:exists() then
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

Mods.export("ranking", function()
  return heat.present(placings())
end)

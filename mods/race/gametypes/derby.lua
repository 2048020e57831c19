-- Derby: nobody comes back, and the last one driving wins.

local heat = require("lib/heat")

local WRECK_SECONDS = 3

---@class Fighter
---@field outTick integer? Set once it is out, as is `time`.
---@field time number? How long it lasted.

---@type table<Player, Fighter>
local fighters = heat.state.entrants

---Those still driving by their health, and then the others by how long they lasted.
---@return Player[]
local function ranking()
  return heat.sorted(function(player, fighter)
    return { -(fighter.outTick or math.huge), player.vehicle and -player.vehicle.health or 0 }
  end)
end

---@return Standing[]
local function standings()
  local list = {}
  for rank, player in ipairs(ranking()) do
    local time = fighters[player].time
    list[rank] = { rank = rank, name = player.name, time = time or heat.time(), note = time and "out" or "driving" }
  end
  return list
end

---@return integer
local function countDriving()
  local count = 0
  for _, fighter in pairs(fighters) do
    count = count + (fighter.outTick and 0 or 1)
  end
  return count
end

heat.run {
  standings = standings,

  enter = function(player)
    if heat.state.started then
      player:notify("The derby has begun, so you are watching")
      return
    end
    heat.lineUp(player)
    fighters[player] = {}
  end,

  -- Someone who plays alone drives until wrecked.
  isDecided = function()
    return countDriving() <= (State.heat.contested and 1 or 0)
  end,

  refresh = function()
    Hud.set("rank", { text = countDriving() .. " driving", anchor = "topRight" })
    heat.showStandings(standings())
  end,
}

Events.on("mod:started", function()
  Game.setVehicleCollisions(true)
end)

Events.on("race:started", function()
  State.heat.contested = countDriving() > 1
end)

Events.on("game:tick", function(e)
  for _, player in ipairs(Players.all()) do
    local fighter, vehicle = fighters[player], player.vehicle
    local driving = vehicle and vehicle.health > 0 and player.character.health > 0
    if fighter and not fighter.outTick and not driving and not heat.state.over then
      fighter.outTick, fighter.time = e.tick, heat.time()
      Timer.after(WRECK_SECONDS, "race:wreck_cleared", { player = player })
      Events.emit("race:eliminated", { player = player, rank = countDriving() + 1, time = fighter.time })
    end
  end
end)

Events.on("race:wreck_cleared", function(e)
  if e.player:exists() then
    e.player:spectate()
  end
end)

Mods.export("ranking", ranking)

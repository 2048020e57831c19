-- Freeroam: no goal and no clock. Players spawn as they join, and again after a wreck.

local WRECK_SECONDS = 3

---Without a place, `spawn` takes the first free spawn point, and its vehicle if it names one.
---@param player Player
local function spawn(player)
  if State.isOver then
    return
  end
  player:setFrozen(false)
  player:spawn {}
end

Events.on("mod:started", function(e)
  -- The match may have been playing another gametype until its map was edited.
  if not e.reloaded then
    Game.setLive(true)
    for _, player in ipairs(Players.all()) do
      spawn(player)
    end
  end
end)

Events.on("player:joined", function(e)
  spawn(e.player)
end)

-- A named timer, unlike a function, is still there after a reload.
Events.on("vehicle:wrecked", function(e)
  if e.player then
    Timer.after(WRECK_SECONDS, "base:wreck_cleared", { player = e.player, vehicle = e.vehicle })
  end
end)

Events.on("base:wreck_cleared", function(e)
  if e.player:exists() and e.player.vehicle == e.vehicle and e.vehicle.health == 0 then
    spawn(e.player)
  end
end)

-- Nobody wins in freeroam, so all share the first rank.
Events.on("game:time_up", function()
  State.isOver = true
  local standings = {}
  for i, player in ipairs(Players.all()) do
    player:setFrozen(true)
    standings[i] = { rank = 1, name = player.name }
  end
  Hud.set("result", { text = "Time is up", anchor = "center" })
  Game.finish { standings = standings }
end)

Commands.add("respawn", function(player)
  if player then
    spawn(player)
  end
end, { help = "Start again from a spawn point", key = "R" })

-- Freeroam: no goal and no clock. Players spawn as they join, and again after a wreck.

local WRECK_SECONDS = 3

---Without a place, `spawn` takes the first free spawn point, and its vehicle if it names one.
---@param player Player
local function spawn(player)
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

Commands.add("respawn", function(player)
  if player then
    spawn(player)
  end
end, { help = "Start again from a spawn point", key = "R" })

-- Short rounds. What is taken in one is missing from the next.

local ROUND_SECONDS = 30

-- Any map gets the two new items, beside its first spawn point.
local start = Map.position(Map.list("spawn_point")[1])
Map.add { id = "nailgun", kind = "item", classname = "weapon_nailgun", position = start + vector.create(0, 1, -5) }
Map.add { id = "haste", kind = "item", classname = "item_haste", position = start + vector.create(0, 1, -8) }

Events.on("player:joined", function(e)
  e.player:spawn {}
end)

Events.on("game:round_started", function(e)
  Hud.set("round", { text = "Round " .. e.round })
  for _, player in ipairs(Players.all()) do
    player:spawn {}
  end
  Timer.after(ROUND_SECONDS, "overcharge:round_over")
end)

Events.on("overcharge:round_over", function()
  if not State.isOver then
    Game.nextRound()
  end
end)

-- A server ends a match once its rotation's `seconds` are over.
Events.on("game:time_up", function()
  State.isOver = true
  Hud.set("round", { text = "Time is up" })
  for _, player in ipairs(Players.all()) do
    player:setFrozen(true)
  end
end)

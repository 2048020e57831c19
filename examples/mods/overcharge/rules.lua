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
  Timer.after(ROUND_SECONDS, "overcharge:time_up")
end)

Events.on("overcharge:time_up", function()
  Game.nextRound()
end)

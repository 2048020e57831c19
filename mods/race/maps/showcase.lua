-- The showcase circuit's script. Save this file while you play, and see it change.

-- The top level declares. These are baked with the map, as if they were in its JSON.
for lane = -1, 1 do
  Map.add { id = "nitro_" .. lane + 2, kind = "race_pickup", pickupType = "nitro", position = { lane * 6, 1.5, -70 } }
end

-- A task can wait, which suits anything that repeats: here, a gate that slides across the track.
-- It goes by the match's clock, so that a reload or a rewind finds it in step.
Timer.task(function()
  while true do
    local turn = math.floor(Game.time() / 3.5) + 1
    Timer.wait(turn * 3.5 - Game.time())
    Map.move("gate", { position = { 110, 1.5, turn % 2 == 0 and -277 or -263 } }, 3)
  end
end)

-- A hit can be cancelled. This leaves repairs for those who need them.
Events.on("map:race_pickup_hit", { pickupType = "repair" }, function(e)
  if e.vehicle.health > 900 then
    e:cancel()
  end
end)

-- `State` outlives reloads, so the count carries on.
State.taken = State.taken or {}

Events.on("map:race_pickup_consumed", function(e)
  State.taken[e.player] = (State.taken[e.player] or 0) + 1
  Hud.set("pickups", { text = "Pickups: " .. State.taken[e.player], anchor = "topLeft" }, e.player)
end)

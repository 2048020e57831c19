-- This runs while the map beside it is loaded. Save it while you play, and see it change.

-- `State` outlives reloads.
State.taken = State.taken or 0

Events.on("map:race_pickup_consumed", function(e)
  State.taken = State.taken + 1
  e.player:notify("You took " .. e.pickupId)
end)

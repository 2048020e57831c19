-- This runs while the map beside it is loaded. Save it while you play, and see it change.

Hud.set("goal", { text = "Look in the chest" })

Events.on("map:item_consumed", { classname = "cash" }, function(e)
  local car = Map.entity("car") --[[@as Vehicle]]
  car:setLocked(false)
  e.player:notify("The car keys were under the cash")
end)

-- Pedestrians do what scripts tell them. This one runs in circles.
Timer.every(0.1, function()
  local dog = Map.entity("dog") --[[@as Character]]
  dog:setInput { forward = 1, yaw = Game.time() * 90 }
end)

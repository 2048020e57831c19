-- Mods cooperate in two ways: a call to a declared dependency, and the events that another mod emits.

Events.on("map:race_pickup_hit", { pickupType = "repair" }, function(e)
  if Mods.call("wallet", "balance", e.player) < Settings.price then
    e.player:notify(("A repair costs %d credits"):format(Settings.price))
    e:cancel()
  end
end)

-- Another mod may still cancel the hit, so the charge waits until the repair has been granted.
Events.on("map:race_pickup_consumed", { pickupType = "repair" }, function(e)
  Mods.call("wallet", "add", e.player, -Settings.price)
end)

Events.on("wallet:changed", function(e)
  Hud.set("credits", { text = "Credits: " .. e.credits, anchor = "left" }, e.player)
end)

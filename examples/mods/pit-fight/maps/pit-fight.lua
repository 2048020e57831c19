-- This runs while the map beside it is loaded. Save it while you play, and see it change.

Gametype.setItemSpawnRules { respawn = { weapon = 5 }, firstDelay = { armor = 0 } }

Events.on("player:spawned", function(e)
  e.player.inventory:giveWeapon("machinegun")
  e.player.inventory:giveAmmo("bullets", 40)
end)

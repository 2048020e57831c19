-- Gardeners start at the gate. Beds with the tag "show" are kept for the village show.

Events.on("player:joined", function(e)
  e.player:spawn {}
end)

Events.on("plant:harvest", function(e)
  if table.find(Map.get(e.bedId).tags or {}, "show") then
    e.player:notify("Leave that " .. e.crop .. " for the show. You have " .. e.player.coins .. " coins.")
    e:cancel()
  end
end)

Commands.add("sow", function(_, args)
  Garden.sow(args[1], args[2])
end, { help = "Sows a crop in a bed" })

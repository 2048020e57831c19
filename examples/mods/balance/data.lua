-- `data.lua` runs after every JSON patch, so a rule here covers the vehicles of other mods too.
local MOST_HEALTH = 1000

for id, vehicle in pairs(Data.all("vehicles")) do
  if vehicle.health > MOST_HEALTH then
    Data.patch("vehicles", id, { health = MOST_HEALTH })
  end
end

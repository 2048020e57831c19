-- Each person's best time on each map, kept in `Storage` by the player's key, so that taking a name takes no record.

local heat = require("lib/heat")

local SHOWN = 5

---@class Record
---@field name string
---@field time number

local records = {}

---Times over different numbers of laps are not compared.
---@return string
local function prefix()
  return ("best:%s:%d:"):format(Map.fullId(), Settings.laps)
end

---Keeps a finishing time if it is that player's best.
---@param player Player
---@param time number
function records.submit(player, time)
  ---@type Record?
  local best = Storage.get(prefix() .. player.key)
  if player.isBot or (best and best.time <= time) then
    return
  end
  Storage.set(prefix() .. player.key, { name = player.name, time = time })
  if best then
    player:notify(("Your best time, by %.2f s"):format(best.time - time))
  end
end

---The fastest first.
---@return Record[]
function records.all()
  local list = {}
  for i, key in ipairs(Storage.keys(prefix())) do
    list[i] = Storage.get(key)
  end
  table.sort(list, function(a, b)
    return a.time < b.time
  end)
  return list
end

Commands.add("best", function(player)
  local lines = {}
  for rank, record in ipairs(records.all()) do
    lines[rank] = rank <= SHOWN and ("%d. %s %s"):format(rank, record.name, heat.clock(record.time)) or nil
  end
  local text = lines[1] and table.concat(lines, "   ") or "Nobody has finished here yet"
  if player then
    player:notify(text)
  else
    print(text)
  end
end, { help = "The best times on this map" })

return records

-- Once a match has finished, the players choose the next map. Without a vote, the rotation goes on.

if not Settings.enabled then
  return
end

---@class Ballot
---@field maps string[]
---@field votes table<Player, string>

---The maps that follow this one in the rotation.
---@return string[]
local function candidates()
  local all, maps = Game.maps(), {}
  local here = table.find(all, Map.id()) or table.find(all, Map.fullId()) or 0
  for ahead = 1, math.min(#all, Settings.choices) do
    maps[ahead] = all[(here + ahead - 1) % #all + 1]
  end
  return maps
end

---Shows the count, and makes the leader the next map. On a tie, that is the one that comes sooner.
---@param ballot Ballot
local function count(ballot)
  local options, most = {}, 0
  for at, map in ipairs(ballot.maps) do
    local votes = 0
    for _, chosen in pairs(ballot.votes) do
      votes = votes + (chosen == map and 1 or 0)
    end
    options[at] = { label = votes > 0 and ("%s (%d)"):format(map, votes) or map, command = "votemap " .. at }
    if votes > most and table.find(Game.maps(), map) then
      most = votes
      Game.setNextMap(map)
    end
  end
  Hud.menu("ballot", { title = "Next map", options = options })
end

Events.on("game:finished", function()
  local maps = candidates()
  if #maps > 1 then
    State.ballot = { maps = maps, votes = {} }
    count(State.ballot)
  end
end)

Events.on("player:left", function(e)
  if State.ballot then
    State.ballot.votes[e.player] = nil
    count(State.ballot)
  end
end)

Commands.add("votemap", function(player, words)
  ---@type Ballot?
  local ballot = State.ballot
  if not player then
    return
  elseif not ballot then
    return player:notify("The vote begins when the match ends")
  end
  local map = ballot.maps[table.find(ballot.maps, table.concat(words, " ")) or tonumber(words[1])]
  if not map then
    return player:notify("Vote for one of: " .. table.concat(ballot.maps, ", "))
  end
  ballot.votes[player] = map
  count(ballot)
end, { help = "Vote for the next map, by its number or its name" })

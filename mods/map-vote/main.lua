-- Once a match has finished, the players choose the next one. Without a vote, the rotation goes on.

if not Settings.enabled then
  return
end

---@class Ballot
---@field titles string[] The matches on offer.
---@field votes table<string, string> The choice of each person, by key, however many tabs that person has.

---The titles of the matches that follow this one in the rotation, each once.
---@return string[]
local function candidates()
  local rotation = Game.rotation()
  local here = 0
  for at, entry in ipairs(rotation) do
    if entry.isCurrent then
      here = at
    end
  end
  local titles = {}
  for ahead = 1, #rotation do
    local title = rotation[(here + ahead - 1) % #rotation + 1].title
    if #titles < Settings.choices and not table.find(titles, title) then
      table.insert(titles, title)
    end
  end
  return titles
end

---The number of votes for each title, from the people who are still here.
---@param ballot Ballot
---@return table<string, integer>
local function tally(ballot)
  local counts = {}
  local counted = {}
  for _, player in ipairs(Players.all()) do
    local title = ballot.votes[player.key]
    if title and not counted[player.key] then
      counted[player.key] = true
      counts[title] = (counts[title] or 0) + 1
    end
  end
  return counts
end

---Shows the count, and makes the leader the next match. On a tie, that is the one that comes sooner.
---@param ballot Ballot
local function count(ballot)
  local isListed = {}
  for _, entry in ipairs(Game.rotation()) do
    isListed[entry.title] = true
  end
  local counts = tally(ballot)
  local options = {}
  local leader = nil
  for at, title in ipairs(ballot.titles) do
    local votes = counts[title] or 0
    local label = votes > 0 and ("%s (%d)"):format(title, votes) or title
    options[at] = { label = label, command = "votemap " .. at }
    if isListed[title] and (not leader or votes > (counts[leader] or 0)) then
      leader = title
    end
  end
  -- Once somebody has voted, a leader must be named even if all who voted have left.
  if leader and next(ballot.votes) then
    Game.setNextMatch(leader)
  end
  Hud.menu("ballot", { title = "Next map", options = options })
end

---The title that a player means by its number, by the whole of it, or by its map.
---@param ballot Ballot
---@param text string
---@return string?
local function chosen(ballot, text)
  if table.find(ballot.titles, text) then
    return text
  end
  for _, entry in ipairs(Game.rotation()) do
    if entry.map == text and table.find(ballot.titles, entry.title) then
      return entry.title
    end
  end
  return ballot.titles[tonumber(text) or 0]
end

Events.on("game:finished", function()
  local titles = candidates()
  if #titles > 1 then
    State.ballot = { titles = titles, votes = {} }
    count(State.ballot)
  end
end)

---Counts again, since who is here has changed.
local function recount()
  if State.ballot then
    count(State.ballot)
  end
end

Events.on("player:joined", recount)
Events.on("player:left", recount)

Commands.add("votemap", function(player, words)
  ---@type Ballot?
  local ballot = State.ballot
  if not player then
    return
  elseif not ballot then
    return player:notify("The vote begins when the match ends")
  end
  local title = chosen(ballot, table.concat(words, " "))
  if not title then
    return player:notify("Vote for one of: " .. table.concat(ballot.titles, "; "))
  end
  ballot.votes[player.key] = title
  count(ballot)
end, { help = "Vote for the next map, by its number or its name" })

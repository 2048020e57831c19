-- Frags and deaths. The score of a player who leaves stays in the standings, and is its own again if it comes back.

local fighters = require("lib/fighters")

local SHOWN_ROWS = 50
-- With more players than this, only the two concerned are told of a death.
local MOST_TOLD = 32

---@class Score
---@field name string
---@field frags integer
---@field deaths integer
---@field team string?
---@field hasLeft boolean?

---@class Scored
---@field scores table<Player, Score>
---@field leavers table<string, Player> Those who have left a score behind, by their keys.

---@class FighterStanding
---@field rank integer
---@field name string
---@field score integer
---@field deaths integer
---@field note string?

local scores = {}

---@param state Scored
---@param player Player
---@return Score
function scores.add(state, player)
  local score = { name = player.name, frags = 0, deaths = 0 }
  local earlier = state.leavers[player.key]
  if earlier then
    score.frags = state.scores[earlier].frags
    score.deaths = state.scores[earlier].deaths
    state.scores[earlier] = nil
    state.leavers[player.key] = nil
  end
  state.scores[player] = score
  return score
end

---@param state Scored
---@param player Player
function scores.leave(state, player)
  local score = state.scores[player]
  if score.frags == 0 and score.deaths == 0 then
    state.scores[player] = nil
  else
    score.hasLeft = true
    state.leavers[player.key] = player
  end
end

---@param text string
---@param concerned Player[]
local function tell(text, concerned)
  local everyone = fighters.roster()
  for _, player in ipairs(#everyone <= MOST_TOLD and Players.all() or concerned) do
    player:notify(text)
  end
end

---Counts a death. A death by one's own hand, or by the map, costs a frag. It gives the killer's score, if there is one.
---@param state Scored
---@param e CharacterDiedEvent
---@return Score?
function scores.countDeath(state, e)
  local victim = e.player --[[@as Player]]
  local own = state.scores[victim]
  own.deaths = own.deaths + 1
  local killers = e.attacker ~= victim and state.scores[e.attacker] or nil
  if killers then
    local killer = e.attacker --[[@as Player]]
    killers.frags = killers.frags + 1
    tell(killers.name .. " fragged " .. own.name, { victim, killer })
    return killers
  end
  -- A blast or a shot is not the map's doing, even if nobody answers for it.
  local isByMap = not e.attacker and e.cause ~= "explosion" and not Data.get("weapons", e.cause)
  if e.attacker == victim or isByMap then
    own.frags = own.frags - 1
  end
  tell(own.name .. " died", { victim })
  return nil
end

---The most frags come first. Those with as many share a rank, and among them the one who died less is listed first.
---@param state Scored
---@return FighterStanding[]
function scores.standings(state)
  local order = {}
  for player, score in pairs(state.scores) do
    table.insert(order, { id = player.id, frags = score.frags, deaths = score.deaths, score = score })
  end
  table.sort(order, function(a, b)
    if a.frags ~= b.frags then
      return a.frags > b.frags
    elseif a.deaths ~= b.deaths then
      return a.deaths < b.deaths
    end
    return a.id < b.id
  end)

  local list = {}
  for place, entry in ipairs(order) do
    local score, ahead = entry.score, list[place - 1]
    list[place] = {
      rank = ahead and ahead.score == score.frags and ahead.rank or place,
      name = score.name,
      score = score.frags,
      deaths = score.deaths,
      note = score.hasLeft and "left" or score.team,
    }
  end
  return list
end

---@param standings FighterStanding[]
function scores.show(standings)
  local rows = {}
  for i = 1, math.min(#standings, SHOWN_ROWS) do
    local it = standings[i]
    rows[i] = { it.rank, it.name, it.score, it.deaths, it.note or "" }
  end
  Hud.scoreboard { columns = { "#", "Fighter", "Frags", "Deaths", "" }, rows = rows }
end

return scores

-- The two teams: who is in which, how to keep them even, and whether anyone in one is still alive.

local fighters = require("lib/fighters")

---@class Teamed: Scored
---@field sizes table<string, integer>

local teams = {}

teams.OTHER = { red = "blue", blue = "red" }

---@param state Teamed
---@param player Player
---@param team string
local function put(state, player, team)
  state.scores[player].team = team
  state.sizes[team] = state.sizes[team] + 1
  player:setTeam(team)
end

---Puts a player into the smaller team.
---@param state Teamed
---@param player Player
function teams.add(state, player)
  put(state, player, state.sizes.blue < state.sizes.red and "blue" or "red")
end

---@param state Teamed
---@param player Player
function teams.remove(state, player)
  local team = state.scores[player].team --[[@as string]]
  state.sizes[team] = state.sizes[team] - 1
end

---Moves the newest players of the larger team over, until the sizes differ by one at most. Gives those who moved.
---@param state Teamed
---@return Player[]
function teams.balance(state)
  local moved = {}
  if math.abs(state.sizes.red - state.sizes.blue) < 2 then
    return moved
  end
  local larger = state.sizes.red > state.sizes.blue and "red" or "blue"
  local smaller = teams.OTHER[larger]
  local players = Players.all()
  for i = #players, 1, -1 do
    local player = players[i]
    if state.sizes[larger] - state.sizes[smaller] >= 2 and state.scores[player].team == larger then
      teams.remove(state, player)
      put(state, player, smaller)
      player:notify(("You are in the %s team now, to even the sides"):format(smaller))
      table.insert(moved, player)
    end
  end
  return moved
end

---The last player of each team who was found alive. While that one lives, the others need not be looked at.
---@type table<string, Player>
local survivors = {}

---@param team string
---@return boolean
function teams.isAnyoneAlive(team)
  local known = survivors[team]
  if known and known:exists() and known.team == team and fighters.isAlive(known) then
    return true
  end
  for _, player in ipairs(Players.all()) do
    if player.team == team and fighters.isAlive(player) then
      survivors[team] = player
      return true
    end
  end
  return false
end

return teams

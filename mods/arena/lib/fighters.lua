-- What the arena's gametypes share about bodies: who is alive, where to spawn, and how a match stops.
-- A server may have thousands of fighters, so nothing here looks at all of them for each one.

-- How many other fighters a spawn point is compared with.
local SAMPLE = 24
-- With more players than this, no spawn point is safer than another, and a fighter takes any free place.
local CROWD = 256
-- A spawn point is taken while a body reaches this near to it, in metres.
local ROOM = 1

local fighters = {}

---@param player Player
---@return boolean
function fighters.isAlive(player)
  return player.character ~= nil and player.character.health > 0
end

---The spawn points of a team, or all of them where it has none.
---@param team string?
---@return string[] ids
local function spawnPoints(team)
  local all, own = {}, {}
  for _, id in ipairs(Map.list("spawn_point")) do
    if Map.isActive(id) then
      table.insert(all, id)
      if team and Map.get(id).team == team then
        table.insert(own, id)
      end
    end
  end
  return #own > 0 and own or all
end

---@type Player[]
local roster = {}
local rosterTick = -1

---The players. In a crowd the list is made once a tick, so it may have some who have just left.
---@return Player[]
function fighters.roster()
  if #roster <= SAMPLE or rosterTick ~= Game.tick() then
    roster = Players.all()
    rosterTick = Game.tick()
  end
  return roster
end

---Where a player's living enemies are. In a crowd it gives only some of them.
---@param player Player
---@return vector[]
local function enemyPositions(player)
  local players = fighters.roster()
  local stride = math.max(1, math.ceil(#players / SAMPLE))
  local positions = {}
  for i = 1 + player.id % stride, #players, stride do
    local other = players[i]
    if other:exists() and fighters.isAlive(other) and (not player.team or other.team ~= player.team) then
      table.insert(positions, other.character.position)
    end
  end
  return positions
end

---@param position vector
---@return boolean
local function isTaken(position)
  for _, body in ipairs(World.overlap(position + vector.create(0, ROOM, 0), ROOM)) do
    if body.health > 0 then
      return true
    end
  end
  return false
end

---The free spawn point that is furthest from a player's enemies, if any is free.
---@param player Player
---@param side string?
---@return string? id
local function safestSpawnPoint(player, side)
  local enemies = enemyPositions(player)
  local best, bestDistance = nil, -1
  for _, id in ipairs(spawnPoints(side)) do
    local position = Map.position(id)
    local distance = math.huge
    for _, enemy in ipairs(enemies) do
      distance = math.min(distance, vector.magnitude(enemy - position))
    end
    if distance > bestDistance and not isTaken(position) then
      best, bestDistance = id, distance
    end
  end
  return best
end

---Spawns a player on the safest spawn point of a side, or else on free ground near those points.
---@param player Player
---@param side string? The `team` of the spawn points, which need not be the player's.
function fighters.spawn(player, side)
  player:spectate()
  local id = #fighters.roster() <= CROWD and safestSpawnPoint(player, side) or nil
  -- Without a spawn point, `spawn` looks for a place by the player's team.
  local team = player.team
  player:setTeam(side)
  player:spawn { spawnPointId = id }
  player:setTeam(team)
end

---Takes the first few from a list of those who wait. The rest wait for a later tick, so that no tick costs too much.
---@generic T
---@param waiting T[]
---@param most integer
---@return T[]
function fighters.nextInLine(waiting, most)
  local first = {}
  while #first < most and waiting[1] do
    table.insert(first, table.remove(waiting, 1))
  end
  return first
end

---Stops everyone at the end of the match, and shows how it ended.
---@param verdict string
function fighters.stop(verdict)
  Game.setLive(false)
  for _, player in ipairs(Players.all()) do
    player:setFrozen(true)
  end
  Hud.set("result", { text = verdict, anchor = "center" })
end

Commands.add("respawn", function(player)
  if player and fighters.isAlive(player) and not State.match.over then
    player.character:setHealth(0)
  end
end, { help = "Give up this life, if you are stuck", key = "R" })

return fighters

-- What the arena's gametypes share about bodies: who is alive, where to spawn, and how a match stops.
-- A server may have thousands of fighters, so nothing here looks at all of them for each one.

-- How many other fighters a spawn point is compared with.
local SAMPLE = 24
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
function fighters.spawnPoints(team)
  local all, own = {}, {}
  for _, id in ipairs(Map.list("spawn_point")) do
    local baked = Map.getBaked(id)
    if baked and Map.isActive(id) then
      table.insert(all, id)
      if team and baked.team == team then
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

---Spawns a player on the free one of these points that is furthest from its enemies, or else near one of them.
---@param player Player
---@param ids string[]
function fighters.spawn(player, ids)
  player:spectate()
  local enemies = enemyPositions(player)
  local best, bestDistance = nil, -1
  for _, id in ipairs(ids) do
    local position = Map.position(id)
    local distance = math.huge
    for _, enemy in ipairs(enemies) do
      distance = math.min(distance, vector.magnitude(enemy - position))
    end
    if distance > bestDistance and not isTaken(position) then
      best, bestDistance = id, distance
    end
  end
  player:spawn { spawnPointId = best }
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

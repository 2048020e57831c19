-- What the arena's gametypes share: who is alive, where to spawn, and who gets a frag.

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

---Spawns a player on a free one of these points: that which is furthest from its enemies.
---@param player Player
---@param ids string[]
function fighters.spawn(player, ids)
  player:spectate()
  local others = {}
  for _, other in ipairs(Players.all()) do
    if fighters.isAlive(other) then
      table.insert(others, { at = other.character.position, isEnemy = not player.team or other.team ~= player.team })
    end
  end
  local best, bestDistance = nil, -1
  for _, id in ipairs(ids) do
    local position, distance = Map.position(id), math.huge
    for _, other in ipairs(others) do
      local away = vector.magnitude(other.at - position)
      distance = math.min(distance, away < 1.5 and -1 or other.isEnemy and away or math.huge)
    end
    if distance > bestDistance then
      best, bestDistance = id, distance
    end
  end
  player:spawn { spawnPointId = best }
end

---The player behind a death, if it was another's doing.
---@param e CharacterDiedEvent
---@return Player?
function fighters.killer(e)
  for _, player in ipairs(Players.all()) do
    if player == e.attacker and player ~= e.player then
      return player
    end
  end
  return nil
end

---@class Score
---@field frags integer
---@field deaths integer

---Counts a death, and tells everyone. A death by one's own hand, or by the map, costs a frag.
---@param scores table<Player, Score>
---@param e CharacterDiedEvent
function fighters.countDeath(scores, e)
  local victim = e.player --[[@as Player]]
  local killer = fighters.killer(e)
  local scorer = scores[killer or victim]
  scores[victim].deaths = scores[victim].deaths + 1
  if scorer then
    scorer.frags = scorer.frags + (killer and 1 or -1)
  end
  for _, player in ipairs(Players.all()) do
    player:notify(killer and killer.name .. " fragged " .. victim.name or victim.name .. " died")
  end
end

---The best first. Of two with as many frags, the one who died less is better.
---@param scores table<Player, Score>
---@return { rank: integer, name: string, score: integer, deaths: integer, note: string? }[]
function fighters.standings(scores)
  local list = {}
  for _, player in ipairs(Players.all()) do
    local score = scores[player]
    if score then
      table.insert(
        list,
        { rank = #list + 1, name = player.name, score = score.frags, deaths = score.deaths, note = player.team }
      )
    end
  end
  table.sort(list, function(a, b)
    if a.score ~= b.score then
      return a.score > b.score
    end
    return a.deaths < b.deaths or (a.deaths == b.deaths and a.rank < b.rank)
  end)
  for rank, standing in ipairs(list) do
    standing.rank = rank
  end
  return list
end

---@param scores table<Player, Score>
function fighters.showScores(scores)
  local rows = {}
  for i, it in ipairs(fighters.standings(scores)) do
    rows[i] = { it.rank, it.name, it.score, it.deaths, it.note or "" }
  end
  Hud.scoreboard { columns = { "#", "Fighter", "Frags", "Deaths", "" }, rows = rows }
end

Commands.add("respawn", function(player)
  if player and fighters.isAlive(player) then
    player.character:setHealth(0)
  end
end, { help = "Give up this life, if you are stuck" })

return fighters

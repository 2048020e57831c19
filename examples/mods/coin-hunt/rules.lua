-- A gametype's script runs in each match of that gametype. It decides who spawns, and when the match ends.

State.coins = State.coins or {}

---@param player Player
local function showScore(player)
  Hud.set("score", { text = ("Coins: %d / %d"):format(State.coins[player], Settings.target) }, player)
end

Events.on("player:joined", function(e)
  State.coins[e.player] = 0
  e.player:spawn { vehicleId = "sedan" }
  showScore(e.player)
end)

Events.on("player:left", function(e)
  State.coins[e.player] = nil
end)

---Stops everyone, and ranks them by their coins. Those with as many share a rank.
local function finish()
  local standings = {}
  for _, player in ipairs(Players.all()) do
    player:setFrozen(true)
    table.insert(standings, { name = player.name, score = State.coins[player] or 0 })
  end
  table.sort(standings, function(a, b)
    return a.score > b.score
  end)
  local rows = {}
  for place, standing in ipairs(standings) do
    local ahead = standings[place - 1]
    standing.rank = ahead and ahead.score == standing.score and ahead.rank or place
    rows[place] = { standing.rank, standing.name, standing.score }
  end
  local isDraw = not standings[1] or (standings[2] and standings[2].rank == 1)
  local winner = not isDraw and standings[1].name or nil
  Game.setLive(false)
  Hud.scoreboard { columns = { "#", "Driver", "Coins" }, rows = rows }
  Hud.set("winner", { text = winner and winner .. " wins" or "A draw", anchor = "center" })
  Game.finish { winner = winner, standings = standings }
end

Events.on("map:race_pickup_consumed", { pickupType = "coin-hunt_coin" }, function(e)
  State.coins[e.player] = (State.coins[e.player] or 0) + 1
  showScore(e.player)
  if State.coins[e.player] >= Settings.target then
    finish()
  end
end)

-- A server ends a match once its rotation's `seconds` are over.
Events.on("game:time_up", finish)

-- Bots know only routes, so they are sent to the first coin that is there.
Timer.every(0.5, function()
  for _, id in ipairs(Map.list("race_pickup")) do
    if Map.isActive(id) then
      for _, player in ipairs(Players.all()) do
        if player.isBot then
          player:setGoal(Map.position(id))
        end
      end
      return
    end
  end
end)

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

Events.on("map:race_pickup_consumed", { pickupType = "coin-hunt_coin" }, function(e)
  State.coins[e.player] = (State.coins[e.player] or 0) + 1
  showScore(e.player)
  if State.coins[e.player] >= Settings.target then
    Game.setLive(false)
    Hud.set("winner", { text = e.player.name .. " wins", anchor = "center" })
    Game.finish { winner = e.player.name }
  end
end)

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

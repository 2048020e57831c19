-- Free for all and the duel: frags, until a limit or the end of time.

local clock = require("lib/clock")
local fighters = require("lib/fighters")

---@class Deathmatch
---@field gametype string
---@field scores table<Player, Score>
---@field startTick integer? The clock starts once enough players are there.
---@field over boolean?

if not State.match or State.match.gametype ~= Gametype.id() then
  State.match = { gametype = Gametype.id(), scores = {} }
end
---@type Deathmatch
local state = State.match

---@class DeathmatchRules
---@field fewest integer The players that it takes to start the clock.
---@field most number Any more watch, until a place is free.
---@field overtime boolean Whether a tie at the end of time plays on until the next frag.

---@param rules DeathmatchRules
local function admit(rules)
  local count = #fighters.standings(state.scores)
  for _, player in ipairs(Players.all()) do
    if not state.scores[player] and count < rules.most then
      state.scores[player], count = { frags = 0, deaths = 0 }, count + 1
      player:setTeam(nil)
      player:setFrozen(false)
      fighters.spawn(player, fighters.spawnPoints())
    elseif not state.scores[player] then
      player:spectate()
    end
  end
  if not state.startTick and count >= rules.fewest then
    state.startTick = Game.tick()
    -- What happened while waiting for an opponent does not count.
    for _, score in pairs(state.scores) do
      score.frags, score.deaths = 0, 0
    end
  end
end

---@return integer?
local function endTick()
  return state.startTick
      and Settings.timeLimit > 0
      and state.startTick + math.floor(Settings.timeLimit * Game.tickRate() + 0.5)
    or nil
end

---@param rules DeathmatchRules
local function judge(rules)
  local standings = fighters.standings(state.scores)
  local first, second = standings[1], standings[2]
  local isTied = second ~= nil and first.score == second.score
  local hasWon = first and Settings.fragLimit > 0 and first.score >= Settings.fragLimit
  local isTimeUp = Game.tick() >= (endTick() or math.huge) and not (rules.overtime and isTied)
  if not state.over and (hasWon or isTimeUp) then
    state.over = true
    local winner = first and not isTied and first.name or nil
    Hud.set("result", { text = winner and winner .. " wins" or "A draw", anchor = "center" })
    Game.finish { winner = winner, standings = standings }
  end
end

local function refresh()
  local tick = endTick()
  local time = tick and (Game.tick() >= tick and not state.over and "Overtime" or clock.left(tick)) or ""
  Hud.set("clock", { text = state.startTick and time or "Waiting for an opponent", anchor = "top" })
  fighters.showScores(state.scores)
  for player, score in pairs(state.scores) do
    Hud.set("frags", { text = score.frags .. " frags", anchor = "topRight" }, player)
  end
end

---@param rules DeathmatchRules
return function(rules)
  Events.on("mod:started", function()
    Game.setLive(true)
    admit(rules)
  end)

  Events.on("player:joined", function()
    admit(rules)
  end)

  Events.on("player:left", function(e)
    state.scores[e.player] = nil
    admit(rules)
  end)

  Events.on("character:died", function(e)
    if state.scores[e.player] then
      -- A named timer, unlike a function, is still there after a reload.
      Timer.after(Settings.respawnSeconds, "arena:respawn_due", { player = e.player, character = e.character })
      if not state.over then
        fighters.countDeath(state.scores, e)
        judge(rules)
      end
    end
  end)

  Events.on("arena:respawn_due", function(e)
    if e.player:exists() and e.player.character == e.character and not fighters.isAlive(e.player) then
      fighters.spawn(e.player, fighters.spawnPoints())
    end
  end)

  Events.on("game:tick", function(e)
    if not state.over and e.tick >= (endTick() or math.huge) then
      judge(rules)
    end
    if e.tick % 15 == 1 then
      refresh()
    end
  end)
end

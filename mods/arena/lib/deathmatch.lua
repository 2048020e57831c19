-- Free for all and the duel: frags, until a limit or the end of time.

local clock = require("lib/clock")
local fighters = require("lib/fighters")
local scores = require("lib/scores")

local RESPAWNS_PER_TICK = 8

---@class Deathmatch: Scored
---@field gametype string
---@field fighting integer How many players have a place.
---@field waiting { player: Player, character: Character }[] The dead whose time to come back has come.
---@field startTick integer? The clock starts once enough players are there.
---@field hasReachedLimit boolean?
---@field over boolean?

if not State.match or State.match.gametype ~= Gametype.id() then
  State.match = { gametype = Gametype.id(), scores = {}, leavers = {}, fighting = 0, waiting = {} }
end
---@type Deathmatch
local state = State.match

---@class DeathmatchRules
---@field fewest integer The players that it takes to start the clock.
---@field most number Any more watch, until a place is free.
---@field overtime boolean Whether a tie at the end plays on until the next frag.

---Gives a player a place if there is one, and starts the clock once there are enough.
---@param rules DeathmatchRules
---@param player Player
local function admit(rules, player)
  if state.scores[player] then
    return
  elseif state.over or state.fighting >= rules.most then
    player:spectate()
    return
  end
  scores.add(state, player)
  state.fighting = state.fighting + 1
  player:setTeam(nil)
  player:setFrozen(false)
  fighters.spawn(player)
  if not state.startTick and state.fighting >= rules.fewest then
    state.startTick = Game.tick()
    state.hasReachedLimit = false
    -- What happened while waiting for an opponent does not count.
    for _, score in pairs(state.scores) do
      score.frags, score.deaths = 0, 0
    end
  end
end

---@return number
local function endTick()
  if not state.startTick or Settings.timeLimit == 0 then
    return math.huge
  end
  return state.startTick + math.floor(Settings.timeLimit * Game.tickRate() + 0.5)
end

---@return string
local function clockText()
  if not state.startTick then
    return "Waiting for an opponent"
  elseif endTick() == math.huge then
    return ""
  elseif Game.tick() >= endTick() and not state.over then
    return "Overtime"
  end
  return clock.left(endTick())
end

---@param standings FighterStanding[]
local function refresh(standings)
  Hud.set("clock", { text = clockText(), anchor = "top" })
  scores.show(standings)
  for player, score in pairs(state.scores) do
    if not score.hasLeft and not player.isBot then
      local text = score.frags .. (math.abs(score.frags) == 1 and " frag" or " frags")
      Hud.set("frags", { text = text, anchor = "topRight" }, player)
    end
  end
end

---@param standings FighterStanding[]
---@return boolean
local function isTied(standings)
  return standings[2] ~= nil and standings[2].rank == 1
end

---@param standings FighterStanding[]
local function finish(standings)
  state.over = true
  local winner = nil
  if state.startTick and standings[1] and not isTied(standings) then
    winner = standings[1].name
  end
  refresh(standings)
  fighters.stop(winner and winner .. " wins" or "A draw")
  Game.finish { winner = winner, standings = standings }
end

---Settles a duel that one of its two players has left. The other has won it, once anything has been scored.
---@param rules DeathmatchRules
---@param leaver Player
local function forfeit(rules, leaver)
  local lost = state.scores[leaver]
  state.scores[leaver] = nil
  local winner, won = next(state.scores)
  local watcher = nil
  for _, player in ipairs(Players.all()) do
    if not watcher and player ~= winner then
      watcher = player
    end
  end

  if winner and won and won.deaths + lost.deaths > 0 then
    Events.emit("arena:duel_forfeited", { player = leaver, winner = winner })
    if not watcher then
      finish {
        { rank = 1, name = won.name, score = won.frags, deaths = won.deaths },
        { rank = 2, name = lost.name, score = lost.frags, deaths = lost.deaths, note = "left" },
      }
      return
    end
    for _, player in ipairs(Players.all()) do
      player:notify(("%s left, so %s wins that duel"):format(lost.name, won.name))
    end
  end

  -- The next duel begins afresh for both.
  state.startTick = nil
  if winner then
    fighters.spawn(winner)
  end
  if watcher then
    admit(rules, watcher)
  end
end

---@param rules DeathmatchRules
return function(rules)
  Events.on("mod:started", function()
    Game.setLive(not state.over)
    for _, player in ipairs(Players.all()) do
      admit(rules, player)
    end
  end)

  Events.on("player:joined", function(e)
    admit(rules, e.player)
  end)

  Events.on("player:left", function(e)
    if not state.scores[e.player] or state.over then
      return
    end
    state.fighting = state.fighting - 1
    if not state.startTick then
      state.scores[e.player] = nil
    elseif state.fighting < rules.fewest and rules.fewest > 1 then
      forfeit(rules, e.player)
    else
      scores.leave(state, e.player)
    end
  end)

  Events.on("character:died", function(e)
    if state.scores[e.player] and not state.over then
      -- A named timer, unlike a function, is still there after a reload.
      Timer.after(Settings.respawnSeconds, "arena:respawn_due", { player = e.player, character = e.character })
      local killers = scores.countDeath(state, e)
      if killers and Settings.fragLimit > 0 and killers.frags >= Settings.fragLimit then
        state.hasReachedLimit = true
      end
    end
  end)

  Events.on("arena:respawn_due", function(e)
    table.insert(state.waiting, { player = e.player, character = e.character })
  end)

  Events.on("game:tick", function(e)
    if state.over then
      return
    end
    for _, dead in ipairs(fighters.nextInLine(state.waiting, RESPAWNS_PER_TICK)) do
      if dead.character:exists() and dead.character.health == 0 then
        fighters.spawn(dead.player)
      end
    end
    -- The match is judged once a tick, so that frags of the same tick count alike.
    if state.hasReachedLimit or e.tick >= endTick() then
      local standings = scores.standings(state)
      if not (rules.overtime and isTied(standings)) then
        return finish(standings)
      end
    end
    if e.tick % 15 == 1 then
      refresh(scores.standings(state))
    end
  end)

  Events.on("game:time_up", function()
    finish(scores.standings(state))
  end)

  -- Another mod may end the match too.
  Events.on("game:finished", function()
    if not state.over then
      state.over = true
      fighters.stop("The match is over")
    end
  end)
end

-- Search & Destroy: rounds without respawns, in which one team arms a bomb and the other stops it.

local bomb = require("lib/bomb")
local clock = require("lib/clock")
local fighters = require("lib/fighters")
local loadout = require("lib/loadout")
local scores = require("lib/scores")
local teams = require("lib/teams")

local OTHER = teams.OTHER
local COLORS = { red = "#ff6b62", blue = "#6cb4ff" }
local LEAD = 2
-- How many players are deployed as a round begins, and in each tick after that.
local DEPLOYED_AT_ONCE = 64
local DEPLOYED_PER_TICK = 8

---@class SearchDestroy: Teamed
---@field gametype string
---@field wins { red: integer, blue: integer }
---@field phase "waiting"|"freeze"|"live"|"armed"|"pause"|"over"
---@field endTick number When the phase ends.
---@field undeployed Player[] Those who have yet to be spawned for this round.
---@field isFielded table<string, boolean> The teams that had players as this round went live.
---@field over boolean?

if not State.match or State.match.gametype ~= Gametype.id() then
  State.match = {
    gametype = Gametype.id(),
    scores = {},
    leavers = {},
    sizes = { red = 0, blue = 0 },
    wins = { red = 0, blue = 0 },
    phase = "waiting",
    endTick = 0,
    undeployed = {},
    isFielded = {},
  }
end
---@type SearchDestroy
local state = State.match

---@return string
local function attackers()
  return Game.round() <= Settings.swapAfter and "red" or "blue"
end

---@param phase "freeze"|"live"|"armed"|"pause"
---@param seconds number
local function enter(phase, seconds)
  state.phase = phase
  state.endTick = clock.tickIn(seconds)
  Game.setLive(phase ~= "freeze")
end

---@param player Player
local function showSide(player)
  local team = state.scores[player].team --[[@as string]]
  local text = ("%s team: %s"):format(team:upper(), team == attackers() and "attack" or "defend")
  Hud.set("side", { text = text, anchor = "top", color = COLORS[team] }, player)
end

---The map's red spawn points are the attackers', so the teams change places as the sides swap.
---@param player Player
local function deploy(player)
  fighters.spawn(player, player.team == attackers() and "red" or "blue")
  player:setFrozen(true)
  loadout.give(player)
  if player.isBot then
    bomb.directBot(player, attackers())
  else
    loadout.showPicker(player)
    showSide(player)
  end
end

---@param most integer
local function deploySome(most)
  for _, player in ipairs(fighters.nextInLine(state.undeployed, most)) do
    if player:exists() then
      deploy(player)
    end
  end
end

local function freeze()
  bomb.reset()
  Hud.clear("result")
  enter("freeze", Settings.freezeSeconds)
  teams.balance(state)
  state.undeployed = Players.all()
  for _, player in ipairs(state.undeployed) do
    player:spectate()
  end
  deploySome(DEPLOYED_AT_ONCE)
end

---@param player Player
local function admit(player)
  if state.scores[player] or state.over then
    return
  end
  scores.add(state, player)
  teams.add(state, player)
  if state.phase == "waiting" then
    enter("freeze", Settings.freezeSeconds)
  end
  if state.phase == "freeze" then
    deploy(player)
  else
    player:spectate()
    player:notify("You join the next round")
    showSide(player)
  end
end

local function refresh()
  local time = state.over and "" or clock.left(state.endTick)
  local warning = state.phase == "armed" and "BOMB " or ""
  local text = ("RED %d   %s%s   %d BLUE"):format(state.wins.red, warning, time, state.wins.blue)
  Hud.set("clock", { text = text, anchor = "top", color = state.phase == "armed" and COLORS.red or nil })
  scores.show(scores.standings(state))
end

---@param verdict string
local function stop(verdict)
  state.over = true
  state.phase = "over"
  bomb.reset()
  loadout.hidePicker()
  refresh()
  fighters.stop(verdict)
end

---Ends the match. The team with more rounds wins.
local function finish()
  local winner = nil
  if state.wins.red ~= state.wins.blue then
    winner = state.wins.red > state.wins.blue and "red" or "blue"
  end
  stop(winner and winner:upper() .. " wins" or "A draw")
  Game.finish { winner = winner, rounds = state.wins, standings = scores.standings(state) }
end

---@param verdict string
---@param color string?
local function endRound(verdict, color)
  Hud.clear("work")
  enter("pause", Settings.pauseSeconds)
  Hud.set("result", { text = verdict, anchor = "center", color = color })
end

local function callOff()
  endRound("Nobody takes the round")
end

---@param team string
---@param reason "elimination"|"time"|"explosion"|"defusal"
local function award(team, reason)
  if not state.isFielded[team] then
    callOff()
    return
  end
  state.wins[team] = state.wins[team] + 1
  endRound(team:upper() .. " takes the round", COLORS[team])
  Events.emit("arena:round_won", { team = team, reason = reason, round = Game.round() })
  if state.wins[team] >= Settings.roundsToWin and state.wins[team] - state.wins[OTHER[team]] >= LEAD then
    finish()
  end
end

---A team is eliminated once all of it is dead or has left. One who plays alone has no team to eliminate.
---@param team string
---@return boolean
local function isEliminated(team)
  return state.isFielded[team] and not teams.isAnyoneAlive(team)
end

---Whether someone has joined a team that began this round without players.
---@return boolean
local function hasFirstOpponent()
  return (state.sizes.red > 0 and not state.isFielded.red) or (state.sizes.blue > 0 and not state.isFielded.blue)
end

---What each phase does in a tick. `isDue` says that its time is up.
---@type table<string, fun(isDue: boolean)>
local phases = {}

function phases.freeze(isDue)
  for _, player in ipairs(teams.balance(state)) do
    table.insert(state.undeployed, player)
  end
  deploySome(DEPLOYED_PER_TICK)
  if state.sizes.red + state.sizes.blue == 0 then
    state.phase = "waiting"
  elseif isDue and not state.undeployed[1] then
    enter("live", Settings.roundSeconds)
    state.isFielded = { red = state.sizes.red > 0, blue = state.sizes.blue > 0 }
    loadout.hidePicker()
    for _, player in ipairs(Players.all()) do
      player:setFrozen(false)
    end
  end
end

function phases.live(isDue)
  local player, site = bomb.work(attackers(), Settings.armSeconds, "arm the bomb")
  if player and site then
    bomb.arm(site, player.character.position)
    enter("armed", Settings.fuseSeconds)
    for _, other in ipairs(Players.all()) do
      if other.isBot then
        bomb.directBot(other, attackers())
      end
    end
    Events.emit("arena:bomb_armed", { player = player, site = site })
  elseif isEliminated(attackers()) then
    award(OTHER[attackers()], "elimination")
  elseif isEliminated(OTHER[attackers()]) then
    award(attackers(), "elimination")
  elseif isDue then
    award(OTHER[attackers()], "time")
  elseif hasFirstOpponent() then
    callOff()
  end
end

-- The bomb goes off whether or not an attacker lives to see it.
function phases.armed(isDue)
  local defenders = OTHER[attackers()]
  local player, site = bomb.work(defenders, Settings.defuseSeconds, "defuse the bomb")
  if player then
    Events.emit("arena:bomb_defused", { player = player, site = site })
    award(defenders, "defusal")
  elseif isDue then
    bomb.explode()
    award(attackers(), "explosion")
  elseif isEliminated(defenders) then
    award(attackers(), "elimination")
  end
end

function phases.pause(isDue)
  if isDue then
    Game.nextRound()
    freeze()
  end
end

loadout.addCommand(function()
  return state.phase == "freeze"
end)

Events.on("mod:started", function()
  for _, player in ipairs(Players.all()) do
    admit(player)
  end
end)

Events.on("player:joined", function(e)
  admit(e.player)
end)

Events.on("player:left", function(e)
  if state.scores[e.player] and not state.over then
    teams.remove(state, e.player)
    scores.leave(state, e.player)
  end
end)

-- One's own rockets still hurt, and push.
Events.on("character:damage", function(e)
  local attacker = state.scores[e.attacker] and e.attacker --[[@as Player?]]
  if attacker and e.player and attacker ~= e.player and attacker.team == e.player.team then
    e:cancel()
  end
end)

Events.on("character:died", function(e)
  if state.scores[e.player] and not state.over then
    scores.countDeath(state, e)
  end
end)

Events.on("game:tick", function(e)
  if phases[state.phase] then
    phases[state.phase](e.tick >= state.endTick)
  end
  if e.tick % 15 == 1 and not state.over then
    refresh()
  end
end)

Events.on("game:time_up", finish)

-- Another mod may end the match too.
Events.on("game:finished", function()
  if not state.over then
    stop("The match is over")
  end
end)

-- Search & Destroy: rounds without respawns, in which one team arms a bomb and the other stops it.

local bomb = require("lib/bomb")
local clock = require("lib/clock")
local fighters = require("lib/fighters")
local loadout = require("lib/loadout")

local OTHER = { red = "blue", blue = "red" }
local LEAD = 2

---@class SearchDestroy
---@field gametype string
---@field scores table<Player, Score>
---@field wins { red: integer, blue: integer }
---@field phase "waiting"|"freeze"|"live"|"armed"|"pause"|"over"
---@field endTick number When the phase ends.

if not State.match or State.match.gametype ~= Gametype.id() then
  State.match = { gametype = Gametype.id(), scores = {}, wins = { red = 0, blue = 0 }, phase = "waiting", endTick = 0 }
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
  state.phase, state.endTick = phase, clock.tickIn(seconds)
  Game.setLive(phase ~= "freeze")
  bomb.directBots(attackers())
end

---How many players a team has, and how many of them are alive.
---@param team string
---@return integer
---@return integer
local function count(team)
  local players, alive = 0, 0
  for _, player in ipairs(Players.all()) do
    if player.team == team and state.scores[player] then
      players, alive = players + 1, alive + (fighters.isAlive(player) and 1 or 0)
    end
  end
  return players, alive
end

---The map's red spawn points are the attackers', so the teams change places as the sides swap.
---@param player Player
local function deploy(player)
  fighters.spawn(player, fighters.spawnPoints(player.team == attackers() and "red" or "blue"))
  player:setFrozen(true)
  loadout.give(player)
  loadout.showPicker(player)
end

local function freeze()
  bomb.reset()
  Hud.clear("result")
  enter("freeze", Settings.freezeSeconds)
  for _, player in ipairs(Players.all()) do
    player:spectate()
  end
  for _, player in ipairs(Players.all()) do
    deploy(player)
  end
end

---@param player Player
local function admit(player)
  player:setTeam(count("blue") < count("red") and "blue" or "red")
  state.scores[player] = { frags = 0, deaths = 0 }
  if state.phase == "waiting" then
    enter("freeze", Settings.freezeSeconds)
  end
  if state.phase == "freeze" then
    deploy(player)
    bomb.directBots(attackers())
  else
    player:spectate()
    player:notify("You join the next round")
  end
end

---@param team string
---@param reason "elimination"|"time"|"explosion"|"defusal"
local function award(team, reason)
  state.wins[team] = state.wins[team] + 1
  Hud.clear("work")
  enter("pause", Settings.pauseSeconds)
  Events.emit("arena:round_won", { team = team, reason = reason, round = Game.round() })
  local hasWon = state.wins[team] >= Settings.roundsToWin and state.wins[team] - state.wins[OTHER[team]] >= LEAD
  Hud.set("result", { text = team:upper() .. (hasWon and " wins" or " takes the round"), anchor = "center" })
  if hasWon then
    state.phase = "over"
    Game.finish { winner = team, rounds = state.wins, standings = fighters.standings(state.scores) }
  end
end

---@param team string
---@return boolean
local function isEliminated(team)
  local players, alive = count(team)
  return players > 0 and alive == 0
end

---What each phase does in a tick. `isDue` says that its time is up.
---@type table<string, fun(isDue: boolean)>
local phases = {}

function phases.freeze(isDue)
  if isDue then
    enter("live", Settings.roundSeconds)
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
    Events.emit("arena:bomb_armed", { player = player, site = site })
  elseif isEliminated(attackers()) then
    award(OTHER[attackers()], "elimination")
  elseif isEliminated(OTHER[attackers()]) then
    award(attackers(), "elimination")
  elseif isDue then
    award(OTHER[attackers()], "time")
  end
end

-- The bomb goes off whether or not an attacker lives to see it.
function phases.armed(isDue)
  local defenders = OTHER[attackers()]
  local player, site = bomb.work(defenders, Settings.defuseSeconds, "defuse the bomb")
  if player then
    Events.emit("arena:bomb_defused", { player = player, site = site })
    award(defenders, "defusal")
  elseif isDue or isEliminated(defenders) then
    award(attackers(), isDue and "explosion" or "elimination")
  end
end

function phases.pause(isDue)
  if isDue then
    Game.nextRound()
    freeze()
  end
end

local function refresh()
  local time = state.phase == "armed" and "BOMB " or ""
  local text = ("RED %d   %s%s   %d BLUE"):format(state.wins.red, time, clock.left(state.endTick), state.wins.blue)
  Hud.set("clock", { text = text, anchor = "top", color = state.phase == "armed" and "#ff6b62" or nil })
  fighters.showScores(state.scores)
  for player in pairs(state.scores) do
    Hud.set("side", { text = player.team == attackers() and "Attack" or "Defend", anchor = "topRight" }, player)
  end
end

loadout.addCommand(function()
  return state.phase == "freeze"
end)

Events.on("mod:started", function()
  for _, player in ipairs(Players.all()) do
    if not state.scores[player] then
      admit(player)
    end
  end
end)

Events.on("player:joined", function(e)
  admit(e.player)
end)

Events.on("player:left", function(e)
  state.scores[e.player] = nil
end)

-- One's own rockets still hurt, and push.
Events.on("character:damage", function(e)
  local attacker = state.scores[e.attacker] and e.attacker --[[@as Player?]]
  if attacker and e.player and attacker ~= e.player and attacker.team == e.player.team then
    e:cancel()
  end
end)

Events.on("character:died", function(e)
  if state.scores[e.player] then
    fighters.countDeath(state.scores, e)
  end
end)

Events.on("game:tick", function(e)
  if phases[state.phase] then
    phases[state.phase](e.tick >= state.endTick)
  end
  if e.tick % 15 == 1 then
    refresh()
  end
end)

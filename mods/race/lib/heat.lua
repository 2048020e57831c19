-- What race and derby share: the grid, the countdown, the clock and the end.
-- Everything is kept in `State` as ticks, so a reload in any phase changes nothing.

local COUNTDOWN_SECONDS = 3

---@class Heat
---@field gametype string
---@field goTick integer? When the countdown ends. It begins as the first player joins.
---@field endTick integer? When the match ends early.
---@field started boolean?
---@field over boolean?
---@field entrants table<Player, table> What the gametype keeps about each player.

---@class Standing
---@field rank integer
---@field name string
---@field time number?
---@field note string?

local heat = {}

if not State.heat or State.heat.gametype ~= Gametype.id() then
  State.heat = { gametype = Gametype.id(), entrants = {} }
end
---@type Heat
local state = State.heat
heat.state = state

---@param seconds number
---@return integer
function heat.tickIn(seconds)
  return Game.tick() + math.floor(seconds * Game.tickRate() + 0.5)
end

---The seconds since the start.
---@return number
function heat.time()
  return state.started and (Game.tick() - state.goTick) / Game.tickRate() or 0
end

---@param seconds number
---@return string
function heat.clock(seconds)
  local hundredths = math.floor(seconds * 100 + 0.5)
  return ("%d:%02d.%02d"):format(math.floor(hundredths / 6000), math.floor(hundredths / 100) % 60, hundredths % 100)
end

---Puts a player on the grid, in a sedan if its spawn point names no vehicle.
---@param player Player
function heat.lineUp(player)
  player:spawn {}
  if not player.vehicle then
    player:spawn { vehicleId = "sedan" }
  end
  player:setFrozen(not state.started)
  state.goTick = state.goTick or heat.tickIn(COUNTDOWN_SECONDS)
end

---The entrants, sorted by the list of numbers that `key` gives for each: the lowest first.
---@param key fun(player: Player, entrant: table): number[]
---@return Player[]
function heat.sorted(key)
  local players, keys = {}, {}
  for _, player in ipairs(Players.all()) do
    if state.entrants[player] then
      table.insert(players, player)
      keys[player] = key(player, state.entrants[player])
    end
  end
  table.sort(players, function(a, b)
    for i, own in ipairs(keys[a]) do
      if own ~= keys[b][i] then
        return own < keys[b][i]
      end
    end
    return a.id < b.id
  end)
  return players
end

---@param standings Standing[]
function heat.showStandings(standings)
  local rows = {}
  for i, standing in ipairs(standings) do
    rows[i] = { standing.rank, standing.name, standing.time and heat.clock(standing.time) or "", standing.note or "" }
  end
  Hud.scoreboard { columns = { "#", "Driver", "Time", "" }, rows = rows }
end

---@class HeatRules
---@field enter fun(player: Player) Takes in a player who has joined.
---@field isDecided fun(): boolean
---@field standings fun(): Standing[]
---@field refresh fun() Brings the HUD up to date.

---@param rules HeatRules
local function finish(rules)
  state.over = true
  local standings = rules.standings()
  rules.refresh()
  Game.setLive(false)
  Hud.set("countdown", { text = standings[1] and standings[1].name .. " wins" or "", anchor = "center" })
  Game.finish { winner = standings[1] and standings[1].name, standings = standings }
end

local function countDown()
  local ticksLeft = state.goTick - Game.tick()
  if ticksLeft > 0 then
    Hud.set("countdown", { text = math.ceil(ticksLeft / Game.tickRate()), anchor = "center" })
    return
  end
  state.started = true
  Game.setLive(true)
  for _, player in ipairs(Players.all()) do
    player:setFrozen(false)
  end
  Hud.set("countdown", { text = "GO!", anchor = "center", color = "#66ff88" })
  Timer.after(1, "race:under_way")
  Events.emit("race:started")
end

---@param rules HeatRules
function heat.run(rules)
  Events.on("mod:started", function()
    Game.setLive(state.started == true and not state.over)
    for _, player in ipairs(Players.all()) do
      if not state.entrants[player] then
        rules.enter(player)
      end
    end
  end)

  Events.on("player:joined", function(e)
    rules.enter(e.player)
  end)

  Events.on("player:left", function(e)
    state.entrants[e.player] = nil
  end)

  Events.on("race:under_way", function()
    if not state.over then
      Hud.clear("countdown")
    end
  end)

  Events.on("game:tick", function(e)
    if state.over or not state.goTick then
      return
    elseif not state.started then
      countDown()
    elseif
      (Settings.timeLimit > 0 and heat.time() >= Settings.timeLimit)
      or (state.endTick and e.tick >= state.endTick)
      or rules.isDecided()
    then
      finish(rules)
    end
  end)

  Timer.every(0.25, function()
    if not state.over then
      rules.refresh()
    end
  end)
end

return heat

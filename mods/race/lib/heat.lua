-- What race and derby share: the grid, the countdown, the clock and the end.
-- Everything is kept in `State` as ticks, so a reload in any phase changes nothing.

local COUNTDOWN_SECONDS = 3
local SHOWN_ROWS = 50

---@class Heat
---@field gametype string
---@field goTick integer? When the countdown ends. It begins as the first player joins.
---@field endTick integer? When the match ends early.
---@field started boolean?
---@field over boolean?
---@field entrants table<Player, Entrant> One who leaves stays here if it has a result.

---What the gametype keeps about a player.
---@class Entrant
---@field name string
---@field hasLeft boolean?

---@class Placing
---@field player Player
---@field rank integer Equal results share a rank.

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

---Gives -1 if the first key is better, 1 if the second is, and 0 if they are equal.
---@param a number[]
---@param b number[]
---@return integer
local function compare(a, b)
  for i = 1, #a do
    if a[i] ~= b[i] then
      return a[i] < b[i] and -1 or 1
    end
  end
  return 0
end

---Ranks the entrants by the list of numbers that `key` gives for each. The lowest comes first.
---@param key fun(player: Player, entrant: table): number[]
---@return Placing[]
function heat.rank(key)
  local placings = {}
  for player, entrant in pairs(state.entrants) do
    table.insert(placings, { player = player, id = player.id, key = key(player, entrant) })
  end
  table.sort(placings, function(a, b)
    local order = compare(a.key, b.key)
    return order < 0 or (order == 0 and a.id < b.id)
  end)
  for place, placing in ipairs(placings) do
    local ahead = placings[place - 1]
    placing.rank = ahead and compare(ahead.key, placing.key) == 0 and ahead.rank or place
  end
  return placings
end

---The players who are still in the match, in the order of their placings.
---@param placings Placing[]
---@return Player[]
function heat.present(placings)
  local players = {}
  for _, placing in ipairs(placings) do
    if not state.entrants[placing.player].hasLeft then
      table.insert(players, placing.player)
    end
  end
  return players
end

---@param standings Standing[]
function heat.showStandings(standings)
  local rows = {}
  for i = 1, math.min(#standings, SHOWN_ROWS) do
    local standing = standings[i]
    rows[i] = { standing.rank, standing.name, standing.time and heat.clock(standing.time) or "", standing.note or "" }
  end
  Hud.scoreboard { columns = { "#", "Driver", "Time", "" }, rows = rows }
end

---@class HeatRules
---@field enter fun(player: Player) Takes in a player who has joined.
---@field leave fun(player: Player, entrant: table): boolean Says whether an entrant who leaves keeps its place.
---@field isDecided fun(): boolean
---@field standings fun(): Standing[]
---@field refresh fun() Brings the HUD up to date.

---Stops everyone, and leaves the standings as they are now.
---@param rules HeatRules
---@param verdict string
local function stop(rules, verdict)
  state.over = true
  rules.refresh()
  Game.setLive(false)
  for _, player in ipairs(Players.all()) do
    player:setFrozen(true)
  end
  Hud.set("countdown", { text = verdict, anchor = "center" })
end

---@param rules HeatRules
local function finish(rules)
  local standings = rules.standings()
  local first, second = standings[1], standings[2]
  if not first or not state.started then
    -- A place on the grid is no result.
    for _, standing in ipairs(standings) do
      standing.rank = 1
    end
    stop(rules, "No result")
    Game.finish { standings = standings }
  elseif second and second.rank == first.rank then
    stop(rules, "A draw")
    Game.finish { standings = standings }
  else
    stop(rules, first.name .. " wins")
    Game.finish { winner = first.name, standings = standings }
  end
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
  ---@param player Player
  local function enter(player)
    if not state.over and not state.entrants[player] then
      rules.enter(player)
    end
  end

  Events.on("mod:started", function()
    Game.setLive(state.started == true and not state.over)
    for _, player in ipairs(Players.all()) do
      enter(player)
    end
  end)

  Events.on("player:joined", function(e)
    enter(e.player)
  end)

  Events.on("player:left", function(e)
    local entrant = state.entrants[e.player]
    if entrant and rules.leave(e.player, entrant) then
      entrant.hasLeft = true
    else
      state.entrants[e.player] = nil
    end
  end)

  Events.on("game:time_up", function()
    finish(rules)
  end)

  -- Another mod may end the match too.
  Events.on("game:finished", function()
    if not state.over then
      stop(rules, "The match is over")
    end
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

-- The bomb sites, and arming and defusing by holding the action key in one.

local clock = require("lib/clock")

local BLAST = { radius = 15, damage = 400, push = 2 }

---@class Bomb
---@field inside table<Player, string> The site that each player stands in.
---@field doneTicks table<Player, integer> When each who is at work will be done.
---@field site string? The site in which it is armed.
---@field position vector? Where it lies there.

local bomb = {}

---@type string[]
bomb.sites = {}
for _, id in ipairs(Map.list("marker")) do
  if table.find(Map.get(id).tags or {}, "bomb_site") then
    table.insert(bomb.sites, id)
  end
end

local function takeOffMap()
  if Map.get("arena_bomb") then
    Map.remove("arena_bomb")
  end
end

---Takes a bomb that was armed off the map, and begins afresh.
function bomb.reset()
  takeOffMap()
  ---@type Bomb
  State.bomb = { inside = {}, doneTicks = {} }
  Hud.clear("work")
end

State.bomb = State.bomb or { inside = {}, doneTicks = {} }

Events.on("map:marker_hit", function(e)
  if e.player and table.find(bomb.sites, e.markerId) then
    State.bomb.inside[e.player] = e.markerId
  end
end)

Events.on("map:marker_left", function(e)
  if e.player and State.bomb.inside[e.player] == e.markerId then
    State.bomb.inside[e.player] = nil
    State.bomb.doneTicks[e.player] = nil
    Hud.clear("work", e.player)
  end
end)

---Lets one player in a site work for a tick, and says whether it is done.
---@param player Player
---@param seconds number
---@param verb string
---@return boolean
local function work(player, seconds, verb)
  local doneTick = nil
  if player.character.input.use then
    doneTick = State.bomb.doneTicks[player] or clock.tickIn(seconds)
  end
  State.bomb.doneTicks[player] = doneTick
  if doneTick and Game.tick() >= doneTick then
    return true
  end
  if not player.isBot then
    -- Whole per cents spare clients an update in every tick.
    local progress = doneTick and math.floor(100 - 100 * (doneTick - Game.tick()) / (seconds * Game.tickRate())) / 100
    Hud.set("work", { text = "Hold [F] to " .. verb, progress = progress, anchor = "bottom" }, player)
  end
  return false
end

---Lets a team work for one tick. Gives the player who has finished, and the site.
---@param team string
---@param seconds number
---@param verb string
---@return Player?
---@return string?
function bomb.work(team, seconds, verb)
  local state = State.bomb
  local finisher = nil
  for player, site in pairs(state.inside) do
    if player.team ~= team or player.character.health == 0 or site ~= (state.site or site) then
      state.doneTicks[player] = nil
      Hud.clear("work", player)
    elseif work(player, seconds, verb) and (not finisher or player.id < finisher.id) then
      finisher = player
    end
  end
  if not finisher then
    return nil, nil
  end
  state.doneTicks = {}
  Hud.clear("work")
  return finisher, state.inside[finisher]
end

---@param site string
---@param position vector
function bomb.arm(site, position)
  State.bomb.site = site
  State.bomb.position = position + vector.create(0, 0.5, 0)
  local visual = { visualType = "corona", color = "#ff2a1a", pulse = true }
  Map.add { id = "arena_bomb", kind = "marker", position = State.bomb.position, collision = false, visual = visual }
end

function bomb.explode()
  World.explode(State.bomb.position, BLAST)
  takeOffMap()
end

---Sends an attacking bot to a site, and a defending one too once the bomb is armed.
---@param player Player
---@param attackers string
function bomb.directBot(player, attackers)
  if #bomb.sites == 0 then
    return
  end
  local goal = nil
  if player.team == attackers and not State.bomb.site then
    goal = bomb.sites[(Game.round() + math.floor(player.id / 4)) % #bomb.sites + 1]
  elseif player.team ~= attackers then
    goal = State.bomb.site
  end
  player:setGoal(goal and Map.position(goal), { use = true })
end

return bomb

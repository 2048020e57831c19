-- The bomb sites, and arming and defusing by holding the action key in one.

local clock = require("lib/clock")
local fighters = require("lib/fighters")

---@class Bomb
---@field inside table<Character, string> The site that each character stands in.
---@field doneTicks table<Player, integer> When each who is at work will be done.
---@field site string? Where it is armed.

local bomb = {}

---@type string[]
bomb.sites = {}
for _, id in ipairs(Map.list("marker")) do
  if table.find(Map.get(id).tags or {}, "bomb_site") then
    table.insert(bomb.sites, id)
  end
end

---Takes a bomb that was armed off the map, and begins afresh.
function bomb.reset()
  if State.bomb and State.bomb.site and Map.get("arena_bomb") then
    Map.remove("arena_bomb")
  end
  ---@type Bomb
  State.bomb = { inside = {}, doneTicks = {} }
  Hud.clear("work")
end

State.bomb = State.bomb or { inside = {}, doneTicks = {} }

Events.on("map:marker_hit", function(e)
  if e.character and table.find(bomb.sites, e.markerId) then
    State.bomb.inside[e.character] = e.markerId
  end
end)

Events.on("map:marker_left", function(e)
  if e.character and State.bomb.inside[e.character] == e.markerId then
    State.bomb.inside[e.character] = nil
  end
end)

---Lets a team work for one tick. Gives the player who has finished, and the site.
---@param team string
---@param seconds number
---@param verb string
---@return Player?
---@return string?
function bomb.work(team, seconds, verb)
  local state = State.bomb
  for _, player in ipairs(Players.all()) do
    local site = player.team == team and fighters.isAlive(player) and state.inside[player.character]
    local mayWork = site and (state.site or site) == site
    local doneTick = mayWork and player.character.input.use and (state.doneTicks[player] or clock.tickIn(seconds))
      or nil
    state.doneTicks[player] = doneTick
    if doneTick and Game.tick() >= doneTick then
      state.doneTicks = {}
      Hud.clear("work")
      return player, site or nil
    elseif mayWork then
      -- Whole per cents spare clients an update in every tick.
      local progress = doneTick and math.floor(100 - 100 * (doneTick - Game.tick()) / (seconds * Game.tickRate())) / 100
      Hud.set("work", { text = "Hold [F] to " .. verb, progress = progress, anchor = "bottom" }, player)
    else
      Hud.clear("work", player)
    end
  end
  return nil, nil
end

---@param site string
---@param position vector
function bomb.arm(site, position)
  State.bomb.site = site
  local visual = { visualType = "corona", color = "#ff2a1a", pulse = true }
  Map.add {
    id = "arena_bomb",
    kind = "marker",
    position = position + vector.create(0, 0.5, 0),
    collision = false,
    visual = visual,
  }
end

---Sends the attacking bots to a site, and the defending ones too once the bomb is armed.
---@param attackers string
function bomb.directBots(attackers)
  for _, player in ipairs(Players.all()) do
    if player.isBot and #bomb.sites > 0 then
      local planned = bomb.sites[(Game.round() + math.floor(player.id / 4)) % #bomb.sites + 1]
      local site = State.bomb.site
      local goal = (player.team == attackers) == (site == nil) and (site or planned)
      player:setGoal(goal and Map.position(goal) or nil, { use = true })
    end
  end
end

return bomb

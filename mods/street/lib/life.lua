-- The town's life: strollers and traffic go round the block, the guard minds the house, and the dog follows whoever it likes.

local steer = require("lib/steer")

local PAVEMENT, ROAD = 26.5, 36
local TRAFFIC_SPEED = 8
local GUARD_SIGHT, DOG_SIGHT = 30, 9

---The corner that each stroller or car is heading for, from 0 to 3.
---@type table<string, integer>
State.corners = State.corners or {}

---@param kind ElementKind
---@param tag string
---@return string[] ids
local function tagged(kind, tag)
  local ids = {}
  for _, id in ipairs(Map.list(kind)) do
    if table.find(Map.get(id).tags or {}, tag) then
      table.insert(ids, id)
    end
  end
  return ids
end

local strollers, cars = tagged("character", "stroller"), tagged("vehicle", "traffic")

---Goes round the block, anticlockwise from above.
---@param id string
---@param reach number From the middle of the block.
---@param go fun(to: vector): boolean
local function goRound(id, reach, go)
  local at = Map.position(id)
  local first = math.abs(at.x) > math.abs(at.z) and (at.x > 0 and 0 or 2) or (at.z < 0 and 1 or 3)
  local corner = State.corners[id] or first
  local to = vector.create((corner == 0 or corner == 3) and reach or -reach, 0, corner < 2 and -reach or reach)
  State.corners[id] = go(to) and (corner + 1) % 4 or corner
end

---The nearest player on foot whom a character can see.
---@param watcher Character
---@param sight number
---@param matters fun(other: Character): boolean
---@return Character?
local function spot(watcher, sight, matters)
  local eyes = watcher.position + vector.create(0, 0.7, 0)
  for _, player in ipairs(Players.all()) do
    local other = player.character
    if other and other.health > 0 and other.cover ~= "hidden" and matters(other) then
      local way = other.position + vector.create(0, 0.7, 0) - eyes
      local hit = vector.magnitude(way) < sight and World.raycast(eyes, eyes + way, { ignore = watcher })
      if hit and hit.character == other then
        return other
      end
    end
  end
  return nil
end

---@param id string
---@param sight number
---@param matters fun(other: Character): boolean
---@param strikes boolean
local function follow(id, sight, matters, strikes)
  local own = Map.entity(id) --[[@as Character?]]
  local target = own and spot(own, sight, matters)
  if own and target then
    local isClose = vector.magnitude(target.position - own.position) < 1.8
    steer.walk(own, target.position, 1.5, { sprint = not isClose, fire = strikes and isClose })
  elseif own then
    local post = Map.get(id) --[[@as table]]
    if steer.walk(own, vector.create(post.position.x, 0, post.position.z), 0.5) then
      own:setInput { yaw = post.rotation and post.rotation.y or 0 }
    end
  end
end

Events.on("mod:started", function()
  for _, id in ipairs(cars) do
    local car = Map.entity(id) --[[@as Vehicle?]]
    if car and not car.driver and not State.corners[id] then
      Characters.spawn({ position = car.position, stays = true }):enter(car)
    end
  end
end)

Events.on("game:tick", function(e)
  if e.tick % 6 ~= 0 then
    return
  end
  for _, id in ipairs(strollers) do
    local stroller = Map.entity(id) --[[@as Character?]]
    goRound(id, PAVEMENT, function(to)
      return stroller ~= nil and steer.walk(stroller, to, 1)
    end)
  end
  for _, id in ipairs(cars) do
    local car = Map.entity(id) --[[@as Vehicle?]]
    goRound(id, ROAD, function(to)
      return car ~= nil and car.driver ~= nil and not car.driver.player and steer.drive(car, to, TRAFFIC_SPEED)
    end)
  end
  follow("guard", GUARD_SIGHT, function(other)
    return table.find(other.bag, "ledger") ~= nil
  end, true)
  follow("dog", DOG_SIGHT, function(other)
    return other.stance ~= "seated"
  end, false)
end)

-- A driver who has been pulled out stays where it lands.
Events.on("character:carjacked", function(e)
  if not e.player then
    e.character:setInput {}
  end
end)

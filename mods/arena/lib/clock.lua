-- Times are kept as ticks, so that a reload or a rewind in any phase changes nothing.

local clock = {}

---@param seconds number
---@return integer
function clock.tickIn(seconds)
  return Game.tick() + math.floor(seconds * Game.tickRate() + 0.5)
end

---The time until a tick, as minutes and seconds.
---@param tick integer
---@return string
function clock.left(tick)
  local seconds = math.max(0, math.ceil((tick - Game.tick()) / Game.tickRate()))
  return ("%d:%02d"):format(math.floor(seconds / 60), seconds % 60)
end

return clock

-- Pedestrians have no mind of their own. These give them the input that leads somewhere.

local steer = {}

---The yaw of a direction, in degrees.
---@param way vector
---@return number
local function yawOf(way)
  return math.deg(math.atan2(-way.x, -way.z))
end

---Walks toward a place, and stops within `near` metres of it. Says whether it is there.
---@param character Character
---@param to vector
---@param near number
---@param extra Input? More of the input, such as `sprint`.
---@return boolean
function steer.walk(character, to, near, extra)
  local way, input = (to - character.position) * vector.create(1, 0, 1), extra or {}
  local isThere = vector.magnitude(way) < near
  input.yaw, input.forward = input.yaw or yawOf(way), isThere and 0 or 1
  character:setInput(input)
  return isThere
end

---Drives toward a place at a steady speed, and brakes for whatever is ahead. Says whether it is there.
---@param vehicle Vehicle
---@param to vector
---@param speed number
---@return boolean
function steer.drive(vehicle, to, speed)
  local position, forward = vehicle.position, vehicle.forward
  local turn = (yawOf(to - position) - yawOf(forward) + 180) % 360 - 180
  local isBlocked = #World.overlap(position + forward * 7, 2) > 0
  local gap = (isBlocked and 0 or speed) - vector.dot(vehicle.velocity, forward)
  vehicle.driver:setInput { forward = math.clamp(gap / 2, -1, 1), right = math.clamp(-turn / 30, -1, 1) }
  return vector.magnitude(to - position) < 7
end

return steer

-- Putting a racer back on the road: in the vehicle that it had at its last checkpoint, repaired.

-- Whoever needs another rescue this soon passed the checkpoint already falling or crashing.
local RELAPSE_SECONDS = 6
-- How many lengths a vehicle is set back at most, where others stand in its place.
local MOST_STEPS_BACK = 3

---@class Saved A vehicle as it was.
---@field vehicleId string
---@field position vector
---@field rotation vector
---@field velocity vector
---@field nitro number
---@field checkpointId string? Nil on the grid.
---@field restoredAt number?

local rescue = {}

---@param vehicle Vehicle
---@param checkpointId string?
---@return Saved
function rescue.save(vehicle, checkpointId)
  return {
    vehicleId = vehicle.vehicleId,
    position = vehicle.position,
    rotation = vehicle.rotation,
    velocity = vehicle.velocity,
    nitro = vehicle.nitro,
    checkpointId = checkpointId,
  }
end

---The yaw that looks from one point to another.
---@param from vector
---@param to vector
---@return number
local function bearing(from, to)
  return math.deg(math.atan2(from.x - to.x, from.z - to.z))
end

---Standing still on the ground at a checkpoint's centre, or in the air there if it flies.
---@param saved Saved
local function moveToCentre(saved)
  local centre = Map.position(saved.checkpointId)
  local definition = assert(Data.get("vehicles", saved.vehicleId))
  local reach = math.min(Map.getBaked(saved.checkpointId).size.y / 2, 30)
  local top, bottom = centre + vector.create(0, math.min(reach, 5), 0), centre - vector.create(0, reach + 5, 0)
  local ground = World.raycast(top, bottom, { ignore = Vehicles.all() })
  local base = definition.drive == "wheels" and ground and ground.position or centre
  saved.position = base + vector.create(0, definition.size.y / 2 + 0.3, 0)
  saved.velocity = vector.zero
end

---Whether a vehicle at `to` has ground under it, and no wall between it and `from`.
---@param from vector
---@param to vector
---@param size vector
---@return boolean
local function isOnSameRoad(from, to, size)
  local hasWall = World.raycast(from, to, { ignore = Vehicles.all() }) ~= nil
  local hasGround = World.raycast(to, to - vector.create(0, size.y + 1, 0)) ~= nil
  return hasGround and not hasWall
end

---A place, or else the nearest one behind it at which no other vehicle is.
---@param position vector
---@param yaw number
---@param size vector The size of the vehicle.
---@return vector
local function freePlace(position, yaw, size)
  local back = vector.create(math.sin(math.rad(yaw)), 0, math.cos(math.rad(yaw))) * (size.z + 1)
  for steps = 0, MOST_STEPS_BACK do
    local place = position + back * steps
    if steps > 0 and not isOnSameRoad(position, place + back / 2, size) then
      break
    elseif not World.overlap(place, size.z / 2)[1] then
      return place
    end
  end
  return position
end

---@param player Player
---@param saved Saved
function rescue.restore(player, saved)
  -- A reload may have taken the vehicle's definition or the checkpoint away.
  saved.vehicleId = Data.get("vehicles", saved.vehicleId) and saved.vehicleId or "sedan"
  local atCheckpoint = saved.checkpointId and Map.getBaked(saved.checkpointId)
  local relapsed = saved.restoredAt and (Game.time() - saved.restoredAt < RELAPSE_SECONDS or player.isBot)
  saved.restoredAt = Game.time()
  -- On a route of one checkpoint, a rescue beside that checkpoint would be a short cut to the next lap.
  local isNext = saved.checkpointId == player.nextCheckpointId
  if atCheckpoint and (relapsed or isNext) then
    moveToCentre(saved)
  end

  local yaw, pitch = saved.rotation.y, saved.rotation.x
  if atCheckpoint and player.nextCheckpointId and not isNext then
    local toNext = bearing(saved.position, Map.position(player.nextCheckpointId))
    if relapsed or math.cos(math.rad(toNext - yaw)) < 0.5 then
      yaw, pitch, saved.velocity = toNext, 0, vector.zero
    end
  end

  -- Its old vehicle goes first, since that may stand in the place.
  player:spectate()
  local size = Data.get("vehicles", saved.vehicleId).size
  local position = Settings.ghost and saved.position or freePlace(saved.position, yaw, size)
  player:spawn {
    position = position - vector.create(0, size.y / 2, 0),
    rotation = { pitch, yaw, 0 },
    vehicleId = saved.vehicleId,
  }
  player.vehicle:setVelocity(saved.velocity)
  player.vehicle:setNitro(saved.nitro)
end

return rescue

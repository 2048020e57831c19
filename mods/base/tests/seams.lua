local field = require("tests/support/field")

-- Boxes of this length, end to end along -Z.
local function row(length, x, y, width, height, movable)
  local boxes = {}
  for i = 1, 320 / length do
    local position = { x, y, 10 - (i - 0.5) * length }
    boxes[i] = { id = "box" .. i, kind = "object", position = position, scale = { width, height, length } }
    boxes[i].movable = movable
  end
  return boxes
end

local function leanOn(wall, vehicleId, yaw)
  local player = field.start(wall)
  player:spawn { vehicleId = vehicleId, position = { 0, 0, 0 }, rotation = { 0, -yaw, 0 } }
  Test.input(player, { forward = 1, right = 0.1 })
  Test.run(6)
  return -player.vehicle.position.z, player.vehicle.health
end

local function assertAlike(what, distance, health, wholeDistance, wholeHealth)
  local isAlike = math.abs(distance - wholeDistance) < wholeDistance * 0.03 and health > wholeHealth - 5
  local message = "%s: %.1f m with health %.0f, and along one box %.1f m with health %.0f"
  assert(isAlike, message:format(what, distance, health, wholeDistance, wholeHealth))
end

Test.case("a vehicle that leans on a wall of many boxes fares as along one long box", function()
  for _, vehicleId in ipairs { "sedan", "sports", "truck", "bike", "hovercraft" } do
    for _, height in ipairs { 0.6, 2, 4 } do
      local function wall(length, movable)
        return row(length, 3, height / 2, 1, height, movable)
      end
      for yaw = 2, 20, 6 do
        local wholeDistance, wholeHealth = leanOn(wall(320), vehicleId, yaw)
        for name, boxes in pairs { short = wall(1), long = wall(4), movable = wall(4, true) } do
          local distance, health = leanOn(boxes, vehicleId, yaw)
          local what = ("%s from %d degrees, %s boxes of %s m"):format(vehicleId, yaw, name, height)
          assertAlike(what, distance, health, wholeDistance, wholeHealth)
        end
      end
    end
  end
end)

-- A flat mesh of squares, 8 m wide and 320 m long, at a height of 2 m.
local function mesh(side)
  local across, along = 8 / side, 320 / side
  local points, corners = {}, {}
  for j = 0, along do
    for i = 0, across do
      table.insert(points, string.pack("<fff", i * side - 4, 0, 10 - j * side))
      if i < across and j < along then
        local a = j * (across + 1) + i
        local b = a + across + 1
        table.insert(corners, string.pack("<HHHHHH", a, a + 1, b, a + 1, b + 1, b))
      end
    end
  end
  local gltf = [[{
    "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
    "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
    "buffers": [{ "byteLength": %d, "uri": "sheet.bin" }],
    "bufferViews": [{ "buffer": 0, "byteLength": %d }, { "buffer": 0, "byteOffset": %d, "byteLength": %d }],
    "accessors": [
      { "bufferView": 0, "componentType": 5126, "count": %d, "type": "VEC3", "min": [-4, 0, -310], "max": [4, 0, 10] },
      { "bufferView": 1, "componentType": 5123, "count": %d, "type": "SCALAR" }
    ]
  }]]
  local pointBytes, cornerBytes = #points * 12, #corners * 12
  assert(Test.write("sheet.bin", table.concat(points) .. table.concat(corners)))
  gltf = gltf:format(pointBytes + cornerBytes, pointBytes, pointBytes, cornerBytes, #points, #corners * 6)
  assert(Test.write("sheet.gltf", gltf))
  return { { id = "sheet", kind = "object", shape = "mesh", mesh = "sheet.gltf", position = { 0, 2, 0 } } }
end

local function slideOnRoof(floor, speed)
  local _, car = field.start(floor)
  car:setRotation { 0, 0, 180 }
  car:setPosition { 0.3, 3, 0 }
  Test.run(0.6)
  car:setVelocity { 0, 0, -speed }
  Test.run(1)
  return -car.position.z, car.health
end

Test.case("a car on its roof slides as far over tiles and over a mesh as over one box", function()
  for _, speed in ipairs { 10, 40, 100, 250 } do
    local wholeDistance, wholeHealth = slideOnRoof(row(320, 0, 1.5, 8, 1), speed)
    for _, side in ipairs { 0.5, 2, 8 } do
      local distance, health = slideOnRoof(row(side, 0, 1.5, 8, 1), speed)
      assertAlike(("tiles of %s m at %d m/s"):format(side, speed), distance, health, wholeDistance, wholeHealth)
      distance, health = slideOnRoof(mesh(side), speed)
      assertAlike(("a mesh of %s m at %d m/s"):format(side, speed), distance, health, wholeDistance, wholeHealth)
    end
  end
end)

Test.case("a car that leans on a wall made of a mesh fares as along one box", function()
  local wall = mesh(2)
  wall[1].position = { 2.5, 0, 0 }
  wall[1].rotation = { 0, 0, 90 }
  for yaw = 2, 20, 6 do
    local wholeDistance, wholeHealth = leanOn(row(320, 3, 1, 1, 6), "sedan", yaw)
    local distance, health = leanOn(wall, "sedan", yaw)
    assertAlike(("from %d degrees"):format(yaw), distance, health, wholeDistance, wholeHealth)
  end
end)

Test.case("a box that stands out from a wall still stops a car that leans on the wall", function()
  local wall = row(4, 3, 1, 1, 2)
  wall[15].position[1] = 2.7
  local _, health = leanOn(wall, "sedan", 8)
  assert(health < 900, health)
end)

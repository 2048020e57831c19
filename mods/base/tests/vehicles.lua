local field = require("tests/support/field")
local speed, count = field.speed, field.count

local function drive(vehicleId, elements)
  local player = field.start(elements)
  player:spawn { position = { 0, 0, 0 }, vehicleId = vehicleId }
  return player, player.vehicle
end

for _, id in ipairs { "sedan", "sports", "truck", "bike", "hovercraft" } do
  Test.case(id .. " stands still, reaches its top speed, and does not flip on a flat turn", function()
    local player, car = drive(id)
    local definition = Data.get("vehicles", id)
    Test.run(1)
    Test.near(car.position, { 0, definition.size.y / 2, 0 }, 0.01)
    Test.near(car.velocity, { 0, 0, 0 }, 0.01)
    Test.input(player, { forward = 1 })
    Test.run(12)
    Test.near(car.velocity, { 0, 0, -definition.topSpeed }, 0.5)
    for turn = 1, 12 do
      Test.input(player, { forward = 1, right = turn % 2 * 2 - 1, brake = turn > 8 })
      Test.run(0.7)
      Test.near({ car.rotation.x, 0, car.rotation.z }, { 0, 0, 0 }, 5)
    end
    Test.equal(car.health, 1000)
  end)
end

for _, id in ipairs { "helicopter", "plane" } do
  Test.case(id .. " flies along the aim, hovers, and falls without a driver", function()
    local player, craft = drive(id)
    Test.input(player, { forward = 1, yaw = 90, pitch = 30 })
    Test.run(10)
    Test.near(craft.velocity / Data.get("vehicles", id).topSpeed, { -0.866, 0.5, 0 }, 0.02)
    Test.input(player, { yaw = 90 })
    Test.run(8)
    Test.near(craft.velocity, { 0, 0, 0 }, 0.01)
    player.character:setPosition { 0, 0, 0 }
    Test.run(1)
    Test.near(craft.velocity, { 0, -9.81, 0 }, 0.1)
  end)
end

Test.case("steering right turns toward +X, and reverse goes backward", function()
  local player, car = drive("sedan")
  Test.input(player, { forward = 1, right = 1 })
  Test.run(1)
  assert(car.position.x > 0.5 and car.rotation.y < -10)
  player:spawn {}
  Test.input(player, { forward = -1 })
  Test.run(5)
  Test.near(player.vehicle.velocity, { 0, 0, 12 }, 0.5)
end)

Test.case("nitro burns for its seconds, and only while there is some", function()
  local player, car = drive("sedan")
  car:setVelocity { 0, 0, -40 }
  Test.input(player, { forward = 1, nitro = true })
  Test.run(1)
  Test.near(speed(car), 40, 0.2)
  car:setNitro(1)
  Test.run(3)
  Test.near(car.nitro, 0.25, 0.01)
  assert(speed(car) > 54)
end)

Test.case("the stopping distance is the same at yaw 0 and 1", function()
  local player = field.start()
  local distances = {}
  for yaw = 0, 1 do
    player:spawn { position = { 0, 0, 0 }, rotation = { 0, yaw, 0 }, vehicleId = "sedan" }
    player.vehicle:setVelocity(player.vehicle.forward * 30)
    Test.input(player, { brake = true })
    Test.run(6)
    Test.near(speed(player.vehicle), 0, 0.01)
    distances[yaw] = vector.magnitude(player.vehicle.position)
  end
  assert(distances[0] > 20)
  Test.near(distances[1] / distances[0], 1, 0.05)
end)

Test.case("speed and height are steady across a tiled floor", function()
  local tiles = { { id = "start", kind = "spawn_point", position = { 0, 0, 0 }, vehicleId = "sedan" } }
  for i = 0, 150 do
    table.insert(tiles, { id = "tile" .. i, kind = "object", position = { 0, -0.5, -2 * i + 6 }, scale = { 8, 1, 2 } })
  end
  Test.start { map = { elements = tiles } }
  local player = Test.join("ana")
  player.vehicle:setVelocity { 0, 0, -40 }
  Test.input(player, { forward = 1 })
  for _ = 1, 400 do
    Test.step()
    Test.near(player.vehicle.velocity, { 0, 0, -40 }, 0.05)
    Test.near(player.vehicle.position.y, 0.7, 0.01)
  end
end)

Test.case("a ramp rises toward -Z, and a jump from it lands on the wheels unhurt", function()
  local ramp = { id = "ramp", kind = "object", shape = "ramp", position = { 0, 1, -40 }, scale = { 8, 2, 14 } }
  local player, car = drive("sedan", { ramp })
  Test.near(World.raycast({ 0, 5, -43.5 }, { 0, -5, -43.5 }).position.y, 1.5, 0.01)
  car:setVelocity { 0, 0, -40 }
  Test.input(player, { forward = 1 })
  Test.run(1.6)
  assert(car.position.y > 3)
  Test.run(3)
  Test.near(car.rotation, { 0, 0, 0 }, 2)
  Test.equal(car.health, 1000)
end)

Test.case("a vehicle at full speed does not pass through a thin wall or floor", function()
  local _, car =
    drive("sedan", { { id = "wall", kind = "object", position = { 0, 10, -50 }, scale = { 50, 20, 0.1 } } })
  Events.on("vehicle:damage", function(e)
    e:cancel()
  end)
  car:setVelocity { 0, 0, -300 }
  Test.run(1)
  assert(car.position.z > -50)
  car:setPosition { 100, 50, 0 }
  car:setVelocity { 0, -300, 0 }
  Test.run(1)
  assert(car.position.y > 0)
  Test.equal(car.health, 1000)
end)

Test.case("a hard impact costs health, and a gentle one does not", function()
  local _, car = drive("sedan", { { id = "wall", kind = "object", position = { 0, 2, -10 }, scale = { 50, 4, 2 } } })
  car:setVelocity { 0, 0, -6 }
  Test.run(3)
  Test.equal(car.health, 1000)
  field.visit(car, 0)
  car:setVelocity { 0, 0, -70 }
  Test.run(1)
  Test.equal({ car.health, field.ids("vehicle:wrecked", "cause") }, { 0, { "impact" } })
end)

Test.case("a rammed vehicle names its attacker, unless collisions are off", function()
  local ana, car = drive("sedan")
  local target = Vehicles.spawn { vehicleId = "sedan", position = { 0, 0, -20 } }
  Game.setVehicleCollisions(false)
  car:setVelocity { 0, 0, -40 }
  Test.run(1)
  Test.equal(count("vehicle:damaged"), 0)
  Game.setVehicleCollisions(true)
  field.visit(car, 0)
  car:setVelocity { 0, 0, -40 }
  Test.run(1)
  assert(target.health < 1000)
  Test.equal(field.ids("vehicle:damaged", "attacker"), { target, ana })
end)

Test.case("scripted damage waits for its step", function()
  local player, car = drive("sedan")
  car:damage(300, { attacker = player })
  Test.equal(car.health, 1000)
  Test.step()
  Test.equal(Test.events("vehicle:damaged"), {
    {
      name = "vehicle:damaged",
      tick = 1,
      vehicle = car,
      player = player,
      amount = 300,
      attacker = player,
      cause = "script",
    },
  })
  Test.equal(car.health, 700)
end)

Test.case("below killY a vehicle is wrecked and its driver dies, and freeroam brings the player back", function()
  local player, car = field.start({}, { killY = -20 })
  car:setPosition { 5000, 0, 0 }
  Test.run(2.5)
  Test.equal(
    { field.ids("vehicle:wrecked", "cause"), field.ids("character:died", "cause") },
    { { "fall" }, { "fall" } }
  )
  Test.run(6)
  Test.equal({ car:exists(), count("player:spawned"), #Vehicles.all() }, { false, 2, 1 })
  Test.near(player.vehicle.position, { 0, 0.7, 0 }, 0.01)
end)

Test.case("a change at 50 m/s keeps the handle, velocity, heading and share of health", function()
  local player, car = drive("sports")
  assert(Test.write("data/patch.json", '{ "patch": { "vehicles": { "truck": { "health": 4000, "topSpeed": 20 } } } }'))
  car:setRotation { 0, 30, 0 }
  car:setVelocity(car.forward * 50)
  car:setHealth(500)
  car:setNitro(1)
  local velocity = car.velocity
  car:change("truck")
  Test.equal(
    { player.vehicle, car.vehicleId, car.velocity, car.health, car.nitro },
    { car, "truck", velocity, 2000, 0 }
  )
  Test.near(car.rotation, { 0, 30, 0 }, 0.01)
  Test.near(car.position.y, 2.9 / 2, 0.01)
  Test.input(player, { forward = 1 })
  Test.run(0.25)
  assert(speed(car) > 48 and math.abs(car.velocity.y) < 0.1)
  Test.run(15)
  Test.near(speed(car), 20, 0.5)
  Test.equal(field.ids("vehicle:changed", "from"), { "sports" })
end)

Test.case("a change rights a vehicle that is upside down", function()
  local _, car = drive("sedan")
  car:setRotation { 0, 90, 180 }
  Test.run(2)
  Test.near(math.abs(car.rotation.z), 180, 1)
  car:change("bike")
  Test.run(1)
  Test.near(car.rotation, { 0, 90, 0 }, 1)
end)

Test.case("occupants without a seat are set down beside the new vehicle", function()
  local _, car = drive("sedan")
  local front, back = Test.join("ben").character, Test.join("cy").character
  front:enter(car, 2)
  back:enter(car, 4)
  car:change("sports")
  Test.equal({ front.vehicle, front.seat, back.vehicle }, { car, 2, nil })
  assert(math.abs(back.position.x) > 1.3 and vector.magnitude(back.position) < 3)
end)

Test.case("a movable object carries what stands on it", function()
  local lift = { id = "lift", kind = "object", movable = true, position = { 50, 5, 0 }, scale = { 10, 1, 10 } }
  local player = field.start { lift }
  player:spawn { position = { 50, 5.5, 0 }, vehicleId = "sedan" }
  Test.run(5)
  Map.move("lift", { position = { 70, 11, -20 }, rotation = { 0, 90, 0 } }, 4)
  Test.run(6)
  Test.near(player.vehicle.position, { 70, 12.2, -20 }, 0.5)
  Test.near(player.vehicle.rotation.y, 90, 5)
  Test.errors(function()
    Map.move("ground", { position = { 0, 0, 0 } }, 1)
  end, '"movable": true')
end)

Test.case("a parked vehicle falls when its floor is switched off", function()
  field.start {
    { id = "shelf", kind = "object", position = { 50, 5, 0 }, scale = { 10, 1, 10 } },
    { id = "parked", kind = "vehicle", vehicleId = "truck", locked = true, position = { 50, 5.5, 0 } },
  }
  local truck = Map.entity("parked")
  Test.run(5)
  Test.equal({ truck.elementId, truck.locked, truck.driver }, { "parked", true, nil })
  Map.setEnabled("shelf", false)
  Test.run(3)
  Test.near(truck.position.y, 1.45, 0.05)
end)

Test.case("a frozen player cannot drive, and a frozen vehicle does not fall", function()
  local player, car = drive("sedan")
  Test.input(player, { forward = 1 })
  player:setFrozen(true)
  Test.run(1)
  Test.near(car.position, { 0, 0.7, 0 }, 0.01)
  player:setFrozen(false)
  car:setPosition { 0, 10, 0 }
  car:setFrozen(true)
  Test.run(1)
  Test.near(car.position, { 0, 10, 0 })
end)

Test.case("queries see what was spawned, teleported or added in this very tick", function()
  local _, car = drive("sedan")
  local function below(x)
    return World.raycast({ x, 10, 0 }, { x, -10, 0 })
  end
  Test.equal(below(0).vehicle, car)
  Test.step()
  car:setPosition { 300, 0.7, 0 }
  Map.add { id = "crate", kind = "object", position = { 20, 1, 0 }, scale = { 2, 2, 2 } }
  Test.equal({ below(0).elementId, below(300).vehicle, below(20).elementId }, { "ground", car, "crate" })
  Test.near(below(20).distance, 8)
  Test.near(below(20).normal, { 0, 1, 0 })
  Test.equal(World.raycast({ 300, 10, 0 }, { 300, -10, 0 }, { ignore = car }).elementId, "ground")
  local other = Vehicles.spawn { vehicleId = "bike", position = { 304, 0, 0 } }
  Test.equal({ World.overlap({ 303, 1, 0 }, 3), World.overlap({ 303, 1, 0 }, 1) }, { { other, car }, { other } })
end)

Test.case("players who outnumber the spawn points do not spawn inside each other", function()
  field.start()
  for i = 1, 9 do
    Test.join("guest" .. i)
  end
  Test.equal(Map.freeSpawnPoint(), nil)
  Test.run(1)
  for _, car in ipairs(Vehicles.all()) do
    Test.near(car.velocity, { 0, 0, 0 }, 0.01)
    Test.equal(World.overlap(car.position, 1), { car })
  end
end)

Test.case("a bot drives to its goal and stops there", function()
  Test.start { map = field.map() }
  local bot = Test.join("bot", { bot = true })
  bot:setGoal { 60, 0, 80 }
  Test.run(15)
  Test.near(bot.vehicle.position, { 60, 0.7, 80 }, 4)
  Test.near(speed(bot.vehicle), 0, 0.1)
end)

Test.case("an effect whose type is no string is refused by that key's name", function()
  local player = field.start {}
  Test.errors(function()
    player.vehicle:applyEffect { type = 1 }
  end, "the key `type` must be a string")
end)

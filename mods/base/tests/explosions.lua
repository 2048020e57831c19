local field = require("tests/support/field")

local function person(x)
  return Characters.spawn { body = "person", position = { x, 0, -50 } }
end

Test.case("an explosion hurts and pushes what is in sight, less toward its edge", function()
  local player = field.start { { id = "wall", kind = "object", position = { -2, 2, -50 }, scale = { 0.2, 4, 6 } } }
  local near, far, outside, sheltered = person(1), person(9), person(12), person(-3)
  World.explode({ 0, 0, -50 }, { radius = 10, damage = 60, attacker = player })
  Test.step(2)
  assert(near.health < 50 and far.health > 75 and far.health < 100, near.health .. " and " .. far.health)
  assert(near.position.x > 1)
  Test.equal({ outside.health, sheltered.health }, { 100, 100 })
  Test.equal(field.ids("character:damaged", "cause"), { "explosion", "explosion" })
  Test.equal(field.ids("character:damaged", "attacker"), { player, player })
end)

Test.case("an explosion hurts vehicles, and its damage can be cancelled", function()
  Test.write("main.lua", [[Events.on("character:damage", { cause = "explosion" }, function(e) e:cancel() end)]])
  local _, car = field.start()
  local bystander = Characters.spawn { body = "person", position = { 3, 0, 0 } }
  World.explode { 2, 1, 0 }
  Test.step()
  assert(car.health < 1000)
  Test.equal(bystander.health, 100)
end)

Test.case("an explosion's bad options are errors", function()
  field.start()
  for text, options in pairs {
    ["did you mean `radius`?"] = { radus = 1 },
    radius = { radius = -1 },
    damage = { damage = 0 / 0 },
  } do
    Test.errors(function()
      World.explode({ 0, 0, 0 }, options)
    end, text)
  end
end)

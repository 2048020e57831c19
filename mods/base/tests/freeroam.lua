local field = require("tests/support/field")

Test.case("freeroam stops when its time is up", function()
  local player, car = field.start()
  Test.join("bo")
  Test.timeUp()
  Test.input(player, { forward = 1 })
  Test.run(1)
  local standings = { { rank = 1, name = "ana" }, { rank = 1, name = "bo" } }
  Test.equal(field.ids("game:finished", "result"), { { standings = standings, timedOut = true } })
  Test.near(car.velocity, { 0, 0, 0 }, 0.1)
end)

Test.case("whoever joins and leaves, the standings of freeroam list those who are there", function()
  for seed = 1, 10 do
    Test.start { map = field.map(), seed = seed }
    for _ = 1, 20 do
      local player = Players.all()[math.random(6)]
      if player then
        Test.leave(player)
      else
        Test.join("guest " .. Game.tick())
      end
      Test.step(math.random(5))
    end
    Test.timeUp()
    local standings = {}
    for i, player in ipairs(Players.all()) do
      standings[i] = { rank = 1, name = player.name }
    end
    Test.equal(#standings, field.count("player:joined") - field.count("player:left"))
    Test.equal(Test.events("game:finished")[1].result.standings, standings)
  end
end)

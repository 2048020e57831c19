local sprint = require("tests/support/sprint")

Test.case("nobody comes back, and the last one driving wins", function()
  local ana, ben = sprint.start("derby")
  local cy = Test.join("cy")
  Test.run(4)
  ana.vehicle:setHealth(0)
  Test.run(5)
  Test.equal({ ana.vehicle, (Test.command(ana, "respawn")), sprint.result() }, { nil, false, nil })
  cy.vehicle:setPosition { 500, 0, 0 }
  Test.run(5)
  Test.equal(Mods.call("race", "ranking"), { ben, cy, ana })
  Test.equal(sprint.result().winner, "ben")
end)

Test.case("one who joins after the start watches", function()
  sprint.start("derby")
  Test.run(4)
  Test.equal(Test.join("cy").vehicle, nil)
end)

Test.case("at the time limit the healthiest wins", function()
  local ana = sprint.start("derby", { timeLimit = 2 })
  ana.vehicle:setHealth(500)
  Test.run(6)
  Test.equal(sprint.result().winner, "ben")
end)

Test.case("bots ram each other", function()
  Test.start {
    gametype = "derby",
    map = {
      elements = {
        { id = "ground", kind = "object", position = { 0, -0.5, 0 }, scale = { 600, 1, 600 } },
        { id = "a", kind = "spawn_point", position = { -40, 0, 0 } },
        { id = "b", kind = "spawn_point", position = { 40, 0, 0 } },
      },
    },
  }
  Test.join("a", { bot = true })
  Test.join("b", { bot = true })
  Test.run(15)
  assert(#Test.events("vehicle:damaged") >= 2)
end)

Test.case("driving straight on takes the nitro and finishes", function()
  Test.start { map = "starter" }
  local player = Test.join("ana")
  Test.input(player, { forward = 1 })
  Test.run(20)
  Test.equal(Test.state().taken, 1)
  Test.equal(#Test.events("race:finished"), 1)
end)

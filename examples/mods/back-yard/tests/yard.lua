Test.case("the cash in the chest unlocks the car", function()
  Test.start { map = "back-yard" }
  local player = Test.join("ana")
  Test.input(player, { forward = 1 })
  Test.run(2)
  -- One press opens the chest, and the next takes what is in it.
  for _, use in ipairs { true, false, true } do
    Test.input(player, { use = use })
    Test.step()
  end
  Test.equal(player.character.bag, { "cash" })
  Test.equal(Map.entity("car").locked, false)
end)

Test.case("a gardener harvests every ripe bed but the one for the show", function()
  Test.start { map = "plot" }
  local player = Test.join("gardener")
  Test.input(player, { forward = 1 })
  Test.run(5)
  Test.equal(#Test.events("plant:harvest"), 3)
  Test.equal(player.coins, 12)
  Test.equal(Garden.growth("prize"), 1)
end)

Test.case("rain makes every plant grow", function()
  Test.start { map = "plot" }
  Test.join("gardener").character:applyEffect { type = "rain", amount = 0.25 }
  Test.equal({ Garden.growth("first"), Garden.growth("last") }, { 0.25, 0.25 })
end)

Test.case("sowing needs a bed and a crop that exist", function()
  Test.start { map = "plot" }
  Test.errors(function()
    Garden.sow("lawn", "radish")
  end, "`lawn` is no bed")
  Test.errors(function()
    Garden.sow("first", "raddish")
  end, "did you mean `radish`?")
end)

Test.case("a fighter starts with a gun, and finds another straight ahead", function()
  Test.start { map = "pit-fight" }
  local player = Test.join("ana")
  Test.input(player, { forward = 1 })
  Test.run(1)
  Test.equal(player.inventory.weapons, { "blade", "machinegun", "rlauncher" })
end)

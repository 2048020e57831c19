local function fetchBoth()
  Test.start { map = "foundry", gametype = "overcharge" }
  local player = Test.join("ana")
  Test.input(player, { forward = 1 })
  Test.run(0.85)
  return player
end

Test.case("the nailgun fires three nails, and haste speeds its holder up", function()
  local player = fetchBoth()
  local dummy = Characters.spawn { position = player.character.position + vector.create(0, 0, 4) }
  Test.input(player, { yaw = 180, pitch = -5, fire = true })
  Test.run(0.2)
  Test.equal(dummy.health, 100 - 3 * 12)
  Test.equal(player.inventory:getAmmo("nails"), 29)
  Test.input(player, { right = 1 })
  Test.step(2)
  Test.near(player.character.velocity, { 15, 0, 0 }, 0.01)
end)

Test.case("what is taken in round 1 is back in round 3", function()
  Test.input(fetchBoth(), {})
  for round, isThere in ipairs { false, false, true } do
    Test.equal({ Game.round(), Map.isActive("nailgun"), Map.isActive("haste") }, { round, isThere, isThere })
    Test.run(30)
  end
end)

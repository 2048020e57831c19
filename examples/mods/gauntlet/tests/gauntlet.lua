Test.case("the blocks slide opposite ways, and come back", function()
  Test.start { map = "gauntlet" }
  Test.run(2)
  Test.near(Map.position("block_1"), { 8, 1.5, -110 }, 0.2)
  Test.near(Map.position("block_2"), { -8, 1.5, -140 }, 0.2)
  Test.run(2)
  Test.near(Map.position("block_1"), { -8, 1.5, -110 }, 0.2)
end)

Test.case("the sweeper blocks the lane, and then turns out of it", function()
  Test.start { map = "gauntlet" }
  local from, to = { 5, 1, -40 }, { 5, 1, -80 }
  Test.step()
  Test.equal(World.raycast(from, to).elementId, "sweeper")
  Test.run(2)
  Test.equal(World.raycast(from, to), nil)
end)

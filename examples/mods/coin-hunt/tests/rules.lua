local function driveStraight(target)
  Test.start { map = "coin-hunt", settings = { ["coin-hunt"] = { target = target } } }
  local player = Test.join("ana")
  Test.input(player, { forward = 1 })
  Test.run(6)
  return player
end

Test.case("the first to reach the target wins", function()
  driveStraight(2)
  Test.equal(
    Test.events("game:finished")[1].result,
    { winner = "ana", standings = { { rank = 1, name = "ana", score = 2 } } }
  )
end)

Test.case("the match goes on below the target", function()
  local player = driveStraight(3)
  Test.equal(Test.hud(player).score.text, "Coins: 2 / 3")
  Test.equal(Test.events("game:finished"), {})
end)

Test.case("a bot can win", function()
  Test.start { map = "coin-hunt" }
  Test.join("bo", { bot = true })
  Test.run(60)
  Test.equal(#Test.events("game:finished"), 1)
end)

local function labels()
  local list = {}
  for at, option in ipairs(Test.hud().ballot.options) do
    list[at] = option.label
  end
  return list
end

Test.case("there is no vote unless it is turned on", function()
  Test.start { map = "showcase" }
  Game.finish {}
  Test.equal(Test.hud().ballot, nil)
end)

Test.case("each player has one vote, which goes when the player does", function()
  Test.start { map = "showcase", settings = { enabled = true, choices = 2 } }
  local ana, bo = Test.join("ana"), Test.join("bo")
  Test.command(ana, "votemap 1")
  Test.equal(Test.state().ballot, nil)

  Game.finish {}
  Test.step()
  local first, second = table.unpack(labels())
  Test.command(ana, "votemap 1")
  Test.command(ana, "votemap 2")
  Test.command(bo, "votemap " .. second)
  Test.command(bo, "votemap nowhere")
  Test.command(bo, "votemap")
  Test.equal(labels(), { first, second .. " (2)" })
  Test.leave(bo)
  Test.equal(labels(), { first, second .. " (1)" })
end)

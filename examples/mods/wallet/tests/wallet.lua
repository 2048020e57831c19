Test.case("nitro earns a credit, and nobody can spend more than they have", function()
  Test.start { map = "showcase", gametype = "freeroam" }
  local player = Test.join("ana")
  Map.add { kind = "race_pickup", pickupType = "nitro", position = player.vehicle.position }
  Test.step()
  Test.equal(Mods.call("wallet", "add", player, -2), false)
  Test.equal(Mods.call("wallet", "balance", player), 1)
end)

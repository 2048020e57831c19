local function visitRepair(credits)
  Test.start { map = "showcase", gametype = "freeroam" }
  local player = Test.join("ana")
  Mods.call("wallet", "add", player, credits)
  player.vehicle:setHealth(100)
  Map.add { kind = "race_pickup", pickupType = "repair", position = player.vehicle.position }
  Test.step()
  return { player.vehicle.health, Test.hud(player).credits.text }
end

Test.case("a repair is paid for", function()
  Test.equal(visitRepair(3), { 1000, "Credits: 1" })
end)

Test.case("without the credits there is none", function()
  Test.equal(visitRepair(1), { 100, "Credits: 1" })
end)

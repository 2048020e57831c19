Test.case("a nitro pickup fills half of the tank", function()
  Test.start { map = "showcase", gametype = "freeroam" }
  local car = Test.join("ana").vehicle
  Map.add { kind = "race_pickup", pickupType = "nitro", position = car.position }
  Test.step()
  Test.equal(car.nitro, 0.5)
end)

Test.case("sports cars are slower, and trucks are no tougher than the rest", function()
  Test.equal(Data.get("vehicles", "sports").topSpeed, 50)
  Test.equal(Data.get("vehicles", "truck").health, 1000)
end)

Test.case("a spring throws a car into the air", function()
  Test.start { map = "showcase", gametype = "freeroam" }
  local car = Test.join("ana").vehicle
  Map.add { kind = "race_pickup", pickupType = "spring", position = car.position }
  Test.run(1)
  assert(car.position.y > 5)
end)

Test.case("every id from 400 to 611 is a vehicle of its class", function()
  local models = {}
  for id = 400, 611 do
    local model = Data.get("vehicles", id).visual.model
    models[model] = (models[model] or 0) + 1
  end
  Test.equal(models, { car = 144, plane = 13, helicopter = 11, hovercraft = 10, bike = 14, truck = 20 })
  Test.equal({ Data.get("vehicles", "520").drive, Data.get("vehicles", "612") }, { "air", nil })
end)

Test.case("an integer names the vehicle with those digits", function()
  Test.start { map = { elements = { { id = "start", kind = "spawn_point", position = { 0, 0, 0 }, vehicleId = 411 } } } }
  local car = Test.join("ana").vehicle
  Test.equal(car.vehicleId, "411")
  car:change(522)
  Test.equal(car.vehicleId, "522")
end)

local field = require("tests/support/field")

Test.case("every vector that a script reads is a native one", function()
  local player = field.start {
    { id = "list", kind = "jump_pad", position = { 1, 2, 3 }, rotation = { 0, 90, 0 }, target = { 4, 5, 6 } },
    { id = "record", kind = "door", position = { x = 1, y = 2, z = 3 }, slide = { x = 0, y = 2, z = 0 } },
  }
  for i, value in ipairs {
    Map.get("list").position,
    Map.get("list").rotation,
    Map.get("list").target,
    Map.get("record").position,
    Map.get("record").slide,
    Map.getBaked("list").position,
    Map.getBaked("record").size,
    Map.getRender("record").scale,
    Data.get("vehicles", "sedan").size,
    Data.all("vehicles").sedan.seats[1].door,
    player.vehicle.position,
  } do
    Test.equal({ i, type(value) }, { i, "vector" })
  end
  local sum = Map.get("list").position + vector.one
  Test.equal({ sum.x, sum[2], sum["z"] }, { 2, 3, 4 })
  Test.errors(function()
    return sum.length
  end, "a vector has no `length`")
end)

Test.case("data.lua reads vectors too, and can give them back", function()
  assert(Test.write(
    "data.lua",
    [[
    local size = Data.get("vehicles", "sedan").size
    Data.define("vehicles", "wide", { extends = "sedan", size = vector.create(size.x * 2, size[2], size.z) })
    Data.define("vehicles", "copy", Data.get("vehicles", "sedan"))
  ]]
  ))
  field.start()
  Test.near(Data.get("vehicles", "wide").size, { 3.6, 1.4, 4.4 }, 1e-6)
  Test.equal(Data.get("vehicles", "copy"), Data.get("vehicles", "sedan"))
end)

Test.case("a table is described by its contents, and has a number of its own for a name", function()
  local cycle = {}
  cycle.again = cycle
  Test.equal(debug.describe { 1, "two", at = vector.one, [false] = {} }, '{1, "two", [false] = {}, at = (1, 1, 1)}')
  Test.equal(debug.describe(cycle), "{again = {again = {again = {again = {...}}}}}")
  Test.equal(tostring(cycle), tostring(cycle))
  assert(tostring(cycle) ~= tostring {})
end)

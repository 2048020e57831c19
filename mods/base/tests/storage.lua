local field = require("tests/support/field")

Test.case("plain data comes back exactly, as a copy", function()
  field.start {}
  local value =
    { 1.5, false, "\0\255é", { [0.5] = -math.huge, [true] = {} }, at = vector.create(1, 0.1, 3), n = 2 ^ 53 }
  Storage.set("k", value)
  Storage.get("k").n = 0
  Test.equal(Storage.get("k"), value)
  Storage.set("no", false)
  Test.equal(Storage.get("no"), false)
end)

Test.case("each case begins empty, and keys are listed by prefix in order", function()
  field.start {}
  Test.equal(Storage.keys(), {})
  for _, key in ipairs { "b", "a2", "a%", "a1", "a3" } do
    Storage.set(key, 1)
  end
  Storage.delete("a2")
  Storage.set("a3", nil)
  Test.equal({ Storage.keys("a"), Storage.keys("a%"), Storage.keys("c") }, { { "a%", "a1" }, { "a%" }, {} })
end)

Test.case("what cannot be stored is refused, and the old value stays", function()
  local player = field.start {}
  Storage.set("k", 1)
  local circle = {}
  circle[1] = circle
  for _, value in ipairs { { player }, { [player] = 1 }, { print }, circle } do
    Test.errors(function()
      Storage.set("k", value)
    end, "Storage.set: ")
  end
  Test.errors(function()
    Storage.set(("k"):rep(1025), 1)
  end, "at most 1024 bytes")
  Test.equal(Storage.get("k"), 1)
end)

Test.case("a top level may read but not write, so a failed reload leaves no trace", function()
  field.start {}
  Storage.set("k", 1)
  assert(Test.write("main.lua", "State.read = Storage.get('k')"))
  local ok, why = Test.write("main.lua", "Storage.set('k', 2)")
  assert(not ok and why:find("only declares"))
  Test.equal({ Test.state().read, Storage.get("k") }, { 1, 1 })
end)

local yard = require("tests/support/yard")

local function door(fields)
  local element = { id = "door", kind = "door", position = { 0, 1.1, -1 } }
  for key, value in pairs(fields or {}) do
    element[key] = value
  end
  return element
end

Test.case("a door blocks, swings open away from whoever opens it, and shuts again", function()
  local player, own = yard.start { door() }
  yard.hold(player, { forward = 1 }, 1)
  Test.near(own.position.z, -0.6, 0.01)
  Test.equal(own.action, "open")
  yard.tap(player, "use")
  Test.run(0.6)
  Test.near(Map.position("door"), { -0.6, 1.1, -1.6 }, 0.01)
  yard.hold(player, { forward = 1 }, 0.7)
  Test.near(own.position.z, -2.7, 0.01)
  yard.tap(player, "use")
  yard.hold(player, { forward = -1 }, 2)
  Test.near(own.position.z, -1.4, 0.01)
  yard.tap(player, "use")
  Test.run(0.6)
  Test.near(Map.position("door"), { -0.6, 1.1, -0.4 }, 0.01)
  Test.equal({ yard.count("map:opened"), Test.events("map:closed")[1].character }, { 2, own })
end)

Test.case("holding the key is one press", function()
  local player = yard.start { door() }
  yard.hold(player, { use = true }, 2)
  Test.equal({ Map.isOpen("door"), yard.count("map:opened"), yard.count("map:closed") }, { true, 1, 0 })
end)

Test.case("a door can start open or locked, and scripts open and unlock it", function()
  local _, own = yard.start { door { open = true } }
  Test.equal({ World.raycast({ 0, 1, -0.5 }, { 0, 1, -3 }), own.action }, { nil, "close" })
  local player
  player, own = yard.start { door { locked = true } }
  yard.tap(player, "use")
  Test.equal(
    { own.action, Map.isOpen("door"), Map.isLocked("door"), yard.count("map:found_locked") },
    { "locked", false, true, 1 }
  )
  Map.setLocked("door", false)
  yard.tap(player, "use")
  Test.equal(Map.isOpen("door"), true)
  Map.setOpen("door", false)
  Test.run(1)
  Test.equal(World.raycast({ 0, 1, -0.5 }, { 0, 1, -3 }).elementId, "door")
end)

Test.case("an automatic door slides open for whoever comes near, and closes behind them", function()
  local player, own = yard.start { door { position = { 0, 1.1, -6 }, automatic = true, slide = { 0, 2.2, 0 } } }
  yard.hold(player, { forward = 1 }, 3)
  Test.near(Map.position("door"), { 0, 3.3, -6 }, 0.01)
  Test.run(3)
  Test.near(own.position.z, -18, 0.01)
  Test.near(Map.position("door"), { 0, 1.1, -6 }, 0.01)
end)

Test.case("a door waits for someone whom it cannot push aside", function()
  local _, own =
    yard.start { door { position = { -2, 1.1, 0 }, slide = { 2, 0, 0 } }, yard.box("wall", 1, 0, { 1, 3, 4 }) }
  Map.setOpen("door", true)
  Test.run(2)
  Test.near(own.position, { 0.15, 0, 0 }, 0.01)
  Test.near(Map.position("door").x + 0.6, -0.2, 0.1)
end)

Test.case("a container's items are taken one by one while it is open, and then it shuts", function()
  local player, own =
    yard.start { { id = "chest", kind = "container", position = { 0, 0.5, -1.5 }, items = { "cash", "ledger" } } }
  for _, action in ipairs { "open", "take", "take", "close", "open", "close" } do
    Test.equal(own.action, action)
    yard.tap(player, "use")
  end
  Test.equal({ own.bag, Test.events("map:item_consumed")[2].itemId }, { { "cash", "ledger" }, "chest/2" })
  Test.equal({ own:removeFromBag("cash"), own:removeFromBag("cash"), own.bag }, { true, false, { "ledger" } })
end)

Test.case(
  "an item that is taken by the key stays when walked over, and is in reach within 1.5 m and in sight",
  function()
    local player, own = yard.start {
      { id = "note", kind = "item", classname = "cash", position = { 0, 0, -1.6 } },
      yard.box("wall", 0.5, -1.6, { 0.1, 3, 2 }),
    }
    Test.equal(own.action, nil)
    own:setPosition { 1, 0, -1.6 }
    Test.equal(own.action, nil)
    own:setPosition { 0, 0, 0 }
    yard.hold(player, { forward = 1 }, 1)
    Test.equal({ own.bag, own.action }, { {}, "take" })
    yard.tap(player, "use")
    Test.equal({ own.bag, Map.isActive("note") }, { { "cash" }, false })
  end
)

Test.case("the key takes the nearest target, and on a tie an item, a container, a door and a car", function()
  local player, own = yard.start {
    yard.car(2.4, 0.2),
    door { position = { 0, 1.1, -1.05 } },
    { id = "chest", kind = "container", position = { -1.5, 0.5, 0 } },
    { id = "note", kind = "item", classname = "cash", position = { 0, 0, 1 } },
  }
  for _, id in ipairs { "note", "chest", "door" } do
    yard.tap(player, "use")
    local last = Test.events("map:*")[yard.count("map:*")]
    Test.equal(last.itemId or last.elementId, id)
    Map.setEnabled(id, false)
  end
  Test.equal(own.action, "drive")
  Map.setEnabled("chest", true)
  own:setPosition { 0.1, 0, 0 }
  Test.equal(own.action, "drive")
end)

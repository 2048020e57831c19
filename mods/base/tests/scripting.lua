local field = require("tests/support/field")
local errors = Test.errors

Test.case("handlers run in order, and what they cause comes after them", function()
  local _, car = field.start()
  local log = {}
  local function note(text)
    return function()
      table.insert(log, text)
    end
  end
  Events.on("base:a", function()
    Events.emit("base:b")
    car:change("truck")
    table.insert(log, "first " .. car.vehicleId)
  end)
  Events.on("base:a", note("second"))
  Events.on("vehicle:changed", note("changed"))
  Events.on("base:b", note("b"))
  Events.emit("base:a")
  Test.step()
  Test.equal(log, { "first truck", "second", "b", "changed" })
end)

Test.case("filters, patterns, once and off", function()
  local player = field.start()
  local seen = {}
  local function tally(key)
    return function()
      seen[key] = (seen[key] or 0) + 1
    end
  end
  Events.on("base:ping", { colour = "red", who = player }, tally("filtered"))
  Events.on("base:p*", tally("pattern"))
  Events.once("base:ping", tally("once"))
  local ended = Events.on("base:ping", tally("ended"))
  Events.off(ended)
  Events.emit("base:ping", { colour = "red", who = player })
  Events.emit("base:ping", { colour = "red" })
  Events.emit("base:pong", { colour = "red", who = player })
  Test.step()
  Test.equal(seen, { filtered = 1, pattern = 3, once = 1 })
  Test.equal(ended:exists(), false)
end)

Test.case("mistakes are errors that say what was meant", function()
  local player, car = field.start()
  for text, mistake in pairs {
    ["did you mean `map:race_pickup_hit`?"] = function()
      Events.on("map:race_pikup_hit", print)
    end,
    ["did you mean `pickupType`?"] = function()
      Events.on("map:race_pickup_hit", { pickuptype = "x" }, print)
    end,
    ["only under its own name"] = function()
      Events.emit("map:race_pickup_hit", {})
    end,
    ["as in `base:finished`"] = function()
      Events.emit("race:finished")
    end,
    ["the table.f is a function"] = function()
      Events.emit("base:x", { f = print })
    end,
    ["did you mean `position`?"] = function()
      return car.postion
    end,
    ["did you mean `setEnabled`?"] = function()
      Map.setEnable("start", true)
    end,
    ["fields only read"] = function()
      car.health = 5
    end,
    ["write `:` for `.`"] = function()
      car.setHealth(5)
    end,
    ["vehicle:setHealth: expected a finite number, found NaN"] = function()
      car:setHealth(0 / 0)
    end,
    ["expected a vector of finite numbers"] = function()
      car:setPosition { 0, 1 / 0, 0 }
    end,
    ["100 km"] = function()
      car:setPosition { 0, 2e5, 0 }
    end,
    ["unknown vehicle `truk`; did you mean `truck`?"] = function()
      car:change("truk")
    end,
    ["did you mean `vehicleId`?"] = function()
      player:spawn { vehicleID = "bike" }
    end,
    ["`ground` is not a spawn point"] = function()
      player:spawn { spawnPointId = "ground" }
    end,
    ["pickupType: unknown race pickup type `nitr`"] = function()
      Map.add(field.pickup("p", 0, { pickupType = "nitr" }))
    end,
    ["only inside a function given to `Timer.task`"] = function()
      Timer.wait(1)
    end,
    ["readonly"] = function()
      Map.get("start").position.x = 1
    end,
  } do
    errors(mistake, text)
    errors(mistake, "base/tests/scripting.lua:")
  end
  Test.equal(player.vehicle, car)
end)

Test.case("a stale handle still has its id, and is an error otherwise", function()
  local player, car = field.start()
  local byHandle, name = { [car] = "kept" }, nil
  Events.on("player:left", function(e)
    name = e.player.name .. " in a " .. e.player.vehicle.vehicleId
  end)
  Test.equal(byHandle[player.vehicle], "kept")
  Test.leave(player)
  Test.equal({ name, player:exists(), car:exists(), car.id, Players.all() }, { "ana in a sedan", false, false, 1, {} })
  errors(function()
    return car.position
  end, "vehicle 1 no longer exists")
end)

Test.case("timers and tasks run on the nearest tick", function()
  field.start()
  local log = {}
  local function note(text)
    table.insert(log, text .. Game.tick())
  end
  Timer.after(0.26, function()
    note("after")
  end)
  Timer.cancel(Timer.after(0.1, function()
    note("cancelled")
  end))
  local every = Timer.every(0.5, function()
    note("every")
  end)
  Timer.task(function()
    note("task")
    Timer.wait(0.75)
    note("task")
  end)
  Timer.after(1.1, "base:named", { n = 5 })
  Test.run(1.2)
  Timer.cancel(every)
  Test.run(1)
  Test.equal(log, { "task0", "after16", "every30", "task45", "every60" })
  Test.equal(Test.events("base:named"), { { name = "base:named", tick = 66, n = 5 } })
end)

Test.case("buttons are announced as they change", function()
  local player = field.start()
  Test.input(player, { nitro = true })
  Test.step(3)
  Test.input(player, { brake = true })
  Test.step()
  Test.equal(field.ids("player:pressed", "button"), { "nitro", "brake" })
  Test.equal(field.ids("player:released", "button"), { "nitro" })
end)

Test.case("commands get their words, and admin ones are refused to players", function()
  local player = field.start()
  local got
  Commands.add("say", function(who, args)
    got = { who, args }
  end)
  Commands.add("kick", function()
    got = "kicked"
  end, { admin = true })
  Test.command(player, "/say  hello there")
  Test.equal({ Test.command(player, "kick ben") }, { false, "`kick` runs only from the console" })
  Test.equal(got, { player, { "hello", "there" } })
  Test.command(nil, "kick ben")
  Test.equal(got, "kicked")
end)

Test.case("a player's own HUD entry hides the one for all", function()
  local ana = field.start()
  local ben = Test.join("ben")
  Hud.set("score", { text = "all" })
  Hud.set("score", { text = 5, progress = 2, anchor = "topLeft" }, ana)
  Hud.menu(
    "vote",
    { title = "Again?", options = { { label = "Yes", command = "vote yes" }, { "No", "vote no" } } },
    ben
  )
  Test.equal(Test.hud(ana), { score = { kind = "label", text = "5", progress = 1, anchor = "topLeft" } })
  Test.equal({ Test.hud(ben).score.text, Test.hud(ben).vote.options[2].command }, { "all", "vote no" })
  Hud.clear("score")
  Test.equal(Test.hud(ana), {})
end)

Test.case("math.random follows the seed", function()
  local function draws(seed)
    Test.start { seed = seed }
    return { math.random(), math.random(1000000), math.random(-5, -5) }
  end
  Test.equal(draws(1), draws(1))
  assert(draws(1)[1] ~= draws(2)[1])
end)

Test.case("an inline gametype sets gravity and the tick rate", function()
  Test.start { map = field.map(), gametype = { gravity = 2, tickRate = 30 } }
  local car = Vehicles.spawn { vehicleId = "sedan", position = { 0, 100, 0 } }
  Test.run(1)
  Test.equal({ Game.tick(), Game.time(), Game.tickRate() }, { 30, 1, 30 })
  Test.near(car.velocity.y, -2, 0.01)
end)

Test.case("the first result of a match stands", function()
  field.start()
  Game.finish { winner = "ana" }
  Game.finish { winner = "ben" }
  Test.equal(field.ids("game:finished", "result"), { { winner = "ana" } })
end)

Test.case("the assertions can fail", function()
  for text, check in pairs {
    ["at .a[2]: expected 3, found 2"] = function()
      Test.equal({ a = { 1, 2 } }, { a = { 1, 3 } })
    end,
    ["at .b: expected nil, found true"] = function()
      Test.equal({ b = true }, {})
    end,
    ["within 0.1, found 1.2"] = function()
      Test.near(1.2, 1, 0.1)
    end,
    ["found nan"] = function()
      Test.near(0 / 0, 1, 0.1)
    end,
    ["there was none"] = function()
      errors(function() end)
    end,
  } do
    local ok, message = pcall(check)
    assert(not ok and message:find(text, 1, true), message)
  end
end)

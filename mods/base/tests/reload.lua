local field = require("tests/support/field")

local function write(path, text)
  assert(Test.write(path, text))
end

local COUNT_TICKS = 'State.n = State.n or 0; Events.on("game:tick", function() State.n = State.n + 1 end)'

Test.case("after ten reloads a handler runs once, and a deleted one not at all", function()
  field.start()
  for i = 1, 10 do
    write("main.lua", COUNT_TICKS .. " --" .. i)
  end
  Test.step(5)
  Test.equal(Test.state().n, 5)
  write("main.lua", "")
  Test.step(5)
  Test.equal(Test.state().n, 5)
end)

Test.case("good, broken, good", function()
  field.start()
  write("main.lua", COUNT_TICKS)
  local ok, message = Test.write("main.lua", "\nif then")
  assert(not ok and message:find("base/main.lua:2:1: syntax error", 1, true), message)
  ok, message =
    Test.write("main.lua", 'State.n = 100\nTimer.after(0, "base:leak")\nEvents.emit("base:leak")\nerror("half")')
  assert(not ok and message:find("base/main.lua:4:1: half", 1, true), message)
  Test.step(3)
  Test.equal({ Test.state().n, #Test.events("base:leak"), #Test.events("mod:reload_failed") }, { 3, 0, 2 })
  write("main.lua", COUNT_TICKS:gsub("+ 1", "+ 10"))
  Test.step()
  Test.equal(Test.state().n, 13)
end)

Test.case("a counter in State, and a global that two files share, keep counting", function()
  field.start()
  write("lib/count.lua", "return function() State.n = State.n + 1; Shared = Shared + 1; State.shared = Shared end")
  for i = 1, 2 do
    write(
      "main.lua",
      ('State.n = State.n or 5; Shared = %d; local count = require("lib/count"); for _ = 1, 1000 do count() end'):format(
        i
      )
    )
  end
  Test.equal(Test.state(), { n = 2005, shared = 1002 })
end)

Test.case("editing only a helper takes effect", function()
  field.start()
  write("lib/value.lua", "return 1")
  write("main.lua", 'State.value = require("lib/value")')
  write("lib/value.lua", "return 2")
  Test.equal(Test.state().value, 2)
end)

Test.case("State keeps handles, vectors, shared tables and cycles", function()
  local player = field.start()
  write(
    "main.lua",
    [=[
    local shared = { at = vector.create(1, 2, 3) }
    shared.self = shared
    State = { a = shared, b = shared, [Players.all()[1]] = "\0\255" }]=]
  )
  write("main.lua", "State.same = State.a == State.b and State.a.self == State.a")
  local state = Test.state()
  Test.equal({ state.same, state.a.at, state[player] }, { true, vector.create(1, 2, 3), "\0\255" })
end)

Test.case("a function left in State is an error that names its path", function()
  field.start()
  local ok, message = Test.write("main.lua", "State.racers = { { onFinish = print } }")
  assert(not ok and message:find("State.racers[1].onFinish is a function", 1, true), message)
end)

Test.case("what handlers did stays, and what the top level declared goes", function()
  field.start()
  write(
    "main.lua",
    [[
    Timer.after(1, "base:declared")
    Hud.set("declared", { text = "x" })
    Events.on("mod:started", function()
      Timer.after(1, "base:named")
      Timer.after(1, function() Events.emit("base:function") end)
      Hud.set("handled", { text = "x" })
      Map.add { id = "made", kind = "marker", position = { 0, 0, -50 } }
      Map.move("made", { position = { 0, 0, -60 } }, 1)
    end)]]
  )
  Test.run(0.5)
  write("main.lua", "")
  Test.run(1)
  Test.equal(field.ids("base:*", "name"), { "base:named" })
  Test.equal({ Test.hud().declared, Test.hud().handled.text }, { nil, "x" })
  Test.near(Map.position("made"), { 0, 0, -60 })
end)

Test.case("the random stream of handlers carries on", function()
  local function draws(handlers)
    write("main.lua", "")
    field.start()
    for _, handler in ipairs(handlers) do
      write("main.lua", ('math.random(); Events.on("mod:started", function() %s end)'):format(handler))
    end
    return Test.state().last
  end
  local carried = draws { "math.random()", "State.last = math.random()" }
  Test.equal(carried, draws { "math.random(); State.last = math.random()" })
  assert(carried ~= draws { "State.last = math.random()" })
end)

Test.case("a top level draws the same numbers at each reload, and others in another match", function()
  local layout = [[
    Map.add { id = "far", kind = "marker", position = { math.random(1000), 0, math.random() } }
    Events.on("game:tick", function() math.random() end)
  ]]
  write("main.lua", layout)
  Test.start { map = field.map(), seed = 1 }
  local first = Map.position("far")
  for save = 1, 3 do
    Test.step(save)
    write("main.lua", layout .. "-- " .. save)
    Test.equal(Map.position("far"), first)
  end
  Test.start { map = field.map(), seed = 2 }
  assert(Map.position("far") ~= first)
end)

Test.case("a top level may not change the world", function()
  local _, car = field.start()
  local ok, message = Test.write("main.lua", "Vehicles.all()[1]:setHealth(1)")
  assert(not ok and message:find("`mod:started`", 1, true), message)
  assert(message:find("{ reloaded = false }", 1, true), message)
  Test.equal(car.health, 1000)
end)

Test.case("three reloads of a declared pickup are one grant, and its cooldown stays", function()
  local _, car = field.start()
  local function declare(z)
    write(
      "main.lua",
      ('Map.add { id = "n", kind = "race_pickup", pickupType = "nitro", position = { 0, 1, %d } }'):format(z)
    )
  end
  for z = -12, -10 do
    declare(z)
  end
  field.visit(car, -10)
  declare(-50)
  Test.equal({ field.count("map:race_pickup_consumed"), Map.pickupTable(), Map.isActive("n") }, { 1, { "n" }, false })
  Test.run(6)
  Test.equal({ field.ids("map:race_pickup_respawned", "tick"), Map.isActive("n") }, { { 301 }, true })
  field.visit(car, -50)
  Test.equal(field.count("map:race_pickup_consumed"), 2)
end)

Test.case("a vehicle follows its patched definition without stopping", function()
  local player, car = field.start()
  Test.input(player, { forward = 1 })
  Test.run(3)
  car:setNitro(0.5)
  local position, velocity = car.position, car.velocity
  write("data/patch.json", '{ "patch": { "vehicles": { "sedan": { "topSpeed": 70 } } } }')
  Test.equal({ car.velocity, car.nitro }, { velocity, 0.5 })
  Test.near(car.position, position, 0.01)
  Test.run(20)
  Test.near(field.speed(car), 70, 0.5)
end)

Test.case("a player whose next checkpoint is removed goes on to the one after", function()
  local player, car =
    field.start { field.checkpoint("a", -20, "b"), field.checkpoint("b", -40, "c"), field.checkpoint("c", -60) }
  field.visit(car, -20)
  write(
    "main.lua",
    [[
    Map.remove("a"); Map.remove("b")
    Map.add { id = "a", kind = "checkpoint", position = { 0, 1, -20 }, nextCheckpointId = "c" }]]
  )
  Test.equal({ Map.route(), player.nextCheckpointId, player.checkpoints }, { { "a", "c" }, "c", 1 })
end)

Test.case("a handler that throws every tick is reported once, and stops no other", function()
  field.start()
  write("main.lua", 'Events.on("game:tick", function() error("oops") end)\n' .. COUNT_TICKS)
  Test.step(30)
  Test.equal(
    Test.events("mod:error"),
    { { name = "mod:error", tick = 1, mod = "base", message = "base/main.lua:1:1: oops" } }
  )
  Test.equal(Test.state().n, 30)
end)

Test.case("a snapshot can be gone back to, again and again", function()
  Test.start { map = "showcase" }
  local player = Test.join("ana")
  Test.input(player, { forward = 1 })
  Test.run(4.3)
  local snapshot, before = Test.snapshot(), #Test.events("map:*")
  Test.run(5)
  local hash, events = Test.hash(), Test.events("map:*")
  assert(#events > before)
  for _ = 1, 2 do
    Test.restore(snapshot)
    Test.equal({ Game.tick(), #Test.events("map:*") }, { snapshot.tick, before })
    Test.run(5)
    Test.equal({ Test.hash(), Test.events("map:*") }, { hash, events })
  end

  Test.start { map = "showcase" }
  Test.errors(function()
    Test.restore(snapshot)
  end, "before the last `Test.start`")
end)

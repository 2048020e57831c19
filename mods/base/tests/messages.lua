local field = require("tests/support/field")

-- The error of a script whose top level is this text.
local function errorOf(script)
  local ok, message = Test.write("main.lua", script)
  assert(not ok, script .. " works")
  return message
end

local function assertHas(text, ...)
  for _, part in ipairs { ... } do
    assert(text:find(part, 1, true), ("expected %s in: %s"):format(part, text))
  end
end

Test.case("an idiom of another Lua is named, with what to use instead", function()
  field.start()
  for script, parts in pairs {
    ["math.randomseed(os.time())"] = { "`os.time`", "Game.time()" },
    ["local t = os.clock()"] = { "`os.clock`", "Game.time()" },
    ['collectgarbage("count")'] = { "`collectgarbage`", "by itself" },
    ["print(bit.band(5, 3))"] = { "`bit.band`", "bit32.band" },
    ['loadstring("return 1")()'] = { "`loadstring`", "require" },
    ["local now = getTickCount()"] = { "`getTickCount`", "Game.time()" },
    ["for i = 1, 2 do goto skip ::skip:: end"] = { "`goto`", "continue" },
    ["local x = 5 & 3"] = { "`&`", "bit32.band" },
    ["local x = 1 << 3"] = { "`<<`", "lshift" },
    ["if 1 != 2 then end"] = { "`!=`", "~=" },
    ["if 1 =~ 2 then end"] = { "`~=`" },
    ["print(table.unpack(vector.one))"] = { "a vector is no list" },
    ["print(#vector.one)"] = { "a vector is no list" },
    ["local x <const> = 1"] = { "`<const>`" },
    ["print(math.flor(1))"] = { "`math.flor` is nil", "did you mean `floor`?" },
    ["local config = {}; print(config.sound.volume)"] = { "`config.sound` is nil" },
  } do
    assertHas(errorOf("\n" .. script), "main.lua:2:", table.unpack(parts))
  end
end)

Test.case("text in a string or a comment is not taken for an idiom", function()
  field.start()
  local message = errorOf('local s = "a & b" .. .. -- goto')
  assert(not message:find("Luau has no"), message)
end)

Test.case("a local that is nil is not taken for a missing library or a misspelt global", function()
  field.start()
  for name, script in pairs {
    player = "local function f(x, player) return player.name end f()",
    package = "local size, package = 1; print(package.name)",
    task = "for _, task in function(_, i) return not i or nil end do print(task.name) end",
  } do
    local message = errorOf(script)
    assert(message:find("attempt to index nil with 'name' (`" .. name .. "` is nil)", 1, true), message)
  end
end)

Test.case("only a near miss is suggested, and otherwise the valid keys are listed", function()
  local _, car = field.start()
  local message = errorOf('Map.add { kind = "object", position = { 0, 0, 0 }, mass = 5 }')
  assertHas(message, "`mass`", "expected one of", "`movable`")
  assertHas(errorOf('Map.add { kind = "object", position = { 0, 0, 0 }, tag = {} }'), "did you mean `tags`?")

  message = select(
    2,
    pcall(function()
      car:setColor("#ff0000")
    end)
  )
  assertHas(message, "`color` is read-only", "`setHealth`")
  assert(not message:find("did you mean"), message)
end)

Test.case("the error about an authored id that was removed says what to do", function()
  field.start { { id = "zone", kind = "marker", position = { 0, 1, 0 } } }
  Map.remove("zone")
  Test.errors(function()
    Map.add { id = "zone", kind = "marker", position = { 0, 1, 0 } }
  end, "Map.setEnabled")
end)

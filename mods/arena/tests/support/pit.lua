-- Flat ground with a fighter at the origin, facing -Z, under a gametype that does nothing by itself.
local pit = {}

function pit.map(elements)
  return {
    elements = {
      { id = "ground", kind = "object", position = { 0, -0.5, 0 }, scale = { 1000, 1, 1000 } },
      { id = "start", kind = "spawn_point", position = { 0, 0, 0 } },
      table.unpack(elements or {}),
    },
  }
end

function pit.join(name, position)
  local player = Test.join(name)
  player:spawn { position = position }
  return player, player.character, player.inventory
end

function pit.joinAll(...)
  local players = {}
  for i, name in ipairs { ... } do
    players[i] = Test.join(name)
  end
  return table.unpack(players)
end

function pit.result()
  local finished = Test.events("game:finished")[1]
  return finished and finished.result
end

function pit.start(elements, rules, options)
  options = options or {}
  options.map = pit.map(elements)
  options.gametype = {
    body = "fighter",
    gravity = 25,
    respawn = "script",
    itemSpawnRules = rules or { firstDelay = { armor = 0, megaHealth = 0 } },
  }
  Test.start(options)
  return pit.join("ana", { 0, 0, 0 })
end

function pit.item(classname, fields)
  local item = { id = "it", kind = "item", classname = classname, position = { 0, 0, -20 } }
  for key, value in pairs(fields or {}) do
    item[key] = value
  end
  return item
end

-- Stands at a place for one tick, and goes back.
function pit.visit(character, position)
  local from = character.position
  character:setPosition(position or { 0, 0, -20 })
  Test.step()
  character:setPosition(from)
  Test.step()
end

function pit.arm(inventory, ...)
  for _, id in ipairs { ... } do
    inventory:giveWeapon(id)
    inventory:setAmmo(Data.get("weapons", id).ammo, 20)
  end
end

function pit.tap(player, button, input)
  input = input or {}
  input[button] = true
  Test.input(player, input)
  Test.step()
  input[button] = false
  Test.input(player, input)
  Test.step()
end

function pit.count(name)
  return #Test.events(name)
end

-- A target that outlives any hit.
function pit.dummy(position)
  Test.write("data/dummy.json", [[{ "bodies": { "dummy": { "extends": "fighter", "health": 10000 } } }]])
  return Characters.spawn { body = "dummy", position = position }
end

return pit

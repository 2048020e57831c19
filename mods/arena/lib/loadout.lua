-- The kit that each player has chosen: a primary, a secondary and full armor.

local PRIMARIES = { "rlauncher", "voltaic", "electrobolt" }
local SECONDARIES = { "riotgun", "plasmagun", "glauncher", "machinegun" }
local DEFAULT = { "rlauncher", "machinegun" }
local ARMOR = 100
-- The keys 1, 2 and 3 switch weapons, so the picker has the other digits.
local KEYS = { "4", "5", "6", "7", "8", "9", "0" }

---@type table<Player, string[]>
State.loadouts = State.loadouts or {}

local loadout = {}

---@param player Player
function loadout.give(player)
  local kit, inventory = State.loadouts[player] or DEFAULT, player.inventory --[[@as Inventory]]
  for _, id in ipairs(kit) do
    local weapon = Data.get("weapons", id) --[[@as table]]
    inventory:giveWeapon(id)
    if weapon.ammo then
      inventory:setAmmo(weapon.ammo, math.floor(weapon.kitAmmo))
    end
  end
  player.character:setArmor(ARMOR)
end

---Shows the choices. Each keeps the other half of the kit.
---@param player Player
function loadout.showPicker(player)
  local kit, options = State.loadouts[player] or DEFAULT, {}
  for half, ids in ipairs { PRIMARIES, SECONDARIES } do
    for _, id in ipairs(ids) do
      local label = (kit[half] == id and "✓ " or "   ") .. (Data.get("weapons", id).name or id)
      local command = ("loadout %s %s"):format(half == 1 and id or kit[1], half == 2 and id or kit[2])
      table.insert(options, { label = label, command = command, key = KEYS[#options + 1] })
    end
  end
  Hud.menu("loadout", { title = "Loadout for the next round", options = options }, player)
end

function loadout.hidePicker()
  Hud.clear("loadout")
end

---@param isPicking fun(): boolean Whether the picker is showing.
function loadout.addCommand(isPicking)
  local usage = ("loadout %s %s"):format(table.concat(PRIMARIES, "|"), table.concat(SECONDARIES, "|"))
  Commands.add("loadout", function(player, args)
    if not player then
      return
    elseif #args ~= 2 or not table.find(PRIMARIES, args[1]) or not table.find(SECONDARIES, args[2]) then
      return player:notify("Write: " .. usage)
    end
    State.loadouts[player] = args
    player:notify(("From the next round on you have %s and %s"):format(args[1], args[2]))
    if isPicking() then
      loadout.showPicker(player)
    end
  end, { help = "Choose your kit: " .. usage })
end

Events.on("player:left", function(e)
  State.loadouts[e.player] = nil
end)

return loadout

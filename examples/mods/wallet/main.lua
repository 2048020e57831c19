-- Credits are stored by the player's key, which is the same in every match. Other mods reach them only through exports.

---@param player Player
---@return integer
local function balance(player)
  return Storage.get(player.key) or 0
end

---@param player Player
---@param amount integer
---@return boolean done False if the player cannot afford it.
local function add(player, amount)
  local credits = balance(player) + amount
  if credits < 0 then
    return false
  end
  Storage.set(player.key, credits)
  Events.emit("wallet:changed", { player = player, credits = credits })
  return true
end

Events.on("map:race_pickup_consumed", { pickupType = "nitro" }, function(e)
  add(e.player, 1)
end)

Mods.export("balance", balance)
Mods.export("add", add)

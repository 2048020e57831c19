-- The Ledger: a mission in four steps, which everyone in the town shares.

require("lib/life")

local RESTART_SECONDS = 1.5

---@class MissionStep
---@field text string
---@field at string The element that the arrow points to.
---@field event string What ends the step, with a filter and a last condition.
---@field filter table
---@field holds (fun(e: table): boolean)?

---@param e table
---@return boolean
local function isThePrize(e)
  return e.vehicle.elementId == "prize"
end

---@type MissionStep[]
local STEPS = {
  {
    text = "Take the ledger from the chest in the house",
    at = "chest",
    event = "map:item_consumed",
    filter = { classname = "ledger" },
  },
  {
    text = "Pick the lock of the sports car",
    at = "prize",
    event = "vehicle:unlocked",
    filter = {},
    holds = isThePrize,
  },
  {
    text = "Have it resprayed in the green garage",
    at = "respray",
    event = "vehicle:resprayed",
    filter = {},
    holds = isThePrize,
  },
  { text = "Store it in the blue garage", at = "lockup", event = "vehicle:stored", filter = {}, holds = isThePrize },
}

---The numbers of the steps that are done. Doing one early counts, so that the mission cannot get stuck.
---@type table<integer, boolean>
State.done = State.done or {}

Map.add {
  id = "arrow",
  kind = "marker",
  markerType = "arrow",
  position = { 0, 0, 0 },
  collision = false,
  visual = { color = "#ffd34d", spinSpeed = 120 },
}

local function showStep()
  if State.failure then
    Hud.set("mission", { text = "Mission failed: " .. State.failure, anchor = "top", color = "#ff6b62" })
    return
  end
  for number, step in ipairs(STEPS) do
    if not State.done[number] then
      Hud.set("mission", { text = step.text, anchor = "top" })
      local above = Map.position(step.at) + vector.create(0, 5, 0)
      if vector.magnitude(Map.position("arrow") - above) > 0.01 then
        Map.move("arrow", { position = above })
      end
      return
    end
  end
  Hud.set("mission", { text = "Mission passed", anchor = "top", color = "#66ff88" })
  Map.setEnabled("arrow", false)
end

---@param reason string
local function fail(reason)
  if State.failure or State.done[#STEPS] then
    return
  end
  State.failure = reason
  showStep()
  for _, player in ipairs(Players.all()) do
    player:notify("The mission starts again, because " .. reason)
  end
  Events.emit("street:mission_failed", { reason = reason })
  -- A named timer, unlike a function, is still there after a reload.
  Timer.after(RESTART_SECONDS, "street:mission_restarted")
end

---@param number integer
---@param e table
local function complete(number, e)
  -- Storing the car ends the mission, so it counts only as the last step.
  if number == #STEPS and not (State.done[1] and State.done[2] and State.done[3]) then
    return fail("the sports car was stored too early")
  end
  State.done[number] = true
  if number == 1 then
    State.holder = e.character
  end
  showStep()
  if number == #STEPS then
    Events.emit("street:mission_passed", { player = e.player })
  end
end

for number, step in ipairs(STEPS) do
  Events.on(step.event, step.filter, function(e)
    if not State.failure and not State.done[number] and (not step.holds or step.holds(e)) then
      complete(number, e)
    end
  end)
end

-- The car and the ledger can be lost in many ways, so this looks at what has become of them.
Events.on("game:tick", function()
  local prize = Map.entity("prize")
  local holder = State.holder
  if not prize then
    fail("the sports car is gone")
  elseif prize.health == 0 then
    fail("the sports car is wrecked")
  elseif holder and holder:exists() and holder.health == 0 then
    fail("the one who had the ledger died")
  elseif holder and not (holder:exists() and table.find(holder.bag, "ledger")) then
    fail("the ledger is lost")
  end
end)

Events.on("street:mission_restarted", function()
  if State.holder and State.holder:exists() then
    State.holder:removeFromBag("ledger")
  end
  State.holder = nil
  State.failure = nil
  State.done = {}
  -- A new round fills the chest again.
  Game.nextRound()
  Map.setOpen("chest", false)
  local prize = Map.entity("prize")
  if prize then
    prize:destroy()
  end
  Map.setEnabled("prize", false)
  Map.setEnabled("prize", true)
  showStep()
end)

Events.on("mod:started", showStep)

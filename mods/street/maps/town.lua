-- The Ledger: a mission in four steps, which everyone in the town shares.

require("lib/life")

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

for number, step in ipairs(STEPS) do
  Events.on(step.event, step.filter, function(e)
    if not State.done[number] and (not step.holds or step.holds(e)) then
      -- Storing the car ends the mission, so it counts only as the last step.
      State.done[number] = number < #STEPS or (State.done[1] and State.done[2] and State.done[3]) or nil
      showStep()
      if number == #STEPS and State.done[number] then
        Events.emit("street:mission_passed", { player = e.player })
      elseif number == #STEPS then
        Timer.after(1, "street:prize_returned")
      end
    end
  end)
end

-- A car that was stored too early is parked again.
Events.on("street:prize_returned", function()
  State.done[2], State.done[3] = nil, nil
  Map.setEnabled("prize", false)
  Map.setEnabled("prize", true)
  showStep()
end)

Events.on("mod:started", showStep)

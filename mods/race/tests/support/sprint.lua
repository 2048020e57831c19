-- A straight course with three checkpoints, 50 m apart, and two places on the grid.
local sprint = {}

function sprint.start(gametype, settings, extra)
  local elements = {
    { id = "ground", kind = "object", position = { 0, -0.5, 0 }, scale = { 100, 1, 600 } },
    { id = "left", kind = "spawn_point", position = { -3, 0, 0 }, vehicleId = "sedan" },
    { id = "right", kind = "spawn_point", position = { 3, 0, 0 }, vehicleId = "sedan" },
    extra,
  }
  for i = 1, 3 do
    local nextId = i < 3 and "cp" .. i + 1 or nil
    table.insert(elements, {
      id = "cp" .. i,
      kind = "checkpoint",
      position = { 0, 1, -50 * i },
      scale = { 20, 6, 2 },
      nextCheckpointId = nextId,
    })
  end
  Test.start { map = { elements = elements }, gametype = gametype, settings = settings }
  return Test.join("ana"), Test.join("ben")
end

-- Puts a player's vehicle down at each of these checkpoints in turn.
function sprint.pass(player, ...)
  for _, number in ipairs { ... } do
    player.vehicle:setPosition { player.id * 6 - 9, 0.7, -50 * number }
    Test.step()
  end
end

function sprint.result()
  local finished = Test.events("game:finished")[1]
  return finished and finished.result
end

return sprint

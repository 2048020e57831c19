local SECONDS = 2

-- The sweeper's angle follows the match's clock, so a reload does not set it back.
Timer.task(function()
  while true do
    Map.move("sweeper", { rotation = { 0, (Game.time() + SECONDS) * 45, 0 } }, SECONDS)
    Timer.wait(SECONDS)
  end
end)

-- The top level can lay out a map too. Neighbouring blocks slide opposite ways.
for row = 1, 4 do
  local z, side = -80 - 30 * row, row % 2 == 0 and 1 or -1
  local id = Map.add {
    id = "block_" .. row,
    kind = "object",
    movable = true,
    position = { 8 * side, 1.5, z },
    scale = { 8, 3, 2 },
    visual = { color = "#d8423a" },
  }
  Timer.task(function()
    while true do
      side = -side
      Map.move(id, { position = { 8 * side, 1.5, z } }, SECONDS)
      Timer.wait(SECONDS)
    end
  end)
end

-- Random choices for property tests. `math.randomseed` seeds them, and so does the seed of `Test.start`.
local chance = {}

function chance.number(low, high)
  return low + (high - low) * math.random()
end

function chance.pick(list)
  return list[math.random(math.max(#list, 1))]
end

function chance.direction()
  local y = chance.number(-1, 1)
  local around = chance.number(0, 2 * math.pi)
  local radius = math.sqrt(1 - y * y)
  return vector.create(radius * math.cos(around), y, radius * math.sin(around))
end

function chance.rotation()
  return { chance.number(-90, 90), chance.number(-180, 180), chance.number(-180, 180) }
end

return chance

-- GTA's vehicle ids, 400 to 611, each as the vehicle that is nearest to its class.
-- The classes are model-transcribed from the type table of Multi Theft Auto.

local FIRST, LAST = 400, 611

---Every id that is not listed here is a car.
---@type { ids: integer[], definition: table }[]
local classes = {
  {
    ids = { 448, 461, 462, 463, 468, 471, 521, 522, 523, 581, 586 },
    definition = { extends = "bike" },
  },
  {
    ids = { 481, 509, 510 },
    definition = { extends = "bike", mass = 100, topSpeed = 28, acceleration = 10 },
  },
  {
    ids = { 430, 446, 452, 453, 454, 472, 473, 484, 493, 595 },
    definition = { extends = "hovercraft" },
  },
  {
    ids = { 417, 425, 447, 465, 469, 487, 488, 497, 501, 548, 563 },
    definition = { extends = "helicopter" },
  },
  {
    ids = { 460, 464, 476, 511, 512, 513, 519, 520, 539, 553, 577, 592, 593 },
    definition = { extends = "plane" },
  },
  {
    ids = { 406, 444, 556, 557, 573 },
    definition = { extends = "truck", size = { 3, 2.8, 5 }, topSpeed = 38, acceleration = 11 },
  },
  {
    ids = { 435, 449, 450, 537, 538, 569, 570, 584, 590, 591, 606, 607, 608, 610, 611 },
    definition = { extends = "truck" },
  },
}

local definitions = {}
for _, class in ipairs(classes) do
  for _, id in ipairs(class.ids) do
    definitions[id] = class.definition
  end
end

-- Its maps were timed for cars that are quicker than our sedan.
local car = { extends = "sedan", topSpeed = 52, acceleration = 13, grip = 2.2 }

for id = FIRST, LAST do
  Data.define("vehicles", tostring(id), definitions[id] or car)
end

-- Free for all: everyone against everyone.

require("lib/deathmatch") { fewest = 1, most = math.huge, overtime = false }

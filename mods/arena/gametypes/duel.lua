-- A duel: two fight, and the others watch.

require("lib/deathmatch") { fewest = 2, most = 2, overtime = true }

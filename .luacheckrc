-- Mods run on Luau, which is Lua 5.1 with a larger standard library.
stds.luau = {
  read_globals = {
    "bit32",
    "buffer",
    "typeof",
    "utf8",
    "vector",
    debug = { fields = { "describe" } },
    math = { fields = { "clamp", "lerp", "round", "sign" } },
    string = { fields = { "pack", "packsize", "split", "unpack" } },
    table = { fields = { "clear", "clone", "create", "find", "freeze", "move", "pack", "unpack" } },
  },
}
stds.modloom = {
  globals = { "State" },
  read_globals = {
    "Characters",
    "Commands",
    "Data",
    "Events",
    "Game",
    "Gametype",
    "Hud",
    "Map",
    "Mods",
    "Players",
    "Settings",
    "Storage",
    "Timer",
    "Vehicles",
    "World",
  },
}
std = "lua51+luau+modloom"
-- StyLua wraps what can be wrapped.
max_line_length = false
exclude_files = { "target", "scripts/types", "**/node_modules" }

files["**/tests"] = { read_globals = { "Test" } }
files["examples/garden"] = { read_globals = { "Garden" } }
files["scripts"] = { globals = { "debug", "print", "require" } }
files["benches/luanti"] = { std = "luajit", read_globals = { "minetest", "vector", "VoxelArea", "VoxelManip" } }

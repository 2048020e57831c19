//! Names that authors know from elsewhere, and that scripts do not have.

use super::USE_BIT32;

/// Returns what to write in place of a global such as `wait`, or a member such as `os.time`.
pub(super) fn help_for(name: &str) -> Option<&'static str> {
    let help = match name {
        "os.time" => {
            "`Game.time()` gives the match's seconds, and `math.random` is seeded by the \
             match already"
        }
        "os.clock" | "os.date" | "os.difftime" | "tick" | "time" | "getRealTime" => {
            "scripts have no clock; `Game.time()` gives the match's seconds"
        }
        "getTickCount" => "`Game.time()` gives the match's seconds, and `Game.tick()` its ticks",
        "os" | "io" => {
            "scripts cannot reach the system; keep data in `Storage`, and write to the log \
             with `print`"
        }
        "collectgarbage" | "gcinfo" => {
            "garbage is collected by itself; the designer's Usage tab shows a mod's memory"
        }
        "bit" | "bitAnd" | "bitOr" | "bitXor" | "bitNot" => USE_BIT32,
        "load" | "loadstring" | "loadfile" | "dofile" | "package" => {
            "code comes only from the mod's files; use `require(\"lib/name\")`"
        }
        "getfenv" | "setfenv" | "module" | "_ENV" => {
            "a module returns a table; load it with `require(\"lib/name\")`"
        }
        "debug.getinfo" | "debug.info" | "debug.sethook" => {
            "`debug.traceback()` gives the calls that led here"
        }
        "math.mod" => "use `a % b`, or `math.fmod`",
        "math.type" | "math.tointeger" => {
            "every number is a float; use `math.floor`, or test `x % 1 == 0`"
        }
        "string.gfind" => "use `string.gmatch`",
        "wait" | "sleep" | "task.wait" => "use `Timer.wait` inside `Timer.task`",
        "task" | "spawn" | "delay" | "setTimer" | "killTimer" => {
            "use `Timer.after`, `every`, `task` and `cancel`"
        }
        "Vector3" | "vec3" => "use `vector.create(x, y, z)`",
        "addEventHandler" | "removeEventHandler" | "addEvent" | "triggerEvent" => {
            "use `Events.on`, `off` and `emit`"
        }
        "cancelEvent" => "use `e:cancel()` on the handler's event",
        "addCommandHandler" | "bindKey" => "use `Commands.add`, which takes a `key`",
        "outputChatBox" => "use `player:notify`",
        "outputDebugString" | "warn" => "use `print`",
        "createObject" | "createMarker" | "destroyElement" => "use `Map.add` and `Map.remove`",
        "createVehicle" | "createPed" => "use `Vehicles.spawn` and `Characters.spawn`",
        "getElementPosition" | "setElementPosition" => {
            "use `vehicle.position` and `vehicle:setPosition`"
        }
        "getElementData" | "setElementData" => "keep it in `State`, with the handle as the key",
        "source" | "client" => "a handler gets one table, as in `function(e)` with `e.player`",
        "exports" => "use `Mods.call(mod, name, ...)`",
        "Test" => "only the files in `tests` have it",
        "Events" | "Timer" | "Map" | "Game" | "Gametype" | "Players" | "Vehicles"
        | "Characters" | "World" | "Hud" | "Commands" => {
            "`data.lua` has only `Data` and `Mods.has`; do this in `main.lua`"
        }
        "State" | "Settings" | "Storage" => {
            "`data.lua` runs before there is a match; do this in `main.lua`"
        }
        _ => return None,
    };
    Some(help)
}

//! Explains the errors that habits from other Luas and other games cause, where Luau's message does
//! not name the cause.

use super::lexer::{self, Token};
use modloom_content::{Problem, near_miss};

const USE_BIT32: &str = "use `bit32.band`, `bor`, `bxor`, `bnot`, `lshift` and `rshift`";
const USE_GAME_TIME: &str = "scripts have no clock; `Game.time()` gives the match's seconds";
const USE_REQUIRE: &str = "code comes only from the mod's files; use `require(\"lib/name\")`";
const NO_ENVIRONMENTS: &str = "a module returns a table; load it with `require(\"lib/name\")`";

/// Names that scripts often use and do not have, each with what to do instead.
const MISSING: &[(&[&str], &str)] = &[
    (
        &["os.time"],
        "`Game.time()` gives the match's seconds, and `math.random` is seeded by the match already",
    ),
    (
        &[
            "os.clock",
            "os.date",
            "os.difftime",
            "tick",
            "time",
            "getRealTime",
        ],
        USE_GAME_TIME,
    ),
    (
        &["getTickCount"],
        "`Game.time()` gives the match's seconds, and `Game.tick()` its ticks",
    ),
    (
        &["os", "io"],
        "scripts cannot reach the system; keep data in `Storage`, and write to the log with `print`",
    ),
    (
        &["collectgarbage", "gcinfo"],
        "garbage is collected by itself; the designer's Usage tab shows a mod's memory",
    ),
    (&["bit", "bitAnd", "bitOr", "bitXor", "bitNot"], USE_BIT32),
    (
        &["load", "loadstring", "loadfile", "dofile", "package"],
        USE_REQUIRE,
    ),
    (&["getfenv", "setfenv", "module", "_ENV"], NO_ENVIRONMENTS),
    (
        &["debug.getinfo", "debug.info", "debug.sethook"],
        "`debug.traceback()` gives the calls that led here",
    ),
    (&["math.mod"], "use `a % b`, or `math.fmod`"),
    (
        &["math.type", "math.tointeger"],
        "every number is a float; use `math.floor`, or test `x % 1 == 0`",
    ),
    (&["string.gfind"], "use `string.gmatch`"),
    (
        &["wait", "sleep", "task.wait"],
        "use `Timer.wait` inside `Timer.task`",
    ),
    (
        &["task", "spawn", "delay", "setTimer", "killTimer"],
        "use `Timer.after`, `every`, `task` and `cancel`",
    ),
    (&["Vector3", "vec3"], "use `vector.create(x, y, z)`"),
    (
        &[
            "addEventHandler",
            "removeEventHandler",
            "addEvent",
            "triggerEvent",
        ],
        "use `Events.on`, `off` and `emit`",
    ),
    (&["cancelEvent"], "use `e:cancel()` on the handler's event"),
    (
        &["addCommandHandler", "bindKey"],
        "use `Commands.add`, which takes a `key`",
    ),
    (&["outputChatBox"], "use `player:notify`"),
    (&["outputDebugString", "warn"], "use `print`"),
    (
        &["createObject", "createMarker", "destroyElement"],
        "use `Map.add` and `Map.remove`",
    ),
    (
        &["createVehicle", "createPed"],
        "use `Vehicles.spawn` and `Characters.spawn`",
    ),
    (
        &["getElementPosition", "setElementPosition"],
        "use `vehicle.position` and `vehicle:setPosition`",
    ),
    (
        &["getElementData", "setElementData"],
        "keep it in `State`, with the handle as the key",
    ),
    (
        &["source", "client"],
        "a handler gets one table, as in `function(e)` with `e.player`",
    ),
    (&["exports"], "use `Mods.call(mod, name, ...)`"),
    (&["Test"], "only the files in `tests` have it"),
    (
        &[
            "Events",
            "Timer",
            "Map",
            "Game",
            "Gametype",
            "Players",
            "Vehicles",
            "Characters",
            "World",
            "Hud",
            "Commands",
        ],
        "`data.lua` has only `Data` and `Mods.has`; do this in `main.lua`",
    ),
    (
        &["State", "Settings", "Storage"],
        "`data.lua` runs before there is a match; do this in `main.lua`",
    ),
];

/// Syntax that Luau lacks, as the tokens that it begins with, each with what to do instead.
const FOREIGN: &[(&[&str], &str)] = &[
    (&["goto"], "use `continue`, `break` or `return`"),
    (&["&", "|", "~", "<<", ">>"], USE_BIT32),
    (&["&&"], "use `and`"),
    (&["||"], "use `or`"),
    (&["!"], "use `not`"),
    (&["!="], "use `~=`"),
    (&["++"], "use `+= 1`"),
    (&["/*"], "a comment is `--[[ like this ]]`"),
];

/// The cause of a syntax error on a line, if the line has syntax that Luau lacks.
pub(crate) fn syntax(line: &str) -> Option<Problem> {
    let tokens: Vec<Token<'_>> = lexer::tokens(line).collect();
    let texts: Vec<&str> = tokens.iter().map(|token| token.text).collect();
    let lacks =
        |what: &str, help: &str| Some(Problem::new(format!("Luau has no {what}")).with_help(help));
    for at in 0..texts.len() {
        match texts[at..] {
            ["::", _, "::", ..] => return lacks("`goto` and no labels", FOREIGN[0].1),
            ["<", word @ ("const" | "close"), ">", ..] => {
                return lacks(&format!("`<{word}>`"), "leave it out");
            }
            ["=", "~", ..] | ["~", "=", ..] => {
                return lacks("such operator", "write `~=` for \"is not equal\"");
            }
            ["//", ..] if at == 0 => return lacks("`//` comments", "a comment begins with `--`"),
            _ => {}
        }
        if let Some((_, help)) = FOREIGN
            .iter()
            .find(|(starts, _)| starts.contains(&texts[at]))
        {
            return lacks(&format!("`{}`", texts[at]), help);
        }
    }
    None
}

/// The cause of an error about nil on a line. `members` lists the globals, or the members of one of
/// them.
pub(crate) fn runtime(
    message: &str,
    line: &str,
    members: impl Fn(Option<&str>) -> Vec<String>,
    is_local: impl Fn(&str) -> bool,
) -> Option<Problem> {
    if message.contains("table expected, got vector") || message.contains("length of a vector") {
        return Some(
            Problem::new(message).with_help("a vector is no list; read `v.x`, `v.y` and `v.z`"),
        );
    }
    let key = message
        .strip_prefix("attempt to index nil with '")
        .map(|rest| rest.trim_end_matches('\''));
    if key.is_none() && message != "attempt to call a nil value" {
        return None;
    }
    let is_defined = |path: &[&str]| match path {
        [name] => members(None).iter().any(|own| own == name),
        [table, name] => members(Some(table)).iter().any(|own| own == name),
        _ => false,
    };
    let mut suspects = match key {
        Some(key) => paths_indexed_with(line, key),
        None => paths_called(line),
    };
    suspects.retain(|path| is_local(path[0]) || !is_defined(path));
    suspects.dedup();

    for path in suspects.iter().filter(|path| !is_local(path[0])) {
        let nil = path.join(".");
        let whole = key.map_or(nil.clone(), |key| format!("{nil}.{key}"));
        let help_for = |name: &str| {
            MISSING
                .iter()
                .find(|(names, _)| names.contains(&name))
                .map(|(_, help)| *help)
        };
        if let Some(help) = help_for(&whole).or(help_for(&nil)) {
            return Some(Problem::new(format!("`{whole}` is nil here")).with_help(help));
        }
    }
    let [path] = &suspects[..] else { return None };
    let (name, table) = path.split_last()?;
    let known = if table.len() <= 1 && !is_local(path[0]) {
        members(table.first().copied())
    } else {
        Vec::new()
    };
    let guess = near_miss(name, &known)
        .map(|meant| format!("; did you mean `{meant}`?"))
        .unwrap_or_default();
    Some(Problem::new(message).with_help(format!("`{}` is nil{guess}", path.join("."))))
}

/// The names that are joined by dots and end at the token `last`. What follows a call or an index
/// has no such path.
fn path_ending_at<'a>(tokens: &[Token<'a>], last: usize) -> Option<Vec<&'a str>> {
    let mut path = Vec::new();
    let mut rest = &tokens[..=last];
    loop {
        let (word, before) = rest.split_last().filter(|(word, _)| word.is_word())?;
        path.insert(0, word.text);
        match before.split_last() {
            Some((dot, before)) if dot.text == "." => rest = before,
            Some((other, _)) if [":", "function"].contains(&other.text) => return None,
            _ => return Some(path),
        }
    }
}

fn paths_indexed_with<'a>(line: &'a str, key: &str) -> Vec<Vec<&'a str>> {
    let tokens: Vec<Token<'a>> = lexer::tokens(line).collect();
    let mut paths = Vec::new();
    for (at, three) in tokens.windows(3).enumerate() {
        if [".", ":"].contains(&three[1].text) && three[2].text == key {
            paths.extend(path_ending_at(&tokens, at));
        }
    }
    paths
}

fn paths_called(line: &str) -> Vec<Vec<&str>> {
    const KEYWORDS: [&str; 13] = [
        "and", "do", "else", "elseif", "function", "if", "in", "not", "or", "return", "then",
        "until", "while",
    ];
    let tokens: Vec<Token<'_>> = lexer::tokens(line).collect();
    let mut paths = Vec::new();
    for (at, two) in tokens.windows(2).enumerate() {
        if two[1].opens_arguments() && !KEYWORDS.contains(&two[0].text) {
            paths.extend(path_ending_at(&tokens, at));
        }
    }
    paths
}

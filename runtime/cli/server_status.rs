//! Formatting a dedicated server's status as lines of text, for `modloom console`.

use serde_json::Value;

use crate::output::unquoted;

const COLUMN_WIDTH: usize = 16;
const BYTES_PER_KIB: u64 = 1_024;
/// The fields that identify a player, or the target of a ban.
const IDENTITY: &[&str] = &["name", "key", "address"];

/// Lists the rooms, then the server's problems, and then the errors of each room.
pub fn room_lines(status: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for room in items(status, "rooms") {
        let description = columns(room, &["name", "map", "gametype"]);
        let players = items(room, "players").len();
        let max_players = &room["maxPlayers"];
        lines.push(format!("{description} {players} of {max_players} players"));
    }
    for problem in items(status, "problems") {
        lines.push(problem_line(problem));
    }
    for room in items(status, "rooms") {
        for error in items(room, "errors") {
            lines.push(problem_line(error));
        }
    }
    lines
}

fn problem_line(problem: &Value) -> String {
    format!("problem: {}", text_or_dash(problem))
}

/// Lists the players of each room, and then those who have left.
pub fn player_lines(status: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for room in items(status, "rooms") {
        let room_name = columns(room, &["name"]);
        for player in items(room, "players") {
            let identity = columns(player, IDENTITY);
            let tab = text_or_dash(&player["tab"]);
            lines.push(format!("{room_name} {identity} tab {tab}"));
        }
    }
    for player in items(status, "recentPlayers") {
        let identity = columns(player, IDENTITY);
        lines.push(format!("{:<COLUMN_WIDTH$} {identity}", "(has left)"));
    }
    lines
}

pub fn ban_lines(status: &Value) -> Vec<String> {
    items(status, "bans")
        .iter()
        .map(|ban| columns(ban, IDENTITY))
        .collect()
}

/// Lists the mods. Each is followed by its usage in every room that runs it.
pub fn mod_lines(status: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for package in items(status, "mods") {
        let description = columns(package, &["name", "version"]);
        let state = text_or_dash(&package["state"]);
        lines.push(format!("{description} {state}"));
        for room in items(status, "rooms") {
            for usage in items(room, "mods") {
                if usage["name"] == package["name"] {
                    lines.extend(usage_lines(room, usage));
                }
            }
        }
    }
    lines
}

/// Lists one mod's fuel, memory and errors in one room.
fn usage_lines(room: &Value, usage: &Value) -> Vec<String> {
    let room_name = text_or_dash(&room["name"]);
    let fuel = &usage["fuelPerTick"];
    let memory = usage["memory"].as_u64().unwrap_or(0) / BYTES_PER_KIB;
    let is_suspended = usage["suspended"] == true;
    let state = if is_suspended { ", suspended" } else { "" };
    let mut lines = vec![format!(
        "  in {room_name}: {fuel} fuel a tick, {memory} KiB{state}"
    )];
    for error in items(usage, "errors") {
        let message = text_or_dash(&error[0]);
        let times = &error[1];
        lines.push(format!("    {times} times: {message}"));
    }
    lines
}

/// Returns the items of the array under `key`. A missing array counts as empty.
fn items<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    match object[key].as_array() {
        Some(items) => items,
        None => &[],
    }
}

fn text_or_dash(value: &Value) -> String {
    if value.is_null() {
        "-".into()
    } else {
        unquoted(value)
    }
}

/// Formats the values under `keys` as columns of equal width.
fn columns(object: &Value, keys: &[&str]) -> String {
    let cells: Vec<String> = keys
        .iter()
        .map(|key| format!("{:<COLUMN_WIDTH$}", text_or_dash(&object[key])))
        .collect();
    cells.join(" ")
}

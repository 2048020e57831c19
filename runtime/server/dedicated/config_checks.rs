//! Checking the values in a config file. Each problem carries the path of its key.

use std::ops::RangeInclusive;

use super::config::{BudgetConfig, Config, RecordingsConfig, RoomConfig, parse_network};
use modloom_host::content::{Problem, within};

const MAX_ROOMS: usize = 256;
const MAX_ROOM_NAME_CHARACTERS: usize = 40;

pub fn config_problems(config: &Config) -> Vec<Problem> {
    let mut problems = Vec::new();
    for problem in budget_problems(&config.budget) {
        problems.push(problem.at("budget"));
    }
    check_range(
        &mut problems,
        "connections",
        config.connections as f64,
        8.0..=1e6,
    );
    check_range(
        &mut problems,
        "connectionsPerAddress",
        config.connections_per_address as f64,
        8.0..=1e6,
    );
    for problem in recordings_problems(&config.recordings) {
        problems.push(problem.at("recordings"));
    }
    for (index, proxy) in config.trusted_proxies.iter().enumerate() {
        if parse_network(proxy).is_none() {
            let problem = Problem::new(format!("`{proxy}` is neither an address nor a network"))
                .with_help("write it as `10.0.0.5` or `172.16.0.0/12`");
            problems.push(problem.at(index).at("trustedProxies"));
        }
    }
    if !(1..=MAX_ROOMS).contains(&config.rooms.len()) {
        let message = format!("a server has from 1 to {MAX_ROOMS} rooms");
        problems.push(Problem::new(message).at("rooms"));
    }
    for (index, room) in config.rooms.iter().enumerate() {
        for problem in room_problems(room, &config.rooms[..index]) {
            problems.push(problem.at(index).at("rooms"));
        }
    }
    problems
}

fn budget_problems(budget: &BudgetConfig) -> Vec<Problem> {
    let mut problems = Vec::new();
    check_range(&mut problems, "fuel", budget.fuel.into(), 1e3..=1e8);
    check_range(&mut problems, "memory", budget.memory as f64, 1.0..=4_096.0);
    check_range(
        &mut problems,
        "storage",
        budget.storage as f64,
        0.0..=4_096.0,
    );
    check_range(
        &mut problems,
        "roomMemory",
        budget.room_memory as f64,
        16.0..=65_536.0,
    );
    problems
}

fn recordings_problems(recordings: &RecordingsConfig) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(size) = recordings.max_size {
        check_range(&mut problems, "maxSize", size, 0.0..=1e9);
    }
    if let Some(size) = recordings.keep_free {
        check_range(&mut problems, "keepFree", size, 0.0..=1e9);
    }
    problems
}

fn room_problems(room: &RoomConfig, earlier_rooms: &[RoomConfig]) -> Vec<Problem> {
    let mut problems = Vec::new();
    if !is_valid_room_name(&room.name) {
        let message = format!(
            "a room's name has up to {MAX_ROOM_NAME_CHARACTERS} letters, digits, `-` and `_`"
        );
        problems.push(Problem::new(message).at("name"));
    }
    if earlier_rooms.iter().any(|other| other.name == room.name) {
        let message = format!("two rooms are called `{}`", room.name);
        problems.push(Problem::new(message).at("name"));
    }
    if room.disables("base") {
        problems.push(Problem::new("every mod needs `base`").at("disabledMods"));
    }
    check_range(
        &mut problems,
        "maxPlayers",
        room.max_players as f64,
        1.0..=4_096.0,
    );
    check_range(&mut problems, "bots", room.bots as f64, 0.0..=4_096.0);
    check_range(
        &mut problems,
        "intermission",
        room.intermission,
        0.0..=3_600.0,
    );
    for (index, entry) in room.rotation.iter().enumerate() {
        if let Some(seconds) = entry.seconds
            && let Some(problem) = range_problem("seconds", seconds, 0.1..=1e6)
        {
            problems.push(problem.at(index).at("rotation"));
        }
    }
    problems
}

fn is_valid_room_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    (1..=MAX_ROOM_NAME_CHARACTERS).contains(&name.chars().count()) && name.chars().all(is_allowed)
}

/// Adds a problem if the value of `key` is outside `range`.
fn check_range(
    problems: &mut Vec<Problem>,
    key: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
) {
    if let Some(problem) = range_problem(key, value, range) {
        problems.push(problem);
    }
}

fn range_problem(key: &'static str, value: f64, range: RangeInclusive<f64>) -> Option<Problem> {
    match within(&format!("`{key}`"), value, range) {
        Ok(()) => None,
        Err(problem) => Some(problem.at(key)),
    }
}

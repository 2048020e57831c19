//! Formatting the outcome of `modloom run`, as JSON or as text.

use hdrhistogram::Histogram;
use modloom::Match;
use serde_json::{Value, json};

use crate::output::{pluralize, sanitize, unquoted};

/// Returns the document that `--json` prints. The tick times are in nanoseconds.
pub fn to_json(game: &Match, tick_times: &Histogram<u64>) -> Value {
    let mean = to_microseconds(tick_times.mean());
    let p99 = to_microseconds(tick_times.value_at_quantile(0.99) as f64);
    json!({
        "ticks": game.world().tick(),
        "hash": format!("{:016x}", game.world().hash()),
        "result": game.result().map(modloom::Value::to_json),
        "events": game.event_counts(),
        "scriptErrors": game.script_errors(),
        "tickMicros": { "mean": mean, "p99": p99 },
    })
}

/// Converts nanoseconds to microseconds with two decimal places.
fn to_microseconds(nanoseconds: f64) -> f64 {
    (nanoseconds / 10.0).round() / 100.0
}

/// Returns the match's result, if it has one, and a last line that says how the match ended.
pub fn to_text(game: &Match) -> String {
    let mut lines = Vec::new();
    let mut ending = "stopped";
    if let Some(result) = game.result() {
        lines = result_lines(&result.to_json());
        ending = "finished";
    }
    let world = game.world();
    let time = format_time(world.tick().0 as f64 / f64::from(world.tick_rate()));
    let ticks = pluralize(world.tick().0 as usize, "tick");
    let hash = world.hash();
    lines.push(format!("{ending} after {time} ({ticks}), hash {hash:016x}"));
    lines.join("\n")
}

/// Lists the standings. A result without standings is shown as JSON.
fn result_lines(result: &Value) -> Vec<String> {
    match result["standings"].as_array() {
        Some(standings) => standings.iter().map(standing_line).collect(),
        None => vec![format!("result: {result}")],
    }
}

/// Formats one entry of the standings. An entry that lacks a rank or a name is shown as it is.
fn standing_line(entry: &Value) -> String {
    let (Some(rank), Some(name)) = (entry.get("rank"), entry.get("name")) else {
        return safe_text(entry);
    };
    let mut details = Vec::new();
    if let Some(seconds) = entry["time"].as_f64() {
        details.push(format_time(seconds));
    }
    for key in ["score", "note"] {
        if let Some(value) = entry.get(key) {
            details.push(safe_text(value));
        }
    }
    format!(
        "{:>3}. {:<16} {}",
        safe_text(rank),
        safe_text(name),
        details.join("  ")
    )
}

fn safe_text(value: &Value) -> String {
    sanitize(&unquoted(value))
}

/// Formats a time as minutes, seconds and hundredths, such as `1:02.35`.
fn format_time(seconds: f64) -> String {
    let total_hundredths = (seconds * 100.0).round() as u64;
    let total_seconds = total_hundredths / 100;
    let minutes = total_seconds / 60;
    let seconds = total_seconds % 60;
    let hundredths = total_hundredths % 100;
    format!("{minutes}:{seconds:02}.{hundredths:02}")
}

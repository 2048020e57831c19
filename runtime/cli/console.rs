//! `modloom console`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use modloom::Diagnostic;
use modloom::server::{Order, Remote};
use serde_json::Value;

use crate::options::DataOptions;
use crate::output::{Failure, Outcome, log, plain, say};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    data: DataOptions,
    /// What to do. Without it, commands are read from standard input, one to a line
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Parser)]
#[command(multicall = true)]
struct Line {
    #[command(subcommand)]
    action: Action,
}

#[derive(Clone, Subcommand)]
enum Action {
    /// List the rooms, and every problem
    #[command(alias = "status")]
    Rooms,
    /// List the players who are here and those who have left, with their keys and addresses
    Players,
    /// List the mods, with their fuel, memory and errors in each room
    Mods,
    /// List the bans
    Bans,
    /// Send a player away, by name, key or tab
    Kick {
        #[arg(required = true)]
        player: Vec<String>,
    },
    /// Keep out a player who is here or has left, by name or key, or an address
    Ban {
        #[arg(required = true)]
        player: Vec<String>,
    },
    /// End the bans on a name, a key or an address
    Unban {
        #[arg(required = true)]
        player: Vec<String>,
    },
    /// Begin a match on a map at once
    Map {
        map: String,
        gametype: Option<String>,
        /// The room [default: the first]
        #[arg(long)]
        room: Option<String>,
    },
    /// Let a mod play again
    Enable { name: String },
    /// Take a mod out of every room
    Disable { name: String },
    /// Run a command that a mod offers
    Run {
        /// The room [default: the first]
        #[arg(long)]
        room: Option<String>,
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        line: Vec<String>,
    },
    /// Copy the mods' storage to a file while the server runs
    Backup { file: PathBuf },
    /// Stop the server
    Stop,
    /// Leave the console. The server goes on
    #[command(alias = "exit")]
    Quit,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let server = Remote::find(&arguments.data.data).map_err(Diagnostic::error)?;
    if let Some(action) = &arguments.action {
        return act(&server, action.clone());
    }
    if io::stdin().is_terminal() {
        log("`help` lists the commands, and `quit` leaves");
    }
    let mut succeeded = true;
    for line in io::stdin()
        .lines()
        .map_while(Result::ok)
        .filter(|line| !line.trim().is_empty())
    {
        succeeded &= match Line::try_parse_from(words(&line)) {
            Ok(Line {
                action: Action::Quit,
            }) => break,
            Ok(Line { action }) => act(&server, action).map_err(Failure::report).is_ok(),
            Err(error) => error.print().is_ok() && !error.use_stderr(),
        };
    }
    Failure::unless(succeeded)
}

/// The words of a line. All that follows `backup` is one path, which may have spaces.
fn words(line: &str) -> Vec<&str> {
    match line.trim().split_once(char::is_whitespace) {
        Some(("backup", path)) => vec!["backup", path.trim().trim_matches(['"', '\''])],
        _ => line.split_whitespace().collect(),
    }
}

fn act(server: &Remote, action: Action) -> Outcome {
    let show = |lines: fn(&Value) -> Vec<String>| {
        lines(&server.status().map_err(Diagnostic::error)?)
            .iter()
            .try_for_each(|line| say(plain(line)))
    };
    let order = match action {
        Action::Rooms => return show(rooms),
        Action::Players => return show(players),
        Action::Mods => return show(mods),
        Action::Bans => {
            return show(|status| {
                each(status, "bans")
                    .map(|ban| cells(ban, &["name", "key", "address"]))
                    .collect()
            });
        }
        Action::Kick { player } => Order::Kick {
            player: player.join(" "),
        },
        Action::Ban { player } => Order::Ban {
            player: player.join(" "),
        },
        Action::Unban { player } => Order::Unban {
            player: player.join(" "),
        },
        Action::Map {
            map,
            gametype,
            room,
        } => Order::Map {
            room,
            map,
            gametype,
        },
        Action::Enable { name } => Order::Enable { name },
        Action::Disable { name } => Order::Disable { name },
        Action::Run { room, line } => Order::Run {
            room,
            line: line.join(" "),
        },
        Action::Stop => Order::Stop,
        Action::Backup { file } => {
            server.backup(&file).map_err(Diagnostic::error)?;
            return say(format!("wrote {}", file.display()));
        }
        Action::Quit => return Ok(()),
    };
    server
        .order(&order)
        .map_err(|refusal| Diagnostic::error(plain(&refusal)))?;
    say("done")
}

fn each<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[key].as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    if value.is_null() {
        "-".into()
    } else {
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from)
    }
}

fn cells(value: &Value, keys: &[&str]) -> String {
    keys.iter()
        .map(|key| format!("{:<16}", text(&value[key])))
        .collect::<Vec<_>>()
        .join(" ")
}

fn rooms(status: &Value) -> Vec<String> {
    let room = |it: &Value| {
        format!(
            "{} {} of {} players",
            cells(it, &["name", "map", "gametype"]),
            each(it, "players").count(),
            it["maxPlayers"]
        )
    };
    let problems =
        each(status, "problems").chain(each(status, "rooms").flat_map(|room| each(room, "errors")));
    each(status, "rooms")
        .map(room)
        .chain(problems.map(|problem| format!("problem: {}", text(problem))))
        .collect()
}

fn players(status: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for room in each(status, "rooms") {
        for player in each(room, "players") {
            let about = cells(player, &["name", "key", "address"]);
            lines.push(format!(
                "{} {about} tab {}",
                cells(room, &["name"]),
                text(&player["tab"])
            ));
        }
    }
    for player in each(status, "recentPlayers") {
        lines.push(format!(
            "{:<16} {}",
            "(has left)",
            cells(player, &["name", "key", "address"])
        ));
    }
    lines
}

fn mods(status: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for own in each(status, "mods") {
        lines.push(format!(
            "{} {}",
            cells(own, &["name", "version"]),
            text(&own["state"])
        ));
        for (room, usage) in each(status, "rooms")
            .flat_map(|room| each(room, "mods").map(move |usage| (room, usage)))
        {
            if usage["name"] == own["name"] {
                let (memory, suspended) = (
                    usage["memory"].as_u64().unwrap_or(0) / 1_024,
                    usage["suspended"] == true,
                );
                let state = if suspended { ", suspended" } else { "" };
                lines.push(format!(
                    "  in {}: {} fuel a tick, {memory} KiB{state}",
                    text(&room["name"]),
                    usage["fuelPerTick"]
                ));
                lines.extend(
                    each(usage, "errors")
                        .map(|error| format!("    {} times: {}", error[1], text(&error[0]))),
                );
            }
        }
    }
    lines
}

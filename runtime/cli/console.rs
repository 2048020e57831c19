//! The `modloom console` command.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use modloom::Diagnostic;
use modloom::server::{Order, Remote};

use crate::options::DataOptions;
use crate::output::{Outcome, log, outcome_from, sanitize, say};
use crate::server_status;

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
struct ConsoleLine {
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
    match &arguments.action {
        Some(action) => execute(&server, action.clone()),
        None => execute_standard_input(&server),
    }
}

/// Runs one command for each line, and goes on after a failure. It fails if any command has failed.
fn execute_standard_input(server: &Remote) -> Outcome {
    if io::stdin().is_terminal() {
        log("`help` lists the commands, and `quit` leaves");
    }
    let mut succeeded = true;
    for line in io::stdin().lines() {
        let line = line
            .map_err(|cause| Diagnostic::error(format!("cannot read standard input: {cause}")))?;
        if line.trim().is_empty() {
            continue;
        }
        let action = match ConsoleLine::try_parse_from(split_words(&line)) {
            Ok(parsed) => parsed.action,
            Err(error) => {
                // clap also returns the text of `help` as an error, which goes to standard output.
                let was_printed = error.print().is_ok();
                if !was_printed || error.use_stderr() {
                    succeeded = false;
                }
                continue;
            }
        };
        if matches!(action, Action::Quit) {
            break;
        }
        if let Err(failure) = execute(server, action) {
            failure.report();
            succeeded = false;
        }
    }
    outcome_from(succeeded)
}

/// Splits a line into words. All that follows `backup` is one path, which may have spaces.
fn split_words(line: &str) -> Vec<&str> {
    match line.trim().split_once(char::is_whitespace) {
        Some(("backup", path)) => vec!["backup", path.trim().trim_matches(['"', '\''])],
        _ => line.split_whitespace().collect(),
    }
}

fn execute(server: &Remote, action: Action) -> Outcome {
    match action {
        Action::Rooms => print_status(server, server_status::room_lines),
        Action::Players => print_status(server, server_status::player_lines),
        Action::Mods => print_status(server, server_status::mod_lines),
        Action::Bans => print_status(server, server_status::ban_lines),
        Action::Kick { player } => {
            let player = player.join(" ");
            send_order(server, &Order::Kick { player })
        }
        Action::Ban { player } => {
            let player = player.join(" ");
            send_order(server, &Order::Ban { player })
        }
        Action::Unban { player } => {
            let player = player.join(" ");
            send_order(server, &Order::Unban { player })
        }
        Action::Map {
            map,
            gametype,
            room,
        } => {
            let order = Order::Map {
                room,
                map,
                gametype,
            };
            send_order(server, &order)
        }
        Action::Enable { name } => send_order(server, &Order::Enable { name }),
        Action::Disable { name } => send_order(server, &Order::Disable { name }),
        Action::Run { room, line } => {
            let line = line.join(" ");
            send_order(server, &Order::Run { room, line })
        }
        Action::Stop => send_order(server, &Order::Stop),
        Action::Backup { file } => {
            server.backup(&file).map_err(Diagnostic::error)?;
            say(format!("wrote {}", file.display()))
        }
        Action::Quit => Ok(()),
    }
}

/// Fetches the server's status, and prints the lines that `to_lines` makes of it.
fn print_status(server: &Remote, to_lines: fn(&serde_json::Value) -> Vec<String>) -> Outcome {
    let status = server.status().map_err(Diagnostic::error)?;
    for line in to_lines(&status) {
        say(sanitize(&line))?;
    }
    Ok(())
}

fn send_order(server: &Remote, order: &Order) -> Outcome {
    server
        .order(order)
        .map_err(|refusal| Diagnostic::error(sanitize(&refusal)))?;
    say("done")
}

//! The `modloom serve` command.

use std::io::{self, IsTerminal};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use modloom::Diagnostic;
use modloom::server::Dedicated;

use crate::options::{
    DEFAULT_PORT, DataOptions, MAX_PLAYERS, MatchOptions, ModOptions, parse_existing_path,
    parse_seconds,
};
use crate::output::{Outcome, say};

#[derive(Args)]
pub struct Arguments {
    /// The config file. Edits to it apply at once [default: ./server.json, if it is there]
    #[arg(long, value_name = "FILE", env = "MODLOOM_CONFIG", value_parser = parse_existing_path)]
    config: Option<PathBuf>,
    /// The address to listen on, with or without a port [default: 0.0.0.0:4650]
    #[arg(long, value_name = "ADDRESS", env = "MODLOOM_BIND", value_parser = parse_address)]
    bind: Option<SocketAddr>,
    #[command(flatten)]
    data: DataOptions,
    /// What players must give to join
    #[arg(long, env = "MODLOOM_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// Whether every match is recorded
    #[arg(
        long,
        env = "MODLOOM_RECORD",
        value_name = "BOOL",
        num_args = 0..=1,
        default_missing_value = "true",
        value_parser = BoolishValueParser::new()
    )]
    record: Option<bool>,
    /// How many people each room takes
    #[arg(
        long,
        value_name = "N",
        env = "MODLOOM_MAX_PLAYERS",
        value_parser = clap::value_parser!(u16).range(1..=MAX_PLAYERS)
    )]
    max_players: Option<u16>,
    /// How many bots join each match
    #[arg(
        long,
        value_name = "N",
        env = "MODLOOM_BOTS",
        value_parser = clap::value_parser!(u16).range(..=MAX_PLAYERS)
    )]
    bots: Option<u16>,
    /// Stop once there have been players or an allocation by Agones, and then no player for this
    /// long
    #[arg(
        long,
        value_name = "SECONDS",
        env = "MODLOOM_STOP_WHEN_EMPTY",
        value_parser = parse_seconds
    )]
    stop_when_empty: Option<f64>,
    /// The form of the log [default: text on a terminal, and otherwise json]
    #[arg(long, env = "MODLOOM_LOG")]
    log: Option<LogFormat>,
    /// The REST port of the Agones sidecar
    #[arg(long, value_name = "PORT", env = "AGONES_SDK_HTTP_PORT")]
    agones_port: Option<u16>,
    #[command(flatten)]
    options: MatchOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

/// Parses an address with or without a port.
fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    if let Ok(address) = text.parse::<SocketAddr>() {
        return Ok(address);
    }
    if let Ok(address) = text.parse::<IpAddr>() {
        return Ok(SocketAddr::new(address, DEFAULT_PORT));
    }
    Err("expected an address such as 0.0.0.0, 127.0.0.1:8080 or [::]:4650")
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    start_logging(arguments.log);
    let serving = configure_server(arguments, mods)?.start()?;

    let url = format!("http://{}/", serving.address());
    let token_file = arguments.data.data.join("admin-token");
    tracing::info!(
        lobby = url,
        admin = format!("{url}admin"),
        tokenFile = %token_file.display(),
        "serving"
    );
    // The address is also in the log, and the server must run even without standard output.
    say(url).ok();
    serving.wait()?;
    Ok(())
}

fn start_logging(format: Option<LogFormat>) {
    let format = match format {
        Some(format) => format,
        None if io::stderr().is_terminal() => LogFormat::Text,
        None => LogFormat::Json,
    };
    // A log that cannot be written, as on a full disk, must not stop the matches.
    let subscriber = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    match format {
        LogFormat::Text => subscriber.init(),
        LogFormat::Json => subscriber
            .json()
            .flatten_event(true)
            .with_span_list(false)
            .init(),
    }
}

fn configure_server(arguments: &Arguments, mods: &ModOptions) -> Outcome<Dedicated> {
    let library = mods
        .library_with_a_folder()
        .map_err(|cause| Diagnostic::error(format!("cannot make ./mods: {cause}")))?;
    let mut server = Dedicated::new(library, &arguments.data.data);
    // The map is left empty, since the config chooses the maps of each room.
    server.setup = arguments.options.setup("");
    if let Some(config) = &arguments.config {
        server.config = config.clone();
    }
    server.agones_port = arguments.agones_port;
    // A time that is too long for a `Duration` means that the server never stops.
    server.stop_when_empty = arguments
        .stop_when_empty
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());

    let overrides = &mut server.overrides;
    overrides.bind = arguments.bind;
    overrides.password = arguments.password.clone();
    overrides.record = arguments.record;
    overrides.max_players = arguments.max_players.map(Into::into);
    overrides.bots = arguments.bots.map(Into::into);
    overrides.fuel = arguments.options.fuel;
    Ok(server)
}

//! `modloom serve`

use std::io::{self, IsTerminal};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use modloom::server::Dedicated;
use modloom::{Diagnostic, Setup};

use crate::options::{DataOptions, MatchOptions, ModOptions, existing, seconds};
use crate::output::{Outcome, say};

#[derive(Args)]
pub struct Arguments {
    /// The config file. Edits to it apply at once [default: ./server.json, if it is there]
    #[arg(long, value_name = "FILE", env = "MODLOOM_CONFIG", value_parser = existing)]
    config: Option<PathBuf>,
    /// The address to listen on, with or without a port [default: 0.0.0.0:4650]
    #[arg(long, value_name = "ADDRESS", env = "MODLOOM_BIND", value_parser = address)]
    bind: Option<SocketAddr>,
    #[command(flatten)]
    data: DataOptions,
    /// What players must give to join
    #[arg(long, env = "MODLOOM_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// Whether every match is recorded
    #[arg(long, env = "MODLOOM_RECORD", value_name = "BOOL", num_args = 0..=1, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    record: Option<bool>,
    /// How many people each room takes
    #[arg(long, value_name = "N", env = "MODLOOM_MAX_PLAYERS", value_parser = clap::value_parser!(u16).range(1..=4096))]
    max_players: Option<u16>,
    /// How many bots join each match
    #[arg(long, value_name = "N", env = "MODLOOM_BOTS", value_parser = clap::value_parser!(u16).range(..=4096))]
    bots: Option<u16>,
    /// Stop once there have been players or an allocation by Agones, and then no player for this
    /// long
    #[arg(long, value_name = "SECONDS", env = "MODLOOM_STOP_WHEN_EMPTY", value_parser = seconds)]
    stop_when_empty: Option<f64>,
    /// The form of the log [default: text on a terminal, and otherwise json]
    #[arg(long, env = "MODLOOM_LOG")]
    log: Option<LogForm>,
    /// The REST port of the Agones sidecar
    #[arg(long, value_name = "PORT", env = "AGONES_SDK_HTTP_PORT")]
    agones_port: Option<u16>,
    #[command(flatten)]
    options: MatchOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum LogForm {
    Text,
    Json,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let parsed = text
        .parse()
        .or_else(|_| text.parse::<IpAddr>().map(|address| (address, 4650).into()));
    parsed.map_err(|_| "expected an address such as 0.0.0.0, 127.0.0.1:8080 or [::]:4650")
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    // A log that cannot be written, as on a full disk, must not stop the play.
    let log = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    match arguments.log.unwrap_or(if io::stderr().is_terminal() {
        LogForm::Text
    } else {
        LogForm::Json
    }) {
        LogForm::Text => log.init(),
        LogForm::Json => log.json().flatten_event(true).with_span_list(false).init(),
    }
    let library = mods
        .library_with_a_folder()
        .map_err(|cause| Diagnostic::error(format!("cannot make ./mods: {cause}")))?;
    let mut server = Dedicated::new(library, &arguments.data.data);
    server.setup = arguments.options.over(Setup::new(""));
    server.config = arguments.config.clone().unwrap_or(server.config);
    server.agones_port = arguments.agones_port;
    server.stop_when_empty = arguments
        .stop_when_empty
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let overrides = &mut server.overrides;
    (overrides.bind, overrides.password, overrides.record) =
        (arguments.bind, arguments.password.clone(), arguments.record);
    (overrides.max_players, overrides.bots) = (
        arguments.max_players.map(Into::into),
        arguments.bots.map(Into::into),
    );
    overrides.fuel = arguments.options.fuel;

    let serving = server.start()?;
    let (url, token) = (
        format!("http://{}/", serving.address()),
        arguments.data.data.join("admin-token"),
    );
    tracing::info!(lobby = url, admin = format!("{url}admin"), tokenFile = %token.display(), "serving");
    drop(say(url));
    Ok(serving.wait()?)
}

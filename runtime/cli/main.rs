//! The `modloom` command. Results go to standard output; logs and diagnostics go to standard error.

mod bake;
mod check;
mod console;
mod data;
mod import;
mod new;
mod options;
mod output;
mod pack;
mod play;
mod replay;
mod run;
mod run_report;
mod serve;
mod server_status;
mod test;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::options::ModOptions;

/// With the system's allocator, reading a large map spends half its time on allocation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A data-driven modding runtime: JSON content, sandboxed Lua, native physics and hot reload.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done; 1 faults in the content, or failed tests; 2 wrong usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    mods: ModOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Playtest in the browser, with hot reload
    Play(play::Arguments),
    /// Run a match without a window, as fast as it goes
    Run(run::Arguments),
    /// Load every mod and bake every map, and report all that is wrong
    Check(check::Arguments),
    /// Write a map's authoritative.json and render.json
    Bake(bake::Arguments),
    /// Run the Lua tests of mods
    Test(test::Arguments),
    /// Make a working mod, with a map, a script, a test and editor settings
    New(new::Arguments),
    /// Show the merged definitions, and which mod and file set each value
    Data(data::Arguments),
    /// Check a mod, and write its zip
    Pack(pack::Arguments),
    /// Make a mod of a Multi Theft Auto map, or of Quake 3 or Warsow maps
    Import(import::Arguments),
    /// Watch a recording, verify it, or run its inputs on today's mods
    Replay(replay::Arguments),
    /// Run a dedicated server
    Serve(serve::Arguments),
    /// Look after a dedicated server that runs on this machine
    Console(console::Arguments),
}

fn main() -> ExitCode {
    let Cli { command, mods } = Cli::parse();
    let outcome = match command {
        Command::Play(arguments) => play::run(&arguments, &mods),
        Command::Run(arguments) => run::run(&arguments, &mods),
        Command::Check(arguments) => check::run(&arguments, &mods),
        Command::Bake(arguments) => bake::run(&arguments, &mods),
        Command::Test(arguments) => test::run(&arguments, &mods),
        Command::New(arguments) => new::run(&arguments, &mods),
        Command::Data(arguments) => data::run(&arguments, &mods),
        Command::Pack(arguments) => pack::run(&arguments, &mods),
        Command::Replay(arguments) => replay::run(&arguments, &mods),
        Command::Serve(arguments) => serve::run(&arguments, &mods),
        Command::Console(arguments) => console::run(&arguments),
        Command::Import(arguments) => import::run(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::FAILURE
        }
    }
}

//! The `modloom play` command.

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

use clap::Args;
use modloom::server::Playtest;
use modloom::{Diagnostic, Storage};

use crate::options::{BrowserOptions, ModOptions, PlayOptions};
use crate::output::{Outcome, log, show_notice};

#[derive(Args)]
pub struct Arguments {
    /// The map's id: NAME, or MOD/NAME. Or else the zip of a mod [default: your first map, or else
    /// the showcase]
    map: Option<String>,
    /// The address to listen on. 0.0.0.0 lets other machines join
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// A host name by which the server may be reached, besides localhost and plain addresses. May
    /// be repeated
    #[arg(long = "allow-host", value_name = "NAME")]
    hosts: Vec<String>,
    /// The file in which mods keep their data between matches
    #[arg(long, value_name = "FILE", default_value = "modloom.sqlite")]
    storage: PathBuf,
    /// Record each match. A file that is there already stays, and the new one gets a number
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    browser: BrowserOptions,
    #[command(flatten)]
    options: PlayOptions,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let mut map = arguments.map.as_deref().unwrap_or_default();
    let mut library = mods.library();
    if map.to_lowercase().ends_with(".zip") {
        let zip = map;
        std::fs::metadata(zip)
            .map_err(|cause| Diagnostic::error(format!("cannot read {zip}: {cause}")))?;
        library = library.with_focus(zip);
        // An empty id lets the runtime pick the map.
        map = "";
    }
    let storage = Storage::open(&arguments.storage)?;
    let cannot_serve = |cause| Diagnostic::error(format!("cannot serve the playtest: {cause}"));

    let setup = arguments.options.setup(map).storage(storage.clone());
    let mut playtest = Playtest::new(setup, library);
    playtest.bots = arguments.options.bots.into();
    playtest.hosts = arguments.hosts.clone();
    playtest.record = arguments.record.clone();

    let listener = arguments.browser.listen(arguments.bind)?;
    let server = playtest.listen(listener).map_err(cannot_serve)?;
    log("this address gives the designer's powers, and without its #token it gives none:");
    arguments.browser.open_page(&server.designer_url())?;
    server
        .run(|notice| show_notice(&notice))
        .map_err(cannot_serve)?;
    storage.flush()?;
    Ok(())
}

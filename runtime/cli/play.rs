//! `modloom play`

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
    let (library, map) = match arguments.map.as_deref().unwrap_or_default() {
        zip if zip.to_lowercase().ends_with(".zip") => {
            std::fs::metadata(zip)
                .map_err(|cause| Diagnostic::error(format!("cannot read {zip}: {cause}")))?;
            (mods.library().with_focus(zip), "")
        }
        map => (mods.library(), map),
    };
    let storage = Storage::open(&arguments.storage)?;
    let failed = |cause| Diagnostic::error(format!("cannot serve the playtest: {cause}"));

    let mut playtest = Playtest::new(
        arguments.options.setup(map).storage(storage.clone()),
        library,
    );
    (playtest.bots, playtest.hosts) = (arguments.options.bots.into(), arguments.hosts.clone());
    playtest.record.clone_from(&arguments.record);
    let server = playtest
        .listen(arguments.browser.listen(arguments.bind)?)
        .map_err(failed)?;
    log("this address gives the designer's powers, and without its #token it gives none:");
    arguments.browser.show(&server.designer_url())?;
    server.run(|notice| show_notice(&notice)).map_err(failed)?;
    Ok(storage.flush()?)
}

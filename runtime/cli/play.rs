//! `modloom play`

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;

use clap::Args;
use modloom::server::Playtest;
use modloom::{Diagnostic, Storage};

use crate::options::{ModOptions, PlayOptions};
use crate::output::{Outcome, log, say, show_notice};

/// The ports that are tried in turn unless one is given, so that playtests of two folders can run side by side.
const PORTS: std::ops::Range<u16> = 4650..4670;

#[derive(Args)]
pub struct Arguments {
    /// The map's id: NAME, or MOD/NAME. Or else the zip of a mod [default: your first map, or else the showcase]
    map: Option<String>,
    /// The port to listen on; 0 picks a free one [default: the first free one from 4650]
    #[arg(long)]
    port: Option<u16>,
    /// The address to listen on. 0.0.0.0 lets other machines join
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// A host name by which the server may be reached, besides localhost and plain addresses. May be repeated
    #[arg(long = "allow-host", value_name = "NAME")]
    hosts: Vec<String>,
    /// The file in which mods keep their data between matches
    #[arg(long, value_name = "FILE", default_value = "modloom.sqlite")]
    storage: PathBuf,
    /// Do not open the browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    options: PlayOptions,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let (library, map) = match arguments.map.as_deref().unwrap_or_default() {
        zip if zip.to_lowercase().ends_with(".zip") => {
            std::fs::metadata(zip).map_err(|cause| Diagnostic::error(format!("cannot read {zip}: {cause}")))?;
            (mods.library().with_focus(zip), "")
        }
        map => (mods.library(), map),
    };
    let storage = Storage::open(&arguments.storage)?;
    let ports = arguments.port.map_or_else(|| PORTS.collect(), |port| vec![port]);
    let addresses: Vec<SocketAddr> = ports.into_iter().map(|port| (arguments.bind, port).into()).collect();
    let failed = |cause| Diagnostic::error(format!("cannot serve on {}: {cause}", addresses[0]));

    let mut playtest = Playtest::new(arguments.options.setup(map).storage(storage.clone()), library);
    (playtest.bots, playtest.hosts) = (arguments.options.bots.into(), arguments.hosts.clone());
    let server = playtest.listen(TcpListener::bind(&*addresses).map_err(failed)?).map_err(failed)?;
    log("this address gives the designer's powers, and without its #token it gives none:");
    say(server.designer_url())?;
    if !arguments.no_open && open::that_detached(server.designer_url()).is_err() {
        log("no browser could be opened; open that address in one");
    }
    server.run(|notice| show_notice(&notice)).map_err(failed)?;
    Ok(storage.flush()?)
}

//! The parsers that we wrote. `MODLOOM_FUZZ` names one: `bsp`, `mta`, `protocol`, `recording` or
//! `record`.
#![no_main]

use std::io::Write;
use std::sync::LazyLock;

use modloom::{Diagnostics, Files, Library, Package, Recording, Setup, tools};

static PARSER: LazyLock<String> =
    LazyLock::new(|| std::env::var("MODLOOM_FUZZ").unwrap_or_default());

/// Bakes a mod's one map, and gives it to a world.
fn bake(files: Files) {
    if let Ok(package) = Package::new(files) {
        tools::bake(
            &mut Library::new().with_mod(package),
            &Setup::new(""),
            &mut Diagnostics::default(),
        );
    }
}

fn import(extension: &str, bytes: &[u8]) {
    let path =
        std::env::temp_dir().join(format!("modloom-fuzz-{}.{extension}", std::process::id()));
    std::fs::write(&path, bytes).expect("there is a temporary folder");
    tools::import(&path, "fuzzed", &mut Diagnostics::default())
        .into_iter()
        .for_each(bake);
}

/// A file of one record with good checksums, so that mutations reach what is behind them.
fn with_checksums(record: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    let packed = packed
        .write_all(record)
        .and_then(|()| packed.finish())
        .expect("a vector takes any bytes");
    let length = (packed.len() as u32).to_le_bytes();
    [
        b"MODLOOM\x1a\x01\0\0\0",
        &length[..],
        &xxhash_rust::xxh3::xxh3_64(&length).to_le_bytes()[..4],
        &packed,
    ]
    .concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match PARSER.as_str() {
    "bsp" => import("bsp", bytes),
    "mta" => import("map", bytes),
    "protocol" => modloom::server::parse_from_client(bytes),
    "recording" => drop(Recording::parse(bytes)),
    "record" => drop(Recording::parse(&with_checksums(bytes))),
    other => panic!("MODLOOM_FUZZ names no parser: `{other}`"),
});

//! The recording file: a signature and a version, and then records that are only ever appended.
//!
//! `docs/recordings.md` describes it. Users keep these files, so whatever is changed here must still read version 1.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rapier3d::glamx::Vec3;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::xxh3_64;

use crate::content::limits::MIB;
use crate::content::{Mesh, SpawnRules};
use crate::sim::{Tick, TickLog};

const SIGNATURE: &[u8; 8] = b"MODLOOM\x1a";
const VERSION: u32 = 1;
/// The most that a file may unpack to.
const UNPACKED_BYTES: usize = 2_048 * MIB;

/// What is played, and by which version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Head {
    pub modloom: String,
    pub simulation: u32,
    pub seed: u64,
    pub map: String,
    pub gametype: String,
    /// The operator's settings, by mod and key.
    pub settings: Vec<(String, String, serde_json::Value)>,
    pub spawn_rules: SpawnRules,
}

/// One piece of the viewing track. Texts are the JSON of the protocol's messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shown {
    Scene(String),
    Elements(String),
    Players(String),
    Hud(String),
    Event(String),
    Snapshot(ByteBuf),
}

/// The simulation track of a stretch.
#[derive(Default, Serialize, Deserialize)]
pub struct Simulated {
    /// Each tick's log, and a digest of where everything is after it.
    pub ticks: Vec<(TickLog, u32)>,
    /// The world's hash after the last of them, if that ends a second.
    pub hash: Option<u64>,
}

/// Up to a second of the match. It replaces all that was recorded from its first tick on.
#[derive(Serialize, Deserialize)]
pub struct Stretch {
    pub first: Tick,
    pub last: Tick,
    pub shown: Vec<(Tick, Shown)>,
    /// A packed [`Simulated`], which is unpacked only to be verified.
    pub simulated: ByteBuf,
}

#[derive(Serialize, Deserialize)]
pub enum Record {
    Head(Head),
    /// A model or a texture, by `version/mod/path`.
    Asset(String, ByteBuf),
    Mesh(Arc<Mesh>, Vec<Vec3>, Vec<[u32; 3]>),
    Stretch(Stretch),
    End,
}

/// Makes a file, unless there is one that holds something other than a recording.
pub fn create(path: &Path) -> io::Result<File> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path)?.take(SIGNATURE.len() as u64).read_to_end(&mut start)?;
    }
    if SIGNATURE.starts_with(&start) {
        File::create(path)
    } else {
        Err(io::Error::other("another kind of file is there"))
    }
}

pub fn preamble() -> Vec<u8> {
    [&SIGNATURE[..], &VERSION.to_le_bytes()].concat()
}

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("a vector takes any bytes")
}

/// A length, and a check of it, so that a damaged length does not pass for a file that was cut short.
fn header(length: u32) -> [u8; 8] {
    (u64::from(length) | xxh3_64(&length.to_le_bytes()) << 32).to_le_bytes()
}

impl Record {
    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all(&pack(self))?;
        let packed = encoder.finish()?;
        Ok([&header(u32::try_from(packed.len()).map_err(io::Error::other)?)[..], &packed].concat())
    }
}

/// Calls `found` with each whole record of a file. A last one that is not whole is passed over.
pub fn read(file: &[u8], mut found: impl FnMut(Record)) -> Result<(), String> {
    let versioned = file.strip_prefix(SIGNATURE).and_then(<[u8]>::split_first_chunk);
    let (version, mut rest) = versioned.ok_or("it is not a Modloom recording")?;
    if let version @ (0 | 2..) = u32::from_le_bytes(*version) {
        return Err(format!("it has version {version} of the format, and this Modloom reads up to {VERSION}"));
    }
    let mut left = UNPACKED_BYTES;
    // After a power cut, a file may end in zeros.
    while let Some((own, after)) = rest.split_first_chunk::<8>().filter(|_| rest.iter().any(|&byte| byte != 0)) {
        let damaged =
            |cause: &dyn std::fmt::Display| format!("it is damaged at byte {}: {cause}", file.len() - rest.len());
        let length = u64::from_le_bytes(*own) as u32;
        if *own != header(length) {
            return Err(damaged(&"a record's length fails its check"));
        }
        let Some((packed, after)) = after.split_at_checked(length as usize) else { break };
        // A gzip stream ends in its size.
        let size = packed.last_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize);
        let too_large = || damaged(&format!("it unpacks to more than the limit of {} MiB", UNPACKED_BYTES / MIB));
        left = left.checked_sub(size).ok_or_else(too_large)?;
        let mut bytes = Vec::new();
        GzDecoder::new(packed).take(size as u64 + 1).read_to_end(&mut bytes).map_err(|cause| damaged(&cause))?;
        if bytes.len() != size {
            return Err(damaged(&"a record is longer than its stated size"));
        }
        found(unpack(&bytes).map_err(|cause| damaged(&cause))?);
        rest = after;
    }
    Ok(())
}

pub fn unpack<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, rmp_serde::decode::Error> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
    deserializer.set_max_depth(128);
    T::deserialize(&mut deserializer)
}

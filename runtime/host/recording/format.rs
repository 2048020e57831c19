//! The recording file: a signature and a version, and then records that are only ever appended.
//!
//! `docs/recordings.md` describes it. Users keep these files, so whatever is changed here must
//! still read version 1.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rapier3d::glamx::Vec3;
use serde::{Deserialize, Deserializer, Serialize};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::xxh3_64;

use modloom_content::limits::MIB;
use modloom_content::{Mesh, SpawnRules};
use modloom_sim::{Tick, TickLog};

use crate::view::Layout;

const SIGNATURE: &[u8; 8] = b"MODLOOM\x1a";
const VERSION: u32 = 1;
/// The most that a file may unpack to.
pub const UNPACKED_BYTES: usize = 2_048 * MIB;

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
    /// The names of the element kinds, effects, tables, events and commands that were registered.
    #[serde(default)]
    pub registered: Vec<String>,
    /// The format of the viewing track. A recording without it has version 1.
    #[serde(default)]
    pub viewing: Option<ViewingFormat>,
}

/// The format of a viewing track.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ViewingFormat {
    /// The version of the track's JSON.
    pub version: u32,
    /// The layout of the track's snapshots.
    #[serde(deserialize_with = "read_layout")]
    pub snapshot: Layout,
}

/// Reads a layout by way of a JSON value. The depth limit of [`unpack`] does not count nested
/// enums, so a layout that was read directly could overflow the stack.
fn read_layout<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Layout, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    Layout::deserialize(value).map_err(serde::de::Error::custom)
}

/// One piece of the viewing track. Texts are the JSON of the protocol's messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shown {
    /// A whole scene.
    Scene(String),
    /// The elements that have been added and removed.
    Elements(String),
    /// The list of players.
    Players(String),
    /// The HUD entries that everyone sees.
    Hud(String),
    /// One event, as `run --events` writes it.
    Event(String),
    /// The bytes of an onlooker's snapshot.
    Snapshot(ByteBuf),
}

impl Shown {
    pub(super) fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Scene(text)
            | Self::Elements(text)
            | Self::Players(text)
            | Self::Hud(text)
            | Self::Event(text) => text.as_bytes(),
            Self::Snapshot(bytes) => bytes,
        }
    }

    /// Estimates the piece's memory, in bytes. A scene counts as little, since a large map alone is
    /// no sign of a slow disk.
    pub(crate) fn bytes(&self) -> usize {
        if matches!(self, Self::Scene(_)) {
            return size_of::<Self>();
        }
        size_of::<Self>() + self.as_bytes().len()
    }
}

/// The simulation track of a stretch. `L` is what its logs are read as.
#[derive(Default, Serialize, Deserialize)]
pub struct Simulated<L = TickLog> {
    /// Each tick's log, and a digest of where everything is after it.
    pub ticks: Vec<(L, u32)>,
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
        File::open(path)?
            .take(SIGNATURE.len() as u64)
            .read_to_end(&mut start)?;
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

/// Returns a length and a check of it, so that a damaged length does not pass for a file that was
/// cut short.
fn header(length: u32) -> [u8; 8] {
    (u64::from(length) | xxh3_64(&length.to_le_bytes()) << 32).to_le_bytes()
}

impl Record {
    /// Returns the record's bytes in a file, and the size that those unpack to.
    pub fn to_bytes(&self) -> io::Result<(Vec<u8>, usize)> {
        let plain = pack(self);
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all(&plain)?;
        let packed = encoder.finish()?;
        let header = header(u32::try_from(packed.len()).map_err(io::Error::other)?);
        Ok(([&header[..], &packed].concat(), plain.len()))
    }
}

/// Calls `found` with each record of a file, up to the first that is damaged or that `found`
/// refuses. It returns that damage, if there is any. A last record that is merely not whole is
/// passed over.
pub fn read(
    file: &[u8],
    mut found: impl FnMut(Record) -> Result<(), String>,
) -> Result<Option<String>, String> {
    let versioned = file
        .strip_prefix(SIGNATURE)
        .and_then(<[u8]>::split_first_chunk);
    let (version, mut rest) = versioned.ok_or("it is not a Modloom recording")?;
    if let version @ (0 | 2..) = u32::from_le_bytes(*version) {
        return Err(format!(
            "it has version {version} of the format, and this Modloom reads up to {VERSION}"
        ));
    }
    let mut unpacked_left = UNPACKED_BYTES;
    loop {
        let at = file.len() - rest.len();
        let outcome = match next_record(&mut rest, &mut unpacked_left) {
            Ok(None) => return Ok(None),
            Ok(Some(record)) => found(record),
            Err(cause) => Err(cause),
        };
        if let Err(cause) = outcome {
            return Ok(Some(format!("it is damaged at byte {at}: {cause}")));
        }
    }
}

/// Takes the next record from the front of `rest`, if there is a whole one.
fn next_record(rest: &mut &[u8], unpacked_left: &mut usize) -> Result<Option<Record>, String> {
    // After a power cut, a file may end in zeros.
    let is_blank = rest.iter().all(|&byte| byte == 0);
    let Some((stated, after)) = rest.split_first_chunk::<8>().filter(|_| !is_blank) else {
        return Ok(None);
    };
    let length = u64::from_le_bytes(*stated) as u32;
    if *stated != header(length) {
        return Err("a record's length fails its check".into());
    }
    let Some((packed, after)) = after.split_at_checked(length as usize) else {
        return Ok(None);
    };
    // A gzip stream ends in its size.
    let size = packed
        .last_chunk()
        .map_or(0, |size| u32::from_le_bytes(*size) as usize);
    let too_large = || {
        format!(
            "it unpacks to more than the limit of {} MiB",
            UNPACKED_BYTES / MIB
        )
    };
    *unpacked_left = unpacked_left.checked_sub(size).ok_or_else(too_large)?;
    let mut bytes = Vec::new();
    GzDecoder::new(packed)
        .take(size as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| cause.to_string())?;
    if bytes.len() != size {
        return Err("a record is longer than its stated size".into());
    }
    *rest = after;
    unpack(&bytes).map(Some).map_err(|cause| cause.to_string())
}

pub fn unpack<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, rmp_serde::decode::Error> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
    deserializer.set_max_depth(128);
    T::deserialize(&mut deserializer)
}

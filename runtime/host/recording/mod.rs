//! Recordings: one file with a track for viewing, which needs no simulation, and one for simulating
//! again.

mod checks;
mod format;
mod migration;
mod recorder;
mod writer;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_bytes::ByteBuf;

pub use self::checks::Difference;
pub use self::format::Shown;
use self::format::{Head, Record, Stretch};
use self::migration::Migration;
pub(crate) use self::recorder::Recorder;
use modloom_content::{Diagnostic, Mesh};
use modloom_sim::Tick;

/// A recording, read into memory. Nothing in it is code.
pub struct Recording {
    head: Head,
    contents: Contents,
    damage: Option<String>,
}

/// What the records after the head hold.
#[derive(Default)]
struct Contents {
    /// The viewing track, in order.
    shown: Vec<(Tick, Shown)>,
    assets: BTreeMap<String, Arc<[u8]>>,
    meshes: BTreeMap<String, Arc<Mesh>>,
    /// The simulation track: the last tick of each stretch, and that stretch, still packed.
    simulated: Vec<(Tick, ByteBuf)>,
    has_end: bool,
}

impl Contents {
    /// Adds a stretch in place of all that was recorded from its first tick on.
    fn add_stretch(&mut self, stretch: Stretch) -> Result<(), String> {
        let earlier = self
            .simulated
            .partition_point(|(last, _)| *last < stretch.first);
        let before = self.simulated[..earlier]
            .last()
            .map_or(Tick(0), |(last, _)| *last);
        if before.after(1) != stretch.first || stretch.last < stretch.first {
            return Err("a part of it is missing".into());
        }
        self.shown.truncate(
            self.shown
                .partition_point(|(tick, _)| *tick < stretch.first),
        );
        self.shown.extend(stretch.shown);
        self.simulated.truncate(earlier);
        self.simulated.push((stretch.last, stretch.simulated));
        Ok(())
    }
}

fn mesh_key(mesh: &Mesh) -> String {
    format!("{} {:?}", mesh.asset, mesh.inputs)
}

impl Recording {
    /// Reads a file. One that was cut short or is damaged opens up to the last whole second before
    /// that.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let read = std::fs::read(path)
            .map_err(|cause| cause.to_string())
            .and_then(|bytes| Self::parse(&bytes));
        read.map_err(|cause| Diagnostic::error(format!("cannot open {}: {cause}", path.display())))
    }

    /// The same for the bytes of a file.
    pub fn parse(file: &[u8]) -> Result<Self, String> {
        let mut head = None;
        let mut migration = Err("it has no head".to_owned());
        let mut contents = Contents::default();
        let damage = format::read(file, |record| {
            match record {
                Record::Head(found) => {
                    migration = Migration::from(found.viewing.as_ref());
                    head = Some(found);
                }
                Record::Asset(key, bytes) => {
                    contents.assets.insert(key, bytes.into_vec().into());
                }
                Record::Mesh(mesh, vertices, triangles) => {
                    let whole =
                        Mesh::new(mesh.asset.clone(), vertices, triangles, mesh.inputs.clone());
                    contents.meshes.insert(mesh_key(&mesh), Arc::new(whole));
                }
                Record::Stretch(mut stretch) => {
                    let migration = migration.as_mut().map_err(|cause| cause.clone())?;
                    for (_, piece) in &mut stretch.shown {
                        migration.apply(piece)?;
                    }
                    contents.add_stretch(stretch)?;
                }
                Record::End => contents.has_end = true,
            }
            Ok(())
        })?;
        if head.is_some() {
            // A viewing track that is too new is no damage, so it has a message of its own.
            migration?;
        }
        let Some(head) = head.filter(|_| !contents.simulated.is_empty()) else {
            return Err(damage.unwrap_or_else(|| "it ends before its first tick".into()));
        };
        Ok(Self {
            head,
            contents,
            damage,
        })
    }

    /// The viewing track, in order and in today's format.
    pub fn viewing_track(&self) -> &[(Tick, Shown)] {
        &self.contents.shown
    }

    /// The id of the recording's map.
    pub fn map(&self) -> &str {
        &self.head.map
    }

    /// The recording's last tick.
    pub fn end(&self) -> Tick {
        self.contents
            .simulated
            .last()
            .map_or(Tick(0), |(last, _)| *last)
    }

    /// Whether the recording was ended properly, and not cut short.
    pub fn is_whole(&self) -> bool {
        self.contents.has_end && self.damage.is_none()
    }

    /// Where and how the file is damaged, if it is. The recording ends before that place.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    /// Lists the events as `run --events` writes them, each with the tick that it belongs to.
    pub fn events(&self) -> impl Iterator<Item = (Tick, &str)> {
        let pieces = self.contents.shown.iter();
        pieces.filter_map(|(tick, piece)| {
            if let Shown::Event(text) = piece {
                Some((*tick, &**text))
            } else {
                None
            }
        })
    }

    /// Returns a model or a texture of the scenes, by `version/mod/path`.
    pub fn asset(&self, key: &str) -> Option<Arc<[u8]>> {
        self.contents.assets.get(key).cloned()
    }
}

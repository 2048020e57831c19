//! Recordings: one file with a track for viewing, which needs no simulation, and one for simulating again.

mod checks;
mod format;
mod recorder;
mod writer;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_bytes::ByteBuf;

pub use self::checks::Difference;
pub use self::format::Shown;
use self::format::{Head, Record};
pub(super) use self::recorder::Recorder;
use modloom_content::{Diagnostic, Mesh};
use modloom_sim::Tick;

/// A recording, read into memory. Nothing in it is code.
pub struct Recording {
    head: Head,
    /// The viewing track, in order.
    pub shown: Vec<(Tick, Shown)>,
    assets: BTreeMap<String, Arc<[u8]>>,
    meshes: BTreeMap<String, Arc<Mesh>>,
    /// The simulation track: the last tick of each stretch, and that stretch, still packed.
    simulated: Vec<(Tick, ByteBuf)>,
    is_whole: bool,
    damage: Option<String>,
}

fn mesh_key(mesh: &Mesh) -> String {
    format!("{} {:?}", mesh.asset, mesh.inputs)
}

impl Recording {
    /// Reads a file. One that was cut short or is damaged opens up to the last whole second before that.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let read = std::fs::read(path).map_err(|cause| cause.to_string()).and_then(|bytes| Self::parse(&bytes));
        read.map_err(|cause| Diagnostic::error(format!("cannot open {}: {cause}", path.display())))
    }

    /// The same for the bytes of a file.
    pub fn parse(file: &[u8]) -> Result<Self, String> {
        let mut head = None;
        let mut is_whole = false;
        let mut assets = BTreeMap::new();
        let mut meshes = BTreeMap::new();
        let mut shown = Vec::<(Tick, Shown)>::new();
        let mut simulated = Vec::<(Tick, ByteBuf)>::new();
        let damage = format::read(file, |record| {
            match record {
                Record::Head(own) => head = Some(own),
                Record::Asset(key, bytes) => _ = assets.insert(key, bytes.into_vec().into()),
                Record::Mesh(mesh, vertices, triangles) => {
                    let whole = Mesh::new(mesh.asset.clone(), vertices, triangles, mesh.inputs.clone());
                    meshes.insert(mesh_key(&mesh), Arc::new(whole));
                }
                Record::Stretch(stretch) => {
                    let kept = simulated.partition_point(|(last, _)| *last < stretch.first);
                    let before = simulated[..kept].last().map_or(Tick(0), |(last, _)| *last);
                    if before.after(1) != stretch.first || stretch.last < stretch.first {
                        return Err("a part of it is missing".into());
                    }
                    shown.truncate(shown.partition_point(|(tick, _)| *tick < stretch.first));
                    shown.extend(stretch.shown);
                    simulated.truncate(kept);
                    simulated.push((stretch.last, stretch.simulated));
                }
                Record::End => is_whole = true,
            }
            Ok(())
        })?;
        let Some(head) = head.filter(|_| !simulated.is_empty()) else {
            return Err(damage.unwrap_or_else(|| "it ends before its first tick".into()));
        };
        Ok(Self { head, shown, assets, meshes, simulated, is_whole: is_whole && damage.is_none(), damage })
    }

    /// The id of its map.
    pub fn map(&self) -> &str {
        &self.head.map
    }

    /// Its last tick.
    pub fn end(&self) -> Tick {
        self.simulated.last().map_or(Tick(0), |(last, _)| *last)
    }

    /// Whether it was ended properly, and not cut short.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// Where and how the file is damaged, if it is. The recording ends before that place.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    /// Its events as `run --events` writes them, each with the tick that it belongs to.
    pub fn events(&self) -> impl Iterator<Item = (Tick, &str)> {
        self.shown
            .iter()
            .filter_map(|(tick, it)| if let Shown::Event(text) = it { Some((*tick, &**text)) } else { None })
    }

    /// A model or a texture of its scenes, by `version/mod/path`.
    pub fn asset(&self, key: &str) -> Option<Arc<[u8]>> {
        self.assets.get(key).cloned()
    }
}

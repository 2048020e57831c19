//! The thread that packs and writes a recording, so that no tick waits for the disk.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use rustc_hash::FxHashSet;

use super::format::{self, Head, Record, Shown, Simulated, Stretch};
use super::mesh_key;
use crate::content::{Diagnostic, ObjectShape};
use crate::mods::is_asset;
use crate::script::Program;
use crate::sim::Tick;

pub enum Job {
    Head(Head),
    /// The models and textures of a scene: each mod's name and version, and the pictures that are no files.
    Assets(Arc<Program>, Vec<(String, String)>, Vec<String>),
    Stretch(Vec<(Tick, Shown)>, Simulated),
    /// Writes all so far to a file, and goes on in it.
    Open(File, PathBuf),
    /// Ends the file, and says how that went.
    Close(Sender<Result<(), Diagnostic>>),
}

pub struct Writer {
    /// The recording so far, while a file may still be asked for.
    kept: Option<Vec<u8>>,
    keeps_always: bool,
    file: Option<(File, PathBuf)>,
    written: FxHashSet<String>,
    /// Why the file ended early.
    failure: Option<Diagnostic>,
    failures: Sender<Diagnostic>,
}

impl Writer {
    pub fn new(keeps_always: bool, failures: Sender<Diagnostic>) -> Self {
        let kept = Some(format::preamble());
        Self { kept, keeps_always, file: None, written: FxHashSet::default(), failure: None, failures }
    }

    pub fn run(mut self, jobs: Receiver<Job>) {
        for job in jobs {
            match job {
                Job::Head(head) => self.append(&Record::Head(head)),
                Job::Assets(program, owners, pictures) => self.assets(&program, &owners, &pictures),
                Job::Stretch(shown, simulated) => self.stretch(shown, simulated),
                Job::Open(file, path) => {
                    let kept = if self.keeps_always { self.kept.clone() } else { self.kept.take() };
                    (self.file, self.failure) = (Some((file, path)), None);
                    self.write(|file| file.write_all(&kept.unwrap_or_default()));
                }
                Job::Close(done) => {
                    self.write(|file| file.write_all(&Record::End.to_bytes()?));
                    // A pipe or a device cannot be synced.
                    self.write(|file| if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) });
                    self.file = None;
                    drop(done.send(self.failure.take().map_or(Ok(()), Err)));
                }
            }
        }
    }

    fn assets(&mut self, program: &Program, owners: &[(String, String)], pictures: &[String]) {
        for (owner, version) in owners {
            let files = program.content.packages.get(owner).into_iter().flat_map(|package| package.files.paths());
            let made = pictures.iter().filter_map(|picture| picture.strip_prefix(owner)?.strip_prefix('/'));
            for path in files.filter(|path| is_asset(path)).chain(made) {
                let key = format!("{version}/{owner}/{path}");
                if let Some(bytes) = self.written.insert(key.clone()).then(|| program.asset(owner, path)).flatten() {
                    self.append(&Record::Asset(key, bytes.to_vec().into()));
                }
            }
        }
    }

    fn stretch(&mut self, shown: Vec<(Tick, Shown)>, mut simulated: Simulated) {
        for descriptor in simulated.ticks.iter_mut().flat_map(|(log, _)| log.descriptors()) {
            if let Some(ObjectShape::Mesh(mesh)) = descriptor.solid()
                && self.written.insert(mesh_key(mesh))
            {
                self.append(&Record::Mesh(mesh.clone(), mesh.vertices.clone(), mesh.triangles.clone()));
            }
        }
        if let Some(((first, _), (last, _))) = simulated.ticks.first().zip(simulated.ticks.last()) {
            let (first, last, simulated) = (first.tick(), last.tick(), format::pack(&simulated).into());
            self.append(&Record::Stretch(Stretch { first, last, shown, simulated }));
        }
    }

    fn append(&mut self, record: &Record) {
        let bytes = record.to_bytes();
        if let Some((kept, bytes)) = self.kept.as_mut().zip(bytes.as_ref().ok()) {
            kept.extend(bytes);
        }
        self.write(|file| file.write_all(&bytes?));
    }

    /// After a failure the file is left as it is, and plays up to there.
    fn write(&mut self, write: impl FnOnce(&mut File) -> io::Result<()>) {
        if let Some((Err(cause), path)) = self.file.as_mut().map(|(file, path)| (write(file), path)) {
            let failure = Diagnostic::error(format!("cannot write the recording {}: {cause}", path.display()));
            drop(self.failures.send(failure.clone()));
            (self.file, self.failure) = (None, Some(failure));
        }
    }
}

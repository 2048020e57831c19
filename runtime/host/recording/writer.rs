//! The thread that packs and writes a recording, so that no tick waits for the disk.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender};

use rustc_hash::FxHashSet;
use tempfile::SpooledTempFile;

use super::format::{self, Head, Record, Shown, Simulated, Stretch, UNPACKED_BYTES};
use super::mesh_key;
use modloom_content::limits::MIB;
use modloom_content::{Diagnostic, ObjectShape};
use modloom_mods::is_asset;
use modloom_script::Program;
use modloom_sim::Tick;

/// How much of a recording without a file stays in memory. The rest goes to a temporary file.
const MEMORY_BYTES: usize = 16 * MIB;
/// What a recording leaves free on its disk by default: this many bytes, or a tenth of a smaller disk.
const RESERVE: u64 = 512 * MIB as u64;

pub enum Job {
    Head(Head),
    /// The models and textures of a scene: each mod's name and version, and the pictures that are no files.
    Assets(Arc<Program>, Vec<(String, String)>, Vec<String>),
    /// It comes with the bytes that it counts as while it waits.
    Stretch(Vec<(Tick, Shown)>, Simulated, usize),
    /// Writes all so far to a file, and goes on in it.
    Open(File, PathBuf),
    /// Ends the file, and says how that went.
    Close(Sender<Result<(), Diagnostic>>),
    /// Ends the recording for good, for this reason.
    GiveUp(&'static str),
}

pub struct Writer {
    /// The recording so far, while a file may still be asked for. Otherwise, why there is none.
    kept: Result<SpooledTempFile, String>,
    keeps_always: bool,
    file: Option<(File, PathBuf)>,
    reserve: Option<u64>,
    /// What the records so far unpack to, in bytes.
    unpacked: usize,
    written: FxHashSet<String>,
    /// Why the file ended early.
    failure: Option<Diagnostic>,
    failures: Sender<Diagnostic>,
    /// The bytes of the stretches that wait for this thread.
    backlog: Arc<AtomicUsize>,
}

/// Fails if `bytes` more at `path` would leave less than the reserve free on its disk. Mods' storage needs that room.
pub fn check_room(path: &Path, bytes: usize, reserve: Option<u64>) -> io::Result<()> {
    // A pipe or a device is on no disk.
    let disk = Some(path).filter(|path| path.is_file() || path.is_dir()).and_then(|path| fs4::statvfs(path).ok());
    let Some(disk) = disk else { return Ok(()) };
    let reserve = reserve.unwrap_or(RESERVE.min(disk.total_space() / 10));
    if disk.available_space() >= reserve.saturating_add(bytes as u64) {
        return Ok(());
    }
    let free = disk.available_space() / MIB as u64;
    let message = format!("the disk has only {free} MiB free, and recordings leave {} MiB", reserve / MIB as u64);
    Err(io::Error::other(message))
}

pub fn cannot_write(path: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write the recording {}: {cause}", path.display()))
}

impl Writer {
    pub fn new(
        keeps_always: bool,
        reserve: Option<u64>,
        failures: Sender<Diagnostic>,
        backlog: Arc<AtomicUsize>,
    ) -> Self {
        let mut kept = SpooledTempFile::new(MEMORY_BYTES);
        kept.write_all(&format::preamble()).expect("memory takes a few bytes");
        Self {
            kept: Ok(kept),
            keeps_always,
            file: None,
            reserve,
            unpacked: 0,
            written: FxHashSet::default(),
            failure: None,
            failures,
            backlog,
        }
    }

    pub fn run(mut self, jobs: Receiver<Job>) {
        for job in jobs {
            match job {
                Job::Head(head) => self.append(&Record::Head(head)),
                Job::Assets(program, owners, pictures) => self.assets(&program, &owners, &pictures),
                Job::Stretch(shown, simulated, bytes) => {
                    self.stretch(shown, simulated);
                    self.backlog.fetch_sub(bytes, Ordering::Relaxed);
                }
                Job::Open(file, path) => self.open(file, path),
                Job::Close(done) => {
                    self.write(|file, _| file.write_all(&Record::End.to_bytes()?.0));
                    // A pipe or a device cannot be synced.
                    self.write(|file, _| if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) });
                    self.file = None;
                    drop(done.send(self.failure.take().map_or(Ok(()), Err)));
                }
                Job::GiveUp(reason) => self.give_up(reason),
            }
        }
    }

    fn open(&mut self, file: File, path: PathBuf) {
        self.file = Some((file, path));
        self.failure = None;
        let mut kept = std::mem::replace(&mut self.kept, Err("it has gone to another file".into()));
        let reserve = self.reserve;
        self.write(|file, path| {
            let kept =
                kept.as_mut().map_err(|reason| io::Error::other(format!("its start is lost, since {reason}")))?;
            check_room(path, kept.stream_position()? as usize, reserve)?;
            kept.rewind()?;
            let copied = io::copy(kept, file);
            kept.seek(io::SeekFrom::End(0))?;
            copied.map(drop)
        });
        if self.keeps_always {
            self.kept = kept;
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
        if self.kept.is_err() && self.file.is_none() {
            return;
        }
        let (bytes, unpacked) = match record.to_bytes() {
            Ok(packed) => packed,
            Err(cause) => return self.give_up(&cause.to_string()),
        };
        self.unpacked += unpacked;
        if self.unpacked > UNPACKED_BYTES {
            return self.give_up(&format!("it has reached the limit of {} MiB", UNPACKED_BYTES / MIB));
        }
        let reserve = self.reserve;
        if let Ok(kept) = &mut self.kept {
            let room = if kept.is_rolled() { check_room(&std::env::temp_dir(), bytes.len(), reserve) } else { Ok(()) };
            if let Err(cause) = room.and_then(|()| kept.write_all(&bytes)) {
                self.kept = Err(format!("a temporary file could not take it: {cause}"));
            }
        }
        self.write(|file, path| {
            check_room(path, bytes.len(), reserve)?;
            file.write_all(&bytes)
        });
    }

    fn give_up(&mut self, reason: &str) {
        self.kept = Err(reason.into());
        self.write(|_, _| Err(io::Error::other(reason)));
    }

    /// After a failure the file is left as it is, and plays up to there.
    fn write(&mut self, write: impl FnOnce(&mut File, &Path) -> io::Result<()>) {
        let Some((file, path)) = &mut self.file else { return };
        if let Err(cause) = write(file, path) {
            let failure = cannot_write(path, &cause);
            drop(self.failures.send(failure.clone()));
            self.file = None;
            self.failure = Some(failure);
        }
    }
}

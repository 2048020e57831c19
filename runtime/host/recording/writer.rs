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
use modloom_content::Diagnostic;
use modloom_content::limits::MIB;
use modloom_mods::is_asset;
use modloom_script::Program;
use modloom_sim::Tick;

/// How much of a recording without a file stays in memory. The rest goes to a temporary file.
const MEMORY_BYTES: usize = 16 * MIB;
/// What a recording leaves free on its disk by default: this many bytes, or a tenth of a smaller
/// disk.
const RESERVE: u64 = 512 * MIB as u64;

pub enum Job {
    Head(Head),
    /// The models and textures of a scene: each mod's name and version, and the pictures that are
    /// no files.
    Assets(Arc<Program>, Vec<(String, String)>, Vec<String>),
    /// Both tracks of a stretch, with the bytes that it counts as while it waits.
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
    spool: Result<SpooledTempFile, String>,
    /// Whether the spool is kept after it has gone to a file, so that another file can be asked
    /// for.
    keeps_spool: bool,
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

/// Fails if `bytes` more at `path` would leave less than the reserve free on its disk. Mods'
/// storage needs that room.
pub fn check_room(path: &Path, bytes: usize, reserve: Option<u64>) -> io::Result<()> {
    // A pipe or a device is on no disk.
    let disk = Some(path)
        .filter(|path| path.is_file() || path.is_dir())
        .and_then(|path| fs4::statvfs(path).ok());
    let Some(disk) = disk else { return Ok(()) };
    let reserve = reserve.unwrap_or(RESERVE.min(disk.total_space() / 10));
    if disk.available_space() >= reserve.saturating_add(bytes as u64) {
        return Ok(());
    }
    let free = disk.available_space() / MIB as u64;
    let message = format!(
        "the disk has only {free} MiB free, and recordings leave {} MiB",
        reserve / MIB as u64
    );
    Err(io::Error::other(message))
}

pub fn cannot_write(path: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::error(format!(
        "cannot write the recording {}: {cause}",
        path.display()
    ))
}

impl Writer {
    pub fn new(
        keeps_spool: bool,
        reserve: Option<u64>,
        failures: Sender<Diagnostic>,
        backlog: Arc<AtomicUsize>,
    ) -> Self {
        let mut spool = SpooledTempFile::new(MEMORY_BYTES);
        spool
            .write_all(&format::preamble())
            .expect("memory takes a few bytes");
        Self {
            spool: Ok(spool),
            keeps_spool,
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
                Job::Assets(program, owners, pictures) => {
                    self.add_assets(&program, &owners, &pictures)
                }
                Job::Stretch(shown, simulated, bytes) => {
                    self.add_stretch(shown, simulated);
                    self.backlog.fetch_sub(bytes, Ordering::Relaxed);
                }
                Job::Open(file, path) => self.open(file, path),
                Job::Close(done) => {
                    self.write(|file, _| file.write_all(&Record::End.to_bytes()?.0));
                    // A pipe or a device cannot be synced.
                    self.write(|file, _| {
                        if file.metadata()?.is_file() {
                            file.sync_all()
                        } else {
                            Ok(())
                        }
                    });
                    self.file = None;
                    // The match waits for this answer, unless it has panicked.
                    done.send(self.failure.take().map_or(Ok(()), Err)).ok();
                }
                Job::GiveUp(reason) => self.give_up(reason),
            }
        }
    }

    fn open(&mut self, file: File, path: PathBuf) {
        self.file = Some((file, path));
        self.failure = None;
        let mut spool =
            std::mem::replace(&mut self.spool, Err("it has gone to another file".into()));
        let reserve = self.reserve;
        self.write(|file, path| {
            let spool = spool
                .as_mut()
                .map_err(|reason| io::Error::other(format!("its start is lost, since {reason}")))?;
            check_room(path, spool.stream_position()? as usize, reserve)?;
            spool.rewind()?;
            let copied = io::copy(spool, file);
            spool.seek(io::SeekFrom::End(0))?;
            copied?;
            Ok(())
        });
        if self.keeps_spool {
            self.spool = spool;
        }
    }

    fn add_assets(&mut self, program: &Program, owners: &[(String, String)], pictures: &[String]) {
        for (owner, version) in owners {
            let files = program
                .content
                .packages
                .get(owner)
                .into_iter()
                .flat_map(|package| package.files.paths());
            let made = pictures
                .iter()
                .filter_map(|picture| picture.strip_prefix(owner)?.strip_prefix('/'));
            for path in files.filter(|path| is_asset(path)).chain(made) {
                let key = format!("{version}/{owner}/{path}");
                if self.written.insert(key.clone())
                    && let Some(bytes) = program.asset(owner, path)
                {
                    self.append(&Record::Asset(key, bytes.to_vec().into()));
                }
            }
        }
    }

    fn add_stretch(&mut self, shown: Vec<(Tick, Shown)>, mut simulated: Simulated) {
        for descriptor in simulated
            .ticks
            .iter_mut()
            .flat_map(|(log, _)| log.descriptors())
        {
            if let Some(mesh) = descriptor.mesh()
                && self.written.insert(mesh_key(mesh))
            {
                self.append(&Record::Mesh(
                    mesh.clone(),
                    mesh.vertices.clone(),
                    mesh.triangles.clone(),
                ));
            }
        }
        if let Some(((first, _), (last, _))) = simulated.ticks.first().zip(simulated.ticks.last()) {
            let packed = format::pack(&simulated).into();
            self.append(&Record::Stretch(Stretch {
                first: first.tick(),
                last: last.tick(),
                shown,
                simulated: packed,
            }));
        }
    }

    fn append(&mut self, record: &Record) {
        if self.spool.is_err() && self.file.is_none() {
            return;
        }
        let (bytes, unpacked) = match record.to_bytes() {
            Ok(packed) => packed,
            Err(cause) => return self.give_up(&cause.to_string()),
        };
        self.unpacked += unpacked;
        if self.unpacked > UNPACKED_BYTES {
            return self.give_up(&format!(
                "it has reached the limit of {} MiB",
                UNPACKED_BYTES / MIB
            ));
        }
        let reserve = self.reserve;
        if let Ok(spool) = &mut self.spool {
            let room = if spool.is_rolled() {
                check_room(&std::env::temp_dir(), bytes.len(), reserve)
            } else {
                Ok(())
            };
            if let Err(cause) = room.and_then(|()| spool.write_all(&bytes)) {
                self.spool = Err(format!("a temporary file could not take it: {cause}"));
            }
        }
        self.write(|file, path| {
            check_room(path, bytes.len(), reserve)?;
            file.write_all(&bytes)
        });
    }

    fn give_up(&mut self, reason: &str) {
        self.spool = Err(reason.into());
        self.write(|_, _| Err(io::Error::other(reason)));
    }

    /// Writes to the file, if there is one. After a failure the file is left as it is, and plays up
    /// to there.
    fn write(&mut self, write: impl FnOnce(&mut File, &Path) -> io::Result<()>) {
        let Some((file, path)) = &mut self.file else {
            return;
        };
        if let Err(cause) = write(file, path) {
            let failure = cannot_write(path, &cause);
            // Nobody listens once the match is gone.
            self.failures.send(failure.clone()).ok();
            self.file = None;
            self.failure = Some(failure);
        }
    }
}

//! The match's side of a recording: it gathers both tracks, and hands them to the writer once a
//! second.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::format::{self, Head, Shown, Simulated, ViewingFormat};
use super::writer::{Job, Writer, cannot_write, check_room};
use crate::history::ends_a_second;
use crate::view::{self, Scene};
use crate::{Match, Setup};
use modloom_content::{Diagnostic, json, limits};
use modloom_script::{Logged, Program};
use modloom_sim::{SIMULATION_VERSION, Tick, TickLog};

/// How often a second the viewing track gets a snapshot, and at most a new HUD and list of players.
const SNAPSHOTS: u32 = 20;
const TEXTS: u32 = 2;
/// How many bytes may wait for the writer, and for how many milliseconds a tick waits for it to get
/// below that.
const BACKLOG_BYTES: usize = 32 * limits::MIB;
const PATIENCE_MILLISECONDS: u32 = 100;

pub struct Recorder {
    jobs: Sender<Job>,
    failures: Receiver<Diagnostic>,
    backlog: Arc<AtomicUsize>,
    /// Whether the writer has fallen too far behind, so that nothing more is recorded.
    has_given_up: bool,
    path: Option<PathBuf>,
    /// Whether the recorder has been asked for a file.
    is_used: bool,
    shown: Vec<(Tick, Shown)>,
    simulated: Simulated,
    scenes: u32,
    viewer: Option<Viewer>,
}

/// What the viewing track has last been given, so that only changes are added to it.
struct Viewer {
    scene: Scene,
    players: Vec<view::PlayerInfo>,
    hud_version: Option<u64>,
    hud: Option<serde_json::Value>,
}

impl Recorder {
    pub fn new(setup: &Setup, program: &Program) -> Self {
        let (jobs, queue) = channel();
        let (failed, failures) = channel();
        let backlog = Arc::<AtomicUsize>::default();
        let writer = Writer::new(
            setup.rewindable,
            setup.disk_reserve,
            failed,
            backlog.clone(),
        );
        std::thread::spawn(move || writer.run(queue));
        let recorder = Self {
            jobs,
            failures,
            backlog,
            has_given_up: false,
            path: None,
            is_used: false,
            shown: Vec::new(),
            simulated: Simulated::default(),
            scenes: 0,
            viewer: None,
        };
        recorder.send(Job::Head(Head {
            modloom: env!("CARGO_PKG_VERSION").into(),
            simulation: SIMULATION_VERSION,
            seed: setup.seed,
            map: program.map_id.clone(),
            gametype: program.gametype_id.to_string(),
            settings: setup.settings.clone(),
            spawn_rules: setup.spawn_rules.clone(),
            registered: program
                .content
                .api
                .registry()
                .names()
                .iter()
                .map(|&name| name.into())
                .collect(),
            viewing: Some(ViewingFormat::current()),
        }));
        recorder
    }

    fn send(&self, job: Job) {
        // The writer's thread is gone only after a panic, which has been printed. The match goes on
        // without it.
        self.jobs.send(job).ok();
    }

    /// Adds the tick that has just run.
    pub fn add(&mut self, game: &Match, log: TickLog, events: &[Logged]) {
        if self.has_given_up {
            return;
        }
        let sim = game.world();
        let current = self
            .viewer
            .take()
            .filter(|viewer| !viewer.scene.is_stale(game));
        let is_new_scene = current.is_none();
        let mut viewer = current.unwrap_or_else(|| self.begin_scene(game));
        let is_due = |rate: u32| {
            is_new_scene
                || sim
                    .tick()
                    .0
                    .is_multiple_of((sim.tick_rate() / rate).max(1).into())
        };

        for event in events {
            self.show(game, Shown::Event(event.to_json().to_string()));
        }
        if is_due(TEXTS) {
            let players = view::players(game);
            if is_new_scene || players != viewer.players {
                self.show(game, Shown::Players(json::to_value(&players).to_string()));
                viewer.players = players;
            }
            self.show_hud(game, &mut viewer);
        }
        if is_due(SNAPSHOTS) {
            if let Some(changes) = viewer.scene.catch_up(game) {
                self.show(game, Shown::Elements(changes.to_string()));
            }
            let snapshot = viewer
                .scene
                .snapshot(game)
                .encode(&viewer.scene.own(game, None));
            self.show(game, Shown::Snapshot(snapshot.into()));
        }
        self.viewer = Some(viewer);
        self.simulated.ticks.push((log, sim.motion_digest()));
        if ends_a_second(sim) {
            self.simulated.hash = Some(sim.hash());
            self.hand_over();
        }
    }

    fn show(&mut self, game: &Match, piece: Shown) {
        self.shown.push((game.world().tick(), piece));
    }

    /// Adds the HUD that everyone sees, if that has changed.
    fn show_hud(&mut self, game: &Match, viewer: &mut Viewer) {
        let version = Some(game.hud_version());
        if viewer.hud_version == version {
            return;
        }
        viewer.hud_version = version;
        let hud = game.hud(None);
        if viewer.hud.as_ref() != Some(&hud) {
            self.show(game, Shown::Hud(hud.to_string()));
            viewer.hud = Some(hud);
        }
    }

    fn begin_scene(&mut self, game: &Match) -> Viewer {
        self.scenes += 1;
        let scene = Scene::new(game, self.scenes);
        let described = scene.describe(game);
        let owners = described
            .assets
            .iter()
            .map(|(owner, version)| (owner.to_string(), version.clone()))
            .collect();
        let meshes = described.meshes().into_iter().map(String::from).collect();
        self.send(Job::Assets(game.program().clone(), owners, meshes));
        self.show(
            game,
            Shown::Scene(serde_json::to_string(&described).expect("our types have string keys")),
        );
        Viewer {
            scene,
            players: Vec::new(),
            hud_version: None,
            hud: None,
        }
    }

    /// Gives the writer what has been gathered of both tracks.
    fn hand_over(&mut self) {
        let shown = std::mem::take(&mut self.shown);
        let simulated = std::mem::take(&mut self.simulated);
        if self.has_given_up || !self.wait_for_writer() {
            self.has_given_up = true;
            self.send(Job::GiveUp("it grows faster than the disk takes it"));
            return;
        }
        let shown_bytes: usize = shown.iter().map(|(_, shown)| shown.bytes()).sum();
        let bytes = shown_bytes
            + simulated
                .ticks
                .iter()
                .map(|(log, _)| log.bytes())
                .sum::<usize>();
        self.backlog.fetch_add(bytes, Ordering::Relaxed);
        self.send(Job::Stretch(shown, simulated, bytes));
    }

    /// Says whether the writer has room for another stretch. A match that runs faster than real
    /// time may have to wait.
    fn wait_for_writer(&self) -> bool {
        let backlog = || self.backlog.load(Ordering::Relaxed);
        for _ in 0..PATIENCE_MILLISECONDS {
            if backlog() <= BACKLOG_BYTES {
                return true;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        backlog() <= 2 * BACKLOG_BYTES
    }

    /// Ends the stretch, since the match has been rewound.
    pub fn cut(&mut self) {
        self.hand_over();
        self.viewer = None;
    }

    pub fn take_failure(&mut self) -> Option<Diagnostic> {
        let failure = self.failures.try_recv().ok()?;
        self.path = None;
        Some(failure)
    }

    pub fn has_lost_its_file(&self) -> bool {
        self.is_used && self.path.is_none()
    }

    fn close(&mut self) -> Result<(), Diagnostic> {
        let (done, closed) = channel();
        self.hand_over();
        self.send(Job::Close(done));
        let outcome = closed.recv().unwrap_or(Ok(()));
        self.take_failure();
        self.path = None;
        outcome
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if self.path.is_some() {
            // Nobody is left to tell of a failure. `Match::stop_recording` reports one.
            self.close().ok();
        }
    }
}

/// Recording.
impl Match {
    /// Writes the match from its first tick to a file, and goes on writing it once a second.
    /// It replaces no file but a recording, and takes [`Setup::record`] or [`Setup::rewindable`].
    pub fn record_to(&mut self, path: &Path) -> Result<(), Diagnostic> {
        self.stop_recording()?;
        let recorder = self
            .recorder
            .as_mut()
            .ok_or_else(|| Diagnostic::error("this match keeps no recording"))?;
        recorder.is_used = true;
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(".".as_ref());
        let place = if path.exists() { path } else { folder };
        let file =
            check_room(place, 0, self.setup.disk_reserve).and_then(|()| format::create(path));
        let file = file.map_err(|cause| cannot_write(path, &cause))?;
        recorder.send(Job::Open(file, path.into()));
        recorder.path = Some(path.into());
        self.recording_failure = None;
        Ok(())
    }

    /// The file that is being written.
    pub fn recording_path(&self) -> Option<&Path> {
        self.recorder.as_ref()?.path.as_deref()
    }

    /// Why the last file has ended before the match, if it has.
    pub fn recording_failure(&self) -> Option<&Diagnostic> {
        self.recording_failure.as_ref()
    }

    /// Ends the file, and waits until it is on disk. Only a rewindable match can begin another.
    pub fn stop_recording(&mut self) -> Result<(), Diagnostic> {
        let Some(recorder) = self.recorder.as_mut().filter(|recorder| recorder.is_used) else {
            return Ok(());
        };
        let closed = recorder.close();
        if !self.setup.rewindable {
            self.recorder = None;
        }
        closed
    }
}

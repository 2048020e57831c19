//! One client of the replay server, and its position in the recording's viewing track.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use modloom_host::Recording;
use modloom_host::content::json;
use modloom_host::hosting::{Shown, is_worth_a_mark};
use modloom_host::world::Tick;
use serde_json::{Value, json};

use super::link::Link;
use super::protocol::{Design, LogEntry, Status, TimelineReport, ToClient};

/// How often the status is repeated, so that a paused client knows that the server is still there.
const HEARTBEAT: Duration = Duration::from_secs(1);
const MIN_SPEED: f64 = 0.05;
const MAX_SPEED: f64 = 16.0;
/// The tick rate that is used until a scene gives one.
const DEFAULT_TICK_RATE: f64 = 60.0;
const MIN_TICK_RATE: f64 = 1.0;
const MAX_TICK_RATE: f64 = 1_000.0;
const FIRST_TICK: Tick = Tick(1);
/// How many events a viewer gets in one message.
const MAX_LOG_ENTRIES: usize = 200;
/// How many events the timeline marks.
const MAX_MARKS: usize = 2_000;

/// One entry of the viewing track.
type Piece = (Tick, Shown);

/// How a viewer comes to a new position.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Movement {
    /// The recording plays on, and the new events are added to the viewer's log.
    Play,
    /// The viewer jumps forward or back, and its log is replaced.
    Jump,
}

pub(crate) struct Viewer<'a> {
    recording: &'a Recording,
    link: Link,
    /// Whether a message has found no room in the queue of the connection.
    has_fallen_behind: Cell<bool>,
    /// The position in ticks. It has a fraction, since frames do not line up with ticks.
    position: f64,
    /// How many pieces of the viewing track lie at or before the position.
    pieces_seen: usize,
    tick_rate: f64,
    status: Status,
    sent_status: Status,
    status_sent_at: Instant,
}

impl<'a> Viewer<'a> {
    pub fn new(recording: &'a Recording, link: Link) -> Self {
        Self {
            recording,
            link,
            has_fallen_behind: Cell::new(false),
            position: 0.0,
            pieces_seen: 0,
            tick_rate: DEFAULT_TICK_RATE,
            status: Status {
                running: true,
                speed: 1.0,
                ..Status::default()
            },
            sent_status: Status::default(),
            status_sent_at: Instant::now(),
        }
    }

    /// Returns the [`Link::number`] of the viewer's connection.
    pub fn number(&self) -> u64 {
        self.link.number
    }

    /// Whether the viewer has missed a message, so that it has to connect again.
    pub fn has_fallen_behind(&self) -> bool {
        self.has_fallen_behind.get()
    }

    /// Carries out a request, and sends the reply with the same `id`.
    pub fn reply_to(&mut self, id: u32, request: Design) {
        let answer = self.handle_request(request);
        self.send(&ToClient::reply(id, answer));
    }

    /// Advances by `seconds` of real time unless the viewer has paused, and sends the status.
    pub fn play(&mut self, seconds: f64) {
        if !self.status.paused {
            let ticks = seconds * self.tick_rate * self.status.speed;
            self.move_to(self.position + ticks, Movement::Play);
            self.status.paused = self.is_at_end();
        }
        if self.status != self.sent_status || self.status_sent_at.elapsed() > HEARTBEAT {
            self.send(&ToClient::Status(&self.status));
            self.sent_status = self.status.clone();
            self.status_sent_at = Instant::now();
        }
    }

    fn send(&self, message: &ToClient<'_>) {
        if !self.link.send(message.encode()) {
            self.has_fallen_behind.set(true);
        }
    }

    fn is_at_end(&self) -> bool {
        self.position >= self.recording.end().0 as f64
    }

    fn handle_request(&mut self, request: Design) -> Result<Value, String> {
        match request {
            Design::Pause { paused } => {
                self.status.paused = paused;
                if !paused && self.is_at_end() {
                    self.move_to(0.0, Movement::Jump);
                }
            }
            Design::Speed { factor } => self.status.speed = factor.clamp(MIN_SPEED, MAX_SPEED),
            Design::Seek { tick } => self.move_to(tick.0 as f64, Movement::Jump),
            Design::Timeline => return Ok(json::to_value(timeline(self.recording))),
            Design::Step
            | Design::Restart
            | Design::Usage
            | Design::State { .. }
            | Design::Evaluate { .. }
            | Design::Volumes
            | Design::Inspect { .. }
            | Design::Move { .. }
            | Design::Place { .. }
            | Design::Delete { .. }
            | Design::Undo
            | Design::CopyToMods
            | Design::Rewind { .. }
            | Design::Resume { .. }
            | Design::Loop { .. }
            | Design::Record { .. } => return Err("a recording cannot be changed".into()),
        }
        Ok(Value::Null)
    }

    /// Moves to a position in ticks, and sends only what the client needs to show that position.
    fn move_to(&mut self, position: f64, movement: Movement) {
        let last_tick = self.recording.end().0 as f64;
        self.position = position.min(last_tick).max(FIRST_TICK.0 as f64);

        let track = self.recording.viewing_track();
        let current_tick = Tick(self.position as u64);
        let old_end = self.pieces_seen;
        let new_end = track.partition_point(|(tick, _)| *tick <= current_tick);
        self.pieces_seen = new_end;

        // Going forward adds pieces and going back undoes some, so one of these two is empty.
        let common_end = old_end.min(new_end);
        let added = &track[common_end..new_end];
        let undone = &track[common_end..old_end];
        let from_start = &track[..new_end];

        // A client cannot undo a change to the scene, so it must then get the whole scene again.
        if undone.iter().any(changes_scene) {
            self.send_scene(from_start);
        } else {
            self.send_scene(added);
        }
        let pieces = match movement {
            Movement::Play => added,
            Movement::Jump => from_start,
        };
        self.update_players(pieces);
        self.send_hud(pieces);
        self.send_log(pieces, movement);
        self.send_snapshot(pieces);
    }

    /// Sends the last scene among the pieces, if there is one, and the element changes after it.
    fn send_scene(&mut self, pieces: &[Piece]) {
        let last_scene = pieces
            .iter()
            .rposition(|(_, shown)| matches!(shown, Shown::Scene(_)));
        let mut changes = Vec::new();
        for (_, shown) in &pieces[last_scene.unwrap_or(0)..] {
            match shown {
                Shown::Scene(text) => {
                    let scene = parse_or_null(text);
                    let tick_rate = scene["tickRate"].as_f64().unwrap_or(DEFAULT_TICK_RATE);
                    self.tick_rate = tick_rate.clamp(MIN_TICK_RATE, MAX_TICK_RATE);
                    self.send(&ToClient::RecordedScene { scene });
                }
                Shown::Elements(text) => changes.push(parse_or_null(text)),
                Shown::Players(_) | Shown::Hud(_) | Shown::Event(_) | Shown::Snapshot(_) => {}
            }
        }
        if !changes.is_empty() {
            let changes = merge_element_changes(&changes);
            self.send(&ToClient::RecordedElements { changes });
        }
    }

    /// Puts the newest list of players among the pieces into the status.
    fn update_players(&mut self, pieces: &[Piece]) {
        for (_, shown) in pieces.iter().rev() {
            if let Shown::Players(text) = shown {
                self.status.players = serde_json::from_str(text).unwrap_or_default();
                return;
            }
        }
    }

    /// Sends the newest HUD among the pieces.
    fn send_hud(&self, pieces: &[Piece]) {
        for (_, shown) in pieces.iter().rev() {
            if let Shown::Hud(text) = shown {
                let entries = parse_or_null(text);
                self.send(&ToClient::Hud { entries });
                return;
            }
        }
    }

    /// Sends the newest events among the pieces, in the order in which they happened.
    fn send_log(&self, pieces: &[Piece], movement: Movement) {
        let mut entries = Vec::new();
        for (_, shown) in pieces.iter().rev() {
            if let Shown::Event(text) = shown {
                entries.push(LogEntry::from_recorded_event(&parse_or_null(text)));
                if entries.len() == MAX_LOG_ENTRIES {
                    break;
                }
            }
        }
        entries.reverse();
        let replace = movement == Movement::Jump;
        if replace || !entries.is_empty() {
            self.send(&ToClient::Log {
                entries: &entries,
                replace,
            });
        }
    }

    /// Sends the newest snapshot among the pieces.
    fn send_snapshot(&self, pieces: &[Piece]) {
        for (_, shown) in pieces.iter().rev() {
            if let Shown::Snapshot(bytes) = shown {
                self.link.snapshots.send_replace(bytes.to_vec().into());
                return;
            }
        }
    }
}

fn parse_or_null(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

fn changes_scene((_, shown): &Piece) -> bool {
    matches!(shown, Shown::Scene(_) | Shown::Elements(_))
}

fn timeline(recording: &Recording) -> TimelineReport {
    let mut marks = Vec::new();
    for (tick, text) in recording.events() {
        if let Value::String(name) = parse_or_null(text)["name"].take()
            && is_worth_a_mark(&name)
        {
            marks.push((tick, name));
        }
    }
    // If there are too many marks, they are thinned out evenly.
    let stride = marks.len() / MAX_MARKS + 1;
    TimelineReport {
        keyframes: vec![FIRST_TICK],
        end: recording.end(),
        marks: marks.into_iter().step_by(stride).collect(),
        shortfall: recording
            .damage()
            .map(|damage| format!("the recording ends early, since {damage}")),
        ..TimelineReport::default()
    }
}

/// Combines consecutive changes to the elements into one change with the same effect.
fn merge_element_changes(changes: &[Value]) -> Value {
    let mut added = BTreeMap::new();
    let mut removed = BTreeSet::new();
    for change in changes {
        if let Some(indices) = change["removed"].as_array() {
            for index in indices {
                added.remove(&index.as_u64());
                removed.insert(index.as_u64());
            }
        }
        if let Some(elements) = change["added"].as_array() {
            for element in elements {
                added.insert(element["index"].as_u64(), element);
            }
        }
    }
    let added: Vec<&Value> = added.into_values().collect();
    json!({ "removed": removed, "added": added })
}

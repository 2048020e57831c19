//! Playing a recording's viewing track. Each viewer has a place in it of its own, and nothing is
//! simulated.

use std::io;
use std::net::{IpAddr, TcpListener};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use axum::Router;
use serde_json::{Value, json};

use super::guard::Hosts;
use super::http::{self, Venue};
use super::network::{self, Seats};
use super::protocol::{
    Design, FromClient, Hello, LogEntry, Role, Status, TimelineReport, ToClient,
};
use super::socket::{Link, Request};
use modloom_host::Recording;
use modloom_host::hosting::{Shown, is_worth_a_mark};
use modloom_host::world::Tick;

const FRAME: Duration = Duration::from_millis(8);
const HEARTBEAT: Duration = Duration::from_secs(1);
const SPEEDS: std::ops::RangeInclusive<f64> = 0.05..=16.0;
/// How many events a viewer gets at once, and how many the timeline marks.
const LOGGED: usize = 200;
const MARKS: usize = 2_000;

/// A server that shows a recording in the browser.
pub struct Theatre {
    recording: Arc<Recording>,
    listener: TcpListener,
}

struct Door(Sender<Request>, Arc<Recording>);

impl Venue for Door {
    fn admit(&self, _: &Hello, _: IpAddr) -> Result<(Sender<Request>, Role), String> {
        Ok((self.0.clone(), Role::Viewer))
    }

    fn asset(&self, version: &str, package: &str, path: &str) -> Option<Arc<[u8]>> {
        self.1.asset(&format!("{version}/{package}/{path}"))
    }
}

impl Theatre {
    /// A theatre on this port.
    pub fn new(recording: Recording, listener: TcpListener) -> Self {
        Self {
            recording: Arc::new(recording),
            listener,
        }
    }

    /// Serves until the process is interrupted or told to end.
    pub fn run(self) -> io::Result<()> {
        let (requests, inbox) = channel();
        let door = Arc::new(Door(requests.clone(), self.recording.clone()));
        let router = http::router(door, Hosts::Only(Vec::new()), "/", Router::new());
        let network = network::serve(self.listener, Seats::new(512, 64), router)?;
        network::on_stop_signal(&network, move || drop(requests.send(Request::Stop)))?;
        show(&self.recording, &inbox);
        Ok(())
    }
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

fn show(recording: &Recording, inbox: &Receiver<Request>) {
    let (mut viewers, mut last) = (Vec::<Viewer<'_>>::new(), Instant::now());
    loop {
        match inbox.recv_timeout(FRAME) {
            Ok(Request::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            Ok(Request::Connect(link)) => viewers.push(Viewer::new(recording, link)),
            Ok(Request::Disconnect(number)) => {
                viewers.retain(|viewer| viewer.link.number != number)
            }
            Ok(Request::Message(number, FromClient::Design { id, request })) => {
                for viewer in viewers
                    .iter_mut()
                    .filter(|viewer| viewer.link.number == number)
                {
                    let reply = viewer.answer(request.clone());
                    viewer.send(&ToClient::reply(id, reply));
                }
            }
            Ok(Request::Message(..)) | Err(RecvTimeoutError::Timeout) => {}
        }
        let seconds = std::mem::replace(&mut last, Instant::now())
            .elapsed()
            .as_secs_f64();
        viewers.iter_mut().for_each(|viewer| viewer.play(seconds));
    }
}

struct Viewer<'a> {
    recording: &'a Recording,
    link: Link,
    /// Its place in ticks, and how many pieces of the track lie before that.
    tick: f64,
    seen: usize,
    tick_rate: f64,
    status: Status,
    told: (Status, Instant),
}

impl<'a> Viewer<'a> {
    fn new(recording: &'a Recording, link: Link) -> Self {
        let (status, told) = (
            Status {
                running: true,
                speed: 1.0,
                ..Status::default()
            },
            (Status::default(), Instant::now()),
        );
        Self {
            recording,
            link,
            tick: 0.0,
            seen: 0,
            tick_rate: 60.0,
            status,
            told,
        }
    }

    fn send(&self, message: &ToClient<'_>) {
        self.link.send(message.encode());
    }

    fn answer(&mut self, request: Design) -> Result<Value, String> {
        let end = self.recording.end().0 as f64;
        match request {
            Design::Pause { paused } => {
                self.status.paused = paused;
                if !paused && self.tick >= end {
                    self.go_to(0.0, true);
                }
            }
            Design::Speed { factor } => {
                self.status.speed = factor.clamp(*SPEEDS.start(), *SPEEDS.end())
            }
            Design::Seek { tick } => self.go_to(tick.0 as f64, true),
            Design::Timeline => {
                return Ok(modloom_host::content::json::to_value(self.timeline()));
            }
            _ => return Err("a recording cannot be changed".into()),
        }
        Ok(Value::Null)
    }

    fn timeline(&self) -> TimelineReport {
        let mut marks = Vec::new();
        for (tick, text) in self.recording.events() {
            if let Value::String(name) = parse(text)["name"].take()
                && is_worth_a_mark(&name)
            {
                marks.push((tick, name));
            }
        }
        let stride = marks.len() / MARKS + 1;
        TimelineReport {
            keyframes: vec![Tick(1)],
            end: self.recording.end(),
            marks: marks.into_iter().step_by(stride).collect(),
            shortfall: self
                .recording
                .damage()
                .map(|damage| format!("the recording ends early, since {damage}")),
            ..TimelineReport::default()
        }
    }

    fn play(&mut self, seconds: f64) {
        if !self.status.paused {
            self.go_to(
                self.tick + seconds * self.tick_rate * self.status.speed,
                false,
            );
            self.status.paused = self.tick >= self.recording.end().0 as f64;
        }
        if self.status != self.told.0 || self.told.1.elapsed() > HEARTBEAT {
            self.send(&ToClient::Status(&self.status));
            self.told = (self.status.clone(), Instant::now());
        }
    }

    /// Sends the least that brings the viewer from where it is to `tick`.
    fn go_to(&mut self, tick: f64, jumps: bool) {
        self.tick = tick.min(self.recording.end().0 as f64).max(1.0);
        let track = self.recording.viewing_track();
        let (seen, wanted) = (
            self.seen,
            track.partition_point(|(own, _)| *own <= Tick(self.tick as u64)),
        );
        self.seen = wanted;
        let news = &track[if jumps { 0 } else { seen.min(wanted) }..wanted];

        let shapes_scene =
            |(_, shown): &(Tick, Shown)| matches!(shown, Shown::Scene(_) | Shown::Elements(_));
        let from = if track[wanted.min(seen)..seen].iter().any(shapes_scene) {
            0
        } else {
            seen.min(wanted)
        };
        let scene = track[from..wanted]
            .iter()
            .rposition(|(_, shown)| matches!(shown, Shown::Scene(_)));
        let mut changes = Vec::new();
        for (_, shown) in &track[from + scene.unwrap_or(0)..wanted] {
            match shown {
                Shown::Scene(text) => {
                    let scene = parse(text);
                    self.tick_rate = scene["tickRate"]
                        .as_f64()
                        .unwrap_or(60.0)
                        .clamp(1.0, 1_000.0);
                    self.send(&ToClient::RecordedScene { scene });
                }
                Shown::Elements(text) => changes.push(parse(text)),
                _ => {}
            }
        }
        if !changes.is_empty() {
            self.send(&ToClient::RecordedElements {
                changes: merged(changes),
            });
        }

        let newest_first = || news.iter().rev().map(|(_, shown)| shown);
        if let Some(Shown::Players(text)) =
            newest_first().find(|it| matches!(it, Shown::Players(_)))
        {
            self.status.players = serde_json::from_str(text).unwrap_or_default();
        }
        if let Some(Shown::Hud(text)) = newest_first().find(|it| matches!(it, Shown::Hud(_))) {
            self.send(&ToClient::Hud {
                entries: parse(text),
            });
        }
        let events = newest_first().filter_map(|it| {
            if let Shown::Event(text) = it {
                Some(parse(text))
            } else {
                None
            }
        });
        let mut entries: Vec<LogEntry> = events
            .take(LOGGED)
            .map(|event| LogEntry::of_json(&event))
            .collect();
        entries.reverse();
        if jumps || !entries.is_empty() {
            self.send(&ToClient::Log {
                entries: &entries,
                replace: jumps,
            });
        }
        if let Some(Shown::Snapshot(bytes)) =
            newest_first().find(|it| matches!(it, Shown::Snapshot(_)))
        {
            self.link.snapshots.send_replace(bytes.to_vec().into());
        }
    }
}

/// Several changes to the elements as one.
fn merged(changes: Vec<Value>) -> Value {
    let (mut added, mut removed) = (
        std::collections::BTreeMap::new(),
        std::collections::BTreeSet::new(),
    );
    for change in &changes {
        let list = |key| change[key].as_array().into_iter().flatten();
        for index in list("removed").map(Value::as_u64) {
            added.remove(&index);
            removed.insert(index);
        }
        added.extend(list("added").map(|element| (element["index"].as_u64(), element)));
    }
    json!({ "removed": removed, "added": added.into_values().collect::<Vec<_>>() })
}

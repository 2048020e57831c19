//! A match with clients in it: what a playtest and a room of a dedicated server have in common.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::ws::Utf8Bytes;

use super::clients::{Client, Clients, RECONNECT_GRACE};
use super::link::Link;
use super::network::lock;
use super::protocol::{Role, Status, ToClient};
use modloom_host::hosting::{LAG, Program};
use modloom_host::view::{self, Scene};
use modloom_host::world::{Event, PlayerId};
use modloom_host::{Logged, Match, Message};

/// How often the status is repeated while a room has no match, and so sends no snapshots.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How many times a second a room's clock ticks while it has no match.
const IDLE_TICK_RATE: u32 = 60;
/// How many notices one player is sent with each snapshot. A screen has no room for more.
const MAX_NOTICES: usize = 20;
/// How many `granted` messages one player is sent with each snapshot.
const MAX_GRANTS: usize = 64;

/// Shares the running program with the threads that serve its models and textures.
#[derive(Clone, Default)]
pub(crate) struct Assets(Arc<Mutex<Option<Arc<Program>>>>);

impl Assets {
    pub fn get(&self, package: &str, path: &str) -> Option<Arc<[u8]>> {
        let program = lock(&self.0).clone();
        program?.asset(package, path)
    }

    fn set_program(&self, program: Arc<Program>) {
        *lock(&self.0) = Some(program);
    }
}

/// A match, and the scene that its clients have received.
pub(crate) struct Running {
    pub game: Match,
    scene: Scene,
    /// The encoded `scene` message, which is cached until the scene changes.
    scene_text: Option<Utf8Bytes>,
    /// The time spent on sending updates to clients since the last tick.
    publishing_time: Duration,
    has_stepped: bool,
    ticks_since_finish: u64,
}

impl Running {
    fn scene_text(&mut self) -> Utf8Bytes {
        let text = self.scene_text.get_or_insert_with(|| {
            let scene = &self.scene.describe(&self.game);
            ToClient::Scene { scene }.encode()
        });
        text.clone()
    }
}

/// A room's clients, its clock and its current match.
pub(crate) struct Session {
    /// This is `None` until a match has loaded.
    pub running: Option<Running>,
    pub clients: Clients,
    pub paused: bool,
    /// The factor by which the match runs faster than real time.
    pub speed: f64,
    /// The time at which the next tick is due.
    pub next_tick: Instant,
    assets: Assets,
    /// The serial number of the newest scene, by which snapshots refer to it.
    scene_serial: u32,
    sent_status: Status,
    status_sent_at: Instant,
}

impl Session {
    pub fn new(assets: Assets) -> Self {
        Self {
            running: None,
            clients: Clients::default(),
            paused: false,
            speed: 1.0,
            next_tick: Instant::now(),
            assets,
            scene_serial: 0,
            sent_status: Status::default(),
            status_sent_at: Instant::now(),
        }
    }

    pub fn game(&mut self) -> Option<&mut Match> {
        self.running.as_mut().map(|running| &mut running.game)
    }

    /// Moves everyone to a new match.
    pub fn begin(&mut self, game: Match) {
        self.scene_serial += 1;
        let running = Running {
            scene: Scene::new(&game, self.scene_serial),
            game,
            scene_text: None,
            publishing_time: Duration::ZERO,
            has_stepped: false,
            ticks_since_finish: 0,
        };
        let running = self.running.insert(running);
        self.assets.set_program(running.game.program().clone());
        self.clients.broadcast_text(|| running.scene_text());
        self.clients.join_new_match(&mut running.game);
    }

    /// Adds a client, gives it a player if a match is running, and sends it the current state.
    pub fn welcome(&mut self, link: Link) -> &mut Client {
        let client = self.clients.connect(link);
        if let Some(running) = &mut self.running {
            client.send_text(running.scene_text());
            client.join_match(&mut running.game);
        }
        client.send(&ToClient::Status(&self.sent_status));
        client
    }

    /// Runs a line that a client typed.
    pub fn command(&mut self, number: u64, line: &str) {
        let Some(running) = &mut self.running else {
            return;
        };
        let Some(client) = self.clients.get(number) else {
            return;
        };
        let outcome = if client.link.role == Role::Designer {
            running.game.admin_command(client.player, line)
        } else if let Some(player) = client.player {
            running.game.command(player, line)
        } else {
            return;
        };
        if let Err(text) = outcome {
            client.send(&ToClient::Notice { text: &text });
        }
    }

    /// Returns whether a tick is due. If so, it also schedules the next tick, and removes the
    /// clients that have not reconnected in time.
    pub fn advance_clock(&mut self) -> bool {
        let now = Instant::now();
        if now < self.next_tick {
            return false;
        }
        let rate = self
            .game()
            .map_or(IDLE_TICK_RATE, |game| game.world().tick_rate());
        let interval = Duration::from_secs_f64(1.0 / (f64::from(rate) * self.speed));
        // After a stall, the clock catches up by at most `LAG`.
        self.next_tick = (self.next_tick + interval).max(now - LAG);
        self.expire(RECONNECT_GRACE);
        true
    }

    /// Removes the players whose connections dropped at least `grace` ago.
    pub fn expire(&mut self, grace: Duration) {
        let game = self.running.as_mut().map(|running| &mut running.game);
        self.clients.expire(game, grace);
    }

    /// Runs a tick, and returns whether the match has now been over for `intermission` seconds.
    pub fn step(&mut self, bots: usize, intermission: f64) -> bool {
        let Some(running) = &mut self.running else {
            return false;
        };
        let game = &mut running.game;
        game.count_host_work(std::mem::take(&mut running.publishing_time));
        if !running.has_stepped {
            running.has_stepped = true;
            // Bots join only now, so that the people who are here get the front of the grid.
            for _ in 0..bots {
                game.add_bot();
            }
        }
        if !game.is_rerunning() {
            self.clients.apply_inputs(game);
        }
        game.step();
        if game.result().is_none() {
            running.ticks_since_finish = 0;
            return false;
        }
        running.ticks_since_finish += 1;
        let intermission_ticks = intermission * f64::from(game.world().tick_rate());
        running.ticks_since_finish as f64 >= intermission_ticks
    }

    /// Sends the changes to the scene, the notices and the grants, and then a snapshot. It returns
    /// the events since the last call.
    pub fn publish_world(&mut self) -> Vec<Logged> {
        let Some(running) = &mut self.running else {
            return Vec::new();
        };
        let started = Instant::now();
        self.assets.set_program(running.game.program().clone());
        if running.scene.is_stale(&running.game) {
            self.scene_serial += 1;
            running.scene = Scene::new(&running.game, self.scene_serial);
            running.scene_text = None;
            self.clients.broadcast_text(|| running.scene_text());
        }
        if let Some(changes) = running.scene.changes(&running.game) {
            running.scene_text = None;
            self.clients.broadcast(&ToClient::Elements { changes });
        }
        send_notices(&mut self.clients, &mut running.game);
        let events = running.game.take_events();
        send_grants(&mut self.clients, &running.game, &events);
        self.clients.send_snapshots(&running.game, &running.scene);
        running.publishing_time += started.elapsed();
        events
    }

    /// Sends the changes to the HUDs and the status. Scoreboards are large, so they are only
    /// updated if `with_scores` is set.
    pub fn publish_hud_and_status(&mut self, with_scores: bool) {
        let mut status = Status {
            paused: self.paused,
            speed: self.speed,
            ..Status::default()
        };
        if let Some(running) = &mut self.running {
            let started = Instant::now();
            let game = &running.game;
            self.clients.send_huds(game, with_scores);
            status.running = true;
            status.rerunning = game.is_rerunning();
            status.finished = game.result().is_some();
            status.players = view::players(game);
            for (name, info) in game.commands() {
                if !info.admin {
                    status.commands.push((name.into(), info.clone()));
                }
            }
            running.publishing_time += started.elapsed();
        }
        let needs_heartbeat = !status.running && self.status_sent_at.elapsed() > HEARTBEAT;
        if status != self.sent_status || needs_heartbeat {
            self.clients.broadcast(&ToClient::Status(&status));
            self.sent_status = status;
            self.status_sent_at = Instant::now();
        }
    }
}

/// Sends each player the newest of the notices that scripts have made for it.
fn send_notices(clients: &mut Clients, game: &mut Match) {
    let mut notices: BTreeMap<PlayerId, Vec<String>> = BTreeMap::new();
    for (player, text) in game.take_notifications() {
        notices.entry(player).or_default().push(text);
    }
    for (player, texts) in notices {
        let first = texts.len().saturating_sub(MAX_NOTICES);
        for text in &texts[first..] {
            clients.send_to(player, &ToClient::Notice { text });
        }
    }
}

/// Tells each player which pickups and items it has taken in these events.
fn send_grants(clients: &mut Clients, game: &Match, events: &[Logged]) {
    let mut counts: BTreeMap<PlayerId, usize> = BTreeMap::new();
    for event in events {
        let Some((player, message)) = grant_message(game, event) else {
            continue;
        };
        let count = counts.entry(player).or_default();
        *count += 1;
        if *count <= MAX_GRANTS {
            clients.send_to(player, &message);
        }
    }
}

/// If a player has taken a pickup or an item in this event, returns that player and its message.
fn grant_message<'a>(game: &'a Match, event: &'a Logged) -> Option<(PlayerId, ToClient<'a>)> {
    let Message::World(event) = &event.message else {
        return None;
    };
    match event {
        Event::RacePickupConsumed {
            pickup_id,
            pickup_type,
            player,
            ..
        } => {
            let message = ToClient::Granted {
                pickup_id,
                pickup_type,
            };
            Some((*player, message))
        }
        Event::ItemConsumed {
            item_id,
            classname,
            player: Some(player),
            ..
        } => {
            let item = game.program().content.definitions.items.get(classname);
            let display_name = item.and_then(|item| item.name.as_deref());
            let message = ToClient::Granted {
                pickup_id: item_id,
                pickup_type: display_name.unwrap_or(classname),
            };
            Some((*player, message))
        }
        _ => None,
    }
}

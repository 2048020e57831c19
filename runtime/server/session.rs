//! A match with clients in it: what a playtest and a room of a dedicated server have in common.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::ws::Utf8Bytes;

use super::clients::{Client, Clients, GRACE};
use super::network::lock;
use super::protocol::{Role, Status, ToClient};
use super::socket::Link;
use modloom_host::hosting::{LAG, Program};
use modloom_host::view::{self, Scene};
use modloom_host::world::{Event, PlayerId};
use modloom_host::{Logged, Match, Message};

/// How often clients hear from a room that has no match, and so sends no snapshots.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How many notices and how many grants one player is sent at a time. A screen has no room for
/// more.
const MOST_NOTICES: usize = 20;
const MOST_GRANTS: usize = 64;

/// What is running, for the threads that serve its models and textures.
#[derive(Clone, Default)]
pub(crate) struct Assets(Arc<Mutex<Option<Arc<Program>>>>);

impl Assets {
    pub fn get(&self, package: &str, path: &str) -> Option<Arc<[u8]>> {
        let program = lock(&self.0).clone();
        program?.asset(package, path)
    }
}

/// A match, and what clients have been told of it.
pub(crate) struct Running {
    pub game: Match,
    scene: Scene,
    /// The scene as a message, until it changes.
    scene_text: Option<Utf8Bytes>,
    /// How long it has taken to tell clients of the match since the last tick.
    publishing_time: Duration,
    has_stepped: bool,
    ticks_since_finish: u64,
}

impl Running {
    fn scene_text(&mut self) -> Utf8Bytes {
        self.scene_text
            .get_or_insert_with(|| {
                ToClient::Scene {
                    scene: &self.scene.describe(&self.game),
                }
                .encode()
            })
            .clone()
    }
}

pub(crate) struct Session {
    /// There is none until something loads.
    pub running: Option<Running>,
    pub clients: Clients,
    pub paused: bool,
    pub speed: f64,
    /// When the next tick is due.
    pub next_tick: Instant,
    assets: Assets,
    scenes: u32,
    told: (Status, Instant),
}

impl Session {
    pub fn new(assets: Assets) -> Self {
        let (clients, next_tick, told) = (
            Clients::default(),
            Instant::now(),
            (Status::default(), Instant::now()),
        );
        Self {
            running: None,
            clients,
            paused: false,
            speed: 1.0,
            next_tick,
            assets,
            scenes: 0,
            told,
        }
    }

    pub fn game(&mut self) -> Option<&mut Match> {
        self.running.as_mut().map(|running| &mut running.game)
    }

    /// Moves everyone to a new match.
    pub fn begin(&mut self, game: Match) {
        self.scenes += 1;
        let running = Running {
            scene: Scene::new(&game, self.scenes),
            game,
            scene_text: None,
            publishing_time: Duration::ZERO,
            has_stepped: false,
            ticks_since_finish: 0,
        };
        let running = self.running.insert(running);
        *lock(&self.assets.0) = Some(running.game.program().clone());
        self.clients.broadcast_text(|| running.scene_text());
        self.clients.seat_all(&mut running.game);
    }

    pub fn welcome(&mut self, link: Link) -> &mut Client {
        let client = self.clients.connect(link);
        if let Some(running) = &mut self.running {
            client.send_text(running.scene_text());
            client.seat(&mut running.game);
        }
        client.send(&ToClient::Status(&self.told.0));
        client
    }

    /// Runs a line that a client typed.
    pub fn command(&mut self, number: u64, line: &str) {
        let Some((running, client)) = self.running.as_mut().zip(self.clients.get(number)) else {
            return;
        };
        let ran = match client.player {
            player if client.link.role == Role::Designer => {
                running.game.admin_command(player, line)
            }
            player => player.map_or(Ok(()), |player| running.game.command(player, line)),
        };
        ran.unwrap_or_else(|text| client.send(&ToClient::Notice { text: &text }));
    }

    /// Whether a tick is due. If so, the clock moves on to the next, and those who have not come
    /// back are removed.
    pub fn is_due(&mut self) -> bool {
        let now = Instant::now();
        if now < self.next_tick {
            return false;
        }
        let rate = self.game().map_or(60, |game| game.world().tick_rate());
        self.next_tick = (self.next_tick
            + Duration::from_secs_f64(1.0 / (f64::from(rate) * self.speed)))
        .max(now - LAG);
        self.expire(GRACE);
        true
    }

    /// Removes the players whose connections dropped more than `grace` ago.
    pub fn expire(&mut self, grace: Duration) {
        self.clients.expire(
            self.running.as_mut().map(|running| &mut running.game),
            grace,
        );
    }

    /// Runs a tick, and says whether the match has now been over for `intermission` seconds.
    pub fn step(&mut self, bots: usize, intermission: f64) -> bool {
        let Some(Running {
            game,
            has_stepped,
            ticks_since_finish,
            publishing_time,
            ..
        }) = &mut self.running
        else {
            return false;
        };
        game.count_host_work(std::mem::take(publishing_time));
        // Bots join after the people who are there, who so get the front of the grid.
        if !std::mem::replace(has_stepped, true) {
            (0..bots).for_each(|_| _ = game.add_bot());
        }
        if !game.is_rerunning() {
            self.clients.apply_inputs(game);
        }
        game.step();
        *ticks_since_finish = if game.result().is_some() {
            *ticks_since_finish + 1
        } else {
            0
        };
        game.result().is_some()
            && *ticks_since_finish as f64 >= intermission * f64::from(game.world().tick_rate())
    }

    /// Sends a snapshot, and what it builds on. Gives the events since the last call.
    pub fn publish_world(&mut self) -> Vec<Logged> {
        let Some(running) = &mut self.running else {
            return Vec::new();
        };
        let started = Instant::now();
        *lock(&self.assets.0) = Some(running.game.program().clone());
        if running.scene.is_stale(&running.game) {
            self.scenes += 1;
            (running.scene, running.scene_text) = (Scene::new(&running.game, self.scenes), None);
            self.clients.broadcast_text(|| running.scene_text());
        }
        if let Some(changes) = running.scene.changes(&running.game) {
            running.scene_text = None;
            self.clients.broadcast(&ToClient::Elements { changes });
        }
        let mut notices: BTreeMap<PlayerId, Vec<String>> = BTreeMap::new();
        for (player, text) in running.game.take_notifications() {
            notices.entry(player).or_default().push(text);
        }
        for (player, texts) in notices {
            for text in &texts[texts.len().saturating_sub(MOST_NOTICES)..] {
                self.clients.send_to(player, &ToClient::Notice { text });
            }
        }
        let events = running.game.take_events();
        let mut grants: BTreeMap<PlayerId, usize> = BTreeMap::new();
        for event in &events {
            let (pickup_id, pickup_type, player) = match &event.message {
                Message::World(Event::RacePickupConsumed {
                    pickup_id,
                    pickup_type,
                    player,
                    ..
                }) => (pickup_id, &**pickup_type, *player),
                Message::World(Event::ItemConsumed {
                    item_id,
                    classname,
                    player: Some(player),
                    ..
                }) => {
                    let item = running
                        .game
                        .program()
                        .content
                        .definitions
                        .items
                        .get(classname);
                    (
                        item_id,
                        item.and_then(|item| item.name.as_deref())
                            .unwrap_or(classname),
                        *player,
                    )
                }
                _ => continue,
            };
            let granted = grants.entry(player).or_default();
            *granted += 1;
            if *granted <= MOST_GRANTS {
                self.clients.send_to(
                    player,
                    &ToClient::Granted {
                        pickup_id,
                        pickup_type,
                    },
                );
            }
        }
        self.clients.send_snapshots(&running.game, &running.scene);
        running.publishing_time += started.elapsed();
        events
    }

    /// Sends what has changed of the HUDs and the status. Scoreboards are large, and may wait.
    pub fn publish_texts(&mut self, with_scores: bool) {
        let mut status = Status {
            paused: self.paused,
            speed: self.speed,
            ..Status::default()
        };
        if let Some(Running {
            game,
            publishing_time,
            ..
        }) = &mut self.running
        {
            let started = Instant::now();
            self.clients.send_huds(game, with_scores);
            let commands = game
                .commands()
                .filter(|(_, info)| !info.admin)
                .map(|(name, info)| (name.into(), info.clone()));
            status.running = true;
            status.rerunning = game.is_rerunning();
            status.finished = game.result().is_some();
            status.players = view::players(game);
            status.commands = commands.collect();
            *publishing_time += started.elapsed();
        }
        if status != self.told.0 || (!status.running && self.told.1.elapsed() > HEARTBEAT) {
            self.clients.broadcast(&ToClient::Status(&status));
            self.told = (status, Instant::now());
        }
    }
}

//! Loading a level into a world that may already be running. Elements and definitions are compared by id.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::elements::Changes;
use super::{ElementIndex, Sim, Tick};
use modloom_content::{Definitions, Descriptor, Gametype, Name, PlayerRespawn, SpawnRules};

/// How far under the map things are lost, unless the map says.
const KILL_MARGIN: f32 = 50.0;

/// What holds for a whole match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub definitions: Arc<Definitions>,
    pub gravity: f32,
    pub kill_y: Option<f32>,
    pub tick_rate: u32,
    /// The body that players get.
    pub body: Name,
    pub respawn: PlayerRespawn,
    pub leave_vehicles: bool,
    /// The gametype's id and tags.
    pub gametype_names: Vec<Name>,
    /// The layers of the spawn rules below what handlers set, and the one above it.
    pub spawn_rules: SpawnRules,
    pub operator_spawn_rules: SpawnRules,
}

impl Rules {
    pub fn new(definitions: Arc<Definitions>, id: Name, gametype: &Gametype) -> Self {
        let Gametype { gravity, tick_rate, body, respawn, leave_vehicles, tags, .. } = gametype.clone();
        Self {
            definitions,
            gravity: gravity as f32,
            kill_y: None,
            tick_rate,
            body,
            respawn,
            leave_vehicles,
            gametype_names: std::iter::once(id).chain(tags).collect(),
            spawn_rules: SpawnRules::standard().under(&gametype.item_spawn_rules),
            operator_spawn_rules: SpawnRules::default(),
        }
    }

    /// The length of a tick in seconds.
    pub fn dt(&self) -> f32 {
        1.0 / self.tick_rate as f32
    }

    /// Seconds as the nearest number of ticks.
    pub fn ticks(&self, seconds: f64) -> u64 {
        (seconds * f64::from(self.tick_rate)).round() as u64
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::new(Arc::default(), Name::default(), &Gametype::default())
    }
}

/// Everything that the world is told about its map.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Level {
    pub rules: Rules,
    /// The baked elements, in authored order.
    pub elements: Vec<Arc<Descriptor>>,
    /// The elements that were added during play.
    pub added: Vec<Arc<Descriptor>>,
    pub route: Vec<Name>,
}

impl Sim {
    /// Replaces the rules and the map. Players keep their vehicles and progress, and pickups their cooldowns.
    pub fn load(&mut self, level: Level) {
        self.tape.write(|| super::Action::Load(Box::new(level.clone())));
        self.rules = Arc::new(level.rules);
        let old_route = self.elements.route().to_vec();
        let changes = self.elements.replace_all(&level.elements, &level.added, &level.route);
        self.reroute(&old_route);
        self.apply_changes(&changes);
    }

    /// Makes some elements as they were authored again.
    pub(crate) fn reset_elements(&mut self, ids: &[Name]) {
        let changes = self.elements.reset(ids);
        self.apply_changes(&changes);
    }

    /// Brings the rest of the world in line with elements that have changed or gone.
    fn apply_changes(&mut self, changes: &Changes) {
        self.end_visits_to_lost_markers();
        self.forget_elements(&changes.dropped);
        self.elements.rebuild_geometry(&mut self.physics, changes);
        self.follow_vehicles();
        self.follow_bodies();
        for &index in changes.dropped.iter().chain(&changes.changed) {
            self.replace_entity(index);
        }
        changes.changed.iter().for_each(|&index| self.reset_fixture(index));
        self.elements.release(&changes.dropped);
        self.follow_spawn_rules();
        self.physics.wake_up_all(true);
    }

    /// Clears every reference to elements whose indices are about to be used again.
    pub(crate) fn forget_elements(&mut self, dropped: &[ElementIndex]) {
        if dropped.is_empty() {
            return;
        }
        let lists = self.cooldowns.len() + self.fixtures.len() + self.spared.len() + self.toucher_bytes / 128;
        self.work().add(lists);
        let dropped: rustc_hash::FxHashSet<ElementIndex> = dropped.iter().copied().collect();
        self.cooldowns.forget(|index, _| dropped.contains(&index));
        self.fixtures.retain(|index, _| !dropped.contains(index));
        self.spared.retain(|(_, index), _| !dropped.contains(index));
        self.touchers_mut().for_each(|toucher| toucher.forget(|index| dropped.contains(&index)));
        for player in self.players.values_mut() {
            player.next_checkpoint.take_if(|index| dropped.contains(index));
            player.passed.retain(|index| !dropped.contains(index));
        }
    }

    /// The tick that is this many seconds from now.
    pub(crate) fn after(&self, seconds: f64) -> Tick {
        self.tick.after(self.rules.ticks(seconds))
    }

    /// The height below which things are lost.
    pub(crate) fn kill_y(&self) -> f32 {
        self.rules.kill_y.unwrap_or(self.elements.lowest() - KILL_MARGIN)
    }
}

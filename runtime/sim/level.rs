//! Loading a level into a world that may already be running. Elements and definitions are compared
//! by id.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use modloom_content::{Definitions, Descriptor, Gametype, Name, PlayerRespawn, SpawnRules};

use crate::elements::Elements;
use crate::log::Action;
use crate::{AddedElement, Sim};

/// How far under the map things are lost, unless the map says.
const KILL_MARGIN: f32 = 50.0;

/// What holds for a whole match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rules {
    /// The definitions of all mods.
    pub definitions: Arc<Definitions>,
    /// The gravity, in metres a second squared.
    pub gravity: f32,
    /// The height below which things are lost, if the map gives one.
    pub kill_y: Option<f32>,
    /// Ticks a second.
    pub tick_rate: u32,
    /// The body that players get.
    pub body: Option<Name>,
    /// Who brings a dead player back.
    pub respawn: PlayerRespawn,
    /// Whether the action key gets a character out of its seat.
    pub leave_vehicles: bool,
    /// The gametype's id and tags.
    pub gametype_names: Vec<Name>,
    /// The layers of the spawn rules that lie below what handlers set.
    pub spawn_rules: SpawnRules,
    /// The layer of the spawn rules that lies above what handlers set.
    pub operator_spawn_rules: SpawnRules,
}

impl Rules {
    /// Creates the rules of the gametype with this id.
    pub fn new(definitions: Arc<Definitions>, id: Name, gametype: &Gametype) -> Self {
        let mut gametype_names = vec![id];
        gametype_names.extend_from_slice(&gametype.tags);
        Self {
            gravity: gametype.gravity as f32,
            kill_y: None,
            tick_rate: gametype.tick_rate,
            body: gametype.body.clone(),
            respawn: gametype.respawn,
            leave_vehicles: gametype.leave_vehicles,
            gametype_names,
            spawn_rules: definitions
                .game_defaults()
                .item_spawn_rules
                .clone()
                .under(&gametype.item_spawn_rules),
            operator_spawn_rules: SpawnRules::default(),
            definitions,
        }
    }

    /// The length of a tick in seconds.
    pub fn dt(&self) -> f32 {
        1.0 / self.tick_rate as f32
    }

    /// Converts seconds to the nearest number of ticks.
    pub fn ticks(&self, seconds: f64) -> u64 {
        (seconds * f64::from(self.tick_rate)).round() as u64
    }

    /// Returns the height below which things are lost.
    pub(crate) fn kill_height(&self, elements: &Elements) -> f32 {
        self.kill_y.unwrap_or(elements.lowest() - KILL_MARGIN)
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
    /// What holds for the whole match.
    pub rules: Rules,
    /// The baked elements, in authored order.
    pub elements: Vec<Arc<Descriptor>>,
    /// The elements that were added during play.
    pub added: Vec<AddedElement>,
    /// The ids of the checkpoints, in the order in which they are driven.
    pub route: Vec<Name>,
}

impl Sim {
    /// Replaces the rules and the map. Players keep their vehicles and progress, and pickups their
    /// cooldowns.
    #[doc(hidden)]
    pub fn load(&mut self, level: Level) {
        self.log.write(|| Action::Load(Box::new(level.clone())));
        let was_paused = self.log.set_paused(true);
        let old_route = self.elements.route().to_vec();
        let changes = self
            .elements
            .replace_all(&level, &mut self.entities, &self.registry);
        self.rules = Arc::new(level.rules);
        self.reroute(&old_route);
        self.apply_changes(&changes);
        self.log.set_paused(was_paused);
    }
}

//! The kind `hurt`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use modloom_content::{Color, Draft, Kind, Problem, Shape, Touchers, field_within, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Behavior, ElementIndex, Entities, Entity, Hooks, Registry, Sim, Stage, Tick, Touch};

/// Damages the vehicles and characters in it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Hurt {
    /// The health that the volume takes each time.
    damage: f64,
    /// The seconds between those times.
    interval: f64,
    /// The form of the trigger. The default is a box.
    shape: Option<Shape>,
}

impl Default for Hurt {
    fn default() -> Self {
        Self {
            damage: 10.0,
            interval: 1.0,
            shape: None,
        }
    }
}

impl Kind for Hurt {
    type Keys = Self;

    const NAME: &'static str = "hurt";
    const ARRAY: &'static str = "hurts";

    fn bake(keys: &Self, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        draft.set_trigger(keys.shape.unwrap_or_default(), Touchers::Everyone)?;
        draft.look.glow(Color::rgba(1.0, 0.25, 0.1, 0.4));
        field_within("damage", keys.damage, 0.0..=1e9)?;
        field_within("interval", keys.interval, 0.0..=limits::SECONDS)?;
        Ok(keys.clone())
    }
}

/// The component of a volume that has hurt somebody lately. It says until when each of those bodies
/// is spared.
#[derive(Clone, Debug, Default, Serialize)]
struct Spared(BTreeMap<Entity, Tick>);

impl Behavior for Hurt {
    fn register(registry: &mut Registry) {
        registry.component::<Spared>();
        registry.system(Stage::Movement, |sim, _| {
            stop_sparing(&mut sim.entities, sim.tick)
        });
    }

    fn touch(&self, sim: &mut Sim, touch: &Touch, _: &mut dyn Hooks) {
        if sim.entities.get::<Spared>(touch.element).is_none() {
            sim.entities.insert(touch.element, Spared::default());
        }
        let until = sim.after(self.interval);
        let Spared(spared) = sim.entities.of_mut(touch.element);
        if let Entry::Vacant(entry) = spared.entry(touch.entity) {
            entry.insert(until);
            sim.hurt(touch.entity, self.damage, None, "hurt");
        }
    }
}

/// Forgets the bodies whose interval is over, so that they are hurt again.
fn stop_sparing(entities: &mut Entities, tick: Tick) {
    for Spared(spared) in entities.query_mut::<&mut Spared>() {
        spared.retain(|_, until| *until > tick);
    }
    for element in entities.ids_where::<ElementIndex, _>(|Spared(spared)| spared.is_empty()) {
        entities.remove::<Spared>(element);
    }
}

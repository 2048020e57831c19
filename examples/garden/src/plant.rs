//! Plants: the kinds that mods define, their state in play, and how they grow.

use modloom_host::Name;
use modloom_host::content::{Definition, Definitions, Problem, field_within};
use modloom_host::world::{CommandError, CustomCommand, Hooks, Sim};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A kind of plant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Crop {
    /// The seconds from sowing until the plant is ripe.
    pub grow_seconds: f64,
    /// What a ripe plant is worth.
    pub coins: u32,
}

impl Definition for Crop {
    const KEY: &'static str = "crops";
    const NOUN: &'static str = "crop";

    fn check(&self, _: &Definitions) -> Result<(), Problem> {
        field_within("growSeconds", self.grow_seconds, 0.1..=3_600.0)
    }
}

/// The component of a bed that has something growing in it.
#[derive(Clone, Debug, Serialize)]
pub struct Plant {
    /// The id of the plant's crop.
    pub crop: Name,
    /// The growth is 0 for a seed, and 1 for a ripe plant.
    pub growth: f64,
}

impl Plant {
    /// Creates a plant that has just been sown.
    pub fn seed(crop: Name) -> Self {
        Self { crop, growth: 0.0 }
    }

    /// Lets the plant grow, until it is ripe.
    pub fn grow_by(&mut self, growth: f64) {
        self.growth = (self.growth + growth).min(1.0);
    }
}

/// Lets every plant grow for one tick.
pub fn grow(sim: &mut Sim, _: &mut dyn Hooks) {
    let definitions = sim.definitions().clone();
    let seconds = 1.0 / f64::from(sim.tick_rate());
    for plant in sim.entities_mut().query_mut::<&mut Plant>() {
        // A reload may have removed the crop.
        if let Ok(crop) = definitions.get::<Crop>(&plant.crop) {
            plant.grow_by(seconds / crop.grow_seconds);
        }
    }
}

/// The command that replaces the plant of a bed with a seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sow {
    /// The id of the bed.
    pub bed_id: Name,
    /// The id of the crop.
    pub crop: Name,
}

impl CustomCommand for Sow {
    const NAME: &'static str = "sow";

    fn apply(&self, sim: &mut Sim) -> Result<(), CommandError> {
        sim.definitions().get::<Crop>(&self.crop)?;
        let bed = crate::bed::find(sim, &self.bed_id)?;
        sim.entities_mut()
            .insert(bed, Plant::seed(self.crop.clone()));
        Ok(())
    }
}

//! The effect `rain`.

use modloom_host::content::{Definitions, Problem, field_within};
use modloom_host::world::{CommandError, EffectType, Entity, Sim};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Plant;

/// Makes every plant grow at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rain {
    /// The share of their full growth that the plants gain.
    amount: f64,
}

impl EffectType for Rain {
    const NAME: &'static str = "rain";

    fn check(&self, _: &Definitions) -> Result<(), Problem> {
        field_within("amount", self.amount, 0.0..=1.0)
    }

    fn apply(&self, sim: &mut Sim, _: Entity) -> Result<(), CommandError> {
        for plant in sim.entities_mut().query_mut::<&mut Plant>() {
            plant.grow_by(self.amount);
        }
        Ok(())
    }
}

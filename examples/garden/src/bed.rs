//! The element kind `bed`, and harvesting.

use modloom_host::Name;
use modloom_host::content::{Color, Draft, Kind, Locate, Problem, Shape, Touchers};
use modloom_host::world::{
    Behavior, CommandError, ElementIndex, Hooks, PlayerId, Sim, Touch, event,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Crop, Plant};

/// A patch of soil. A gardener who steps on it harvests its plant, if that is ripe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bed {
    /// The id of the crop that is sown here at the start, and after each harvest.
    pub crop: Name,
}

/// The component of a player who has earned coins.
#[derive(Clone, Debug, Serialize)]
pub struct Purse {
    /// How many coins the player has.
    pub coins: u32,
}

event! {
    /// A gardener is about to harvest a ripe plant.
    pub struct Harvest "plant:harvest", cancellable: true {
        bed_id "bedId": Name,
        crop "crop": Name,
        player "player": PlayerId,
    }
}

impl Kind for Bed {
    type Keys = Self;

    const NAME: &'static str = "bed";
    const ARRAY: &'static str = "beds";

    fn bake(keys: &Self, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        draft.definitions.get::<Crop>(&keys.crop).at("crop")?;
        draft.set_trigger(Shape::Box, Touchers::Characters)?;
        draft.look.glow(Color::rgba(0.4, 0.25, 0.1, 1.0));
        Ok(keys.clone())
    }
}

impl Behavior for Bed {
    fn prepare(&self, sim: &mut Sim, bed: ElementIndex) {
        // A bed that has only been edited keeps its plant.
        if sim.entities().get::<Plant>(bed).is_none() {
            sim.entities_mut()
                .insert(bed, Plant::seed(self.crop.clone()));
        }
    }

    fn touch(&self, sim: &mut Sim, touch: &Touch, hooks: &mut dyn Hooks) {
        let Some(player) = sim.parties(touch.entity).player else {
            return;
        };
        let Some(plant) = sim.entities().get::<Plant>(touch.element) else {
            return;
        };
        if plant.growth < 1.0 {
            return;
        }
        let crop = plant.crop.clone();
        let bed_id = sim.descriptor(touch.element).id.clone();

        // A gardener who is refused has to step off the bed before trying again.
        sim.finish_touch(touch);
        if !sim.ask(
            hooks,
            Harvest {
                bed_id: bed_id.clone(),
                crop: crop.clone(),
                player,
            },
        ) {
            return;
        }
        // A handler may have removed the bed.
        if let Ok(bed) = find(sim, &bed_id) {
            sim.entities_mut()
                .insert(bed, Plant::seed(self.crop.clone()));
            let price = sim
                .definitions()
                .get::<Crop>(&crop)
                .map_or(0, |crop| crop.coins);
            let coins = coins_of(sim, player).saturating_add(price);
            sim.entities_mut().insert(player, Purse { coins });
        }
    }
}

/// Finds a bed by its id.
pub fn find(sim: &Sim, id: &str) -> Result<ElementIndex, CommandError> {
    let element = sim.find_element(id)?;
    if !sim.descriptor(element).is::<Bed>() {
        return Err(CommandError::new(format!("`{id}` is no bed")));
    }
    Ok(element)
}

/// Returns how many coins a player has earned.
pub fn coins_of(sim: &Sim, player: PlayerId) -> u32 {
    sim.entities()
        .get::<Purse>(player)
        .map_or(0, |purse| purse.coins)
}

//! The kind `garage`. It uses only the extension points that any host program has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Registry;
use crate::content::{Color, Draft, Kind, Problem, Shape, Touchers, Vector, field_within, limits};
use crate::world::{
    Behavior, Button, CharacterId, CharacterState, Command, ElementIndex, Entity, Event, Hooks,
    KeyAction, Prompt, Sim, VehicleId,
};

/// Serves a vehicle that stands still in it, when its driver presses the service key.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Garage {
    /// What the garage does.
    service: Service,
    /// The speed below which the garage counts a vehicle as still, in metres a second.
    still_speed: f64,
    /// The form of the trigger. The default is a box.
    shape: Option<Shape>,
}

/// What a garage does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Service {
    /// Repairs the vehicle, and gives it a new colour.
    Respray,
    /// Sets the occupants down, and removes the vehicle.
    Store,
}

impl Default for Garage {
    fn default() -> Self {
        Self {
            service: Service::Respray,
            still_speed: 0.3,
            shape: None,
        }
    }
}

impl Kind for Garage {
    type Keys = Self;

    const NAME: &'static str = "garage";
    const ARRAY: &'static str = "garages";

    fn default_scale(_: &Self) -> Vector {
        Vector::splat(6.0)
    }

    fn bake(keys: &Self, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        // A garage looks for a vehicle only when somebody asks, so an idle one costs nothing.
        draft.set_trigger(keys.shape.unwrap_or_default(), Touchers::Nobody)?;
        draft.look.glow(Color::rgba(0.3, 1.0, 0.6, 0.12));
        field_within("stillSpeed", keys.still_speed, 0.0..=limits::SPEED)?;
        Ok(keys.clone())
    }
}

impl Behavior for Garage {
    fn register(registry: &mut Registry) {
        registry.key_action(KeyAction {
            button: Button::Service,
            prompt,
            perform: serve,
        });
    }
}

/// A vehicle that stands still in a garage.
struct Visit {
    vehicle: VehicleId,
    garage: ElementIndex,
    service: Service,
}

/// Finds the garage in which a living character holds a vehicle still, from the driver's seat.
fn find_visit(sim: &Sim, character: &CharacterState) -> Option<Visit> {
    let Some((vehicle, 0)) = character.seat else {
        return None;
    };
    if sim.character(character.id)?.health == 0.0 {
        return None;
    }
    let state = sim.live_vehicle(vehicle).ok()?;
    let speed = f64::from(state.velocity.length());
    for element in sim.triggers_at(state.pose.translation) {
        if let Some(garage) = sim.descriptor(element).get::<Garage>()
            && speed < garage.still_speed
        {
            return Some(Visit {
                vehicle,
                garage: element,
                service: garage.service,
            });
        }
    }
    None
}

fn prompt(sim: &Sim, character: &CharacterState) -> Option<Prompt> {
    let visit = find_visit(sim, character)?;
    let verb = match visit.service {
        Service::Respray => "respray",
        Service::Store => "store",
    };
    Some(Prompt::new(verb, &*sim.vehicle(visit.vehicle)?.vehicle_id))
}

fn serve(sim: &mut Sim, character: CharacterId, hooks: &mut dyn Hooks) {
    let Ok(driver) = sim.live_character(character) else {
        return;
    };
    let Some(Visit {
        vehicle,
        garage,
        service,
    }) = find_visit(sim, driver)
    else {
        return;
    };
    let player = driver.player;
    let element_id = sim.descriptor(garage).id.clone();
    match service {
        Service::Respray => {
            sim.apply(Command::Respray(vehicle))
                .expect("the vehicle has just been found");
            sim.emit(Event::VehicleResprayed {
                vehicle,
                player,
                character,
                element_id,
            });
        }
        Service::Store => {
            // Handlers can still read the vehicle, to keep what they need of it.
            sim.emit(Event::VehicleStored {
                vehicle,
                player,
                character,
                element_id,
            });
            sim.deliver(hooks);
            // This is refused only if a handler has destroyed the vehicle already.
            sim.apply(Command::Destroy(Entity::Vehicle(vehicle))).ok();
        }
    }
}

//! The kind `teleport`.

use modloom_content::{Color, Draft, Kind, Locate, Problem, Shape, Touchers, Vector, field_within};
use rapier3d::glamx::{Quat, Vec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Behavior, Entity, Event, Hooks, Parties, Registry, Sim, Tick, Touch};

/// Sends vehicles and characters somewhere else.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Teleport {
    /// The place on the ground to which the teleport leads.
    pub target: Vector,
    /// The heading, in degrees, to which the teleport turns what passes it.
    yaw: Option<f64>,
    /// The form of the trigger. The default is a box.
    shape: Option<Shape>,
}

impl Teleport {
    fn heading(&self) -> Option<Quat> {
        self.yaw
            .map(|yaw| Quat::from_rotation_y((yaw as f32).to_radians()))
    }

    /// Turns the level part of a velocity to the teleport's heading, if it has one.
    fn turn(&self, velocity: Vec3) -> Vec3 {
        match self.heading() {
            Some(heading) => {
                (heading * Vec3::NEG_Z * velocity.with_y(0.0).length()).with_y(velocity.y)
            }
            None => velocity,
        }
    }
}

impl Kind for Teleport {
    type Keys = Self;

    const NAME: &'static str = "teleport";
    const ARRAY: &'static str = "teleports";

    fn bake(keys: &Self, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        draft.set_trigger(keys.shape.unwrap_or_default(), Touchers::Everyone)?;
        draft.look.glow(Color::rgba(0.7, 0.4, 1.0, 0.4));
        field_within("yaw", keys.yaw.unwrap_or_default(), -1e6..=1e6)?;
        keys.target.in_world().at("target")?;
        Ok(keys.clone())
    }
}

/// The component of a body that has come out of a teleport. It has the tick at which the body first
/// touches what is there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
struct Arrival(Tick);

impl Behavior for Teleport {
    fn register(registry: &mut Registry) {
        registry.component::<Arrival>();
    }

    fn touch(&self, sim: &mut Sim, touch: &Touch, _: &mut dyn Hooks) {
        sim.finish_touch(touch);
        // A body that arrives inside another teleport has to leave it first, so that two can lead
        // into each other.
        if sim.entities.get(touch.entity) == Some(&Arrival(sim.tick)) {
            return;
        }
        sim.entities
            .insert(touch.entity, Arrival(sim.tick.after(1)));

        let target = self.target.to_vec3();
        match touch.entity {
            Entity::Vehicle(id) => {
                let vehicle = &sim.entities[id];
                let velocity = self.turn(vehicle.velocity);
                let centre = target + Vec3::Y * vehicle.half_extents().y;
                sim.place_vehicle(id, centre, self.heading().unwrap_or(vehicle.pose.rotation));
                sim.set_vehicle_velocity(id, velocity);
            }
            Entity::Character(id) => {
                sim.place_character(id, target);
                let character = &mut sim.entities[id];
                character.motion.push = self.turn(character.motion.push);
                character.velocity = self.turn(character.velocity);
                if let Some(yaw) = self.yaw {
                    sim.turn_character(id, yaw as f32);
                }
            }
        }
        let element_id = sim.descriptor(touch.element).id.clone();
        let Parties {
            player,
            character,
            vehicle,
        } = sim.parties(touch.entity);
        sim.emit(Event::Teleported {
            element_id,
            player,
            character,
            vehicle,
        });
    }
}

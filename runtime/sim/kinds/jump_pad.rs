//! The kind `jump_pad`.

use modloom_content::{Color, Draft, Kind, Locate, Problem, Shape, Touchers, Vector, limits};
use rapier3d::glamx::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Behavior, Entity, Hooks, Sim, Touch};

/// The least that a jump pad throws upward, in metres. Its target may be no higher than the pad.
const LEAST_RISE: f32 = 0.5;

/// Throws vehicles and characters toward an apex.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct JumpPad {
    /// The apex of the throw.
    target: Vector,
    /// The form of the trigger. The default is a box.
    shape: Option<Shape>,
}

impl JumpPad {
    /// Returns the velocity that carries something from `from` to the apex.
    pub fn launch_velocity(&self, from: Vec3, gravity: f32) -> Vec3 {
        let way = self.target.to_vec3() - from;
        let gravity = gravity.max(0.1);
        let rise = way.y.max(LEAST_RISE);
        let seconds_to_fall = |height: f32| (2.0 * height / gravity).sqrt();
        let flight = seconds_to_fall(rise) + seconds_to_fall(rise - way.y);
        (way / flight)
            .with_y(gravity * seconds_to_fall(rise))
            .clamp_length_max(limits::SPEED as f32)
    }
}

impl Kind for JumpPad {
    type Keys = Self;

    const NAME: &'static str = "jump_pad";
    const ARRAY: &'static str = "jumpPads";

    fn bake(keys: &Self, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        draft.set_trigger(keys.shape.unwrap_or_default(), Touchers::Everyone)?;
        draft.look.glow(Color::rgba(0.3, 1.0, 0.9, 0.4));
        keys.target.in_world().at("target")?;
        Ok(keys.clone())
    }
}

impl Behavior for JumpPad {
    /// A pad throws what enters it, and again whenever that is back on the ground inside it.
    fn touch(&self, sim: &mut Sim, touch: &Touch, _: &mut dyn Hooks) {
        let is_grounded = match touch.entity {
            Entity::Vehicle(id) => sim.vehicle(id).is_some_and(|vehicle| vehicle.is_grounded()),
            Entity::Character(id) => sim.entities[id].is_grounded(),
        };
        if touch.is_new || is_grounded {
            let velocity = self.launch_velocity(sim.position(touch.entity), sim.rules.gravity);
            sim.set_velocity(touch.entity, velocity);
        }
    }
}

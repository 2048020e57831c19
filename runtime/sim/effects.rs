//! Applying an [`Effect`], for pickups and scripts alike.

use rapier3d::glamx::Vec3;

use super::command::{Checked, CommandError};
use super::{Sim, VehicleId};
use crate::content::{Effect, limits};

impl Sim {
    pub(super) fn apply_effect(&mut self, id: VehicleId, effect: &Effect) -> Checked {
        let vehicle = &mut self.vehicles[id];
        match effect {
            Effect::Nitro { amount } => vehicle.nitro = (vehicle.nitro + amount).min(1.0),
            Effect::Repair { amount } => {
                vehicle.health = (vehicle.health + amount * vehicle.definition.health).min(vehicle.definition.health);
            }
            Effect::VehicleChange { vehicle_id: Some(to) } => self.change_vehicle(id, &to.0)?,
            Effect::VehicleChange { vehicle_id: None } => {
                return Err(CommandError("a vehicle change needs a `vehicleId`".into()));
            }
            Effect::Impulse { forward, up } => {
                let velocity = vehicle.velocity + vehicle.forward() * *forward as f32 + Vec3::Y * *up as f32;
                self.set_vehicle_velocity(id, velocity.clamp_length_max(limits::SPEED as f32));
            }
        }
        Ok(())
    }
}

//! The checks that the fields of commands must pass.

use modloom_content::{Vector, limits, within};
use rapier3d::glamx::Vec3;

use super::{Checked, CommandError};
use crate::{
    CharacterId, CharacterState, Component, Entity, Handle, Player, PlayerId, Sim, VehicleId,
    VehicleState,
};

/// Each of these methods returns the main component of an entity, or else the error for a handle
/// that was kept too long.
impl Sim {
    /// Finds a player, or says that it is gone.
    #[inline]
    pub fn live_player(&self, id: PlayerId) -> Result<&Player, CommandError> {
        self.entities.get(id).ok_or_else(|| gone("player", id.0))
    }

    /// Finds a character, or says that it is gone.
    #[inline]
    pub fn live_character(&self, id: CharacterId) -> Result<&CharacterState, CommandError> {
        self.entities.get(id).ok_or_else(|| gone("character", id.0))
    }

    /// Finds a vehicle, or says that it is gone.
    #[inline]
    pub fn live_vehicle(&self, id: VehicleId) -> Result<&VehicleState, CommandError> {
        self.entities.get(id).ok_or_else(|| gone("vehicle", id.0))
    }

    /// Finds any component of a player, a character or a vehicle, or says that it is gone or has
    /// none.
    #[inline]
    pub fn live_component<T: Component>(
        &self,
        handle: impl Into<Handle>,
    ) -> Result<&T, CommandError> {
        let handle = handle.into();
        self.entities
            .get(handle)
            .ok_or_else(|| self.missing(handle, std::any::type_name::<T>()))
    }

    #[cold]
    fn missing(&self, handle: Handle, component: &str) -> CommandError {
        let (noun, id) = match handle {
            Handle::Player(id) => ("player", id.0),
            Handle::Character(id) => ("character", id.0),
            Handle::Vehicle(id) => ("vehicle", id.0),
        };
        if !self.entities.contains(handle) {
            return gone(noun, id);
        }
        let component = component.rsplit("::").next().unwrap_or(component);
        CommandError::new(format!("{noun} {id} has no `{component}`"))
    }

    pub(super) fn check_entity(&self, entity: Entity) -> Checked {
        match entity {
            _ if self.entities.contains(entity) => Ok(()),
            Entity::Vehicle(id) => Err(gone("vehicle", id.0)),
            Entity::Character(id) => Err(gone("character", id.0)),
        }
    }

    /// Checks that a player is there, and is not in the middle of leaving.
    pub(super) fn check_staying(&self, id: PlayerId) -> Checked {
        self.live_player(id)?;
        if self.leaving.contains(&id) {
            return Err(CommandError::new(format!("player {} is leaving", id.0)));
        }
        Ok(())
    }

    pub(crate) fn player_mut(&mut self, id: PlayerId) -> Checked<&mut Player> {
        self.entities
            .get_mut(id)
            .ok_or_else(|| gone("player", id.0))
    }

    pub(super) fn vehicle_mut(&mut self, id: VehicleId) -> Checked<&mut VehicleState> {
        self.entities
            .get_mut(id)
            .ok_or_else(|| gone("vehicle", id.0))
    }
}

#[cold]
fn gone(noun: &str, id: u32) -> CommandError {
    CommandError::new(format!(
        "{noun} {id} no longer exists; check `:exists()` before using a handle that was kept"
    ))
}

pub(crate) fn check_position(position: Vec3) -> Checked {
    if !position.is_finite() {
        return Err(CommandError::new(
            "expected a position of finite numbers, found NaN or infinity",
        ));
    }
    Ok(Vector::from(position).in_world()?)
}

pub(super) fn check_angles(degrees: Vec3) -> Checked {
    Ok(Vector::from(degrees).within("an angle", -1e6..=1e6)?)
}

pub(super) fn check_seconds(seconds: f64) -> Checked {
    Ok(within("the time", seconds, 0.0..=limits::SECONDS)?)
}

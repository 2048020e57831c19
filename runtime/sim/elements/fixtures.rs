//! What doors and containers have in common: they open, close and lock.

use rapier3d::glamx::{Pose3, Vec3};
use serde::Serialize;

use super::ElementIndex;
use crate::{CommandError, Entity, Event, Sim};

/// The component of a door or a container.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Fixture {
    /// Whether it is open, or is opening.
    pub open: bool,
    /// Whether it refuses to be opened by a character.
    pub locked: bool,
}

impl Sim {
    /// Finds a door or a container by its id.
    pub fn find_fixture(&self, id: &str) -> Result<(ElementIndex, &Fixture), CommandError> {
        let index = self.elements.find(id)?;
        match self.entities.get(index) {
            Some(fixture) => Ok((index, fixture)),
            None => Err(CommandError::new(format!(
                "`{id}` is not a door or a container"
            ))),
        }
    }

    /// Returns the points at which one can get hold of a fixture: the nearest where it is, and the
    /// nearest where it is when shut.
    pub(crate) fn grips_of(&self, index: ElementIndex, from: Vec3) -> [Vec3; 2] {
        let descriptor = self.descriptor(index);
        let bounds = descriptor.bounds();
        let nearest = |pose: Pose3| {
            pose * pose
                .inverse_transform_point(from)
                .clamp(bounds.mins, bounds.maxs)
        };
        [
            nearest(self.element_pose(index)),
            nearest(descriptor.pose()),
        ]
    }

    /// Opens or closes a door or a container. `by` is whoever does that, unless it is a script.
    pub(crate) fn set_open(&mut self, index: ElementIndex, open: bool, by: Option<Entity>) {
        let Some(fixture) = self.entities.get_mut::<Fixture>(index) else {
            return;
        };
        if fixture.open == open {
            return;
        }
        fixture.open = open;
        self.start_swinging(index, by);

        let element_id = self.descriptor(index).id.clone();
        let parties = by.map(|entity| self.parties(entity)).unwrap_or_default();
        if open {
            self.emit(Event::Opened {
                element_id,
                character: parties.character,
                player: parties.player,
            });
        } else {
            self.emit(Event::Closed {
                element_id,
                character: parties.character,
                player: parties.player,
            });
        }
    }
}

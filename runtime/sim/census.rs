//! Which things a tick's work goes to. It is asked only when a room is in trouble, to find the mod
//! behind that.
//!
//! The figures are estimates in units of fuel. They include what snapshots and recordings take for
//! each thing.

use rapier3d::prelude::{QueryFilter, RigidBodyHandle};

use crate::bodies::RigidBody;
use crate::physics::{Owner, Reach, SOLID, is_map};
use crate::triggers::Toucher;
use crate::{Button, ElementIndex, Entity, Sim};

/// The work of a body that is awake, of one that sleeps, and of a projectile.
const AWAKE_BODY: usize = 300;
const SLEEPING_BODY: usize = 50;
const PROJECTILE: usize = 200;
/// The work of a character that holds its trigger or its action key.
const BUSY_CHARACTER: usize = 2_000;
/// The work of an element that moves, of one that has been moved, and of one that is hidden.
const MOVING_ELEMENT: usize = 40;
const MOVING_OBJECT: usize = 500;
const MOVED_ELEMENT: usize = 15;
const HIDDEN_ELEMENT: usize = 2;
/// The work of a trigger that a body is inside, and of one near it.
const TOUCHED_TRIGGER: usize = 100;
const NEARBY_TRIGGER: usize = 4;
/// Fewer triggers or parts of the map than this around one body are ordinary, and count as that
/// body's own work.
const ORDINARY: usize = 32;
/// How many of the things around one body are looked at.
const SAMPLE: usize = 256;

/// A thing that causes work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A vehicle or a character.
    Body(Entity),
    /// An element of the map.
    Element(ElementIndex),
}

impl Sim {
    /// Calls `count` with each piece of a tick's work, and the one or two things that cause it.
    #[doc(hidden)]
    pub fn census(&self, mut count: impl FnMut(usize, Subject, Option<Subject>)) {
        for entity in self.entities.bodies() {
            // A character in a seat has no body, and causes no work of its own.
            let Some(body) = self.entities.get::<RigidBody>(entity) else {
                continue;
            };
            self.count_body(entity, body.handle, self.entities.of(entity), &mut count);
            if let Entity::Character(id) = entity {
                let input = self.entities[id].input;
                if input.holds(Button::Fire) || input.holds(Button::Use) {
                    count(BUSY_CHARACTER, Subject::Body(entity), None);
                }
            }
        }
        for projectile in self.projectiles() {
            count(
                PROJECTILE,
                Subject::Body(Entity::Character(projectile.shooter())),
                None,
            );
        }

        // Every body looks at every trigger that moves.
        let bodies = self.entities.body_count();
        for &index in self.elements.moving() {
            let is_solid = self.descriptor(index).solid.is_some();
            count(
                if is_solid {
                    MOVING_OBJECT
                } else {
                    MOVING_ELEMENT + bodies / 2
                },
                Subject::Element(index),
                None,
            );
        }
        for &index in self.geometry.waiting() {
            count(SOLID, Subject::Element(index), None);
        }
        for (index, _) in self.moved_elements() {
            count(MOVED_ELEMENT, Subject::Element(index), None);
        }
        for index in self.hidden_elements() {
            count(HIDDEN_ELEMENT, Subject::Element(index), None);
        }
    }

    fn count_body(
        &self,
        entity: Entity,
        handle: RigidBodyHandle,
        toucher: &Toucher,
        count: &mut impl FnMut(usize, Subject, Option<Subject>),
    ) {
        let subject = Subject::Body(entity);
        count_triggers(toucher.touched(), TOUCHED_TRIGGER, |work, trigger| {
            count(work, subject, Some(trigger))
        });
        count_triggers(toucher.nearby(), NEARBY_TRIGGER, |work, trigger| {
            count(work, subject, Some(trigger))
        });
        let body = &self.physics.bodies[handle];
        if body.is_sleeping() && body.is_enabled() {
            count(SLEEPING_BODY, subject, None);
            return;
        }
        count(AWAKE_BODY, subject, None);

        let own = &self.physics.colliders[body.colliders()[0]];
        let reach = Reach::of(body, own, self.rules.dt());
        let mut objects = Vec::new();
        for (handle, other) in self
            .physics
            .intersect_aabb_conservative(reach.swept, QueryFilter::new())
            .take(SAMPLE)
        {
            if is_map(other) && objects.len() < SAMPLE {
                objects.extend(
                    self.geometry
                        .elements_in(&self.physics, handle, &reach.swept),
                );
            } else if let Some(other_entity) =
                Owner::of(other).entity().filter(|other| *other != entity)
            {
                count(
                    reach.price_of(own, other, 0),
                    subject,
                    Some(Subject::Body(other_entity)),
                );
            }
        }
        if objects.len() > ORDINARY {
            // A full sample stands for a heap of unknown size.
            let price = if objects.len() >= SAMPLE / 2 {
                16 * SOLID
            } else {
                SOLID
            };
            for index in objects {
                count(price, subject, Some(Subject::Element(index)));
            }
        }
    }
}

/// Counts a sample of the triggers around a body for all of them, if they are more than is
/// ordinary.
fn count_triggers(
    triggers: impl ExactSizeIterator<Item = ElementIndex>,
    work: usize,
    mut count: impl FnMut(usize, Subject),
) {
    if triggers.len() > ORDINARY {
        let stride = triggers.len().div_ceil(SAMPLE);
        for index in triggers.step_by(stride) {
            count(work * stride, Subject::Element(index));
        }
    }
}

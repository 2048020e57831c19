//! What element kinds do during play, and the list of the built-in kinds.

pub(crate) mod container;
pub(crate) mod door;
pub(crate) mod hurt;
pub(crate) mod jump_pad;
pub(crate) mod teleport;

use modloom_content::kinds::{
    Checkpoint, Container, Door, Item, Marker, Object, ParkedVehicle, Pedestrian, RacePickup,
    SpawnPoint,
};
use modloom_content::{Descriptor, Kind};

use crate::command::Checked;
use crate::{CommandError, ElementIndex, Hooks, Registry, Sim, Touch};

pub(crate) fn register(registry: &mut Registry) {
    registry.element_kind::<RacePickup>();
    registry.element_kind::<Checkpoint>();
    registry.element_kind::<Marker>();
    registry.element_kind::<SpawnPoint>();
    registry.element_kind::<Item>();
    registry.element_kind::<Object>();
    registry.element_kind::<ParkedVehicle>();
    registry.element_kind::<Pedestrian>();
    registry.element_kind::<Door>();
    registry.element_kind::<Container>();
    registry.element_kind::<jump_pad::JumpPad>();
    registry.element_kind::<teleport::Teleport>();
    registry.element_kind::<hurt::Hurt>();
}

/// What the elements of a [`Kind`] do during play. Every method is optional.
///
/// A rollback runs these methods again, so they must depend on nothing but the world.
pub trait Behavior: Kind {
    /// Registers what else the kind needs, such as its components and systems.
    fn register(_registry: &mut Registry) {}

    /// Gives an element its components. It is called when the element comes into the map, enabled
    /// or not, after each edit of it, and when a reload undoes what a script did to it. An edit of
    /// the definitions alone does not call it, unless the element then bakes differently.
    ///
    /// An edited element still has the components that it had before. They go when it leaves the
    /// map or changes its kind. This method must not add or remove elements.
    fn prepare(&self, _sim: &mut Sim, _element: ElementIndex) {}

    /// Acts on a living body that is in the element's trigger.
    ///
    /// It is called in every tick while the element is enabled and the body is inside, until
    /// [`Sim::finish_touch`].
    fn touch(&self, _sim: &mut Sim, _touch: &Touch, _hooks: &mut dyn Hooks) {}

    /// Says why scripts cannot move an element of this kind, if they cannot.
    fn check_movable(descriptor: &Descriptor) -> Result<(), CommandError> {
        if descriptor
            .solid
            .as_ref()
            .is_some_and(|solid| !solid.is_movable)
        {
            return Err(CommandError::new(format!(
                "`{}` is a {}, which cannot move",
                descriptor.id, descriptor.kind
            )));
        }
        Ok(())
    }
}

/// A registered [`Behavior`], whose Rust type is no longer known.
#[derive(Clone, Copy)]
pub(crate) struct ErasedBehavior {
    prepare: fn(&Descriptor, &mut Sim, ElementIndex),
    touch: fn(&Descriptor, &mut Sim, &Touch, &mut dyn Hooks),
    check_movable: fn(&Descriptor) -> Checked,
}

impl ErasedBehavior {
    pub fn of<K: Behavior>() -> Self {
        Self {
            prepare: |descriptor, sim, element| {
                if let Some(kind) = descriptor.get::<K>() {
                    kind.prepare(sim, element);
                }
            },
            touch: |descriptor, sim, touch, hooks| {
                if let Some(kind) = descriptor.get::<K>() {
                    kind.touch(sim, touch, hooks);
                }
            },
            check_movable: K::check_movable,
        }
    }
}

impl Registry {
    /// Finds the behaviour of an element. Decoration has none.
    fn behavior_of(&self, descriptor: &Descriptor) -> Option<ErasedBehavior> {
        self.behaviors
            .get(&*descriptor.kind)
            .copied()
            .filter(|_| !descriptor.is_decoration())
    }

    pub(crate) fn check_movable(&self, descriptor: &Descriptor) -> Checked {
        self.behavior_of(descriptor)
            .map_or(Ok(()), |behavior| (behavior.check_movable)(descriptor))
    }
}

impl Sim {
    pub(crate) fn prepare_element(&mut self, index: ElementIndex) {
        let descriptor = self.descriptor(index).clone();
        if let Some(behavior) = self.registry.behavior_of(&descriptor) {
            (behavior.prepare)(&descriptor, self, index);
        }
    }

    pub(crate) fn touch_element(&mut self, touch: &Touch, hooks: &mut dyn Hooks) {
        let descriptor = self.descriptor(touch.element).clone();
        if let Some(behavior) = self.registry.behavior_of(&descriptor) {
            (behavior.touch)(&descriptor, self, touch, hooks);
        }
    }
}

// Pickups go through the pipeline in `pickups.rs`, and `spawning.rs` reads the spawn points.
impl Behavior for RacePickup {}
impl Behavior for Item {}
impl Behavior for SpawnPoint {}

impl Behavior for Object {
    fn check_movable(descriptor: &Descriptor) -> Checked {
        if descriptor
            .solid
            .as_ref()
            .is_some_and(|solid| solid.is_movable)
        {
            return Ok(());
        }
        Err(CommandError::new(format!(
            "`{}` cannot move; give it \"movable\": true",
            descriptor.id
        )))
    }
}

impl Behavior for ParkedVehicle {
    fn check_movable(descriptor: &Descriptor) -> Checked {
        Err(body_cannot_be_moved(descriptor))
    }
}

impl Behavior for Pedestrian {
    fn check_movable(descriptor: &Descriptor) -> Checked {
        Err(body_cannot_be_moved(descriptor))
    }
}

fn body_cannot_be_moved(descriptor: &Descriptor) -> CommandError {
    CommandError::new(format!(
        "`{}` is a {}; use Map.entity(id):setPosition",
        descriptor.id, descriptor.kind
    ))
}

fn fixture_cannot_be_moved(descriptor: &Descriptor) -> CommandError {
    CommandError::new(format!(
        "`{}` is a {}, which only opens and closes",
        descriptor.id, descriptor.kind
    ))
}

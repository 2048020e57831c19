//! What the action key would do. One function says that, for the world and the HUD alike.

use std::borrow::Borrow;

use modloom_content::kinds::{Door, Item};
use modloom_content::{Name, Take};
use rapier3d::glamx::Vec3;

use super::{Activity, Character, CharacterState};
use crate::items::ITEM_MIDDLE;
use crate::physics::SIGHT;
use crate::pickups::Source;
use crate::{Button, ElementIndex, Fixture, Sim, VehicleId};

/// Targets whose distances differ by less than this are tied, in metres.
const TIE: f32 = 0.01;

/// Something that the action key can do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Take(Source),
    /// Taking a weapon in exchange for the one in hand.
    Swap(Source),
    Open(ElementIndex),
    Close(ElementIndex),
    /// Trying a door or a container that is locked.
    Rattle(ElementIndex),
    /// Going for a seat, which counts from 0.
    Enter(VehicleId, usize),
    Carjack(VehicleId),
    Lockpick(VehicleId),
    StepOut,
    BailOut,
}

/// An action within a character's reach.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub distance: f32,
    pub action: Action,
}

/// What a key would do for a character.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// `take`, `swap`, `open`, `close`, `locked`, `drive`, `ride`, `carjack`, `lockpick`,
    /// `step_out` or `bail_out`. For a garage it is `respray` or `store`, and a
    /// [`KeyAction`](crate::KeyAction) may have any other.
    pub verb: &'static str,
    /// What players call the item, weapon, vehicle, door or container.
    pub subject: String,
}

impl Prompt {
    /// Creates a prompt.
    pub fn new(verb: &'static str, subject: impl Into<String>) -> Self {
        Self {
            verb,
            subject: subject.into(),
        }
    }
}

impl CharacterState {
    /// Returns how far a point is from the character's axis, between its feet and its head.
    fn distance_to(&self, point: Vec3) -> f32 {
        let feet = self.motion.feet;
        feet.with_y(point.y.min(feet.y + self.capsule().height).max(feet.y))
            .distance(point)
    }
}

impl Sim {
    /// What the action key would do for a character now.
    pub fn prompt(&self, character: impl Borrow<CharacterState>) -> Option<Prompt> {
        let character = character.borrow();
        if let Some((_, prompt)) = self.key_action(character, |button| button == Button::Use) {
            return Some(prompt);
        }
        let definitions = &self.rules.definitions;
        let kind_of = |index: ElementIndex| &*self.descriptor(index).kind;
        let name_of = |vehicle: VehicleId| &*self.entities[vehicle].vehicle_id;
        Some(match self.action(character)? {
            Action::Take(source) => {
                let id = &self.item_at(source, None)?.classname;
                Prompt::new(
                    "take",
                    definitions
                        .items
                        .get(id)
                        .and_then(|item| item.name.as_deref())
                        .unwrap_or(id),
                )
            }
            Action::Swap(source) => {
                let id = self.weapon_at(source)?;
                Prompt::new(
                    "swap",
                    definitions
                        .weapons
                        .get(id)
                        .and_then(|weapon| weapon.name.as_deref())
                        .unwrap_or(id),
                )
            }
            Action::Open(index) => Prompt::new("open", kind_of(index)),
            Action::Close(index) => Prompt::new("close", kind_of(index)),
            Action::Rattle(index) => Prompt::new("locked", kind_of(index)),
            Action::Enter(vehicle, 0) => Prompt::new("drive", name_of(vehicle)),
            Action::Enter(vehicle, _) => Prompt::new("ride", name_of(vehicle)),
            Action::Carjack(vehicle) => Prompt::new("carjack", name_of(vehicle)),
            Action::Lockpick(vehicle) => Prompt::new("lockpick", name_of(vehicle)),
            Action::StepOut => Prompt::new("step_out", name_of(character.seat?.0)),
            Action::BailOut => Prompt::new("bail_out", name_of(character.seat?.0)),
        })
    }

    /// What the service key would do for a character now.
    pub fn service_prompt(&self, character: impl Borrow<CharacterState>) -> Option<Prompt> {
        self.key_action(character.borrow(), |button| button == Button::Service)
            .map(|(_, prompt)| prompt)
    }

    pub(super) fn weapon_at(&self, source: Source) -> Option<&Name> {
        self.item_at(source, None)?.weapon()
    }

    /// Returns what the action key would do. On foot it takes the nearest target. In a tie an item
    /// comes first, then a container, then a door, and then a vehicle.
    pub(super) fn action(&self, character: &CharacterState) -> Option<Action> {
        let is_busy = matches!(
            character.activity,
            Activity::Down { .. } | Activity::Boarding(_)
        );
        if is_busy || !self.entities.is_alive(character.id) {
            return None;
        }
        if let Some((vehicle, _)) = character.seat {
            return self.exit_action(character, vehicle);
        }
        self.work().add(self.vehicles().len() + self.drops().len());
        let mut targets = self.things_in_reach(Character::new(character, &self.entities));
        targets.extend(self.vehicle_doors_in_reach(character));
        let nearest = targets
            .iter()
            .map(|target| target.distance)
            .reduce(f32::min)?;
        targets
            .iter()
            .find(|target| target.distance < nearest + TIE)
            .map(|target| target.action)
    }

    /// Lists the items, containers and doors that a character can use, in that order.
    fn things_in_reach(&self, character: Character<'_>) -> Vec<Target> {
        let reach = character.definition.reach.thing as f32;
        let near = self.triggers_near(
            character.centre(),
            character.capsule().half_extents() + reach,
        );

        let mut targets = Vec::new();
        let items = near
            .iter()
            .filter(|&&index| self.descriptor(index).is::<Item>());
        for source in items
            .map(|&index| Source::Element(index))
            .chain(self.drops_near(&character))
        {
            let Some(position) = self.source_position(source) else {
                continue;
            };
            let middle = position + Vec3::Y * ITEM_MIDDLE;
            if let Some(action) =
                self.item_action(character, source, self.can_reach(&character, middle))
            {
                targets.push(Target {
                    distance: character.distance_to(middle),
                    action,
                });
            }
        }

        let mut containers = Vec::new();
        let mut doors = Vec::new();
        for &index in &near {
            let Some(fixture) = self.entities.get::<Fixture>(index) else {
                continue;
            };
            let grips = self.grips_of(index, character.centre()).into_iter();
            let reachable = grips.filter(|&grip| self.can_reach(&character, grip));
            let Some(distance) = reachable
                .map(|grip| character.distance_to(grip))
                .reduce(f32::min)
            else {
                continue;
            };
            let mut contents = self.filled_slots(index).map(|slot| Source::Container {
                container: index,
                slot,
            });
            if let Some(action) =
                contents.find_map(|source| self.item_action(character, source, true))
            {
                targets.push(Target { distance, action });
            }
            let action = if fixture.open {
                Action::Close(index)
            } else if fixture.locked {
                Action::Rattle(index)
            } else {
                Action::Open(index)
            };
            if self.descriptor(index).is::<Door>() {
                doors.push(Target { distance, action });
            } else {
                containers.push(Target { distance, action });
            }
        }
        targets.extend(containers);
        targets.extend(doors);
        targets
    }

    /// Whether a point is within a character's reach and in its sight.
    fn can_reach(&self, character: &CharacterState, point: Vec3) -> bool {
        let eyes = character.eyes();
        character.distance_to(point) <= character.definition.reach.thing as f32
            && self
                .physics
                .is_open(eyes, point.move_towards(eyes, 0.05), SIGHT)
    }

    /// Returns what the action key would do with an item, unless the character takes that by
    /// walking over it.
    fn item_action(
        &self,
        character: Character<'_>,
        source: Source,
        is_in_reach: bool,
    ) -> Option<Action> {
        let item = self.item_at(source, character.player)?;
        let reaches = is_in_reach || item.take == Take::Near;
        if !self.needs_key(character, item)
            || !reaches
            || !self.may_take(character.id, source, item, true)
        {
            return None;
        }
        Some(if character.must_swap_for(item) {
            Action::Swap(source)
        } else {
            Action::Take(source)
        })
    }
}

//! The action key and the service key. One function says what each would do, for the world and the HUD alike.

use rapier3d::glamx::Vec3;

use super::{Activity, Character};
use crate::physics::SIGHT;
use crate::pickups::Source;
use crate::{Button, CharacterId, ElementIndex, Entity, Event, Hooks, Sim, VehicleId};
use modloom_content::{Name, Role, Service};

/// Targets whose distances differ by less than this are tied, in metres.
const TIE: f32 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Take(Source),
    /// Taking a weapon for the one in hand.
    Swap(Source),
    Open(ElementIndex),
    Close(ElementIndex),
    /// Trying a door or a container that is locked.
    Rattle(ElementIndex),
    Enter(VehicleId, usize),
    Carjack(VehicleId),
    Lockpick(VehicleId),
    StepOut,
    BailOut,
}

/// What a key would do for a character.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// `take`, `swap`, `open`, `close`, `locked`, `drive`, `ride`, `carjack`, `lockpick`, `step_out` or `bail_out`.
    /// For a garage it is `respray` or `store`.
    pub verb: &'static str,
    /// What players call the item, weapon, vehicle, door or container.
    pub subject: String,
}

impl Sim {
    /// What the action key would do. On foot it takes the nearest target; on a tie an item, a container, a door, a vehicle.
    pub(super) fn action(&self, character: &Character) -> Option<Action> {
        if character.health == 0.0 || matches!(character.activity, Activity::Down { .. } | Activity::Boarding(_)) {
            return None;
        }
        if let Some((vehicle, _)) = character.seat {
            return self.exit_action(character, vehicle);
        }
        self.work().add(self.vehicles.values().len() + self.drops.values().len());
        let mut targets = self.things_in_reach(character);
        targets.extend(self.door_actions(character));
        let nearest = targets.iter().map(|(distance, _)| *distance).reduce(f32::min)?;
        targets.into_iter().find(|(distance, _)| *distance < nearest + TIE).map(|(_, action)| action)
    }

    /// The items, containers and doors that a character can use, in that order, each with its distance.
    fn things_in_reach(&self, character: &Character) -> Vec<(f32, Action)> {
        let (capsule, reach) = (character.capsule(), character.definition.reach.thing as f32);
        let near = self.triggers_near(character.centre(), capsule.half_extents() + reach);
        let distance_to = |point: Vec3| {
            let feet = character.motion.feet;
            feet.with_y(point.y.min(feet.y + capsule.height).max(feet.y)).distance(point)
        };
        let sees =
            |point: Vec3| self.physics.is_open(character.eyes(), point.move_towards(character.eyes(), 0.05), SIGHT);
        let item = |source, distance: f32, is_in_reach: bool| {
            let swaps = self.would_take(character, source, is_in_reach)?;
            Some((distance, if swaps { Action::Swap(source) } else { Action::Take(source) }))
        };

        let lying =
            near.iter().filter(|&&index| self.descriptor(index).item().is_some()).map(|&index| Source::Element(index));
        let mut found: Vec<(f32, Action)> = (lying.chain(self.drops_near(character)))
            .filter_map(|source| {
                let middle = self.source_position(source)? + Vec3::Y * 0.25;
                item(source, distance_to(middle), distance_to(middle) <= reach && sees(middle))
            })
            .collect();
        let mut fixtures = Vec::new();
        for (index, fixture) in near.iter().filter_map(|&index| Some((index, self.fixture(index)?))) {
            let is_door = matches!(self.descriptor(index).role, Role::Door(_));
            let handles = self.handles_of(index, character.centre()).into_iter();
            let distances = handles.filter(|&point| distance_to(point) <= reach && sees(point)).map(distance_to);
            let Some(distance) = distances.reduce(f32::min) else { continue };
            found.extend(self.contents(index).find_map(|source| item(source, distance, true)));
            let action = match (fixture.open, fixture.locked) {
                (true, _) => Action::Close(index),
                (false, true) => Action::Rattle(index),
                (false, false) => Action::Open(index),
            };
            fixtures.push((is_door, (distance, action)));
        }
        fixtures.sort_by_key(|(is_door, _)| *is_door);
        found.extend(fixtures.into_iter().map(|(_, target)| target));
        found
    }

    /// What the action key would do for a character now.
    pub fn prompt(&self, character: &Character) -> Option<Prompt> {
        let definitions = &self.rules.definitions;
        let item = |source| self.lying_at(source, None).and_then(|descriptor| descriptor.item());
        let fixture = |index| self.descriptor(index).kind.names().kind.to_owned();
        let vehicle = |id: VehicleId| self.vehicles[id].vehicle_id.to_string();
        let named = |id: &Name, name: Option<&String>| name.cloned().unwrap_or_else(|| id.to_string());
        let (verb, subject) = match self.action(character)? {
            Action::Take(source) => {
                let id = &item(source)?.classname;
                ("take", named(id, definitions.items.get(id).and_then(|it| it.name.as_ref())))
            }
            Action::Swap(source) => {
                let id = item(source)?.weapon()?;
                ("swap", named(id, definitions.weapons.get(id).and_then(|it| it.name.as_ref())))
            }
            Action::Open(index) => ("open", fixture(index)),
            Action::Close(index) => ("close", fixture(index)),
            Action::Rattle(index) => ("locked", fixture(index)),
            Action::Enter(id, seat) => (if seat == 0 { "drive" } else { "ride" }, vehicle(id)),
            Action::Carjack(id) => ("carjack", vehicle(id)),
            Action::Lockpick(id) => ("lockpick", vehicle(id)),
            Action::StepOut => ("step_out", vehicle(character.seat?.0)),
            Action::BailOut => ("bail_out", vehicle(character.seat?.0)),
        };
        Some(Prompt { verb, subject })
    }

    /// What the service key would do for a character now.
    pub fn service_prompt(&self, character: &Character) -> Option<Prompt> {
        let (vehicle, _, service) = self.service(character)?;
        let verb = if service == Service::Respray { "respray" } else { "store" };
        Some(Prompt { verb, subject: self.vehicles[vehicle].vehicle_id.to_string() })
    }

    /// The vehicle that a character holds still in a garage, that garage, and its service.
    fn service(&self, character: &Character) -> Option<(VehicleId, ElementIndex, Service)> {
        let (vehicle, _) = character.seat.filter(|&(_, seat)| seat == 0 && character.health > 0.0)?;
        let (centre, speed) = (self.vehicles[vehicle].pose.translation, self.vehicles[vehicle].velocity.length());
        self.triggers_around(centre, Vec3::splat(0.01)).find_map(|index| match self.descriptor(index).role {
            Role::Garage { service, still_speed } if f64::from(speed) < still_speed => Some((vehicle, index, service)),
            _ => None,
        })
    }

    /// Carries out what characters' keys ask for, and what they are in the middle of.
    pub(crate) fn act(&mut self, hooks: &mut impl Hooks) {
        let is_busy = |it: &&Character| {
            !matches!(it.activity, Activity::Free)
                || [Button::Use, Button::Cover, Button::Service].into_iter().any(|key| it.input.holds(key))
        };
        let limit = self.work().stage_limit();
        for id in self.characters.values().filter(is_busy).map(|character| character.id).collect::<Vec<_>>() {
            if self.must_stop(limit) {
                return;
            }
            // The handlers of an earlier one's events may have removed it.
            let Some(character) = self.characters.get(id) else { continue };
            let service = character.presses(Button::Service).then(|| self.service(character)).flatten();
            match (&character.activity, service) {
                (&Activity::Boarding(boarding), _) => self.go_on_boarding(id, boarding),
                (_, Some((vehicle, garage, service))) => self.serve(id, vehicle, garage, service, hooks),
                _ => {
                    self.follow_cover(id);
                    self.use_key(id, hooks);
                }
            }
            self.deliver(hooks);
        }
    }

    fn use_key(&mut self, id: CharacterId, hooks: &mut impl Hooks) {
        let character = &self.characters[id];
        let action = character.input.holds(Button::Use).then(|| self.action(character)).flatten();
        if let Some(Action::Lockpick(vehicle)) = action {
            return self.pick_lock(id, vehicle);
        }
        let (action, player) = (action.filter(|_| character.presses(Button::Use)), character.player);
        self.characters[id].fumble();
        match action {
            Some(Action::Take(source) | Action::Swap(source)) => {
                _ = self.take(source, Entity::Character(id), true, hooks)
            }
            Some(Action::Open(index)) => self.set_open(index, true, Some(Entity::Character(id))),
            Some(Action::Close(index)) => self.set_open(index, false, Some(Entity::Character(id))),
            Some(Action::Rattle(index)) => {
                self.announce(Event::FoundLocked {
                    element_id: self.descriptor(index).id.clone(),
                    character: id,
                    player,
                });
            }
            Some(Action::Enter(vehicle, seat)) => self.begin_boarding(id, vehicle, seat, hooks),
            Some(Action::Carjack(vehicle)) => self.begin_boarding(id, vehicle, 0, hooks),
            Some(Action::StepOut | Action::BailOut) => self.get_out(id, hooks),
            Some(Action::Lockpick(_)) | None => {}
        }
    }

    fn serve(
        &mut self,
        character: CharacterId,
        vehicle: VehicleId,
        garage: ElementIndex,
        service: Service,
        hooks: &mut impl Hooks,
    ) {
        let (player, element_id) = (self.characters[character].player, self.descriptor(garage).id.clone());
        if service == Service::Respray {
            self.respray(vehicle);
            return self.announce(Event::VehicleResprayed { vehicle, player, character, element_id });
        }
        // Handlers can still read the vehicle, to keep what they need of it.
        self.announce(Event::VehicleStored { vehicle, player, character, element_id });
        self.deliver(hooks);
        if self.vehicles.get(vehicle).is_some() {
            self.destroy_vehicle(vehicle);
        }
    }

    /// Tells scripts when the action key comes to offer a player a swap.
    pub(crate) fn follow_swap_prompts(&mut self) {
        let may_change = |it: &&Character| it.player.is_some() && (it.swap_prompt.is_some() || it.inventory.is_full());
        let limit = self.work().stage_limit();
        for id in self.characters.values().filter(may_change).map(|character| character.id).collect::<Vec<_>>() {
            if self.must_stop(limit) {
                return;
            }
            let offered = match self.action(&self.characters[id]) {
                Some(Action::Swap(source)) => self.lying_at(source, None).and_then(|it| it.item()?.weapon().cloned()),
                _ => None,
            };
            let character = &mut self.characters[id];
            let is_new = std::mem::replace(&mut character.swap_prompt, offered.clone()) != offered;
            if let Some((player, weapon)) = character.player.zip(offered).filter(|_| is_new) {
                self.announce(Event::SwapPrompt { player, weapon });
            }
        }
    }
}

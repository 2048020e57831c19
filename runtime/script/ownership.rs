//! Which mod answers for each thing in the world, and so for the work that it causes.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Scripts;
use super::budget::FUEL_TIME;
use super::elements::adder_of;
use super::vm::Vm;
use modloom_content::Name;
use modloom_sim::{Command, Entity, Event, Field, Handle, Sim, Subject};

/// What each tick takes for an element that is merely there, in fuel. Snapshots and scenes list
/// them.
const FUEL_PER_ELEMENT: usize = 1;
/// The same for a HUD entry and each player who sees it.
const FUEL_PER_SEEN_ENTRY: usize = 2;
/// The same for a bot's decisions.
const FUEL_PER_BOT: usize = 1_000;

/// A thing for which a mod takes over the answer, by making it, or by moving, steering or switching
/// it.
pub(crate) enum Claim {
    Body(Entity),
    Element(Name),
}

impl Claim {
    pub fn of(command: &Command) -> Option<Self> {
        match command {
            Command::Teleport(entity, _) => Some(Self::Body(*entity)),
            Command::SetInput(character, _) => Some(Self::Body(Entity::Character(*character))),
            Command::Move { element_id: id, .. }
            | Command::SetEnabled(id, _)
            | Command::SetOpen(id, _) => Some(Self::Element(id.clone())),
            _ => None,
        }
    }

    pub fn of_new(made: Handle) -> Option<Self> {
        made.entity().map(Self::Body)
    }
}

/// The last mod that has claimed each thing. Some of the things may be gone.
#[derive(Default)]
pub(crate) struct Claims {
    pub bodies: FxHashMap<Entity, Name>,
    pub elements: FxHashMap<Name, Name>,
    /// How many claims there were when those on things that are gone were last dropped.
    live: usize,
}

/// What one tick takes, by whom it is for.
#[derive(Default)]
pub struct Upkeep {
    /// The work for the things of each mod that is not built in.
    pub by_mod: BTreeMap<Name, Duration>,
    /// The work for players, bots and the map's own files.
    pub unowned: Duration,
}

impl Upkeep {
    fn add(&mut self, owner: Option<&Name>, fuel: usize) {
        let time = FUEL_TIME * u32::try_from(fuel).unwrap_or(u32::MAX);
        match owner.and_then(|owner| self.by_mod.get_mut(owner)) {
            Some(sum) => *sum += time,
            None => self.unowned += time,
        }
    }
}

impl Scripts {
    /// Notes that a mod now answers for a thing. Built-in mods answer for nothing, and players for
    /// themselves.
    pub(crate) fn claim(&mut self, sim: &Sim, vm: &Vm, claim: Claim) {
        if vm.package.built_in {
            return;
        }
        let claims = &mut self.claims;
        match claim {
            Claim::Body(entity) => claims.bodies.insert(entity, vm.key.clone()),
            Claim::Element(id) => claims.elements.insert(id, vm.key.clone()),
        };
        if claims.bodies.len() + claims.elements.len() > 2 * claims.live + 1_000 {
            claims
                .bodies
                .retain(|entity, _| sim.exists((*entity).into()));
            claims
                .elements
                .retain(|id, _| sim.element_or_removed(id).is_some());
            claims.live = claims.bodies.len() + claims.elements.len();
        }
    }

    /// Returns the mod that has last claimed an element, or else the one whose script has added it.
    fn owner_of_element<'a>(&'a self, sim: &'a Sim, id: &str) -> Option<&'a Name> {
        self.claims
            .elements
            .get(id)
            .or_else(|| adder_of(self.element(sim, id)?))
    }

    pub(crate) fn owner_of_body<'a>(&'a self, sim: &'a Sim, entity: Entity) -> Option<&'a Name> {
        let (player, element_id) = match entity {
            Entity::Vehicle(id) => {
                let vehicle = sim.live_vehicle(id).ok()?;
                (
                    vehicle
                        .driver()
                        .and_then(|driver| sim.live_character(driver).ok()?.player),
                    &vehicle.element_id,
                )
            }
            Entity::Character(id) => {
                let character = sim.live_character(id).ok()?;
                (character.player, &character.element_id)
            }
        };
        if player.is_some() {
            return None;
        }
        self.claims
            .bodies
            .get(&entity)
            .or_else(|| self.owner_of_element(sim, element_id.as_ref()?))
    }

    fn owner_of<'a>(&'a self, sim: &'a Sim, subject: Subject) -> Option<&'a Name> {
        match subject {
            Subject::Body(entity) => self.owner_of_body(sim, entity),
            Subject::Element(index) => self.owner_of_element(sim, &sim.descriptor(index).id),
        }
    }

    /// Returns the mod that answers for the first element or body which an event names and which
    /// has such a mod.
    pub(crate) fn owner_of_event<'a>(&'a self, sim: &'a Sim, event: &Event) -> Option<&'a Name> {
        let mut fields = event.describe().keys.iter().zip(event.values());
        fields.find_map(|(key, value)| match value {
            Field::Text(id) if key.ends_with("Id") => self.owner_of_element(sim, id),
            Field::Handle(handle) => self.owner_of_body(sim, handle.entity()?),
            _ => None,
        })
    }

    /// Estimates what a tick takes natively for the things of each mod that is not built in.
    pub fn upkeep(&self, sim: &Sim) -> Upkeep {
        let mut upkeep = Upkeep::default();
        for (name, _) in self
            .mods
            .iter()
            .filter(|(_, loaded)| !loaded.vm.package.built_in)
        {
            upkeep.by_mod.insert(name.clone(), Duration::ZERO);
        }
        sim.census(|fuel, first, second| {
            match (
                self.owner_of(sim, first),
                second.and_then(|second| self.owner_of(sim, second)),
            ) {
                (Some(first), Some(second)) => {
                    upkeep.add(Some(first), fuel / 2);
                    upkeep.add(Some(second), fuel / 2);
                }
                (first, second) => upkeep.add(first.or(second), fuel),
            }
        });
        let bots = sim.players().filter(|player| player.is_bot).count();
        let people = sim.player_count() - bots;
        upkeep.add(None, bots * FUEL_PER_BOT);
        for element in self
            .bake
            .elements()
            .chain(sim.added_elements().iter().map(|(_, element)| &**element))
        {
            upkeep.add(adder_of(element), FUEL_PER_ELEMENT * (1 + people / 8));
        }
        for (player, entry) in self.hud.iter() {
            upkeep.add(
                Some(&entry.shown.package),
                FUEL_PER_SEEN_ENTRY * if player.is_some() { 1 } else { people },
            );
        }
        upkeep
    }
}

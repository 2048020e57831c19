//! One body's side of touching: where it was, what is near it, and what it is inside.

use std::hash::{Hash, Hasher};

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use smallvec::SmallVec;

use super::Touch;
use super::volume::{Candidate, Sweep};
use crate::cooldowns::Cooldowns;
use crate::elements::Elements;
use crate::work::WorkCounter;
use crate::{ElementIndex, Entity};
use modloom_content::ElementKind;

/// How many ticks of travel ahead the neighbourhood reaches, and the most that this may come to, in metres.
const LOOK_AHEAD_TICKS: f32 = 24.0;
const LOOK_AHEAD: f32 = 16.0;
/// The room that it leaves on every side for steering and bumps.
const SLACK: f32 = 1.0;

/// The work of looking at a trigger nearby, and at one that moves. That of a touch includes its event.
const CANDIDATE_WORK: usize = 4;
const MOVING_CANDIDATES_PER_WORK: usize = 2;
const CONTACT_WORK: usize = 20;
const TOUCH_WORK: usize = 150;

/// What `f32` may be off by at the edge of the world.
const ROUNDING: f32 = 0.02;

/// Whether a contact may still fire. Leaving the trigger ends the contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Latch {
    /// It fires as soon as the trigger is there and the body is eligible.
    Armed,
    Fired,
    Cancelled,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Contact {
    pub element: ElementIndex,
    pub latch: Latch,
    /// Whether the body was still inside at the end of the tick.
    pub inside: bool,
    is_marker: bool,
}

impl Contact {
    /// Whether it may fire at one who is still inside.
    fn is_waiting(&self, world: &Surroundings<'_>) -> bool {
        self.latch == Latch::Armed && !world.cooldowns.is_gone(self.element) && world.elements.is_enabled(self.element)
    }

    /// Whether it is a marker that must be told of being left: by moving, by a teleport, or by being switched off.
    fn is_ending(&self, world: &Surroundings<'_>) -> bool {
        self.is_marker && (!self.inside || (self.latch == Latch::Fired && !world.elements.is_enabled(self.element)))
    }

    /// Whether something may come of it even if the body does not move.
    fn is_restless(&self, world: &Surroundings<'_>) -> bool {
        !self.inside || self.is_waiting(world) || self.is_ending(world)
    }
}

/// What a sweep reads of the world.
pub struct Surroundings<'a> {
    pub elements: &'a Elements,
    pub cooldowns: &'a Cooldowns,
    /// The triggers outside the tree, and how far each went in this tick.
    pub moving: &'a [(Candidate, Vec3)],
    /// The most triggers that one body heeds.
    pub most_triggers: usize,
    pub work: &'a WorkCounter,
}

/// The fields that every tick reads come first, and share a cache line or two.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Toucher {
    /// Where its centre was after the last sweep or teleport.
    from: Vec3,
    /// While its centre stays within `calm` of `anchor`, it can neither enter nor leave any trigger.
    anchor: Vec3,
    calm: f32,
    pub teleports: u32,
    /// The version of the tree that `calm` and `near` hold for. Both only save work, and never change the outcome.
    version: u64,
    /// In the order of their elements.
    contacts: SmallVec<[Contact; 2]>,
    /// Whether it had to pass over some triggers, since there are too many around it.
    pub is_swamped: bool,
    half: Vec3,
    radius: f32,
    /// The triggers that meet `region`.
    near: SmallVec<[Candidate; 6]>,
    region: Aabb,
}

impl Toucher {
    /// Gives the triggers that it is inside and that have fired.
    pub fn fired(&self) -> impl Iterator<Item = ElementIndex> {
        self.contacts.iter().filter(|contact| contact.latch == Latch::Fired).map(|contact| contact.element)
    }

    pub fn new(centre: Vec3, half: Vec3) -> Self {
        Self {
            from: centre,
            anchor: centre,
            calm: 0.0,
            teleports: 0,
            version: 0,
            contacts: SmallVec::new(),
            is_swamped: false,
            half,
            radius: half.length(),
            near: SmallVec::new(),
            region: Aabb::new_invalid(),
        }
    }

    /// The triggers that it is inside, or has just left.
    pub fn touched(&self) -> impl ExactSizeIterator<Item = ElementIndex> {
        self.contacts.iter().map(|contact| contact.element)
    }

    /// The triggers that it keeps as its neighbourhood.
    pub fn nearby(&self) -> impl ExactSizeIterator<Item = ElementIndex> {
        self.near.iter().map(|candidate| candidate.element)
    }

    /// Roughly the memory of its lists and of its visits to markers, in bytes.
    pub fn bytes(&self) -> usize {
        self.contacts.len() * 128 + self.near.len() * size_of::<Candidate>()
    }

    pub fn contact_mut(&mut self, element: ElementIndex) -> Option<&mut Contact> {
        let at = place_of(&self.contacts, element)?;
        Some(&mut self.contacts[at])
    }

    pub fn resize(&mut self, half: Vec3) {
        (self.half, self.radius, self.calm) = (half, half.length(), 0.0);
    }

    /// Moves it without touching anything on the way.
    pub fn teleport(&mut self, centre: Vec3) {
        (self.from, self.teleports, self.calm) = (centre, self.teleports.wrapping_add(1), 0.0);
    }

    /// Lets a trigger that has fired fire again at one who is inside it.
    pub fn rearm(&mut self, element: ElementIndex) {
        if let Some(contact) = self.contact_mut(element).filter(|contact| contact.latch == Latch::Fired) {
            contact.latch = Latch::Armed;
        }
    }

    /// Makes a new body count as having passed a checkpoint, until it is outside that checkpoint.
    pub fn start_inside(&mut self, element: ElementIndex) {
        self.contacts.push(Contact { element, latch: Latch::Fired, inside: true, is_marker: false });
        self.contacts.sort_by_key(|contact| contact.element);
    }

    pub fn forget(&mut self, gone: impl Fn(ElementIndex) -> bool) {
        self.contacts.retain(|contact| !gone(contact.element));
        self.calm = 0.0;
    }

    /// Sweeps the body to `pose`, brings its contacts up to date, and adds what may fire to `touches`.
    #[inline]
    pub fn sweep(&mut self, entity: Entity, pose: &Pose3, world: &Surroundings<'_>, touches: &mut Vec<Touch>) {
        let is_calm = self.anchor.distance_squared(pose.translation) < self.calm * self.calm
            && self.version == world.elements.triggers().version()
            && world.moving.is_empty();
        if is_calm && !self.contacts.iter().any(|contact| contact.is_restless(world)) {
            self.from = pose.translation;
        } else {
            self.examine(entity, pose, world, touches);
        }
    }

    fn examine(&mut self, entity: Entity, pose: &Pose3, world: &Surroundings<'_>, touches: &mut Vec<Touch>) {
        let (to, travel) = (pose.translation, pose.translation - self.from);
        let swept = Aabb::new(self.from.min(to), self.from.max(to)).loosened(self.radius);
        self.from = to;
        let tree = world.elements.triggers();
        let is_outdated = self.version != tree.version() || !self.region.contains(&swept);
        if is_outdated || self.is_swamped || self.near.len() > world.most_triggers {
            let ahead = swept.translated((travel * LOOK_AHEAD_TICKS).clamp_length_max(LOOK_AHEAD));
            (self.region, self.version) = (swept.merged(&ahead).loosened(SLACK), tree.version());
            self.near.clear();
            for candidate in tree.within(&self.region).take(world.most_triggers + 1) {
                self.near.push(candidate);
            }
            if self.near.spilled() {
                self.near.shrink_to_fit();
            }
        }
        self.is_swamped = self.near.len() > world.most_triggers;
        let touches_before = touches.len();
        let to_border = (to - self.region.mins).min(self.region.maxs - to).min_element() - self.radius;
        let calm = self.near.iter().map(|candidate| candidate.margin(to, self.radius)).fold(to_border, f32::min);
        // A trigger that moves now may have stopped, anywhere, by the next tick.
        self.calm = if world.moving.is_empty() && !self.is_swamped { (calm - ROUNDING).max(0.0) } else { 0.0 };
        self.anchor = to;

        let (before, on_foot) = (std::mem::take(&mut self.contacts), matches!(entity, Entity::Character(_)));
        let rounding = if on_foot { self.half.x } else { 0.0 };
        let still = self.near.iter().map(|candidate| (candidate, travel));
        for (candidate, travel) in still.chain(world.moving.iter().map(|(candidate, own)| (candidate, travel - *own))) {
            let reach = candidate.reach + travel.abs() / 2.0 + self.radius;
            let is_for_it = match candidate.kind {
                ElementKind::RacePickup | ElementKind::Checkpoint => !on_foot,
                ElementKind::Item => on_foot,
                kind => !matches!(kind, ElementKind::Container | ElementKind::Garage),
            };
            if !is_for_it || (candidate.centre - (to - travel / 2.0)).abs().cmpgt(reach).any() {
                continue;
            }
            if self.contacts.len() > world.most_triggers {
                self.is_swamped = true;
                break;
            }
            world.work.add(CONTACT_WORK);
            let earlier = place_of(&before, candidate.element).map(|at| &before[at]);
            let sweep = Sweep { to, travel, rotation: pose.rotation, half: self.half - rounding, rounding };
            let Some((contact, time)) = meet(candidate, &sweep, earlier, world) else { continue };
            self.contacts.push(contact);
            if let Some(time) = time {
                let distance = candidate.centre.distance(to - travel * (1.0 - time));
                touches.push(Touch {
                    entity,
                    element: contact.element,
                    time,
                    distance,
                    leaving: false,
                    is_new: earlier.is_none_or(|earlier| !earlier.inside),
                    teleports: self.teleports,
                });
            }
        }

        self.contacts.sort_by_key(|contact| contact.element);
        let found = self.contacts.len();
        for old in before.iter().filter(|old| old.is_marker && old.inside) {
            if place_of(&self.contacts[..found], old.element).is_none() {
                self.contacts.push(Contact { inside: false, ..*old });
            }
        }
        if self.contacts.len() > found {
            self.contacts.sort_by_key(|contact| contact.element);
        }
        for &Contact { element, .. } in self.contacts.iter().filter(|contact| contact.is_ending(world)) {
            touches.push(Touch {
                entity,
                element,
                time: 1.0,
                distance: 0.0,
                leaving: true,
                is_new: false,
                teleports: self.teleports,
            });
        }
        let candidates = self.near.len() * CANDIDATE_WORK + world.moving.len() / MOVING_CANDIDATES_PER_WORK;
        world.work.add(candidates + (touches.len() - touches_before) * TOUCH_WORK);
    }

    pub fn hash(&self, hasher: &mut impl Hasher) {
        (self.from.to_array().map(f32::to_bits), self.teleports, &self.contacts).hash(hasher);
    }
}

fn place_of(contacts: &[Contact], element: ElementIndex) -> Option<usize> {
    contacts.binary_search_by_key(&element, |contact| contact.element).ok()
}

/// The contact between a body and a trigger after this tick, if there is one, and the time at which it may fire.
#[inline]
fn meet(
    candidate: &Candidate,
    sweep: &Sweep,
    earlier: Option<&Contact>,
    world: &Surroundings<'_>,
) -> Option<(Contact, Option<f32>)> {
    let Candidate { element, centre, reach, .. } = *candidate;
    let is_marker = candidate.kind == ElementKind::Marker;
    if !candidate.is_ball && sweep.misses_box(centre, reach) {
        return earlier.filter(|it| it.inside).map(|it| (Contact { inside: false, is_marker, ..*it }, None));
    }
    let volume = if candidate.is_ball { None } else { world.elements.volume(element) };
    // Every shape holds the ball of its least extent, and that test is far cheaper.
    let inside = sweep.ends_in_ball(centre, volume.map_or(reach.x, |volume| volume.half.min_element()))
        || volume.is_some_and(|volume| volume.holds(sweep));
    if let Some(earlier) = earlier.filter(|earlier| earlier.inside) {
        let contact = Contact { inside, is_marker, ..*earlier };
        return Some((contact, (inside && contact.is_waiting(world)).then_some(0.0)));
    }
    let entry = volume.map_or_else(|| sweep.entry_into_ball(centre, reach.x), |volume| volume.entry(sweep));
    let time = entry.or(inside.then_some(1.0))?;
    // The body is swept as it is turned now, so it can seem to start in a trigger that it has only just left.
    let only_just_left = earlier.is_some() && time == 0.0 && !inside;
    (!only_just_left).then_some((Contact { element, latch: Latch::Armed, inside, is_marker }, Some(time)))
}

//! One body's side of touching: where it was, what is near it, and what it is inside.

use modloom_content::Touchers;
use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use serde::Serialize;
use smallvec::SmallVec;

use super::Touch;
use super::volume::{Candidate, Sweep, Volume};
use crate::cooldowns::Cooldowns;
use crate::elements::Elements;
use crate::elements::motion::MovingTrigger;
use crate::work::WorkCounter;
use crate::{ElementIndex, Entity};

/// How many ticks of travel ahead the neighbourhood reaches, and the most that this may come to, in
/// metres.
const LOOK_AHEAD_TICKS: f32 = 24.0;
const LOOK_AHEAD: f32 = 16.0;
/// The room that it leaves on every side for steering and bumps.
const SLACK: f32 = 1.0;

/// The work of looking at a trigger nearby, and at one that moves. That of a touch includes its
/// event.
const CANDIDATE_WORK: usize = 4;
const MOVING_CANDIDATES_PER_WORK: usize = 2;
const CONTACT_WORK: usize = 20;
const TOUCH_WORK: usize = 150;

/// What `f32` may be off by at the edge of the world.
const ROUNDING: f32 = 0.02;

/// Whether a contact may still fire. Leaving the trigger ends the contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Latch {
    /// It fires as soon as the trigger is there and the body is eligible.
    Armed,
    /// It has fired. Enabling a pickup or ending a visit arms it again.
    Fired,
    /// A script has cancelled it.
    Cancelled,
}

#[derive(Clone, Copy, Debug, Serialize)]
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
        self.latch == Latch::Armed
            && !world.cooldowns.is_gone(self.element)
            && world.elements.is_enabled(self.element)
    }

    /// Whether it is a marker that must be told of being left: by moving, by a teleport, or by
    /// being switched off.
    fn is_ending(&self, world: &Surroundings<'_>) -> bool {
        self.is_marker
            && (!self.inside
                || (self.latch == Latch::Fired && !world.elements.is_enabled(self.element)))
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
    /// The triggers that are not in the tree.
    pub moving: &'a [MovingCandidate],
    /// The most triggers that one body heeds.
    pub most_triggers: usize,
    pub work: &'a WorkCounter,
}

/// A trigger that moves, with its summary.
pub struct MovingCandidate {
    candidate: Candidate,
    volume: Volume,
    /// How far the trigger went in this tick.
    travel: Vec3,
}

impl From<MovingTrigger> for MovingCandidate {
    fn from(
        MovingTrigger {
            element,
            volume,
            travel,
        }: MovingTrigger,
    ) -> Self {
        Self {
            candidate: volume.candidate(element),
            volume,
            travel,
        }
    }
}

/// The component of a body that touches triggers.
///
/// The fields that every tick reads come first, and share a cache line or two. Those that are not
/// serialised only save work, or follow from the body's definition.
#[derive(Clone, Debug, Serialize)]
#[repr(C)]
pub struct Toucher {
    /// Where the body's centre was after the last sweep or teleport.
    from: Vec3,
    /// While the centre stays within `calm_radius` of this point, the body can neither enter nor
    /// leave any trigger.
    #[serde(skip)]
    anchor: Vec3,
    #[serde(skip)]
    calm_radius: f32,
    /// How often the body has been teleported.
    pub teleports: u32,
    /// The version of the tree that `calm_radius` and `near` hold for.
    #[serde(skip)]
    version: u64,
    /// The triggers that the body is inside or has just left, in the order of their elements.
    contacts: SmallVec<[Contact; 2]>,
    /// Whether the body had to pass over some triggers, since there are too many around it.
    #[serde(skip)]
    pub is_swamped: bool,
    #[serde(skip)]
    half_extents: Vec3,
    /// The radius of the sphere around the body.
    #[serde(skip)]
    radius: f32,
    /// The triggers that meet `region`.
    #[serde(skip)]
    near: SmallVec<[Candidate; 6]>,
    #[serde(skip)]
    region: Aabb,
}

impl Toucher {
    pub fn new(centre: Vec3, half_extents: Vec3) -> Self {
        Self {
            from: centre,
            anchor: centre,
            calm_radius: 0.0,
            teleports: 0,
            version: 0,
            contacts: SmallVec::new(),
            is_swamped: false,
            half_extents,
            radius: half_extents.length(),
            near: SmallVec::new(),
            region: Aabb::new_invalid(),
        }
    }

    /// Lists the triggers that the body is inside and that have fired.
    pub fn fired(&self) -> impl Iterator<Item = ElementIndex> {
        self.contacts
            .iter()
            .filter(|contact| contact.latch == Latch::Fired)
            .map(|contact| contact.element)
    }

    /// Lists the triggers that the body is inside, or has just left.
    pub fn touched(&self) -> impl ExactSizeIterator<Item = ElementIndex> {
        self.contacts.iter().map(|contact| contact.element)
    }

    /// Lists the triggers that the body keeps as its neighbourhood.
    pub fn nearby(&self) -> impl ExactSizeIterator<Item = ElementIndex> {
        self.near.iter().map(|candidate| candidate.element)
    }

    /// Estimates the bytes of the body's lists and of its visits to markers.
    pub fn bytes(&self) -> usize {
        self.contacts.len() * 128 + self.near.len() * size_of::<Candidate>()
    }

    pub fn contact(&self, element: ElementIndex) -> Option<&Contact> {
        find_contact(&self.contacts, element)
    }

    pub fn contact_mut(&mut self, element: ElementIndex) -> Option<&mut Contact> {
        let position = self
            .contacts
            .binary_search_by_key(&element, |contact| contact.element)
            .ok()?;
        Some(&mut self.contacts[position])
    }

    pub fn resize(&mut self, half_extents: Vec3) {
        self.half_extents = half_extents;
        self.radius = half_extents.length();
        self.calm_radius = 0.0;
    }

    /// Moves the body without touching anything on the way.
    pub fn teleport(&mut self, centre: Vec3) {
        self.from = centre;
        self.teleports = self.teleports.wrapping_add(1);
        self.calm_radius = 0.0;
    }

    /// Lets a trigger that has fired fire again, while the body is still inside it.
    pub fn rearm(&mut self, element: ElementIndex) {
        if let Some(contact) = self.contact_mut(element)
            && contact.latch == Latch::Fired
        {
            contact.latch = Latch::Armed;
        }
    }

    /// Makes a new body count as having passed a checkpoint, until it is outside that checkpoint.
    pub fn start_inside(&mut self, element: ElementIndex) {
        self.contacts.push(Contact {
            element,
            latch: Latch::Fired,
            inside: true,
            is_marker: false,
        });
        self.contacts.sort_by_key(|contact| contact.element);
    }

    /// Drops the contacts with some elements.
    pub fn forget(&mut self, is_gone: impl Fn(ElementIndex) -> bool) {
        self.contacts.retain(|contact| !is_gone(contact.element));
        self.calm_radius = 0.0;
    }

    /// Sweeps the body to `pose`, brings its contacts up to date, and adds what may fire to
    /// `touches`.
    #[inline]
    pub fn sweep(
        &mut self,
        entity: Entity,
        pose: &Pose3,
        world: &Surroundings<'_>,
        touches: &mut Vec<Touch>,
    ) {
        let is_calm = self.anchor.distance_squared(pose.translation)
            < self.calm_radius * self.calm_radius
            && self.version == world.elements.triggers().version()
            && world.moving.is_empty();
        if is_calm
            && !self
                .contacts
                .iter()
                .any(|contact| contact.is_restless(world))
        {
            self.from = pose.translation;
        } else {
            self.examine(entity, pose, world, touches);
        }
    }

    fn examine(
        &mut self,
        entity: Entity,
        pose: &Pose3,
        world: &Surroundings<'_>,
        touches: &mut Vec<Touch>,
    ) {
        let travel = pose.translation - self.from;
        self.update_neighbourhood(pose.translation, world);
        self.from = pose.translation;

        let touches_before = touches.len();
        let old_contacts = std::mem::take(&mut self.contacts);
        self.find_contacts(entity, pose, travel, &old_contacts, world, touches);
        self.leave_markers(entity, &old_contacts, world, touches);
        let candidates =
            self.near.len() * CANDIDATE_WORK + world.moving.len() / MOVING_CANDIDATES_PER_WORK;
        world
            .work
            .add(candidates + (touches.len() - touches_before) * TOUCH_WORK);
    }

    /// Makes `near` cover the body's way to `to`, and works out how far it can go from there
    /// without meeting anything.
    #[inline]
    fn update_neighbourhood(&mut self, to: Vec3, world: &Surroundings<'_>) {
        let swept = Aabb::new(self.from.min(to), self.from.max(to)).loosened(self.radius);
        let tree = world.elements.triggers();
        let is_outdated = self.version != tree.version() || !self.region.contains(&swept);
        if is_outdated || self.is_swamped || self.near.len() > world.most_triggers {
            let ahead = swept
                .translated(((to - self.from) * LOOK_AHEAD_TICKS).clamp_length_max(LOOK_AHEAD));
            self.region = swept.merged(&ahead).loosened(SLACK);
            self.version = tree.version();
            self.near.clear();
            for candidate in tree.within(&self.region).take(world.most_triggers + 1) {
                self.near.push(candidate);
            }
            if self.near.spilled() {
                self.near.shrink_to_fit();
            }
        }
        self.is_swamped = self.near.len() > world.most_triggers;

        let to_border = (to - self.region.mins)
            .min(self.region.maxs - to)
            .min_element()
            - self.radius;
        let margin = self
            .near
            .iter()
            .map(|candidate| candidate.margin(to, self.radius))
            .fold(to_border, f32::min);
        // A trigger that moves now may have stopped, anywhere, by the next tick.
        let can_be_calm = world.moving.is_empty() && !self.is_swamped;
        self.calm_radius = if can_be_calm {
            (margin - ROUNDING).max(0.0)
        } else {
            0.0
        };
        self.anchor = to;
    }

    /// Tests the body's way against each trigger near it, and fills `contacts`.
    #[inline]
    fn find_contacts(
        &mut self,
        entity: Entity,
        pose: &Pose3,
        own_travel: Vec3,
        old_contacts: &[Contact],
        world: &Surroundings<'_>,
        touches: &mut Vec<Touch>,
    ) {
        let to = pose.translation;
        let (own_sort, rounding) = match entity {
            Entity::Vehicle(_) => (Touchers::Vehicles, 0.0),
            Entity::Character(_) => (Touchers::Characters, self.half_extents.x),
        };
        let resting = self.near.iter().map(|candidate| (candidate, None));
        let moving = world
            .moving
            .iter()
            .map(|moving| (&moving.candidate, Some(moving)));
        for (candidate, moving) in resting.chain(moving) {
            let travel = moving.map_or(own_travel, |moving| own_travel - moving.travel);
            let reach = candidate.reach + travel.abs() / 2.0 + self.radius;
            let is_for_this_body =
                candidate.touchers == own_sort || candidate.touchers == Touchers::Everyone;
            if !is_for_this_body
                || (candidate.centre - (to - travel / 2.0))
                    .abs()
                    .cmpgt(reach)
                    .any()
            {
                continue;
            }
            if self.contacts.len() > world.most_triggers {
                self.is_swamped = true;
                break;
            }
            world.work.add(CONTACT_WORK);
            let earlier = find_contact(old_contacts, candidate.element);
            let sweep = Sweep {
                to,
                travel,
                rotation: pose.rotation,
                half: self.half_extents - rounding,
                rounding,
            };
            let Some((contact, time)) = meet(candidate, moving, &sweep, earlier, world) else {
                continue;
            };
            self.contacts.push(contact);
            if let Some(time) = time {
                touches.push(Touch {
                    entity,
                    element: contact.element,
                    time,
                    distance: candidate.centre.distance(to - travel * (1.0 - time)),
                    is_leaving: false,
                    is_new: earlier.is_none_or(|earlier| !earlier.inside),
                    teleports: self.teleports,
                });
            }
        }
        self.contacts.sort_by_key(|contact| contact.element);
    }

    /// Adds a touch for each marker that the body has left. One that is no longer near counts as
    /// left too.
    #[inline]
    fn leave_markers(
        &mut self,
        entity: Entity,
        old_contacts: &[Contact],
        world: &Surroundings<'_>,
        touches: &mut Vec<Touch>,
    ) {
        let found = self.contacts.len();
        for old in old_contacts {
            if old.is_marker
                && old.inside
                && find_contact(&self.contacts[..found], old.element).is_none()
            {
                self.contacts.push(Contact {
                    inside: false,
                    ..*old
                });
            }
        }
        if self.contacts.len() > found {
            self.contacts.sort_by_key(|contact| contact.element);
        }
        for contact in self
            .contacts
            .iter()
            .filter(|contact| contact.is_ending(world))
        {
            touches.push(Touch {
                entity,
                element: contact.element,
                time: 1.0,
                distance: 0.0,
                is_leaving: true,
                is_new: false,
                teleports: self.teleports,
            });
        }
    }
}

fn find_contact(contacts: &[Contact], element: ElementIndex) -> Option<&Contact> {
    let position = contacts
        .binary_search_by_key(&element, |contact| contact.element)
        .ok()?;
    Some(&contacts[position])
}

/// Returns the contact between a body and a trigger after this tick, if there is one, and the time
/// at which it may fire.
#[inline]
fn meet(
    candidate: &Candidate,
    moving: Option<&MovingCandidate>,
    sweep: &Sweep,
    earlier: Option<&Contact>,
    world: &Surroundings<'_>,
) -> Option<(Contact, Option<f32>)> {
    let Candidate {
        element,
        centre,
        reach,
        is_marker,
        is_ball,
        ..
    } = *candidate;
    let was_inside = earlier.filter(|earlier| earlier.inside);
    if !is_ball && sweep.misses_box(centre, reach) {
        return was_inside.map(|earlier| {
            (
                Contact {
                    inside: false,
                    is_marker,
                    ..*earlier
                },
                None,
            )
        });
    }
    let volume = match moving {
        _ if is_ball => None,
        Some(moving) => Some(&moving.volume),
        None => world.elements.resting_volume(element),
    };
    // Every shape holds the ball of its least extent, and that test is far cheaper.
    let inner_radius = volume.map_or(reach.x, |volume| volume.half.min_element());
    let inside = sweep.ends_in_ball(centre, inner_radius)
        || volume.is_some_and(|volume| volume.holds(sweep));
    if let Some(earlier) = was_inside {
        let contact = Contact {
            inside,
            is_marker,
            ..*earlier
        };
        let may_fire = inside && contact.is_waiting(world);
        return Some((contact, may_fire.then_some(0.0)));
    }

    let entry = match volume {
        Some(volume) => volume.entry(sweep),
        None => sweep.entry_into_ball(centre, reach.x),
    };
    let time = entry.or(inside.then_some(1.0))?;
    // The body is swept as it is turned now, so it can seem to start in a trigger that it has only
    // just left.
    if earlier.is_some() && time == 0.0 && !inside {
        return None;
    }
    Some((
        Contact {
            element,
            latch: Latch::Armed,
            inside,
            is_marker,
        },
        Some(time),
    ))
}

//! Dropped weapons. They tumble as rigid bodies, and are pickups once they have settled.

use std::sync::Arc;

use modloom_content::kinds::{Item, NEAR_RADIUS};
use modloom_content::{Descriptor, Effect, Name, Take};
use rapier3d::glamx::{Pose3, Quat, Vec3};
use rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder};
use serde::Serialize;

use crate::bodies::RigidBody;
use crate::elements::Elements;
use crate::physics::{self, DROPS, Owner, Physics, WORLD};
use crate::pickups::Source;
use crate::triggers::Latch;
use crate::{CharacterId, CharacterState, DropId, Entities, Entity, Hooks, Rules, Sim, Tick};

/// How long a drop lasts, in seconds.
const LIFETIME: f64 = 30.0;
/// How long a drop must lie still to have settled, in seconds.
const STILLNESS: f64 = 0.2;
/// After this many seconds, a drop that never lies still, as on a moving platform, counts as
/// settled all the same.
const RESTLESS: f64 = 5.0;
/// How many drops there can be. The oldest goes early.
const MOST_DROPS: usize = 1_024;
const HALF_EXTENTS: Vec3 = Vec3::new(0.08, 0.12, 0.3);
/// The velocity with which a weapon is thrown, as its owner faces.
const TOSS: Vec3 = Vec3::new(0.0, 2.5, -2.0);

/// The component of a weapon that has been dropped.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Dropped {
    /// The weapon's id.
    pub weapon: Name,
    /// The ammo that the drop carries.
    pub ammo: u32,
    /// The drop's centre and its rotation.
    pub pose: Pose3,
    /// Whether the drop has come to rest, and so can be taken.
    pub settled: bool,
    /// The drop's id in this match.
    pub number: DropId,
    #[serde(skip)]
    pub(crate) item: Arc<Descriptor>,
    dropped_at: Tick,
    moved_at: Tick,
    /// The characters to whom a script has refused the drop, for as long as they stay near.
    refused: Vec<CharacterId>,
}

impl Dropped {
    /// The `itemId` of the drop's events.
    pub fn id(&self) -> &Name {
        &self.item.id
    }

    fn is_near(&self, character: &CharacterState) -> bool {
        let reach = NEAR_RADIUS.max(character.definition.reach.thing as f32);
        self.settled
            && (self.pose.translation - character.motion.feet)
                .abs()
                .max_element()
                <= reach
    }
}

/// Copies each drop's pose from the physics step, and removes those that are too old, lost, or no
/// longer defined.
pub(crate) fn update_drops(
    entities: &mut Entities,
    physics: &mut Physics,
    rules: &Rules,
    elements: &Elements,
    tick: Tick,
) {
    if entities.count::<DropId>() == 0 {
        return;
    }
    let has_passed = |since: Tick, seconds: f64| tick >= since.after(rules.ticks(seconds));
    let mut gone = Vec::new();
    for (drop, body) in entities.query_mut::<(&mut Dropped, &RigidBody)>() {
        let body = &physics.bodies[body.handle];
        drop.pose = *body.position();
        if body.linvel().length() > 0.15 {
            drop.moved_at = tick;
        }
        let is_falling = body.linvel().y <= -3.0;
        if has_passed(drop.moved_at, STILLNESS)
            || (has_passed(drop.dropped_at, RESTLESS) && !is_falling)
        {
            drop.settled = true;
        }
        let is_lost = drop.pose.translation.y < rules.kill_height(elements);
        let is_defined = rules.definitions.weapons.contains_key(&drop.weapon);
        if is_lost || !is_defined || has_passed(drop.dropped_at, LIFETIME) {
            gone.push(drop.number);
        }
    }
    gone.sort_unstable();
    for id in gone {
        remove_drop(id, entities, physics);
    }
}

fn remove_drop(id: DropId, entities: &mut Entities, physics: &mut Physics) {
    physics.remove_body(entities.body_handle(id));
    entities.despawn_numbered(id);
}

/// A player's character near a drop.
struct Offer {
    distance: f32,
    drop: DropId,
    character: CharacterId,
}

/// Offers each drop to the players who are near it, the nearest first.
pub(crate) fn touch_drops(sim: &mut Sim, hooks: &mut dyn Hooks) {
    for Offer {
        drop, character, ..
    } in find_offers(&mut sim.entities)
    {
        let latch = sim.take(
            Source::Drop(drop),
            Entity::Character(character),
            false,
            hooks,
        );
        if latch != Latch::Armed
            && let Some(drop) = sim.entities.get_mut::<Dropped>(drop)
        {
            drop.refused.push(character);
        }
        sim.deliver(hooks);
    }
}

/// Lists who is near which drop, and forgets the refusals of those who have gone away.
fn find_offers(entities: &mut Entities) -> Vec<Offer> {
    let mut offers = Vec::new();
    if entities.count::<DropId>() == 0 {
        return offers;
    }
    let access = entities.access();
    let mut drops = access.view::<&mut Dropped>();
    let characters = access.view::<&CharacterState>();
    let all_characters = access
        .in_order::<CharacterId>()
        .filter_map(|entity| characters.get(entity));
    let of_players: Vec<&CharacterState> = all_characters
        .filter(|character| character.player.is_some())
        .collect();
    for entity in access.in_order::<DropId>() {
        let Some(drop) = drops.get_mut(entity) else {
            continue;
        };
        let mut still_refused = Vec::new();
        for character in of_players
            .iter()
            .filter(|character| drop.is_near(character))
        {
            if drop.refused.contains(&character.id) {
                still_refused.push(character.id);
            } else {
                let distance = character.motion.feet.distance(drop.pose.translation);
                offers.push(Offer {
                    distance,
                    drop: drop.number,
                    character: character.id,
                });
            }
        }
        drop.refused = still_refused;
    }
    offers.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    offers
}

impl Sim {
    /// The dropped weapons, oldest first.
    pub fn drops(&self) -> impl ExactSizeIterator<Item = &Dropped> {
        self.entities.in_order::<DropId, Dropped>()
    }

    pub(crate) fn drops_near(&self, character: &CharacterState) -> impl Iterator<Item = Source> {
        self.drops()
            .filter(|drop| drop.is_near(character))
            .map(|drop| Source::Drop(drop.number))
    }

    /// Throws a weapon that has just left a character's inventory, with the ammo that goes with it.
    pub(super) fn drop_weapon(&mut self, owner: CharacterId, weapon: Name, heading: Quat) {
        if let Some(oldest) = self.entities.oldest_if_full(MOST_DROPS) {
            self.remove_drop(oldest);
        }
        let ammo = self
            .entities
            .inventory_mut(owner)
            .release_ammo(&weapon, &self.rules.definitions);
        let character = &self.entities[owner];
        let pose = Pose3::from_parts(
            character.capsule().centre(self.entities.feet_of(character)),
            heading,
        );
        let body = self.throw_body(pose);

        let number: DropId = self.entities.next_id();
        let effect = Effect::Weapon {
            weapon: weapon.clone(),
            amount: Some(ammo.into()),
        };
        let item = Item::new(self.classname_of_weapon(&weapon), vec![effect], Take::Near);
        let drop = Dropped {
            item: Arc::new(Descriptor::loose_item(
                format!("drop_{}", number.0).into(),
                item,
            )),
            weapon,
            ammo,
            pose,
            settled: false,
            number,
            dropped_at: self.tick,
            moved_at: self.tick,
            refused: Vec::new(),
        };
        self.entities.spawn_as(number, (number, drop, body));
    }

    /// Makes the rigid body of a drop, with a random spin.
    fn throw_body(&mut self, pose: Pose3) -> RigidBody {
        let spin = Vec3::from_array(std::array::from_fn(|_| self.random.signed_fraction() * 8.0));
        let body = RigidBodyBuilder::dynamic()
            .pose(pose)
            .linvel(pose.rotation * TOSS)
            .angvel(spin)
            .angular_damping(2.0);
        let handle = self.physics.insert_body(body);
        let collider = ColliderBuilder::cuboid(HALF_EXTENTS.x, HALF_EXTENTS.y, HALF_EXTENTS.z)
            .friction(1.0)
            .collision_groups(physics::groups(DROPS, WORLD))
            .user_data(Owner::Drop.pack());
        self.physics.add_collider(collider, Some(handle));
        RigidBody { handle }
    }

    /// Returns the id of the first item that gives a weapon, or else the id of the weapon itself.
    fn classname_of_weapon(&self, weapon: &Name) -> Name {
        for (classname, item) in &self.rules.definitions.items {
            if item
                .effects
                .iter()
                .any(|effect| effect.weapon() == Some(weapon))
            {
                return classname.clone();
            }
        }
        weapon.clone()
    }

    /// Scatters all of a character's weapons but its body's own.
    pub(crate) fn drop_guns(&mut self, id: CharacterId) {
        let guns: Vec<Name> = self
            .entities
            .inventory_mut(id)
            .weapons()
            .skip(1)
            .cloned()
            .collect();
        for gun in guns {
            self.entities.inventory_mut(id).remove(&gun);
            let heading =
                Quat::from_rotation_y(self.random.signed_fraction() * std::f32::consts::PI);
            self.drop_weapon(id, gun, heading);
        }
    }

    pub(crate) fn remove_drop(&mut self, id: DropId) {
        remove_drop(id, &mut self.entities, &mut self.physics);
    }
}

//! Dropped weapons. They tumble as rigid bodies, and are pickups once they have settled.

use std::sync::Arc;

use rapier3d::glamx::{Pose3, Quat, Vec3};
use rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder, RigidBodyHandle};
use serde::Serialize;

use crate::items::NEAR_RADIUS;
use crate::physics::{self, DROPS, Owner, WORLD};
use crate::pickups::Source;
use crate::triggers::Latch;
use crate::{Character, CharacterId, Entity, Hooks, Sim, Tick};
use modloom_content::{Descriptor, Effect, Item, Name, Take};

pub type DropId = u32;

/// In seconds: how long a drop lasts, how long it must lie still to have settled, and after how long one that never does,
/// as on a moving platform, counts as settled all the same.
const LIFETIME: f64 = 30.0;
const STILLNESS: f64 = 0.2;
const RESTLESS: f64 = 5.0;
/// How many there can be. The oldest goes early.
const MOST: usize = 1_024;
const HALF_EXTENTS: Vec3 = Vec3::new(0.08, 0.12, 0.3);
/// The velocity with which it is thrown, as its owner faces.
const TOSS: Vec3 = Vec3::new(0.0, 2.5, -2.0);

/// A weapon that has been dropped.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Dropped {
    /// The weapon's id.
    pub weapon: Name,
    /// The ammo that it carries.
    pub ammo: u32,
    /// Its centre and its rotation.
    pub pose: Pose3,
    /// Whether it has come to rest, and so can be taken.
    pub settled: bool,
    pub number: DropId,
    #[serde(skip)]
    pub(crate) item: Arc<Descriptor>,
    dropped_at: Tick,
    moved_at: Tick,
    /// Those to whom a script has refused it, for as long as they stay near.
    refused: Vec<CharacterId>,
    #[serde(skip)]
    pub(crate) body: RigidBodyHandle,
}

impl Dropped {
    /// The `itemId` of its events.
    pub fn id(&self) -> &Name {
        &self.item.id
    }

    fn is_near(&self, character: &Character) -> bool {
        let reach = NEAR_RADIUS.max(character.definition.reach.thing as f32);
        self.settled && (self.pose.translation - character.motion.feet).abs().max_element() <= reach
    }
}

impl Sim {
    /// The dropped weapons, oldest first.
    pub fn drops(&self) -> impl ExactSizeIterator<Item = &Dropped> {
        self.drops.values()
    }

    /// Throws a weapon that has just left a character's inventory, with the ammo that goes with it.
    pub(super) fn drop_weapon(&mut self, owner: CharacterId, weapon: Name, heading: Quat) {
        let oldest = self.drops().next().filter(|_| self.drops().len() >= MOST).map(|drop| drop.number);
        oldest.into_iter().for_each(|oldest| self.remove_drop(oldest));
        let definitions = self.rules.definitions.clone();
        let ammo = self.characters[owner].inventory.release_ammo(&weapon, &definitions);
        let from = self.characters[owner].capsule().centre(self.character_position(&self.characters[owner]));
        let (pose, spin) =
            (Pose3::from_parts(from, heading), Vec3::from_array([(); 3].map(|()| self.draw_signed() * 8.0)));
        let body = RigidBodyBuilder::dynamic().pose(pose).linvel(heading * TOSS).angvel(spin).angular_damping(2.0);
        let body = self.physics.insert_body(body);
        let collider = ColliderBuilder::cuboid(HALF_EXTENTS.x, HALF_EXTENTS.y, HALF_EXTENTS.z).friction(1.0);
        let collider = collider.collision_groups(physics::groups(DROPS, WORLD)).user_data(Owner::Drop.pack());
        self.physics.add_collider(collider, Some(body));

        let gives_it = |effects: &[Effect]| effects.iter().any(|effect| effect.weapon() == Some(&weapon));
        let classname =
            definitions.items.iter().find(|(_, item)| gives_it(&item.effects)).map_or(&weapon, |(id, _)| id);
        let effect = Effect::Weapon { weapon: weapon.clone(), amount: Some(ammo.into()) };
        let (item, now) = (Item::new(classname.clone(), vec![effect], Take::Near), self.tick);
        self.drops.add(|number| Dropped {
            item: Arc::new(Descriptor::loose(format!("drop_{number}").into(), item)),
            weapon,
            ammo,
            pose,
            settled: false,
            number,
            dropped_at: now,
            moved_at: now,
            refused: Vec::new(),
            body,
        });
    }

    /// Scatters all of a character's weapons but its own.
    pub(crate) fn drop_guns(&mut self, id: CharacterId) {
        for gun in self.characters[id].inventory.weapons().skip(1).cloned().collect::<Vec<_>>() {
            self.characters[id].inventory.remove(&gun);
            let heading = Quat::from_rotation_y(self.draw_signed() * std::f32::consts::PI);
            self.drop_weapon(id, gun, heading);
        }
    }

    pub(crate) fn remove_drop(&mut self, id: DropId) {
        self.drops.remove(id).map(|drop| self.physics.remove_body(drop.body));
    }

    /// Follows the physics step, and removes the drops that are too old, lost, or no longer defined.
    pub(crate) fn follow_drops(&mut self) {
        let (kill_y, mut gone) = (self.kill_y(), Vec::new());
        let has_passed = |since: Tick, seconds| self.tick >= since.after(self.rules.ticks(seconds));
        for drop in self.drops.values_mut() {
            let body = &self.physics.bodies[drop.body];
            drop.pose = *body.position();
            if body.linvel().length() > 0.15 {
                drop.moved_at = self.tick;
            }
            drop.settled |= has_passed(drop.moved_at, STILLNESS)
                || (has_passed(drop.dropped_at, RESTLESS) && body.linvel().y > -3.0);
            let is_lost =
                drop.pose.translation.y < kill_y || !self.rules.definitions.weapons.contains_key(&drop.weapon);
            gone.extend((is_lost || has_passed(drop.dropped_at, LIFETIME)).then_some(drop.number));
        }
        gone.into_iter().for_each(|id| self.remove_drop(id));
    }

    pub(crate) fn drops_near(&self, character: &Character) -> impl Iterator<Item = Source> {
        self.drops.values().filter(|drop| drop.is_near(character)).map(|drop| Source::Drop(drop.number))
    }

    /// Offers each drop to those who are near it, the nearest first.
    pub(crate) fn touch_drops(&mut self, hooks: &mut impl Hooks) {
        let mut touches = Vec::new();
        for drop in self.drops.values_mut() {
            let near =
                || self.characters.values().filter(|character| character.player.is_some() && drop.is_near(character));
            let (refused, offered): (Vec<_>, Vec<_>) =
                near().partition(|character| drop.refused.contains(&character.id));
            touches
                .extend(offered.iter().map(|it| (it.motion.feet.distance(drop.pose.translation), drop.number, it.id)));
            drop.refused = refused.iter().map(|character| character.id).collect();
        }
        touches.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, id, character) in touches {
            let latch = self.take(Source::Drop(id), Entity::Character(character), false, hooks);
            if let Some(drop) = self.drops.get_mut(id).filter(|_| latch != Latch::Armed) {
                drop.refused.push(character);
            }
            self.deliver(hooks);
        }
    }
}

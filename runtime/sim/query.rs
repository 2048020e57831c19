//! Asking the world what is where.

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::query::{PointQuery, RayCast};
use rapier3d::prelude::{Capsule, Collider, Cuboid, QueryFilter, Ray};

use super::command::position;
use super::physics::Owner;
use super::{Character, CommandError, ElementIndex, Entity, Sim, VehicleId};
use crate::content::Name;

/// The first thing that a ray met.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// Where.
    pub position: Vec3,
    /// The surface's normal there.
    pub normal: Vec3,
    /// How far from the ray's start.
    pub distance: f32,
    /// The object or parked vehicle that it met.
    pub element_id: Option<Name>,
    /// The vehicle or character that it met.
    pub entity: Option<Entity>,
}

fn capsule(character: &Character) -> (Pose3, Capsule) {
    let half = Character::half_extents(&character.definition);
    (character.pose(), Capsule::new_y(half.y - half.x, half.x))
}

impl Sim {
    /// The first solid thing between two points. Entities and elements for which `ignore` holds are passed through.
    pub fn raycast(
        &self,
        from: Vec3,
        to: Vec3,
        ignore: impl Fn(Entity) -> bool,
    ) -> Result<Option<RayHit>, CommandError> {
        let (direction, length) = (position(to)? - position(from)?).normalize_and_length();
        if length == 0.0 {
            return Ok(None);
        }
        let ray = Ray::new(from, direction);
        let heeded = |_, collider: &Collider| !matches!(Owner::of(collider), Owner::Vehicle(id) if ignore(Entity::Vehicle(VehicleId(id))));
        let solid = self.physics.cast_ray_and_get_normal(&ray, length, true, QueryFilter::new().predicate(&heeded));
        let solid = solid.map(|(collider, hit)| {
            let id = |index: ElementIndex| self.elements.descriptor(index).id.clone();
            match Owner::of(&self.physics.colliders[collider]) {
                Owner::Element(index) => (hit, Some(id(ElementIndex(index))), None),
                Owner::Chunk => (hit, self.elements.part_of_chunk(collider, hit.subshape).map(id), None),
                Owner::Vehicle(id) => {
                    (hit, self.vehicles[VehicleId(id)].element_id.clone(), Some(Entity::Vehicle(VehicleId(id))))
                }
            }
        });
        let on_foot = self
            .characters
            .values()
            .filter(|character| character.seat.is_none() && !ignore(Entity::Character(character.id)));
        let people = on_foot.filter_map(|character| {
            let (pose, shape) = capsule(character);
            Some((
                shape.cast_ray_and_get_normal(&pose, &ray, length, true)?,
                None,
                Some(Entity::Character(character.id)),
            ))
        });
        let first = solid.into_iter().chain(people).min_by(|a, b| a.0.time_of_impact.total_cmp(&b.0.time_of_impact));
        Ok(first.map(|(hit, element_id, entity)| {
            let distance = hit.time_of_impact;
            RayHit { position: ray.point_at(distance), normal: hit.normal, distance, element_id, entity }
        }))
    }

    /// The vehicles, and the characters on foot, that reach into a sphere. The nearest comes first.
    pub fn overlap(&self, centre: Vec3, radius: f32) -> Result<Vec<Entity>, CommandError> {
        let centre = position(centre)?;
        let vehicles = self.vehicles.values().filter_map(|vehicle| {
            let distance = vehicle.pose.translation.distance(centre);
            let reaches =
                || Cuboid::new(vehicle.half_extents()).distance_to_point(&vehicle.pose, centre, true) <= radius;
            (distance <= radius + vehicle.half_extents().length() && reaches())
                .then_some((distance, Entity::Vehicle(vehicle.id)))
        });
        let people = self.characters.values().filter(|character| character.seat.is_none()).filter_map(|character| {
            let (pose, shape) = capsule(character);
            (shape.distance_to_point(&pose, centre, true) <= radius)
                .then(|| (pose.translation.distance(centre), Entity::Character(character.id)))
        });
        let mut found: Vec<(f32, Entity)> = vehicles.chain(people).collect();
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(found.into_iter().map(|(_, entity)| entity).collect())
    }
}

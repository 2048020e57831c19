//! Asking the world what is where.

use rapier3d::glamx::Vec3;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::PointQuery;
use rapier3d::prelude::{Collider, Cuboid, Group, Ray};

use crate::command::check_position;
use crate::physics::{CHARACTERS, Owner, SIGHT, VEHICLES};
use crate::{CharacterId, CommandError, ElementIndex, Entity, Sim, VehicleId};
use modloom_content::Name;

/// The work of sorting an entity that a query has found, and of measuring its distance.
const ENTITY_WORK: usize = 8;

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
    /// The map element that it met, or that put there what it met.
    pub element_id: Option<Name>,
    /// The vehicle or character that it met.
    pub entity: Option<Entity>,
}

impl Sim {
    /// The first solid thing between two points. Entities for which `ignore` holds are passed
    /// through.
    pub fn raycast(
        &self,
        from: Vec3,
        to: Vec3,
        ignore: impl Fn(Entity) -> bool,
    ) -> Result<Option<RayHit>, CommandError> {
        check_position(to)?;
        check_position(from)?;
        let (direction, length) = (to - from).normalize_and_length();
        if length == 0.0 {
            return Ok(None);
        }
        Ok(self.cast(from, direction, length, ignore))
    }

    /// Finds the first solid thing within `reach` along the unit vector `direction`.
    pub(crate) fn cast(
        &self,
        from: Vec3,
        direction: Vec3,
        reach: f32,
        ignore: impl Fn(Entity) -> bool,
    ) -> Option<RayHit> {
        let ray = Ray::new(from, direction);
        let is_heeded = |collider: &Collider| !Owner::of(collider).entity().is_some_and(&ignore);
        let (collider, hit) =
            self.physics
                .first_hit(&ray, reach, SIGHT | VEHICLES | CHARACTERS, is_heeded)?;
        let owner = Owner::of(&self.physics.colliders[collider]);
        let id_of = |index: ElementIndex| self.descriptor(index).id.clone();
        let element_id = match owner {
            Owner::Element(index) => Some(id_of(ElementIndex(index))),
            Owner::Vehicle(id) => self.entities[VehicleId(id)].element_id.clone(),
            Owner::Character(id) => self.entities[CharacterId(id)].element_id.clone(),
            Owner::Chunk => self
                .geometry
                .part_of_chunk(collider, hit.subshape)
                .map(id_of),
            Owner::Drop => None,
        };
        Some(RayHit {
            position: ray.point_at(hit.time_of_impact),
            normal: hit.normal,
            distance: hit.time_of_impact,
            element_id,
            entity: owner.entity(),
        })
    }

    /// Whether no part of the map blocks the view between two points.
    pub fn is_in_sight(&self, from: Vec3, to: Vec3) -> bool {
        self.physics.is_open(from, to, SIGHT)
    }

    /// The entities of these groups that may reach into a box, in order.
    pub(crate) fn entities_in(
        &self,
        region: Aabb,
        groups: Group,
    ) -> impl Iterator<Item = Entity> + use<> {
        let near = self.physics.near(region, groups);
        let mut found: Vec<Entity> = near
            .filter_map(|(_, collider)| Owner::of(collider).entity())
            .collect();
        self.work().add(ENTITY_WORK * found.len());
        found.sort_unstable();
        found.into_iter()
    }

    /// The middle of a vehicle or of a character on foot, and its point that is nearest to `point`.
    pub(crate) fn middle_and_nearest(&self, entity: Entity, point: Vec3) -> (Vec3, Vec3) {
        match entity {
            Entity::Vehicle(id) => {
                let vehicle = &self.entities[id];
                let nearest =
                    Cuboid::new(vehicle.half_extents()).project_point(&vehicle.pose, point, true);
                (vehicle.pose.translation, nearest.point)
            }
            Entity::Character(id) => {
                let character = &self.entities[id];
                (
                    character.centre(),
                    character.capsule().nearest(character.motion.feet, point),
                )
            }
        }
    }

    /// The vehicles, and the characters on foot, that reach into a sphere. The nearest comes first.
    pub fn overlap(&self, centre: Vec3, radius: f32) -> Result<Vec<Entity>, CommandError> {
        check_position(centre)?;
        // A vehicle's box reaches lower than its collider.
        let region = Aabb::from_half_extents(centre, Vec3::splat(radius + 3.0));
        let mut found = Vec::new();
        for entity in self.entities_in(region, VEHICLES | CHARACTERS) {
            let (middle, nearest) = self.middle_and_nearest(entity, centre);
            if nearest.distance(centre) <= radius + 1e-5 {
                found.push((middle.distance(centre), entity));
            }
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(found.into_iter().map(|(_, entity)| entity).collect())
    }
}

//! Putting players, pedestrians and parked vehicles into the world.

use std::collections::BTreeMap;

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::query::PointQuery;
use rapier3d::parry::shape::Cuboid;

use super::command::{Checked, CommandError};
use super::physics::{CHARACTERS, Owner, VEHICLES, WORLD};
use super::{CharacterId, ElementIndex, Entity, Event, Place, PlayerId, Sim};
use modloom_content::{Name, PlayerRespawn, Role, orientation};

/// The half extents of the room that a spawn point without a vehicle needs.
const ROOM_ON_FOOT: Vec3 = Vec3::new(0.4, 0.9, 0.4);
/// How many rows of extra places are tried around the spawn points, once all of those are taken.
const EXTRA_ROWS: usize = 12;
/// The places of one such row, in widths to the right of the spawn point.
const COLUMNS: [f32; 5] = [0.0, 1.0, -1.0, 2.0, -2.0];
/// How many of the spawn points get extra places.
const EXTENDED_POINTS: usize = 16;

/// For a team and a vehicle, the number of the last extra place that was given out in this tick.
pub(crate) type SpotSearches = BTreeMap<(Option<Name>, Option<Name>), usize>;

/// A position on the ground, a rotation in degrees, and the vehicle that comes with it.
#[derive(Clone, Default)]
struct Spot {
    ground: Vec3,
    rotation: Vec3,
    vehicle_id: Option<Name>,
}

impl Sim {
    pub(crate) fn spawn_player(
        &mut self,
        player: PlayerId,
        place: &Place,
        rotation: Option<Vec3>,
        vehicle_id: Option<Name>,
        revived: Option<CharacterId>,
    ) -> Checked {
        let spot = match place {
            Place::Anywhere => None,
            Place::Ground(ground) => Some(Spot { ground: *ground, ..Spot::default() }),
            Place::SpawnPoint(id) => Some(
                self.spot(self.elements.find(id)?)
                    .ok_or_else(|| CommandError(format!("`{id}` is not a spawn point")))?,
            ),
        };
        let definitions = self.rules.definitions.clone();
        let (body, _) = definitions.body(&self.rules.body)?;
        vehicle_id.as_ref().map(|id| definitions.vehicle(id)).transpose()?;

        // Nothing can fail from here on. The old body goes first, since its place may be the free one.
        self.remove_body_of(player);
        let spot = spot.unwrap_or_else(|| self.any_spot(self.players[player].team.clone(), vehicle_id.clone()));
        let rotation = rotation.unwrap_or(spot.rotation);
        let character = self.add_character(revived, Some(player), body, spot.ground, rotation.y)?;
        self.players[player].character = Some(character);
        if let Some(vehicle_id) = vehicle_id.or(spot.vehicle_id) {
            let vehicle = self.park_vehicle(&vehicle_id, spot.ground, rotation, Some(player))?;
            self.players[player].given_vehicle = Some(vehicle);
            self.enter(character, vehicle, 1)?;
            self.note_rescue(player, vehicle);
        }
        self.announce(Event::PlayerSpawned { player });
        Ok(())
    }

    fn spot(&self, index: ElementIndex) -> Option<Spot> {
        let Role::SpawnPoint { vehicle_id, .. } = &self.elements.descriptor(index).role else { return None };
        let (ground, rotation) = self.elements.whereabouts(index);
        Some(Spot { ground, rotation, vehicle_id: vehicle_id.clone() })
    }

    /// The enabled spawn points of a team, or all of them where the team has none.
    fn spawn_points_of(&self, team: Option<&str>) -> Vec<ElementIndex> {
        self.work().add(4 * self.elements.spawn_points().len());
        let all = self.elements.spawn_points().iter().copied().filter(|&index| self.elements.is_enabled(index));
        let is_own = |index: &ElementIndex| matches!(&self.elements.descriptor(*index).role, Role::SpawnPoint { team: Some(own), .. } if Some(&**own) == team);
        let own: Vec<ElementIndex> = all.clone().filter(is_own).collect();
        if own.is_empty() { all.collect() } else { own }
    }

    /// The first spawn point on which nothing stands.
    pub fn free_spawn_point(&self, team: Option<&str>) -> Option<ElementIndex> {
        self.spawn_points_of(team)
            .into_iter()
            .find(|&index| self.spot(index).is_some_and(|spot| self.is_free(&spot, VEHICLES)))
    }

    fn room(&self, spot: &Spot) -> Vec3 {
        let vehicle = spot.vehicle_id.as_ref().and_then(|id| self.rules.definitions.vehicles.get(id));
        vehicle.map_or(ROOM_ON_FOOT, |definition| definition.size.to_vec3() / 2.0)
    }

    fn is_free(&self, spot: &Spot, of: rapier3d::geometry::Group) -> bool {
        self.work().add(30);
        let half = self.room(spot);
        let pose = Pose3::from_parts(spot.ground + Vec3::Y * (half.y + 0.1), orientation(spot.rotation));
        if self.physics.overlaps(pose, &Cuboid::new(half), of) {
            return false;
        }
        let room = Cuboid::new(half + ROOM_ON_FOOT);
        let near = self.physics.near(room.aabb(&pose), CHARACTERS);
        let mut near = near.filter_map(|(_, collider)| self.characters.get(Owner::of(collider).entity()?.character()?));
        !near.any(|character| character.health > 0.0 && room.contains_point(&pose, character.motion.feet))
    }

    /// A free spawn point, or else free ground behind or beside one, or else the air above the first.
    fn any_spot(&mut self, team: Option<Name>, vehicle_id: Option<Name>) -> Spot {
        let points = self.spawn_points_of(team.as_deref());
        let mut spots: Vec<Spot> = points.into_iter().filter_map(|index| self.spot(index)).collect();
        if spots.is_empty() {
            spots.push(Spot::default());
        }
        for spot in &mut spots {
            spot.vehicle_id = vehicle_id.clone().or(spot.vehicle_id.take());
            if self.is_free(spot, VEHICLES) {
                return spot.clone();
            }
        }

        // Thousands may join in one tick, so each search goes on from where the last one ended.
        let search = (team, vehicle_id);
        let mut number = self.spot_searches.get(&search).copied().unwrap_or(0);
        let spot = loop {
            if let Some(spot) = self.extra_spot(&spots, number) {
                break spot;
            }
            number += 1;
        };
        self.spot_searches.insert(search, number);
        spot
    }

    /// The extra place with this number, if it is free. Rows behind the spawn points come first, and then the air.
    fn extra_spot(&self, spots: &[Spot], number: usize) -> Option<Spot> {
        let shifted = |spot: &Spot, by: Vec3| Spot {
            ground: spot.ground + orientation(spot.rotation) * (by * (self.room(spot) * 2.0 + 1.5)),
            ..spot.clone()
        };
        let count = spots.len().min(EXTENDED_POINTS);
        let on_ground = count * COLUMNS.len() * (EXTRA_ROWS + 1);
        if number < on_ground {
            let shift = number / count;
            let by = Vec3::new(COLUMNS[shift % COLUMNS.len()], 0.0, (shift / COLUMNS.len()) as f32);
            let spot = shifted(&spots[number % count], by);
            let has_ground = self.physics.distance_to_map(spot.ground + Vec3::Y, Vec3::NEG_Y, 3.0).is_some();
            return (has_ground && self.is_free(&spot, VEHICLES | WORLD)).then_some(spot);
        }
        if !self.vehicle_collisions {
            return Some(spots[0].clone());
        }
        let spot = shifted(&spots[0], Vec3::Y * (number - on_ground + 1) as f32);
        self.is_free(&spot, VEHICLES).then_some(spot)
    }

    /// Brings back the dead whose time has come. They keep their handles and their bags.
    pub(crate) fn respawn_the_due(&mut self) {
        let due =
            self.characters.values().filter(|character| character.respawn_at.is_some_and(|tick| tick <= self.tick));
        let comes_back =
            |it: &&super::Character| it.player.map_or(it.post.is_some(), |_| self.rules.respawn == PlayerRespawn::Auto);
        let limit = self.work().stage_limit();
        for id in due.filter(comes_back).map(|dead| dead.id).collect::<Vec<_>>() {
            if self.must_stop(limit) {
                return;
            }
            let dead = self.characters[id].clone();
            let revived = match (dead.player, dead.post) {
                (Some(player), _) => {
                    let place = self.nearest_spawn_point(player, self.character_position(&dead));
                    self.spawn_player(player, &place, None, None, Some(dead.id))
                }
                (None, post) => {
                    let (feet, yaw) = post.unwrap_or_default();
                    self.destroy_character(dead.id);
                    self.add_character(Some(dead.id), None, &dead.body, feet, yaw).map(drop)
                }
            };
            // It fails if a reload has taken its body's definition away.
            if revived.is_ok() {
                let alive = &mut self.characters[dead.id];
                (alive.bag, alive.post, alive.element_id) = (dead.bag, dead.post, dead.element_id);
                alive.turned.0 = dead.turned.0.wrapping_add(1);
                self.announce(Event::CharacterRespawned { character: dead.id, player: dead.player });
            }
        }
    }

    fn nearest_spawn_point(&self, player: PlayerId, to: Vec3) -> Place {
        let points = self.spawn_points_of(self.players[player].team.as_deref()).into_iter();
        let free =
            points.filter_map(|index| Some((index, self.spot(index).filter(|spot| self.is_free(spot, VEHICLES))?)));
        let nearest = free.min_by(|(_, a), (_, b)| a.ground.distance(to).total_cmp(&b.ground.distance(to)));
        nearest.map_or(Place::Anywhere, |(index, _)| Place::SpawnPoint(self.elements.descriptor(index).id.clone()))
    }

    /// The entity of a `vehicle` or a `character` element, if it is still there.
    pub fn placed_entity(&self, index: ElementIndex) -> Option<Entity> {
        self.placed.get(&index).copied().filter(|&entity| self.exists(entity.into()))
    }

    /// Replaces an element's entity after the element changed. A vehicle with somebody in it is left to them.
    pub(crate) fn replace_entity(&mut self, index: ElementIndex) {
        let descriptor = self.elements.descriptor(index).clone();
        let role = Some(&descriptor.role).filter(|_| self.elements.is_enabled(index));
        match self.placed_entity(index) {
            Some(Entity::Character(id)) => self.destroy_character(id),
            Some(Entity::Vehicle(id)) if self.vehicles[id].seats.iter().all(Option::is_none) => {
                self.destroy_vehicle(id)
            }
            Some(_) if matches!(role, Some(Role::Vehicle { .. })) => return,
            Some(Entity::Vehicle(id)) => self.vehicles[id].element_id = None,
            None => {}
        }
        self.placed.remove(&index);
        let ((ground, rotation), element_id) = (self.elements.whereabouts(index), Some(descriptor.id.clone()));
        let made = match role {
            Some(Role::Vehicle { vehicle_id, locked }) => {
                self.park_vehicle(vehicle_id, ground, rotation, None).map(|id| {
                    (self.vehicles[id].element_id, self.vehicles[id].locked) = (element_id, *locked);
                    Entity::Vehicle(id)
                })
            }
            Some(Role::Character { body, stays }) => self.post_pedestrian(body, ground, rotation.y, *stays).map(|id| {
                self.characters[id].element_id = element_id;
                Entity::Character(id)
            }),
            _ => return,
        };
        self.placed.extend(made.ok().map(|entity| (index, entity)));
    }
}

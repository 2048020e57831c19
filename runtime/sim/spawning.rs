//! Putting players, pedestrians and parked vehicles into the world.

use std::collections::BTreeMap;

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::query::PointQuery;
use rapier3d::parry::shape::Cuboid;

use modloom_content::kinds::{ParkedVehicle, Pedestrian, SpawnPoint};
use modloom_content::{Name, PlayerRespawn, orientation};
use rapier3d::prelude::Group;
use serde::Serialize;

use crate::characters::{Controller, Death, Post};
use crate::command::{Checked, CommandError};
use crate::physics::{CHARACTERS, Owner, VEHICLES, WORLD};
use crate::{CharacterId, ElementIndex, Entity, Equipment, Event, Place, PlayerId, Sim};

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

/// The component of a `vehicle` or `character` element. It has the body that the element has put
/// into the world.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct PlacedBody(Entity);

/// A place where a player can spawn.
#[derive(Clone, Default)]
struct Spot {
    ground: Vec3,
    /// Pitch, yaw and roll in degrees.
    rotation: Vec3,
    /// The vehicle that comes with the place.
    vehicle_id: Option<Name>,
}

/// Brings back the dead whose time has come.
pub(crate) fn respawn_characters(sim: &mut Sim) {
    let limit = sim.work().stage_limit();
    for id in sim
        .entities
        .ids_where::<CharacterId, Death>(|death| death.respawns_at <= sim.tick)
    {
        let comes_back = match sim.entities[id].player {
            Some(_) => sim.rules.respawn == PlayerRespawn::Auto,
            None => sim.entities.get::<Post>(id).is_some(),
        };
        if !comes_back {
            continue;
        }
        if sim.work().must_stop(limit) {
            return;
        }
        sim.respawn(id);
    }
}

impl Sim {
    /// Gives a player a new character, and a vehicle if the place has one. A `revived` character
    /// gets its old id again.
    pub(crate) fn spawn_player(
        &mut self,
        player: PlayerId,
        place: &Place,
        rotation: Option<Vec3>,
        vehicle_id: Option<Name>,
        revived: Option<CharacterId>,
    ) -> Checked {
        let chosen_spot = match place {
            Place::Anywhere => None,
            Place::Ground(ground) => Some(Spot {
                ground: *ground,
                ..Spot::default()
            }),
            Place::SpawnPoint(id) => match self.spot(self.elements.find(id)?) {
                Some(spot) => Some(spot),
                None => return Err(CommandError::new(format!("`{id}` is not a spawn point"))),
            },
        };
        let body = self
            .rules
            .definitions
            .body_or_default(self.rules.body.as_ref())?
            .clone();
        if let Some(id) = &vehicle_id {
            self.rules.definitions.vehicle(id)?;
        }

        // Nothing can fail from here on. The old body goes first, since its place may be the free
        // one.
        self.remove_body_of(player);
        let spot = match chosen_spot {
            Some(spot) => spot,
            None => self.any_spot(self.entities[player].team.clone(), vehicle_id.clone()),
        };
        let rotation = rotation.unwrap_or(spot.rotation);
        let character =
            self.add_character(revived, Some(player), &body, spot.ground, rotation.y)?;
        self.entities[player].character = Some(character);
        if let Some(vehicle_id) = vehicle_id.or(spot.vehicle_id) {
            let vehicle = self.park_vehicle(&vehicle_id, spot.ground, rotation, Some(player))?;
            self.entities[player].given_vehicle = Some(vehicle);
            self.enter(character, vehicle, 1)?;
            self.begin_rescue(player, vehicle);
        }
        self.emit(Event::PlayerSpawned { player });
        Ok(())
    }

    /// Returns the place of an element that is a spawn point.
    fn spot(&self, index: ElementIndex) -> Option<Spot> {
        let point = self.descriptor(index).get::<SpawnPoint>()?;
        let transform = self.elements.transform(&self.entities, index);
        let vehicle_id = point.vehicle_id.clone().map(|vehicle| vehicle.0);
        Some(Spot {
            ground: transform.position,
            rotation: transform.rotation,
            vehicle_id,
        })
    }

    /// Lists the enabled spawn points of a team, or all of them where the team has none.
    fn spawn_points_of(&self, team: Option<&str>) -> Vec<ElementIndex> {
        self.work().add(4 * self.elements.spawn_points().len());
        let enabled = || {
            self.elements
                .spawn_points()
                .iter()
                .copied()
                .filter(|&index| self.is_enabled(index))
        };
        let team_of =
            |index: ElementIndex| self.descriptor(index).get::<SpawnPoint>()?.team.as_deref();
        let own: Vec<ElementIndex> = enabled()
            .filter(|&index| team.is_some() && team_of(index) == team)
            .collect();
        if own.is_empty() {
            enabled().collect()
        } else {
            own
        }
    }

    /// Lists the spawn points of a team on which nothing stands, each with its position.
    fn free_spawn_points(&self, team: Option<&str>) -> impl Iterator<Item = (ElementIndex, Vec3)> {
        self.spawn_points_of(team).into_iter().filter_map(|index| {
            let spot = self.spot(index)?;
            self.is_free(&spot, VEHICLES)
                .then_some((index, spot.ground))
        })
    }

    /// Finds the first spawn point of a team on which nothing stands.
    pub fn free_spawn_point(&self, team: Option<&str>) -> Option<ElementIndex> {
        self.free_spawn_points(team).next().map(|(index, _)| index)
    }

    /// Returns the half extents of the room that a spot needs.
    fn room_for(&self, spot: &Spot) -> Vec3 {
        let vehicle = spot
            .vehicle_id
            .as_ref()
            .and_then(|id| self.rules.definitions.vehicles.get(id));
        vehicle.map_or(ROOM_ON_FOOT, |definition| definition.size.to_vec3() / 2.0)
    }

    /// Whether a spot has no living character and nothing of these groups on it.
    fn is_free(&self, spot: &Spot, groups: Group) -> bool {
        self.work().add(30);
        let half = self.room_for(spot);
        let pose = Pose3::from_parts(
            spot.ground + Vec3::Y * (half.y + 0.1),
            orientation(spot.rotation),
        );
        if self.physics.overlaps(pose, &Cuboid::new(half), groups) {
            return false;
        }
        let room = Cuboid::new(half + ROOM_ON_FOOT);
        for (_, collider) in self.physics.near(room.aabb(&pose), CHARACTERS) {
            if let Some(Entity::Character(id)) = Owner::of(collider).entity()
                && self.entities.is_alive(id)
                && room.contains_point(&pose, self.entities[id].motion.feet)
            {
                return false;
            }
        }
        true
    }

    /// Finds a free spawn point, or else free ground behind or beside one, or else the air above
    /// the first.
    fn any_spot(&mut self, team: Option<Name>, vehicle_id: Option<Name>) -> Spot {
        let points = self.spawn_points_of(team.as_deref());
        let mut spots: Vec<Spot> = points
            .into_iter()
            .filter_map(|index| self.spot(index))
            .collect();
        if spots.is_empty() {
            spots.push(Spot::default());
        }
        for spot in &mut spots {
            if vehicle_id.is_some() {
                spot.vehicle_id = vehicle_id.clone();
            }
            if self.is_free(spot, VEHICLES) {
                return spot.clone();
            }
        }

        // Thousands may join in one tick, so each search goes on from where the last one ended.
        let search = (team, vehicle_id);
        let mut number = self.spot_searches.get(&search).copied().unwrap_or(0);
        loop {
            if let Some(spot) = self.extra_spot(&spots, number) {
                self.spot_searches.insert(search, number);
                return spot;
            }
            number += 1;
        }
    }

    /// Returns the extra place with this number, if it is free. Rows behind the spawn points come
    /// first, and then the air.
    fn extra_spot(&self, spots: &[Spot], number: usize) -> Option<Spot> {
        let shifted = |spot: &Spot, by: Vec3| Spot {
            ground: spot.ground
                + orientation(spot.rotation) * (by * (self.room_for(spot) * 2.0 + 1.5)),
            ..spot.clone()
        };
        let count = spots.len().min(EXTENDED_POINTS);
        let on_ground = count * COLUMNS.len() * (EXTRA_ROWS + 1);
        if number < on_ground {
            let shift = number / count;
            let by = Vec3::new(
                COLUMNS[shift % COLUMNS.len()],
                0.0,
                (shift / COLUMNS.len()) as f32,
            );
            let spot = shifted(&spots[number % count], by);
            let has_ground = self
                .physics
                .distance_to_map(spot.ground + Vec3::Y, Vec3::NEG_Y, 3.0)
                .is_some();
            return (has_ground && self.is_free(&spot, VEHICLES | WORLD)).then_some(spot);
        }
        if !self.vehicle_collisions {
            return Some(spots[0].clone());
        }
        let spot = shifted(&spots[0], Vec3::Y * (number - on_ground + 1) as f32);
        self.is_free(&spot, VEHICLES).then_some(spot)
    }

    /// Brings a dead character back. It keeps its handle, its bag and the host's components.
    fn respawn(&mut self, id: CharacterId) {
        let dead = self.entities[id].clone();
        let bag = self.entities.of::<Equipment>(id).bag.clone();
        let turns = self.entities.of::<Controller>(id).turns;
        let post = self.entities.get::<Post>(id).copied();
        let host_components = self.entities.take_host_components(id);
        let has_respawned = if let Some(player) = dead.player {
            let place = self.nearest_spawn_point(player, self.entities.feet_of(&dead));
            self.spawn_player(player, &place, None, None, Some(id))
                .is_ok()
        } else if let Some(post) = post {
            self.destroy_character(id);
            self.add_character(Some(id), None, &dead.body, post.feet, post.yaw)
                .is_ok()
        } else {
            false
        };
        self.entities.restore_components(id, host_components);
        // A reload may have taken the body's definition away.
        if !has_respawned {
            return;
        }
        self.entities[id].element_id = dead.element_id;
        self.entities.of_mut::<Equipment>(id).bag = bag;
        self.entities.of_mut::<Controller>(id).turns = turns.wrapping_add(1);
        if let Some(post) = post {
            self.entities.insert(id, post);
        }
        self.emit(Event::CharacterRespawned {
            character: id,
            player: dead.player,
        });
    }

    fn nearest_spawn_point(&self, player: PlayerId, to: Vec3) -> Place {
        let free = self.free_spawn_points(self.entities[player].team.as_deref());
        match free.min_by(|(_, a), (_, b)| a.distance(to).total_cmp(&b.distance(to))) {
            Some((index, _)) => Place::SpawnPoint(self.descriptor(index).id.clone()),
            None => Place::Anywhere,
        }
    }

    /// Returns the body that a `vehicle` or `character` element has put into the world, if that is
    /// still there.
    pub fn placed_entity(&self, index: ElementIndex) -> Option<Entity> {
        let PlacedBody(entity) = *self.entities.get(index)?;
        self.entities.contains(entity).then_some(entity)
    }

    /// Replaces an element's body after the element changed. A vehicle with somebody in it is left
    /// to them.
    pub(crate) fn replace_placed_body(&mut self, index: ElementIndex) {
        let descriptor = self.descriptor(index).clone();
        let parked = descriptor
            .get::<ParkedVehicle>()
            .filter(|_| self.is_enabled(index));
        let pedestrian = descriptor
            .get::<Pedestrian>()
            .filter(|_| self.is_enabled(index));
        match self.placed_entity(index) {
            Some(Entity::Character(id)) => self.destroy_character(id),
            Some(Entity::Vehicle(id)) if self.entities[id].is_empty() => self.destroy_vehicle(id),
            Some(Entity::Vehicle(_)) if parked.is_some() => return,
            Some(Entity::Vehicle(id)) => self.entities[id].element_id = None,
            None => {}
        }
        self.entities.remove::<PlacedBody>(index);

        // Baking has checked that the vehicle or the body is defined.
        let transform = || self.elements.transform(&self.entities, index);
        if let Some(parked) = parked {
            let at = transform();
            if let Ok(id) = self.park_vehicle(&parked.vehicle_id, at.position, at.rotation, None) {
                self.entities[id].element_id = Some(descriptor.id.clone());
                self.entities[id].locked = parked.locked;
                self.entities.insert(index, PlacedBody(Entity::Vehicle(id)));
            }
        } else if let Some(pedestrian) = pedestrian {
            let at = transform();
            if let Ok(id) = self.add_pedestrian(
                &pedestrian.body,
                at.position,
                at.rotation.y,
                pedestrian.stays,
            ) {
                self.entities[id].element_id = Some(descriptor.id.clone());
                self.entities
                    .insert(index, PlacedBody(Entity::Character(id)));
            }
        }
    }
}

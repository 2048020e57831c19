//! `World`

use modloom_content::{Name, limits, within};
use modloom_sim::{Blast, CharacterId, Command, Entity, Handle, Sim, VehicleId};
use rapier3d::glamx::Vec3;
use rustc_hash::FxHashSet;

use super::types::lua_types;
use super::{Call, FromValue, LuaResult};
use crate::raw::meter;
use crate::{Value, lua_api, lua_table};

const FUEL_PER_DROP: usize = 40;

lua_table! {
    /// What a ray passes through.
    struct RayOptions {
        /// A player stands for its character and its vehicle.
        ignore "ignore": Option<Handles>,
    }

    /// The first thing that a ray met.
    struct RayHit {
        position "position": Vec3,
        /// The normal of the surface there.
        normal "normal": Vec3,
        /// The metres from the start of the ray.
        distance "distance": f64,
        /// The map element that the ray met, or that placed what it met.
        element_id "elementId": Option<Name>,
        vehicle "vehicle": Option<VehicleId>,
        character "character": Option<CharacterId>,
    }

    /// A weapon that lies on the ground.
    struct DroppedWeapon {
        id "id": Name,
        weapon "weapon": Name,
        ammo "ammo": u32,
        position "position": Vec3,
        /// Whether the weapon has come to rest.
        settled "settled": bool,
    }

    /// The size and force of a blast.
    struct BlastOptions {
        /// The default is 5 metres.
        radius "radius": Option<f64>,
        /// The default is 80.
        damage "damage": Option<f64>,
        /// The default is 10. The push grows with the damage.
        push "push": Option<f64>,
        attacker "attacker": Option<Handle>,
    }
}

/// One handle, or a list of them.
#[derive(Clone, Debug)]
struct Handles(Vec<Handle>);

lua_types!(Handles: "Handle|Handle[]";);

impl FromValue for Handles {
    const EXPECTED: &'static str = "handles";

    fn from_value(value: &Value) -> Option<Self> {
        let handles = match value {
            Value::Table(list) => list
                .entries
                .iter()
                .map(|(_, item)| item.as_handle())
                .collect::<Option<_>>()?,
            single => vec![single.as_handle()?],
        };
        Some(Self(handles))
    }
}

impl From<Handles> for Value {
    fn from(Handles(handles): Handles) -> Self {
        Self::list(handles)
    }
}

lua_api!(
    /// Finds the first solid thing between two points.
    ///
    /// ```lua
    /// local hit = World.raycast(vehicle.position, vehicle.position + vehicle.forward * 30, { ignore = vehicle })
    /// ```
    #[lua("World.raycast", fuel = 100)]
    fn raycast(
        call: &Call,
        from: Vec3,
        to: Vec3,
        options: Option<RayOptions>,
    ) -> LuaResult<Option<RayHit>> {
        let ignored = match options.and_then(|options| options.ignore) {
            Some(Handles(handles)) => bodies_of(call.sim, &handles)?,
            None => FxHashSet::default(),
        };
        let Some(hit) = call
            .sim
            .raycast(from, to, |entity| ignored.contains(&entity))?
        else {
            return Ok(None);
        };
        Ok(Some(RayHit {
            position: hit.position,
            normal: hit.normal,
            distance: hit.distance.into(),
            element_id: hit.element_id,
            vehicle: hit.entity.and_then(Entity::vehicle),
            character: hit.entity.and_then(Entity::character),
        }))
    }

    /// Lists the vehicles, and the characters on foot, that reach into a sphere. The nearest comes
    /// first.
    #[lua("World.overlap", fuel = 40)]
    fn overlap(call: &Call, position: Vec3, radius: f64) -> LuaResult<Vec<Entity>> {
        within("the radius", radius, 0.0..=2.0 * limits::DISTANCE)?;
        Ok(call.sim.overlap(position, radius as f32)?)
    }

    /// Lists the dropped weapons, oldest first.
    #[lua("World.drops")]
    fn drops(call: &Call) -> Vec<DroppedWeapon> {
        meter::charge(FUEL_PER_DROP * call.sim.drops().len());
        let mut drops = Vec::new();
        for dropped in call.sim.drops() {
            drops.push(DroppedWeapon {
                id: dropped.id().clone(),
                weapon: dropped.weapon.clone(),
                ammo: dropped.ammo,
                position: dropped.pose.translation,
                settled: dropped.settled,
            });
        }
        drops
    }

    /// Sets off a blast that works as [a weapon's splash](arena.md#items) does. Its damage has the
    /// cause `explosion`.
    ///
    /// ```lua
    /// World.explode(Map.position("barrel"), { radius = 8, attacker = player })
    /// ```
    #[lua("World.explode", fuel = 40)]
    fn explode(call: &mut Call, position: Vec3, options: Option<BlastOptions>) -> LuaResult {
        let options = options.unwrap_or(BlastOptions {
            radius: None,
            damage: None,
            push: None,
            attacker: None,
        });
        call.command(Command::Explode(Blast {
            position,
            radius: options.radius.unwrap_or(5.0),
            damage: options.damage.unwrap_or(80.0),
            push: options.push.unwrap_or(10.0),
            attacker: options.attacker,
        }))
    }
);

/// Collects the bodies that some handles stand for.
fn bodies_of(sim: &Sim, handles: &[Handle]) -> LuaResult<FxHashSet<Entity>> {
    let mut bodies = FxHashSet::default();
    for &handle in handles {
        let Handle::Player(player) = handle else {
            bodies.extend(handle.entity());
            continue;
        };
        if let Some(character) = sim.live_player(player)?.character {
            bodies.insert(Entity::Character(character));
        }
        if let Some(vehicle) = sim.vehicle_of(player) {
            bodies.insert(Entity::Vehicle(vehicle.id));
        }
    }
    Ok(bodies)
}

//! `Vehicles`, and vehicle handles.

use modloom_content::{Effect, Name, VehicleRef};
use modloom_sim::{CharacterId, Command, Entity, Handle, Health, VehicleId};
use rapier3d::glamx::Vec3;

use super::call::FUEL_PER_BODY;
use super::texts::Text;
use super::{Call, DefinitionId, LuaResult};
use crate::raw::meter;
use crate::{lua_api, lua_table};

lua_table! {
    /// What `Vehicles.spawn` makes.
    struct VehicleOptions {
        vehicle_id "vehicleId": DefinitionId,
        /// The place on the ground.
        position "position": Vec3,
        rotation "rotation": Option<Vec3>,
        locked "locked": Option<bool>,
    }

    /// Who or what does some damage.
    pub(super) struct DamageOptions {
        attacker "attacker": Option<Handle>,
        /// The default is `script`.
        cause "cause": Option<Name>,
    }
}

lua_api!(
    /// Lists the vehicles, oldest first.
    #[lua("Vehicles.all")]
    fn all(call: &Call) -> Vec<VehicleId> {
        call.sim.vehicle_ids().collect()
    }

    /// Creates a vehicle without a driver. It fails once the mod has reached its limit of bodies.
    ///
    /// ```lua
    /// local car = Vehicles.spawn { vehicleId = "sedan", position = { 0, 0, -20 } }
    /// ```
    #[lua("Vehicles.spawn", fuel = FUEL_PER_BODY)]
    fn spawn(call: &mut Call, options: VehicleOptions) -> LuaResult<VehicleId> {
        let command = Command::SpawnVehicle {
            vehicle_id: options.vehicle_id.0,
            position: options.position,
            rotation: options.rotation.unwrap_or_default(),
            locked: options.locked.unwrap_or(false),
        };
        let made = call.spawn_body(options.position, command)?;
        Ok(made.vehicle().expect("the command makes a vehicle"))
    }

    /// The id of the vehicle's definition.
    #[lua("vehicle.vehicleId")]
    fn vehicle_id(call: &Call, vehicle: VehicleId) -> LuaResult<Text> {
        Ok(Text::new(&call.sim.live_vehicle(vehicle)?.vehicle_id))
    }

    /// The id of the map element that parked the vehicle.
    #[lua("vehicle.elementId")]
    fn element_id(call: &Call, vehicle: VehicleId) -> LuaResult<Option<Text>> {
        let vehicle = call.sim.live_vehicle(vehicle)?;
        Ok(vehicle.element_id.as_deref().map(Text::new))
    }

    /// The position of the vehicle's centre.
    #[lua("vehicle.position")]
    fn position(call: &Call, vehicle: VehicleId) -> LuaResult<Vec3> {
        Ok(call.sim.live_vehicle(vehicle)?.pose.translation)
    }

    /// The vehicle's pitch, yaw and roll, in degrees.
    #[lua("vehicle.rotation")]
    fn rotation(call: &Call, vehicle: VehicleId) -> LuaResult<Vec3> {
        Ok(call.sim.live_vehicle(vehicle)?.rotation())
    }

    /// The direction in which the vehicle's nose points.
    #[lua("vehicle.forward")]
    fn forward(call: &Call, vehicle: VehicleId) -> LuaResult<Vec3> {
        Ok(call.sim.live_vehicle(vehicle)?.forward())
    }

    /// The vehicle's velocity, in metres a second.
    #[lua("vehicle.velocity")]
    fn velocity(call: &Call, vehicle: VehicleId) -> LuaResult<Vec3> {
        Ok(call.sim.live_vehicle(vehicle)?.velocity)
    }

    /// The vehicle's health. At 0 it is wrecked.
    #[lua("vehicle.health")]
    fn health(call: &Call, vehicle: VehicleId) -> LuaResult<f64> {
        Ok(call.sim.live_component::<Health>(vehicle)?.points())
    }

    /// How full the nitro tank is, from 0 to 1.
    #[lua("vehicle.nitro")]
    fn nitro(call: &Call, vehicle: VehicleId) -> LuaResult<f64> {
        Ok(call.sim.live_vehicle(vehicle)?.nitro)
    }

    /// The character at the wheel.
    #[lua("vehicle.driver")]
    fn driver(call: &Call, vehicle: VehicleId) -> LuaResult<Option<CharacterId>> {
        Ok(call.sim.live_vehicle(vehicle)?.driver())
    }

    /// Whether the vehicle's lock has to be picked before anybody gets in.
    #[lua("vehicle.locked")]
    fn locked(call: &Call, vehicle: VehicleId) -> LuaResult<bool> {
        Ok(call.sim.live_vehicle(vehicle)?.locked)
    }

    /// The vehicle's colour, as `#rrggbb`.
    #[lua("vehicle.color")]
    fn color(call: &Call, vehicle: VehicleId) -> LuaResult<String> {
        let [red, green, blue] = call.sim.live_vehicle(vehicle)?.color();
        Ok(format!("#{red:02x}{green:02x}{blue:02x}"))
    }

    /// Teleports the vehicle. It touches what is at the destination, and nothing on the way.
    #[lua("vehicle:setPosition", fuel = 100)]
    fn set_position(call: &mut Call, vehicle: VehicleId, position: Vec3) -> LuaResult {
        call.command(Command::Teleport(Entity::Vehicle(vehicle), position))
    }

    /// Turns the vehicle to this pitch, yaw and roll, in degrees.
    #[lua("vehicle:setRotation", fuel = 100)]
    fn set_rotation(call: &mut Call, vehicle: VehicleId, rotation: Vec3) -> LuaResult {
        call.command(Command::SetRotation(vehicle, rotation))
    }

    /// Sets the vehicle's velocity, in metres a second. It fails for a speed past the limit.
    #[lua("vehicle:setVelocity")]
    fn set_velocity(call: &mut Call, vehicle: VehicleId, velocity: Vec3) -> LuaResult {
        call.command(Command::SetVelocity(Entity::Vehicle(vehicle), velocity))
    }

    /// Sets the vehicle's health. 0 wrecks it, and more than 0 mends a wreck.
    #[lua("vehicle:setHealth")]
    fn set_health(call: &mut Call, vehicle: VehicleId, health: f64) -> LuaResult {
        call.command(Command::SetHealth(Entity::Vehicle(vehicle), health))
    }

    /// Sets how full the nitro tank is, from 0 to 1.
    #[lua("vehicle:setNitro")]
    fn set_nitro(call: &mut Call, vehicle: VehicleId, nitro: f64) -> LuaResult {
        call.command(Command::SetNitro(vehicle, nitro))
    }

    /// Locks or unlocks the vehicle.
    #[lua("vehicle:setLocked")]
    fn set_locked(call: &mut Call, vehicle: VehicleId, locked: bool) -> LuaResult {
        call.command(Command::SetLocked(vehicle, locked))
    }

    /// Holds the vehicle in place, in the air too. Nothing moves a frozen vehicle, so movable
    /// objects pass through it.
    #[lua("vehicle:setFrozen", fuel = 500)]
    fn set_frozen(call: &mut Call, vehicle: VehicleId, frozen: bool) -> LuaResult {
        call.command(Command::FreezeVehicle(vehicle, frozen))
    }

    /// Turns the vehicle into another kind, as a `vehicle_change` pickup does.
    #[lua("vehicle:change", fuel = FUEL_PER_BODY)]
    fn change(call: &mut Call, vehicle: VehicleId, vehicle_id: DefinitionId) -> LuaResult {
        let effect = Effect::VehicleChange {
            vehicle_id: Some(VehicleRef(vehicle_id.0)),
        };
        call.command(Command::ApplyEffect(Entity::Vehicle(vehicle), effect))
    }

    /// Damages the vehicle at the tick's damage step, where a handler of `vehicle:damage` can
    /// cancel that.
    ///
    /// ```lua
    /// vehicle:damage(250, { attacker = player, cause = "mine" })
    /// ```
    #[lua("vehicle:damage", fuel = 300)]
    fn damage(
        call: &mut Call,
        vehicle: VehicleId,
        amount: f64,
        options: Option<DamageOptions>,
    ) -> LuaResult {
        call.command(damage_command(Entity::Vehicle(vehicle), amount, options))
    }

    /// Applies an effect, as a pickup does.
    ///
    /// ```lua
    /// vehicle:applyEffect { type = "impulse", up = 12 }
    /// ```
    #[lua("vehicle:applyEffect")]
    fn apply_effect(call: &mut Call, vehicle: VehicleId, effect: Effect) -> LuaResult {
        if effect.vehicle().is_some() {
            meter::charge(FUEL_PER_BODY);
        }
        call.command(Command::ApplyEffect(Entity::Vehicle(vehicle), effect))
    }

    /// Removes the vehicle. Its occupants are set down beside it.
    #[lua("vehicle:destroy", fuel = 500)]
    fn destroy(call: &mut Call, vehicle: VehicleId) -> LuaResult {
        call.command(Command::Destroy(Entity::Vehicle(vehicle)))
    }
);

pub(super) fn damage_command(
    target: Entity,
    amount: f64,
    options: Option<DamageOptions>,
) -> Command {
    let DamageOptions { attacker, cause } = options.unwrap_or(DamageOptions {
        attacker: None,
        cause: None,
    });
    Command::Damage {
        target,
        amount,
        attacker,
        cause: cause.unwrap_or_else(|| "script".into()),
    }
}

//! `Vehicles`, and vehicle handles.

use rapier3d::glamx::Vec3;

use super::arguments::DefinitionId;
use super::{Arguments, Context, Members, Outcome};
use crate::Value;
use crate::raw::Binding::{Field, Function, Method};
use crate::raw::{Args, meter};
use crate::reload_warnings::Lasting;
use crate::value::TokenKind::Vehicle as VEHICLE;
use modloom_content::{Effect, Name, VehicleRef, limits};
use modloom_sim::{Command, Entity, Handle, Vehicle, VehicleId};

/// The fuel for making a rigid body and finding room for it.
pub(super) const FUEL_PER_BODY: usize = 1_500;

pub(super) const MEMBERS: Members = &[
    (
        Function("Vehicles", "all"),
        |context, _| Ok(Value::list(context.sim.vehicles().map(|vehicle| vehicle.id)).into()),
    ),
    (Function("Vehicles", "spawn"), spawn),
    (Field(VEHICLE, "vehicleId"), |context, args| Ok((&own(context, args)?.vehicle_id).into())),
    (Field(VEHICLE, "elementId"), |context, args| Ok(own(context, args)?.element_id.as_ref().into())),
    (Field(VEHICLE, "position"), |context, args| Ok(own(context, args)?.pose.translation.into())),
    (Field(VEHICLE, "rotation"), |context, args| Ok(own(context, args)?.rotation().into())),
    (Field(VEHICLE, "forward"), |context, args| Ok(own(context, args)?.forward().into())),
    (Field(VEHICLE, "velocity"), |context, args| Ok(own(context, args)?.velocity.into())),
    (Field(VEHICLE, "health"), |context, args| Ok(own(context, args)?.health.into())),
    (Field(VEHICLE, "nitro"), |context, args| Ok(own(context, args)?.nitro.into())),
    (Field(VEHICLE, "driver"), |context, args| Ok(own(context, args)?.driver().into())),
    (Field(VEHICLE, "locked"), |context, args| Ok(own(context, args)?.locked.into())),
    (Field(VEHICLE, "color"), |context, args| {
        let [red, green, blue] = own(context, args)?.color();
        Ok(format!("#{red:02x}{green:02x}{blue:02x}").into())
    }),
    (Method(VEHICLE, "setPosition"), |context, args| {
        context.costly(100, Command::Teleport(entity(args)?, args.get(1)?))
    }),
    (Method(VEHICLE, "setRotation"), |context, args| {
        context.costly(100, Command::SetRotation(id(args)?, args.get(1)?))
    }),
    (Method(VEHICLE, "setVelocity"), |context, args| {
        context.command(Command::SetVelocity(entity(args)?, args.get(1)?))
    }),
    (Method(VEHICLE, "setHealth"), |context, args| context.command(Command::SetHealth(entity(args)?, args.get(1)?))),
    (Method(VEHICLE, "setNitro"), |context, args| context.command(Command::SetNitro(id(args)?, args.get(1)?))),
    (Method(VEHICLE, "setLocked"), |context, args| context.command(Command::SetLocked(id(args)?, args.get(1)?))),
    (Method(VEHICLE, "setFrozen"), |context, args| {
        context.costly(500, Command::FreezeVehicle(id(args)?, args.get(1)?))
    }),
    (Method(VEHICLE, "change"), |context, args| {
        let vehicle_id = Some(VehicleRef(args.definition_id(1)?));
        context.costly(FUEL_PER_BODY, Command::ApplyEffect(entity(args)?, Effect::VehicleChange { vehicle_id }))
    }),
    (Method(VEHICLE, "damage"), |context, args| damage(context, args, entity(args)?)),
    (Method(VEHICLE, "applyEffect"), |context, args| {
        let (vehicle, (effect, _)) = (entity(args)?, args.typed::<Effect>(1)?);
        context.costly(effect.vehicle().map_or(0, |_| FUEL_PER_BODY), Command::ApplyEffect(vehicle, effect))
    }),
    (Method(VEHICLE, "destroy"), |context, args| context.costly(500, Command::Destroy(entity(args)?))),
];

#[inline]
fn id(args: &Args<'_>) -> Result<VehicleId, String> {
    args.own_id(VEHICLE).map(|id| VehicleId(id as u32))
}

fn entity(args: &Args<'_>) -> Result<Entity, String> {
    id(args).map(Entity::Vehicle)
}

#[inline]
fn own<'a>(context: &'a Context<'_>, args: &Args<'_>) -> Result<&'a Vehicle, String> {
    Ok(context.sim.live_vehicle(id(args)?)?)
}

pub(super) fn damage(context: &mut Context<'_>, args: &Args<'_>, target: Entity) -> Outcome {
    let options = args.options(2, &["attacker", "cause"])?;
    let cause = options.get::<Option<Name>>("cause")?.unwrap_or_else(|| "script".into());
    context.costly(300, Command::Damage { target, amount: args.get(1)?, attacker: options.get("attacker")?, cause })
}

fn spawn(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let options = args.options(0, &["vehicleId", "position", "rotation", "locked"])?;
    let vehicle_id = options.get::<DefinitionId>("vehicleId")?.0;
    let position = options.get("position")?;
    let command = Command::SpawnVehicle {
        vehicle_id,
        position,
        rotation: options.get::<Option<Vec3>>("rotation")?.unwrap_or_default(),
        locked: options.get::<Option<bool>>("locked")?.unwrap_or(false),
    };
    context.spawn_body(args, position, command)
}

impl Context<'_> {
    /// Carries out a command that makes a body, on the mod's account.
    pub(super) fn spawn_body(&mut self, args: &Args<'_>, position: Vec3, command: Command) -> Outcome {
        self.check_bodies()?;
        meter::charge(FUEL_PER_BODY);
        let made = self.apply(command)?;
        if let Some(body) = made {
            self.note_body(body);
            let noun = if matches!(body, Handle::Vehicle(_)) { "vehicle" } else { "character" };
            self.note_startup(args, Lasting::Body(body), position, || noun.into());
        }
        Ok(made.into())
    }

    /// Refuses another body once the mod has as many as it may.
    pub(super) fn check_bodies(&mut self) -> Result<(), String> {
        if self.sim.bodies_without_players() >= 2 * limits::BODIES {
            return Err(format!(
                "the match has reached its limit of {} bodies; destroy some first",
                2 * limits::BODIES
            ));
        }
        let limit = self.vm.account.budget.bodies;
        let Some(bodies) = self.scripts.bodies.get_mut(self.vm.name()).filter(|bodies| bodies.len() >= limit) else {
            return Ok(());
        };
        meter::charge(bodies.len());
        bodies.retain(|&body| self.sim.exists(body));
        if bodies.len() < limit {
            Ok(())
        } else {
            Err(format!("the mod has reached its limit of {limit} bodies; destroy some first"))
        }
    }

    pub(super) fn note_body(&mut self, body: Handle) {
        self.scripts.bodies.entry(self.vm.name().clone()).or_default().push(body);
    }
}

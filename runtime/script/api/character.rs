//! `Characters`, and character handles.

use modloom_content::{Effect, Name};
use modloom_sim::{
    CharacterId, Command, Controls, Entity, Equipment, Health, PlayerId, Status, Tick, VehicleId,
};
use rapier3d::glamx::Vec3;

use super::call::FUEL_PER_BODY;
use super::handles::InventoryId;
use super::texts::{Text, Texts};
use super::types::lua_types;
use super::vehicle::{DamageOptions, damage_command};
use super::{Call, DefinitionId, Json, LuaResult, Seconds};
use crate::{Value, lua_api, lua_table};

lua_table! {
    /// What `Characters.spawn` makes.
    struct CharacterOptions {
        /// The default is the game's default body.
        body "body": Option<DefinitionId>,
        position "position": Vec3,
        /// The heading in degrees. Positive is left.
        yaw "yaw": Option<f64>,
        /// Whether it stays dead, and does not respawn.
        stays "stays": Option<bool>,
    }
}

/// Declares results that are one of a few words.
macro_rules! words {
    ($($name:ident: $lua_type:literal;)*) => {$(
        struct $name(&'static str);

        lua_types!($name: $lua_type;);

        impl From<$name> for Value {
            fn from($name(word): $name) -> Self {
                word.into()
            }
        }
    )*};
}

words! {
    StanceName: r#""standing"|"crouching"|"down"|"seated""#;
    CoverName: r#""hidden"|"exposed""#;
    Verb: r#""take"|"swap"|"open"|"close"|"locked"|"drive"|"ride"|"carjack"|"lockpick"|"step_out"|"bail_out"|string"#;
}

lua_api!(
    /// Lists the characters, oldest first.
    #[lua("Characters.all")]
    fn all(call: &Call) -> Vec<CharacterId> {
        call.sim.character_ids().collect()
    }

    /// Creates a pedestrian. It respawns at this position. The call fails once the mod has reached
    /// its limit of bodies.
    ///
    /// ```lua
    /// local guard = Characters.spawn { position = { 4, 0, -6 }, yaw = 90 }
    /// ```
    #[lua("Characters.spawn", fuel = FUEL_PER_BODY)]
    fn spawn(call: &mut Call, options: CharacterOptions) -> LuaResult<CharacterId> {
        let body = match options.body {
            Some(DefinitionId(body)) => body,
            None => call.sim.definitions().body_or_default(None)?.clone(),
        };
        let command = Command::SpawnCharacter {
            body,
            position: options.position,
            yaw: options.yaw.unwrap_or_default() as f32,
            stays: options.stays.unwrap_or(false),
        };
        let made = call.spawn_body(options.position, command)?;
        Ok(made.character().expect("the command makes a character"))
    }

    /// The character's player. A pedestrian has none.
    #[lua("character.player")]
    fn player(call: &Call, character: CharacterId) -> LuaResult<Option<PlayerId>> {
        Ok(call.sim.live_character(character)?.player)
    }

    /// The id of the character's body definition.
    #[lua("character.body")]
    fn body(call: &Call, character: CharacterId) -> LuaResult<Text> {
        Ok(Text::new(&call.sim.live_character(character)?.body))
    }

    /// The id of the map element that placed the character.
    #[lua("character.elementId")]
    fn element_id(call: &Call, character: CharacterId) -> LuaResult<Option<Text>> {
        let character = call.sim.live_character(character)?;
        Ok(character.element_id.as_deref().map(Text::new))
    }

    /// The input that the character follows.
    #[lua("character.input", fuel = 100)]
    fn input(call: &Call, character: CharacterId) -> LuaResult<Json<Controls>> {
        let character = call.sim.live_character(character)?;
        Ok(Json::new(call.sim.character_input(character).into()))
    }

    /// The position of the character's feet.
    #[lua("character.position")]
    fn position(call: &Call, character: CharacterId) -> LuaResult<Vec3> {
        Ok(call
            .sim
            .character_position(call.sim.live_character(character)?))
    }

    /// The character's velocity, in metres a second.
    #[lua("character.velocity")]
    fn velocity(call: &Call, character: CharacterId) -> LuaResult<Vec3> {
        Ok(call
            .sim
            .character_velocity(call.sim.live_character(character)?))
    }

    /// Whether the character stands on something.
    #[lua("character.grounded")]
    fn grounded(call: &Call, character: CharacterId) -> LuaResult<bool> {
        Ok(call.sim.live_character(character)?.is_grounded())
    }

    /// The character's health. At 0 it is dead.
    #[lua("character.health")]
    fn health(call: &Call, character: CharacterId) -> LuaResult<f64> {
        Ok(call.sim.live_component::<Health>(character)?.points())
    }

    /// The character's armor.
    #[lua("character.armor")]
    fn armor(call: &Call, character: CharacterId) -> LuaResult<f64> {
        Ok(call.sim.live_component::<Equipment>(character)?.armor)
    }

    /// How the character holds itself.
    #[lua("character.stance")]
    fn stance(call: &Call, character: CharacterId) -> LuaResult<StanceName> {
        Ok(StanceName(
            call.sim.live_character(character)?.stance().name(),
        ))
    }

    /// Why the character is down.
    #[lua("character.status")]
    fn status(call: &Call, character: CharacterId) -> LuaResult<Option<Status>> {
        Ok(call.sim.live_character(character)?.status())
    }

    /// Whether the character leans out of its cover. It is nil for one that is not in cover.
    #[lua("character.cover")]
    fn cover(call: &Call, character: CharacterId) -> LuaResult<Option<CoverName>> {
        let is_exposed = call.sim.live_character(character)?.is_exposed();
        Ok(is_exposed.map(|is_exposed| CoverName(if is_exposed { "exposed" } else { "hidden" })))
    }

    /// What the [action key](characters.md#the-action-key) would do.
    #[lua("character.action", fuel = 300)]
    fn action(call: &Call, character: CharacterId) -> LuaResult<Option<Verb>> {
        let prompt = call.sim.prompt(call.sim.live_character(character)?);
        Ok(prompt.map(|prompt| Verb(prompt.verb)))
    }

    /// How far the character is with picking a lock, from 0 to 1.
    #[lua("character.lockpick")]
    fn lockpick(call: &Call, character: CharacterId) -> LuaResult<Option<f64>> {
        Ok(call
            .sim
            .lockpick_progress(call.sim.live_character(character)?))
    }

    /// The vehicle that the character sits in.
    #[lua("character.vehicle")]
    fn vehicle(call: &Call, character: CharacterId) -> LuaResult<Option<VehicleId>> {
        Ok(call
            .sim
            .live_character(character)?
            .seat
            .map(|(vehicle, _)| vehicle))
    }

    /// The number of the character's seat. Seat 1 drives.
    #[lua("character.seat")]
    fn seat(call: &Call, character: CharacterId) -> LuaResult<Option<u32>> {
        Ok(call
            .sim
            .live_character(character)?
            .seat
            .map(|(_, seat)| seat as u32 + 1))
    }

    /// The character's weapons and ammo.
    #[lua("character.inventory")]
    fn inventory(call: &Call, character: CharacterId) -> LuaResult<InventoryId> {
        call.sim.live_character(character)?;
        Ok(InventoryId(character.0))
    }

    /// The classnames of the items that the character carries.
    #[lua("character.bag")]
    fn bag(call: &Call, character: CharacterId) -> LuaResult<Texts> {
        let equipment = call.sim.live_component::<Equipment>(character)?;
        Ok(Texts::new(equipment.bag.iter()))
    }

    /// Teleports the character, out of its seat if it has one. One that is put into the ground is
    /// lifted onto it.
    #[lua("character:setPosition", fuel = 500)]
    fn set_position(call: &mut Call, character: CharacterId, position: Vec3) -> LuaResult {
        call.command(Command::Teleport(Entity::Character(character), position))
    }

    /// Sets the push velocity, which is added to walking and which ground friction slows down.
    #[lua("character:setVelocity")]
    fn set_velocity(call: &mut Call, character: CharacterId, velocity: Vec3) -> LuaResult {
        call.command(Command::SetVelocity(Entity::Character(character), velocity))
    }

    /// Sets the character's health. Health over full wears off.
    #[lua("character:setHealth", fuel = 100)]
    fn set_health(call: &mut Call, character: CharacterId, health: f64) -> LuaResult {
        call.command(Command::SetHealth(Entity::Character(character), health))
    }

    /// Sets the character's armor, up to the most that its body can have.
    #[lua("character:setArmor")]
    fn set_armor(call: &mut Call, character: CharacterId, armor: f64) -> LuaResult {
        call.command(Command::SetArmor(character, armor))
    }

    /// Gives the character an input, which holds until it is replaced. Fields that are left out are
    /// 0 or false.
    ///
    /// ```lua
    /// character:setInput { forward = 1, yaw = 90, sprint = true }
    /// ```
    #[lua("character:setInput")]
    fn set_input(call: &mut Call, character: CharacterId, input: Json<Controls>) -> LuaResult {
        call.command(Command::SetInput(character, input.value.into()))
    }

    /// Damages the character at the tick's damage step, where a handler of `character:damage` can
    /// cancel that.
    #[lua("character:damage", fuel = 300)]
    fn damage(
        call: &mut Call,
        character: CharacterId,
        amount: f64,
        options: Option<DamageOptions>,
    ) -> LuaResult {
        call.command(damage_command(
            Entity::Character(character),
            amount,
            options,
        ))
    }

    /// Applies an effect, as an item does.
    ///
    /// ```lua
    /// character:applyEffect { type = "health", amount = 25 }
    /// ```
    #[lua("character:applyEffect", fuel = FUEL_PER_BODY / 3)]
    fn apply_effect(call: &mut Call, character: CharacterId, effect: Effect) -> LuaResult {
        call.command(Command::ApplyEffect(Entity::Character(character), effect))
    }

    /// Knocks the character down for some seconds.
    #[lua("character:knockDown", fuel = 500)]
    fn knock_down(
        call: &mut Call,
        character: CharacterId,
        seconds: Seconds,
        status: Option<Status>,
    ) -> LuaResult {
        call.command(Command::KnockDown {
            character,
            seconds: seconds.0,
            status,
        })
    }

    /// Seats the character at once. The default is seat 1, which drives. It fails if the seat is
    /// taken.
    #[lua("character:enter", fuel = 300)]
    fn enter(
        call: &mut Call,
        character: CharacterId,
        vehicle: VehicleId,
        seat: Option<u32>,
    ) -> LuaResult {
        call.command(Command::Enter {
            character,
            vehicle,
            seat: seat.unwrap_or(1),
        })
    }

    /// Returns the tick at which a powerup runs out, if the character has it.
    #[lua("character:powerupExpiry")]
    fn powerup_expiry(
        call: &Call,
        character: CharacterId,
        id: DefinitionId,
    ) -> LuaResult<Option<Tick>> {
        let equipment = call.sim.live_component::<Equipment>(character)?;
        call.sim.definitions().powerup(&id.0)?;
        Ok(equipment
            .powerups
            .get(&id.0)
            .copied()
            .filter(|expiry| call.sim.tick() < *expiry))
    }

    /// Removes one item from the character's bag, and returns whether there was one.
    #[lua("character:removeFromBag")]
    fn remove_from_bag(
        call: &mut Call,
        character: CharacterId,
        classname: Name,
    ) -> LuaResult<bool> {
        let had_one = call
            .sim
            .live_component::<Equipment>(character)?
            .bag
            .contains(&classname);
        call.command(Command::RemoveFromBag(character, classname))?;
        Ok(had_one)
    }

    /// Removes the character.
    #[lua("character:destroy", fuel = 500)]
    fn destroy(call: &mut Call, character: CharacterId) -> LuaResult {
        call.command(Command::Destroy(Entity::Character(character)))
    }
);

//! `Players`, and player handles.

use modloom_content::Name;
use modloom_sim::{CharacterId, Command, Equipment, Goal, Place, PlayerId, VehicleId};
use rapier3d::glamx::Vec3;

use super::handles::InventoryId;
use super::texts::Text;
use super::types::lua_types;
use super::{Argument, Arguments, Call, DefinitionId, LuaResult};
use crate::{Value, lua_api, lua_table};

/// The longest notice, in bytes.
const NOTICE_BYTES: usize = 1_000;

lua_table! {
    /// Where a player spawns, and in what.
    struct SpawnOptions {
        spawn_point_id "spawnPointId": Option<Name>,
        /// A place on the ground. Without it or `spawnPointId`, a free spawn point is taken.
        position "position": Option<Vec3>,
        rotation "rotation": Option<Vec3>,
        /// The default is the spawn point's vehicle. Without any, the player is on foot.
        vehicle_id "vehicleId": Option<DefinitionId>,
    }

    /// What a bot does at its goal.
    struct GoalOptions {
        /// Whether the bot holds the action key there.
        uses "use": Option<bool>,
    }
}

/// The text of a notice, cut to the limit. A number is taken as its digits.
struct NoticeText(String);

lua_types!(NoticeText: "string|number";);

impl Argument<'_> for NoticeText {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        let position = arguments.advance();
        let mut text = if let Some(bytes) = arguments.args.bytes(position) {
            // The bytes after the limit finish a character that reaches over it.
            String::from_utf8_lossy(&bytes[..bytes.len().min(NOTICE_BYTES + 4)]).into_owned()
        } else if let Ok(Value::Number(number)) = arguments.args.scalar(position) {
            number.to_string()
        } else {
            return Err(arguments.args.mismatch(position, "a string"));
        };
        text.truncate(text.floor_char_boundary(NOTICE_BYTES));
        Ok(Self(text))
    }
}

lua_api!(
    /// Lists the players, in the order in which they joined.
    #[lua("Players.all")]
    fn all(call: &Call) -> Vec<PlayerId> {
        call.sim.player_ids().collect()
    }

    /// The player's name.
    #[lua("player.name")]
    fn name(call: &Call, player: PlayerId) -> LuaResult<Text> {
        Ok(Text::new(&call.sim.live_player(player)?.name))
    }

    /// A text that stands for the player across reconnects and matches. Taking a name does not give
    /// its key.
    #[lua("player.key")]
    fn key(call: &Call, player: PlayerId) -> LuaResult<Text> {
        Ok(Text::new(&call.sim.live_player(player)?.key))
    }

    /// Whether the runtime drives the player.
    #[lua("player.isBot")]
    fn is_bot(call: &Call, player: PlayerId) -> LuaResult<bool> {
        Ok(call.sim.live_player(player)?.is_bot)
    }

    /// The player's team.
    #[lua("player.team")]
    fn team(call: &Call, player: PlayerId) -> LuaResult<Option<Text>> {
        Ok(call.sim.live_player(player)?.team.as_deref().map(Text::new))
    }

    /// The player's character. A spectator has none.
    #[lua("player.character")]
    fn character(call: &Call, player: PlayerId) -> LuaResult<Option<CharacterId>> {
        Ok(call.sim.live_player(player)?.character)
    }

    /// The vehicle that the player sits in.
    #[lua("player.vehicle")]
    fn vehicle(call: &Call, player: PlayerId) -> LuaResult<Option<VehicleId>> {
        let Some(character) = call.sim.live_player(player)?.character else {
            return Ok(None);
        };
        Ok(call
            .sim
            .live_character(character)?
            .seat
            .map(|(vehicle, _)| vehicle))
    }

    /// The inventory of the player's character.
    #[lua("player.inventory")]
    fn inventory(call: &Call, player: PlayerId) -> LuaResult<Option<InventoryId>> {
        Ok(call
            .sim
            .live_player(player)?
            .character
            .map(|character| InventoryId(character.0)))
    }

    /// The weapon that the action key would swap to.
    #[lua("player.swapPrompt")]
    fn swap_prompt(call: &Call, player: PlayerId) -> LuaResult<Option<Text>> {
        let Some(character) = call.sim.live_player(player)?.character else {
            return Ok(None);
        };
        let equipment = call.sim.live_component::<Equipment>(character)?;
        Ok(equipment.swap_prompt.as_deref().map(Text::new))
    }

    /// How many checkpoints the player has passed.
    #[lua("player.checkpoints")]
    fn checkpoints(call: &Call, player: PlayerId) -> LuaResult<u32> {
        Ok(call.sim.live_player(player)?.checkpoints)
    }

    /// The id of the checkpoint that counts now. It is nil after the route's end.
    #[lua("player.nextCheckpointId")]
    fn next_checkpoint_id(call: &Call, player: PlayerId) -> LuaResult<Option<Text>> {
        call.sim.live_player(player)?;
        Ok(call.sim.next_checkpoint_id(player).map(|id| Text::new(id)))
    }

    /// Gives the player a new character. The old one is removed, with the vehicle that came with
    /// it. The player's team and progress stay. It fails for a player who is leaving.
    ///
    /// ```lua
    /// player:spawn { spawnPointId = "pole", vehicleId = "sedan" }
    /// ```
    #[lua("player:spawn", fuel = 2_000)]
    fn spawn(call: &mut Call, player: PlayerId, options: Option<SpawnOptions>) -> LuaResult {
        let Some(options) = options else {
            return call.command(Command::Spawn {
                player,
                place: Place::Anywhere,
                rotation: None,
                vehicle_id: None,
            });
        };
        let place = match (options.spawn_point_id, options.position) {
            (Some(_), Some(_)) => {
                return Err("expected `spawnPointId` or `position`, and not both".into());
            }
            (Some(id), None) => Place::SpawnPoint(id),
            (None, Some(position)) => Place::Ground(position),
            (None, None) => Place::Anywhere,
        };
        let vehicle_id = options.vehicle_id.map(|id| id.0);
        call.command(Command::Spawn {
            player,
            place,
            rotation: options.rotation,
            vehicle_id,
        })
    }

    /// Removes the player's character, and the vehicle that came with it.
    #[lua("player:spectate", fuel = 500)]
    fn spectate(call: &mut Call, player: PlayerId) -> LuaResult {
        call.command(Command::Spectate(player))
    }

    /// Puts the player in a team, or in none.
    #[lua("player:setTeam")]
    fn set_team(call: &mut Call, player: PlayerId, team: Option<Name>) -> LuaResult {
        call.command(Command::SetTeam(player, team))
    }

    /// Freezes the player, or lets it go. A frozen player can aim, and nothing else.
    #[lua("player:setFrozen")]
    fn set_frozen(call: &mut Call, player: PlayerId, frozen: bool) -> LuaResult {
        call.command(Command::FreezePlayer(player, frozen))
    }

    /// Chooses the checkpoint that counts next for the player. A `count` replaces
    /// `player.checkpoints`.
    #[lua("player:setNextCheckpoint")]
    fn set_next_checkpoint(
        call: &mut Call,
        player: PlayerId,
        id: Option<Name>,
        count: Option<u32>,
    ) -> LuaResult {
        call.command(Command::SetNextCheckpoint {
            player,
            checkpoint_id: id,
            count,
        })
    }

    /// Shows the player a short message. It is cut after 1,000 bytes.
    #[lua("player:notify", fuel = 100)]
    fn notify(call: &mut Call, player: PlayerId, text: NoticeText) -> LuaResult {
        call.check_in_play()?;
        call.sim.live_player(player)?;
        call.scripts.hud.notify(player, text.0);
        Ok(())
    }

    /// Sends a bot to a position. Nil leaves the bot to itself. It fails for a player that is no
    /// bot.
    ///
    /// ```lua
    /// player:setGoal(Map.position("lever"), { use = true })
    /// ```
    #[lua("player:setGoal")]
    fn set_goal(
        call: &mut Call,
        player: PlayerId,
        position: Option<Vec3>,
        options: Option<GoalOptions>,
    ) -> LuaResult {
        if !call.sim.live_player(player)?.is_bot {
            return Err("only a bot takes a goal".into());
        }
        let uses = options.and_then(|options| options.uses).unwrap_or(false);
        call.command(Command::SetGoal(
            player,
            position.map(|position| Goal { position, uses }),
        ))
    }
);

//! What scripts can read and do in this game.

use modloom_host::Name;
use modloom_host::lua::{Call, LuaResult, lua_api};
use modloom_host::world::{Command, PlayerId};

use crate::{Plant, Sow, bed};

lua_api!(
    /// Returns how far the plant of a bed has grown, from 0 to 1.
    #[lua("Garden.growth")]
    fn growth(call: &Call, bed_id: &str) -> LuaResult<f64> {
        let bed = bed::find(call.world(), bed_id)?;
        let plant = call.world().entities().get::<Plant>(bed);
        Ok(plant.map_or(0.0, |plant| plant.growth))
    }

    /// Replaces the plant of a bed with a seed.
    #[lua("Garden.sow", fuel = 50)]
    fn sow(call: &mut Call, bed_id: Name, crop: Name) -> LuaResult {
        call.command(Command::custom(Sow { bed_id, crop }))
    }

    /// How many coins the player has earned.
    #[lua("player.coins")]
    fn coins(call: &Call, player: PlayerId) -> LuaResult<u32> {
        call.world().live_player(player)?;
        Ok(bed::coins_of(call.world(), player))
    }
);

//! `Game` and `Gametype`

use indexmap::IndexSet;
use modloom_content::{SpawnRules, unknown};
use modloom_sim::{Command, Tick};

use super::texts::Text;
use super::{Call, Json, LuaResult};
use crate::raw::meter;
use crate::{NextMatch, RotationEntry, Value, lua_api};

/// The fuel for looking at one map, one mod or one vehicle.
const FUEL_PER_ENTRY: usize = 50;

lua_api!(
    /// Returns the id of the gametype.
    #[lua("Gametype.id")]
    fn gametype_id(call: &mut Call) -> Text {
        call.note_content_read();
        Text::new(&call.scripts.program.gametype_id)
    }

    /// Returns all the [layers](arena.md#spawn-rules) of the spawn rules, merged.
    #[lua("Gametype.getItemSpawnRules", fuel = 500)]
    fn get_item_spawn_rules(call: &mut Call) -> Json<SpawnRules> {
        call.note_content_read();
        if call.scripts.declaring.is_some() {
            return Json::new(call.sim.spawn_rules_over(&call.scripts.rules()));
        }
        Json::new(call.sim.spawn_rules().clone())
    }

    /// Changes some of the spawn rules. What a top level sets is replaced at a reload, and what a
    /// handler sets stays.
    ///
    /// ```lua
    /// Gametype.setItemSpawnRules { respawn = { weapon = 5 } }
    /// ```
    #[lua("Gametype.setItemSpawnRules", fuel = 1_000)]
    fn set_item_spawn_rules(call: &mut Call, patch: Json<SpawnRules>) -> LuaResult {
        let patch = patch.value;
        patch.check(&call.scripts.program.content.definitions)?;
        call.note_content_read();
        let Some(declaring) = &mut call.scripts.declaring else {
            return call.command(Command::PatchSpawnRules(patch));
        };
        let declared = &mut declaring.top_level.spawn_rules;
        *declared = std::mem::take(declared).under(&patch);
        Ok(())
    }

    /// Returns the ticks since the match began.
    #[lua("Game.tick")]
    fn tick(call: &Call) -> Tick {
        call.sim.tick()
    }

    /// Returns the seconds since the match began.
    #[lua("Game.time")]
    fn time(call: &Call) -> f64 {
        call.sim.tick().0 as f64 / f64::from(call.sim.tick_rate())
    }

    /// Returns the ticks in a second.
    #[lua("Game.tickRate")]
    fn tick_rate(call: &mut Call) -> u32 {
        call.note_content_read();
        call.scripts.program.gametype.tick_rate
    }

    /// Returns the number of the round, from 1.
    #[lua("Game.round")]
    fn round(call: &Call) -> u32 {
        call.sim.round()
    }

    /// Begins the next round. That brings back the pickups that are due, fills containers, and
    /// clears drops and projectiles.
    #[lua("Game.nextRound")]
    fn next_round(call: &mut Call) -> LuaResult {
        call.command(Command::NextRound)
    }

    /// Sets whether the game is live, which is the default. Pickups and checkpoints count only
    /// while it is.
    #[lua("Game.setLive")]
    fn set_live(call: &mut Call, live: bool) -> LuaResult {
        call.command(Command::SetLive(live))
    }

    /// Sets whether vehicles collide with each other.
    #[lua("Game.setVehicleCollisions")]
    fn set_vehicle_collisions(call: &mut Call, collisions: bool) -> LuaResult {
        meter::charge(FUEL_PER_ENTRY * call.sim.vehicles().len());
        call.command(Command::SetVehicleCollisions(collisions))
    }

    /// Ends the match with a result, which is plain data. Only the first call counts. `modloom run`
    /// prints `result.standings` as a table.
    ///
    /// ```lua
    /// Game.finish { standings = { { name = player.name, coins = 10 } } }
    /// ```
    #[lua("Game.finish")]
    fn finish(call: &mut Call, result: Value) -> LuaResult {
        call.check_in_play()?;
        meter::prepay(result.bytes() / 4)?;
        call.scripts.finish(result, Some(call.vm));
        Ok(())
    }

    /// Lists the ids of all maps. On a dedicated server, it lists those of the room's rotation.
    #[lua("Game.maps")]
    fn maps(call: &Call) -> Vec<String> {
        let maps: IndexSet<String> = rotation(call).into_iter().map(|entry| entry.map).collect();
        maps.into_iter().collect()
    }

    /// Chooses the map that a server loads after this match. If that map fails to load, the server
    /// goes on as if it had not been chosen.
    #[lua("Game.setNextMap")]
    fn set_next_map(call: &mut Call, id: &str) -> LuaResult {
        call.check_in_play()?;
        let packages = &call.scripts.program.content.packages;
        meter::charge(FUEL_PER_ENTRY * packages.iter().count());
        packages.find_map(id).map_err(|error| error.summary())?;
        call.scripts.next_match = Some(NextMatch {
            map: id.into(),
            title: None,
        });
        Ok(())
    }

    /// Lists what the room plays in turn. Outside a dedicated server, each map is an entry.
    #[lua("Game.rotation")]
    fn rotation(call: &Call) -> Vec<RotationEntry> {
        let entries = call
            .scripts
            .rotation
            .clone()
            .unwrap_or_else(|| every_map(call));
        meter::charge(1_000 + FUEL_PER_ENTRY * entries.len());
        entries
    }

    /// Chooses the entry of the rotation that is played after this match, by its title.
    #[lua("Game.setNextMatch")]
    fn set_next_match(call: &mut Call, title: String) -> LuaResult {
        call.check_in_play()?;
        let entries = rotation(call);
        let Some(entry) = entries.iter().find(|entry| entry.title == title) else {
            return Err(unknown("match", &title, entries.iter().map(|entry| &entry.title)).into());
        };
        call.scripts.next_match = Some(NextMatch {
            map: entry.map.clone(),
            title: Some(title),
        });
        Ok(())
    }
);

/// Returns a rotation with one entry for each map.
fn every_map(call: &Call) -> Vec<RotationEntry> {
    let program = &call.scripts.program;
    let mut entries = Vec::new();
    for map in program.content.packages.map_ids() {
        entries.push(RotationEntry {
            is_current: map == program.map_id,
            title: map.clone(),
            gametype: None,
            map,
        });
    }
    entries
}

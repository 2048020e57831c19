//! Going back in a playtest, and the loop that plays one stretch again after every save.

use modloom_host::world::Tick;
use modloom_host::{Diagnostics, Notice, Timeline, Vec3};

use super::room::Room;
use crate::protocol::{Paths, TimelineReport};

/// The length of a loop that is started at the end of the timeline.
const DEFAULT_LOOP_SECONDS: u64 = 10;

#[derive(Default)]
pub(super) struct Rewinding {
    /// Whether a rewind may have left clients without players, or players without clients.
    needs_player_sync: bool,
    active_loop: Option<TickRange>,
    last_rewind: Option<Rewind>,
}

/// A range of ticks that includes both of its ends.
#[derive(Clone, Copy)]
struct TickRange {
    first: Tick,
    last: Tick,
}

/// The ticks that a rewind has undone, and the path that each human player had taken in them.
struct Rewind {
    ticks: TickRange,
    old_paths: Vec<Vec<Vec3>>,
}

impl Rewinding {
    pub fn is_looping(&self) -> bool {
        self.active_loop.is_some()
    }
}

impl<R: FnMut(Notice)> Room<R> {
    pub(super) fn timeline(&mut self) -> TimelineReport {
        let Some(game) = self.session.game() else {
            return TimelineReport::default();
        };
        let Timeline {
            keyframes,
            end,
            marks,
            shortfall,
            ..
        } = game.timeline();
        let mut paths = None;
        if let Some(rewind) = &self.rewinding.last_rewind {
            let until = game.world().tick().min(rewind.ticks.last);
            paths = Some(Paths {
                old: rewind.old_paths.clone(),
                new: game.paths(rewind.ticks.first..=until),
            });
        }
        let active_loop = self.rewinding.active_loop;
        TimelineReport {
            keyframes,
            end,
            marks,
            r#loop: active_loop.map(|ticks| (ticks.first, ticks.last)),
            shortfall,
            paths,
        }
    }

    /// Ends the loop, goes back to a keyframe, and pauses there.
    pub(super) fn rewind(&mut self, tick: Tick) -> Result<(), Diagnostics> {
        self.stop_loop();
        self.rewind_and_pause(tick, Tick(u64::MAX))?;
        Ok(())
    }

    /// Goes back to the keyframe for `tick`, pauses, and returns the keyframe's tick. The players'
    /// old paths are kept as far as `paths_until`, so that the designer can compare them.
    fn rewind_and_pause(&mut self, tick: Tick, paths_until: Tick) -> Result<Tick, Diagnostics> {
        let Some(game) = self.session.game() else {
            return Ok(tick);
        };
        let first = game.rewind(tick)?;
        let last = paths_until.min(game.timeline_end());
        self.rewinding.last_rewind = Some(Rewind {
            ticks: TickRange { first, last },
            old_paths: game.paths(first..=last),
        });
        self.rewinding.needs_player_sync = true;
        self.session.paused = true;
        Ok(first)
    }

    /// Continues after a rewind. With `rerun` it plays the recorded inputs. Otherwise the players
    /// take control, and the loop ends.
    pub(super) fn resume(&mut self, rerun: bool) {
        if let Some(game) = self.session.game() {
            game.rerun(rerun);
        }
        if !rerun {
            self.stop_loop();
        }
        self.session.paused = false;
    }

    /// Loops from the current tick to `until`, or else to the end of the timeline. If the match is
    /// already at that end, it loops over the last seconds. The client's view of the timeline is
    /// always a little old, so both ends are worked out here.
    pub(super) fn start_loop(&mut self, until: Option<Tick>) -> Result<(), String> {
        let Some(game) = self.session.game() else {
            return Ok(());
        };
        let now = game.world().tick();
        let end = game.timeline_end();
        let last = match until {
            Some(until) if until > now => until.min(end),
            Some(_) | None => end,
        };
        let first = if now < last {
            now
        } else {
            let length = DEFAULT_LOOP_SECONDS * u64::from(game.world().tick_rate());
            Tick(last.0.saturating_sub(length))
        };
        if first >= last {
            return Err("there is nothing to loop yet".into());
        }
        self.rewinding.active_loop = Some(TickRange { first, last });
        self.restart_loop().map_err(|faults| faults.summary())
    }

    pub(super) fn stop_loop(&mut self) {
        self.rewinding.active_loop = None;
    }

    /// Plays the loop from its beginning, if there is a loop.
    pub(super) fn restart_loop(&mut self) -> Result<(), Diagnostics> {
        if let Some(TickRange { first, last }) = self.rewinding.active_loop {
            let keyframe = self.rewind_and_pause(first, last)?;
            self.rewinding.active_loop = Some(TickRange {
                first: keyframe,
                last,
            });
            self.resume(true);
        }
        Ok(())
    }

    /// Pauses at the last tick of the loop, and ends the loop if play goes on from there.
    pub(super) fn update_loop(&mut self) {
        let Some(ticks) = self.rewinding.active_loop else {
            return;
        };
        let now = match self.session.game() {
            Some(game) => game.world().tick(),
            None => Tick::default(),
        };
        if now == ticks.last {
            self.session.paused = true;
        } else if now > ticks.last {
            self.stop_loop();
        }
    }

    /// Gives each client a player, and removes the human players that have no client. This waits
    /// until the recorded inputs have stopped playing.
    pub(super) fn sync_players_after_rewind(&mut self) {
        let Some(running) = &mut self.session.running else {
            return;
        };
        if self.rewinding.needs_player_sync && !running.game.is_rerunning() {
            self.rewinding.needs_player_sync = false;
            self.session.clients.sync_players(&mut running.game);
        }
    }
}

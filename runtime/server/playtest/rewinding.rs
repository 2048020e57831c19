//! Going back in a playtest, and the loop that plays one stretch again after every save.

use modloom_host::world::Tick;
use modloom_host::{Diagnostics, Notice, Timeline, Vec3};

use super::room::Room;
use crate::protocol::{Paths, TimelineReport};

/// How long a loop is that is started at the end of the timeline, in seconds.
const LAST_SECONDS: u64 = 10;

#[derive(Default)]
pub(super) struct Rewinding {
    /// Whether the match may have other players than its clients.
    is_unseated: bool,
    /// The first and the last tick of the loop.
    looped: Option<(Tick, Tick)>,
    /// The stretch that was gone back over, and the way that people had gone in it.
    before: Option<(Tick, Tick, Vec<Vec<Vec3>>)>,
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
        let paths = self.rewinding.before.as_ref().map(|(from, to, old)| {
            let until = game.world().tick().min(*to);
            Paths {
                old: old.clone(),
                new: game.paths(*from..=until),
            }
        });
        TimelineReport {
            keyframes,
            end,
            marks,
            r#loop: self.rewinding.looped,
            shortfall,
            paths,
        }
    }

    /// Goes to a keyframe and waits there.
    pub(super) fn rewind(&mut self, tick: Tick) -> Result<(), Diagnostics> {
        self.rewinding.looped = None;
        self.go_back(tick, Tick(u64::MAX)).map(drop)
    }

    fn go_back(&mut self, tick: Tick, until: Tick) -> Result<Tick, Diagnostics> {
        let Some(game) = self.session.game() else {
            return Ok(tick);
        };
        let (from, until) = (game.rewind(tick)?, until.min(game.timeline_end()));
        self.rewinding.before = Some((from, until, game.paths(from..=until)));
        (self.rewinding.is_unseated, self.session.paused) = (true, true);
        Ok(from)
    }

    /// Goes on after a rewind, with the recorded inputs or with the players' own.
    pub(super) fn resume(&mut self, rerun: bool) {
        self.session
            .game()
            .into_iter()
            .for_each(|game| game.rerun(rerun));
        self.rewinding.looped.take_if(|_| !rerun);
        self.session.paused = false;
    }

    /// Loops from the present to `until`, or else to the end of the timeline. At that end it takes
    /// the last seconds. The client's view of the timeline is always a little old, so both ends are
    /// worked out here.
    pub(super) fn start_loop(&mut self, until: Option<Tick>) -> Result<(), String> {
        let Some(game) = self.session.game() else {
            return Ok(());
        };
        let now = game.world().tick();
        let end = game.timeline_end();
        let to = until
            .filter(|&until| until > now)
            .map_or(end, |until| until.min(end));
        let last_seconds =
            Tick(to.0.saturating_sub(LAST_SECONDS * u64::from(game.world().tick_rate())));
        let from = if now < to { now } else { last_seconds };
        if from >= to {
            return Err("there is nothing to loop yet".into());
        }
        self.rewinding.looped = Some((from, to));
        self.run_loop().map_err(|faults| faults.summary())
    }

    pub(super) fn stop_loop(&mut self) {
        self.rewinding.looped = None;
    }

    /// Starts the loop from its beginning, if there is one.
    pub(super) fn run_loop(&mut self) -> Result<(), Diagnostics> {
        if let Some((from, to)) = self.rewinding.looped {
            self.rewinding.looped = Some((self.go_back(from, to)?, to));
            self.resume(true);
        }
        Ok(())
    }

    /// Pauses at the end of the loop, and ends the loop if play goes on from there. Says whether
    /// there is one.
    pub(super) fn follow_loop(&mut self) -> bool {
        let now = self
            .session
            .game()
            .map(|game| game.world().tick())
            .unwrap_or_default();
        self.rewinding.looped.take_if(|(_, to)| now > *to);
        self.session.paused |= self.rewinding.looped.is_some_and(|(_, to)| now == to);
        self.rewinding.looped.is_some()
    }

    /// Once people play for themselves again, each client must have a player, and each person a
    /// client.
    pub(super) fn seat_the_rewound(&mut self) {
        if let Some(running) = self
            .session
            .running
            .as_mut()
            .filter(|running| !running.game.is_rerunning())
            && std::mem::take(&mut self.rewinding.is_unseated)
        {
            self.session.clients.seat_again(&mut running.game);
        }
    }
}

//! Running a recording again: by itself to verify it, or its inputs alone on today's mods.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::format::{Simulated, unpack};
use super::{Recording, mesh_key};
use crate::{Match, Setup};
use modloom_content::{Diagnostic, Diagnostics, ObjectShape};
use modloom_mods::Library;
use modloom_script::Logged;
use modloom_sim::{RequestLog, SIMULATION_VERSION, Sim, Tick, TickLog};

/// How many runs must agree with each other before a difference is blamed on a change.
const RUNS_BEFORE_BLAME: usize = 10;

/// Where a rerun first departs from a recording.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The tick of the first event that differs. If none does, the tick at which something is first
    /// elsewhere.
    pub tick: Tick,
    /// That event in the recording, unless the rerun has one more.
    pub recorded: Option<Value>,
    /// That event in the rerun, unless the recording has one more.
    pub found: Option<Value>,
    /// The first tick so far at which a vehicle or a character is not where it was.
    pub moved: Option<Tick>,
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.recorded.is_none() && self.found.is_none() {
            return write!(
                out,
                "every event is the same, but from tick {} things move differently",
                self.tick.0
            );
        }
        let recorded = describe(self.recorded.as_ref());
        let found = describe(self.found.as_ref());
        write!(
            out,
            "the first event that differs is at tick {}\n  recorded: {recorded}\n  now:      {found}",
            self.tick.0
        )?;
        if let Some(tick) = self.moved {
            write!(out, "\nthings move differently from tick {}", tick.0)?;
        }
        Ok(())
    }
}

/// Loading and reloading are no part of what a mod does in play.
fn is_compared(event: &Value) -> bool {
    !["mod:started", "mod:reloaded", "mod:reload_failed"]
        .iter()
        .any(|name| event["name"] == *name)
}

impl Recording {
    fn stretches<L: DeserializeOwned>(
        &self,
    ) -> impl Iterator<Item = Result<Simulated<L>, Diagnostic>> {
        self.contents.simulated.iter().map(|(last, packed)| {
            unpack(packed).map_err(|cause| {
                Diagnostic::error(format!(
                    "cannot read the simulation track up to tick {}: {cause}",
                    last.0
                ))
            })
        })
    }

    /// Simulates the match again without any mod or Lua, checks every tick, and returns the world's
    /// last hash.
    pub fn verify(&self) -> Result<u64, Diagnostic> {
        self.verify_with(&Setup::new(""))
    }

    /// The same for a game with parts of its own. Of the `setup`, only its [plugins](Setup::plugin)
    /// count.
    pub fn verify_with(&self, setup: &Setup) -> Result<u64, Diagnostic> {
        let modloom = &self.head.modloom;
        let simulation = self.head.simulation;
        if simulation != SIMULATION_VERSION {
            let message = format!(
                "it was recorded with version {simulation} of the simulation, \
                 and this Modloom has version {SIMULATION_VERSION}"
            );
            return Err(Diagnostic::error(message)
                .with_help(format!("it still plays; verify it with Modloom {modloom}")));
        }
        if let Some(missing) = self
            .head
            .registered
            .iter()
            .find(|name| !setup.registry.names().contains(&name.as_str()))
        {
            let message =
                format!("it was recorded by a program that has `{missing}`, which this one lacks");
            return Err(
                Diagnostic::error(message).with_help("it still plays; verify it with that program")
            );
        }
        if let Some(damage) = &self.damage {
            return Err(Diagnostic::error(damage)
                .with_help(format!("it still plays up to tick {}", self.end().0)));
        }
        // The level comes from the file, and has not passed the checks that a mod's content must.
        catch_unwind(AssertUnwindSafe(|| self.simulate(setup))).unwrap_or_else(|_| {
            Err(Diagnostic::error(
                "its simulation track holds a world that cannot exist",
            ))
        })
    }

    fn simulate(&self, setup: &Setup) -> Result<u64, Diagnostic> {
        let mut sim = Sim::new(setup.registry.clone(), self.head.seed);
        let departs = |how, sim: &Sim| {
            Diagnostic::error(format!(
                "the simulation departs from it {how} tick {}",
                sim.tick().0
            ))
        };
        for stretch in self.stretches() {
            let Simulated { ticks, hash } = stretch?;
            for (mut log, digest) in ticks {
                self.restore_meshes(&mut log)?;
                log.replay(&mut sim, |_| {});
                if sim.motion_digest() != digest {
                    return Err(departs("at", &sim));
                }
            }
            if hash.is_some_and(|hash| hash != sim.hash()) {
                return Err(departs("in the second before", &sim));
            }
        }
        Ok(sim.hash())
    }

    /// Gives the meshes of a log their triangles, which the file holds only once.
    fn restore_meshes(&self, log: &mut TickLog) -> Result<(), Diagnostic> {
        for descriptor in log.descriptors() {
            if let Some(solid) = &mut Arc::make_mut(descriptor).solid
                && let ObjectShape::Mesh(mesh) = &mut solid.shape
            {
                let whole = self.contents.meshes.get(&mesh_key(mesh)).cloned();
                *mesh = whole.ok_or_else(|| {
                    Diagnostic::error(format!("it lacks the mesh {}", mesh.asset))
                })?;
            }
        }
        Ok(())
    }

    /// Returns the setup of a match like the recorded one: its map, gametype, seed, and the
    /// operator's settings.
    pub fn setup(&self) -> Setup {
        let head = &self.head;
        let setup = Setup::new(&head.map)
            .seed(head.seed)
            .item_spawn_rules(&head.spawn_rules);
        Setup {
            gametype: Some(head.gametype.clone()),
            settings: head.settings.clone(),
            ..setup
        }
    }

    /// Gives the recorded inputs and typed commands, those of bots too, to a new match, and finds
    /// where that first differs.
    ///
    /// It fails if two runs of today's mods differ from each other, since a difference then says
    /// nothing about them.
    pub fn against(
        &self,
        setup: Setup,
        library: &mut Library,
    ) -> Result<Option<Difference>, Diagnostics> {
        let setup = Setup {
            storage: setup.storage.clone(),
            ..setup.for_trial()
        };
        let difference = self.compare(&setup, library, 2)?;
        if difference.is_some() {
            // Two runs may have agreed by chance, as with a table of two keys.
            self.compare(&setup, library, RUNS_BEFORE_BLAME)?;
        }
        Ok(difference)
    }

    /// Runs several matches side by side, so that their tables lie at different addresses, up to
    /// the first difference.
    fn compare(
        &self,
        setup: &Setup,
        library: &mut Library,
        runs: usize,
    ) -> Result<Option<Difference>, Diagnostics> {
        let program = setup.start(library)?.program().clone();
        let mut games = Vec::new();
        for _ in 0..runs {
            let mut game = Match::new(setup, program.clone());
            // The events are compared as a recording would have them.
            game.scripts.journal.to_record = Some(Vec::new());
            game.load()?;
            game.begin();
            games.push(game);
        }
        let mut events = self.events().peekable();
        let mut moved = None;
        for stretch in self.stretches::<RequestLog>() {
            for (log, digest) in stretch?.ticks {
                let tick = log.tick;
                let found = Outcome::of_tick(&mut games[0], &log);
                for game in &mut games[1..] {
                    let again = Outcome::of_tick(game, &log);
                    if again != found {
                        return Err(disagreement(tick, &found, &again).into());
                    }
                }
                if found.digest != digest {
                    moved = moved.or(Some(tick));
                }
                let recorded =
                    std::iter::from_fn(|| events.next_if(|(recorded_at, _)| *recorded_at <= tick));
                let recorded =
                    recorded.map(|(_, text)| serde_json::from_str(text).unwrap_or_default());
                let recorded: Vec<Value> = recorded.filter(is_compared).collect();
                if let Some((recorded, found)) = first_difference(&recorded, &found.events) {
                    return Ok(Some(Difference {
                        tick,
                        recorded,
                        found,
                        moved,
                    }));
                }
            }
        }
        Ok(moved.map(|tick| Difference {
            tick,
            recorded: None,
            found: None,
            moved,
        }))
    }
}

/// What one tick of a rerun came to.
#[derive(PartialEq)]
struct Outcome {
    events: Vec<Value>,
    digest: u32,
}

impl Outcome {
    fn of_tick(game: &mut Match, log: &RequestLog) -> Self {
        for request in log.requests() {
            game.repeat(request.clone());
        }
        game.step();
        let events = game
            .scripts
            .journal
            .to_record
            .replace(Vec::new())
            .unwrap_or_default();
        let events = events
            .iter()
            .map(Logged::to_json)
            .filter(is_compared)
            .collect();
        Self {
            events,
            digest: game.sim.motion_digest(),
        }
    }
}

/// Returns the first two events that differ. The shorter list has none there.
fn first_difference(a: &[Value], b: &[Value]) -> Option<(Option<Value>, Option<Value>)> {
    let index = (0..a.len().max(b.len())).find(|&index| a.get(index) != b.get(index))?;
    Some((a.get(index).cloned(), b.get(index).cloned()))
}

fn describe(event: Option<&Value>) -> String {
    event.map_or("no event".into(), Value::to_string)
}

fn disagreement(tick: Tick, first: &Outcome, second: &Outcome) -> Diagnostic {
    let how = match first_difference(&first.events, &second.events) {
        Some((a, b)) => format!(
            "one has {}, and the other {}",
            describe(a.as_ref()),
            describe(b.as_ref())
        ),
        None => "things move differently".into(),
    };
    let message = format!(
        "the mods disagree with themselves: two runs of the same inputs differ at tick {}, where {how}",
        tick.0
    );
    Diagnostic::error(message).with_help(
        "look for a loop over a table whose keys are tables or functions, since its order differs in each run; \
         key it by ids or handles, or use a list",
    )
}

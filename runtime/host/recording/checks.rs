//! Running a recording again: by itself to verify it, or its inputs alone on today's mods.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde_json::Value;

use super::format::{Simulated, unpack};
use super::{Recording, mesh_key};
use crate::content::{Diagnostic, Diagnostics, ObjectShape};
use crate::host::Setup;
use crate::mods::Library;
use crate::sim::{SIMULATION_VERSION, Sim, Tick};

/// Where a rerun first departs from a recording.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The tick of the first event that differs. If none does, the tick at which something is first elsewhere.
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
            return write!(out, "every event is the same, but from tick {} things move differently", self.tick.0);
        }
        let [recorded, found] =
            [&self.recorded, &self.found].map(|it| it.as_ref().map_or("no event".into(), Value::to_string));
        write!(
            out,
            "the first event that differs is at tick {}\n  recorded: {recorded}\n  now:      {found}",
            self.tick.0
        )?;
        self.moved.map_or(Ok(()), |tick| write!(out, "\nthings move differently from tick {}", tick.0))
    }
}

/// Loading and reloading are no part of what a mod does in play.
fn is_compared(event: &Value) -> bool {
    !["mod:started", "mod:reloaded", "mod:reload_failed"].iter().any(|name| event["name"] == *name)
}

impl Recording {
    fn stretches(&self) -> impl Iterator<Item = Result<Simulated, Diagnostic>> {
        self.simulated.iter().map(|(last, packed)| {
            unpack(packed).map_err(|cause| {
                Diagnostic::error(format!("cannot read the simulation track up to tick {}: {cause}", last.0))
            })
        })
    }

    /// Simulates it again without any mod or Lua, checks every tick, and gives the world's last hash.
    pub fn verify(&self) -> Result<u64, Diagnostic> {
        let (modloom, simulation) = (&self.head.modloom, self.head.simulation);
        if simulation != SIMULATION_VERSION {
            let message = format!(
                "it was recorded with version {simulation} of the simulation, and this Modloom has version {SIMULATION_VERSION}"
            );
            return Err(
                Diagnostic::error(message).with_help(format!("it still plays; verify it with Modloom {modloom}"))
            );
        }
        // The level comes from the file, and has not passed the checks that a mod's content must.
        catch_unwind(AssertUnwindSafe(|| self.simulate()))
            .unwrap_or_else(|_| Err(Diagnostic::error("its simulation track holds a world that cannot exist")))
    }

    fn simulate(&self) -> Result<u64, Diagnostic> {
        let mut sim = Sim::new(self.head.seed);
        let departs =
            |how, sim: &Sim| Diagnostic::error(format!("the simulation departs from it {how} tick {}", sim.tick().0));
        for stretch in self.stretches() {
            let Simulated { ticks, hash } = stretch?;
            for (mut log, digest) in ticks {
                for shape in log.descriptors().filter_map(|descriptor| Arc::make_mut(descriptor).shape_mut()) {
                    if let ObjectShape::Mesh(mesh) = shape {
                        let whole = self.meshes.get(&mesh_key(mesh)).cloned();
                        *mesh = whole.ok_or_else(|| Diagnostic::error(format!("it lacks the mesh {}", mesh.asset)))?;
                    }
                }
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

    /// A match like the recorded one: its map, gametype, seed, and the operator's settings.
    pub fn setup(&self) -> Setup {
        let head = &self.head;
        let setup = Setup::new(&head.map).gametype(&head.gametype).seed(head.seed).item_spawn_rules(&head.spawn_rules);
        Setup { settings: head.settings.clone(), ..setup }
    }

    /// Gives its inputs and typed commands, those of bots too, to a new match, and finds where that first differs.
    pub fn against(&self, setup: Setup, library: &mut Library) -> Result<Option<Difference>, Diagnostics> {
        let mut game = setup.log_events().start(library)?;
        let (mut events, mut moved) = (self.events().peekable(), None);
        for stretch in self.stretches() {
            for (log, digest) in stretch?.ticks {
                log.requests().for_each(|request| game.grant(request.clone()));
                game.step();
                let tick = log.tick();
                moved = moved.or((game.sim.motion_digest() != digest).then_some(tick));
                let then = std::iter::from_fn(|| events.next_if(|(own, _)| *own <= tick));
                let mut then = then.map(|(_, text)| serde_json::from_str(text).unwrap_or_default()).filter(is_compared);
                let now = game.take_events();
                let mut now = now.iter().map(|event| event.to_json()).filter(is_compared);
                let mut pairs =
                    std::iter::repeat_with(|| (then.next(), now.next())).take_while(|it| *it != (None, None));
                if let Some((recorded, found)) = pairs.find(|(recorded, found)| recorded != found) {
                    return Ok(Some(Difference { tick, recorded, found, moved }));
                }
            }
        }
        Ok(moved.map(|tick| Difference { tick, recorded: None, found: None, moved }))
    }
}

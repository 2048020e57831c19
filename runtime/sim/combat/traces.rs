//! The shots and explosions of the last moments, which the world keeps for renderers.

use std::collections::VecDeque;

use modloom_content::Name;
use rapier3d::glamx::Vec3;
use serde::Serialize;

use crate::{CharacterId, Sim, Tick};

/// How long a trace is kept, in seconds.
const LIFETIME: f64 = 0.15;
/// How many traces are kept. The oldest goes early.
const MOST_TRACES: usize = 256;

/// A shot or an explosion of the last moments.
#[derive(Clone, Debug)]
pub struct Trace {
    /// A number that tells this trace from the others, so that a renderer draws it once.
    pub serial: u32,
    /// The weapon's id, or `explosion` for that of a script.
    pub weapon: Name,
    /// Who fired. A script's explosion has no shooter.
    pub shooter: Option<CharacterId>,
    /// Where the shot began. A weapon's explosion has no start, and that of a script starts at its
    /// edge.
    pub from: Option<Vec3>,
    /// Where the shot ended, or the centre of the explosion.
    pub to: Vec3,
    until: Tick,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Traces {
    #[serde(skip)]
    recent: VecDeque<Trace>,
    last_serial: u32,
}

impl Traces {
    pub(super) fn remove_old(&mut self, tick: Tick) {
        self.recent.retain(|trace| tick < trace.until);
    }
}

impl Sim {
    /// The shots and explosions of the last moments, oldest first.
    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.traces.recent.iter()
    }

    pub(super) fn add_trace(
        &mut self,
        weapon: &Name,
        shooter: Option<CharacterId>,
        from: Option<Vec3>,
        to: Vec3,
    ) {
        let until = self.after(LIFETIME);
        let Traces {
            recent,
            last_serial,
        } = &mut self.traces;
        if recent.len() == MOST_TRACES {
            recent.pop_front();
        }
        *last_serial = last_serial.wrapping_add(1);
        recent.push_back(Trace {
            serial: *last_serial,
            weapon: weapon.clone(),
            shooter,
            from,
            to,
            until,
        });
    }
}

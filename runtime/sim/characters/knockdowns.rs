//! Falling down and getting up, and what wears off with time.

use serde::{Deserialize, Serialize};

use super::{Activity, CharacterState, Equipment, Overheal};
use crate::{CharacterId, Entities, Event, Health, Rules, Sim, Tick, VehicleId};

/// Why a character is down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// `stunned`
    Stunned,
    /// `knocked_out`
    KnockedOut,
    /// `asleep`
    Asleep,
}

impl Status {
    /// Every status.
    pub const ALL: [Self; 3] = [Self::Stunned, Self::KnockedOut, Self::Asleep];

    /// The status's name in Lua.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stunned => "stunned",
            Self::KnockedOut => "knocked_out",
            Self::Asleep => "asleep",
        }
    }
}

impl CharacterState {
    /// Why the character is down, if there is a reason.
    pub fn status(&self) -> Option<Status> {
        if let Activity::Down { status, .. } = self.activity {
            status
        } else {
            None
        }
    }
}

/// Ends the powerups that are over, and wears down health that is over full.
pub(crate) fn wear_off(entities: &mut Entities, rules: &Rules, tick: Tick) {
    for equipment in entities.query_mut::<&mut Equipment>() {
        if !equipment.powerups.is_empty() {
            equipment.powerups.retain(|_, expiry| tick < *expiry);
        }
    }
    let mut back_to_full = Vec::new();
    for (character, Health(health), overheal) in
        entities.query_mut::<(&CharacterState, &mut Health, &mut Overheal)>()
    {
        if overheal.wears_at > tick {
            continue;
        }
        let body = &character.definition;
        *health = (*health - body.overheal_decay).max(body.health);
        overheal.wears_at = tick.after(rules.ticks(1.0));
        if *health <= body.health {
            back_to_full.push(character.id);
        }
    }
    for id in back_to_full {
        entities.remove::<Overheal>(id);
    }
}

/// Stands up the characters whose time on the ground is over.
pub(crate) fn end_knockdowns(sim: &mut Sim) {
    let has_rested = |character: &CharacterState| {
        let Activity::Down { until, .. } = character.activity else {
            return false;
        };
        until <= sim.tick
    };
    for id in sim.entities.ids_where(has_rested) {
        sim.stand_up(id);
    }
}

impl Sim {
    /// Knocks a character down, out of its seat if it has one. One that is down already stays so
    /// until the later end.
    ///
    /// `by` is the vehicle that throws the character down.
    pub(crate) fn knock_down(
        &mut self,
        id: CharacterId,
        seconds: f64,
        status: Option<Status>,
        by: Option<VehicleId>,
    ) {
        if !self.entities.is_alive(id) {
            return;
        }
        self.set_down(id);
        let character = &self.entities[id];
        let mut until = self.after(seconds);
        let mut status = status;
        let mut spared_by = by;
        if let Activity::Down {
            until: old_until,
            status: old_status,
            spared_by: old_vehicle,
        } = character.activity
        {
            until = until.max(old_until);
            status = status.or(old_status);
            spared_by = spared_by.or(old_vehicle);
        }
        self.emit(Event::CharacterKnockedDown {
            character: id,
            player: character.player,
            status,
        });
        self.lay_down(
            id,
            Activity::Down {
                until,
                status,
                spared_by,
            },
        );
    }

    fn lay_down(&mut self, id: CharacterId, down: Activity) {
        let character = &mut self.entities[id];
        character.activity = down;
        character.crouching = true;
        self.rebuild_character_body(id);
    }

    /// Makes a character that has just died drop its guns, lose its powerups and fall.
    pub(crate) fn die(&mut self, id: CharacterId) {
        self.drop_guns(id);
        self.entities.of_mut::<Equipment>(id).powerups.clear();
        // The knockdown is over at once, so a character that a script heals gets up in that tick.
        self.lay_down(
            id,
            Activity::Down {
                until: self.tick,
                status: None,
                spared_by: None,
            },
        );
    }

    /// Stands up a character that is down and alive.
    pub(super) fn stand_up(&mut self, id: CharacterId) {
        if !self.entities[id].is_down() || !self.entities.is_alive(id) {
            return;
        }
        self.entities[id].activity = Activity::Free;
        self.rebuild_character_body(id);
        self.emit(Event::CharacterStoodUp {
            character: id,
            player: self.entities[id].player,
        });
        if self.entities[id].update_crouch(&self.physics, self.rules.dt()) {
            self.rebuild_character_body(id);
        }
    }
}

//! Falling down and getting up, and what wears off with time.

use serde::{Deserialize, Serialize};

use super::{Activity, Character};
use crate::{CharacterId, Event, Sim, VehicleId};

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
    pub const ALL: [Self; 3] = [Self::Stunned, Self::KnockedOut, Self::Asleep];

    /// Its name in Lua.
    pub fn name(self) -> &'static str {
        ["stunned", "knocked_out", "asleep"][self as usize]
    }
}

impl Character {
    /// Why it is down, if there is a reason.
    pub fn status(&self) -> Option<Status> {
        if let Activity::Down { status, .. } = self.activity { status } else { None }
    }
}

impl Sim {
    /// Knocks a character down, out of its seat if it has one. One that is down already stays so until the later end.
    pub(crate) fn knock_down(&mut self, id: CharacterId, seconds: f64, status: Option<Status>, by: Option<VehicleId>) {
        if self.characters[id].health == 0.0 {
            return;
        }
        self.set_down(id);
        let (end, character) = (self.after(seconds), &self.characters[id]);
        let (until, status, spared_by) = match character.activity {
            Activity::Down { until, status: old, spared_by } => (until.max(end), status.or(old), by.or(spared_by)),
            _ => (end, status, by),
        };
        self.announce(Event::CharacterKnockedDown { character: id, player: character.player, status });
        self.lay_down(id, Activity::Down { until, status, spared_by });
    }

    fn lay_down(&mut self, id: CharacterId, down: Activity) {
        let character = &mut self.characters[id];
        (character.activity, character.crouching) = (down, true);
        character.embody(&mut self.physics);
    }

    /// What comes with death, besides the event.
    pub(crate) fn die(&mut self, id: CharacterId) {
        self.drop_guns(id);
        self.characters[id].powerups.clear();
        // One that a script heals gets up at once.
        self.lay_down(id, Activity::Down { until: self.tick, status: None, spared_by: None });
    }

    pub(super) fn stand_up(&mut self, id: CharacterId) {
        let character = &mut self.characters[id];
        if character.health > 0.0 && matches!(character.activity, Activity::Down { .. }) {
            character.activity = Activity::Free;
            character.embody(&mut self.physics);
            self.announce(Event::CharacterStoodUp { character: id, player: self.characters[id].player });
            self.follow_crouch(id);
        }
    }

    /// Ends the knockdowns and powerups that are over, and wears down health that is over full.
    pub(crate) fn recover(&mut self) {
        let (now, next_second, mut rested) = (self.tick, self.after(1.0), Vec::new());
        for character in self.characters.values_mut() {
            if !character.powerups.is_empty() {
                character.powerups.retain(|_, expiry| now < *expiry);
            }
            if character.wears_at.is_some_and(|tick| tick <= now) {
                let full = character.definition.health;
                character.health = (character.health - character.definition.overheal_decay).max(full);
                character.wears_at = (character.health > full).then_some(next_second);
            }
            rested.extend(
                matches!(character.activity, Activity::Down { until, .. } if until <= now).then_some(character.id),
            );
        }
        rested.into_iter().for_each(|id| self.stand_up(id));
    }
}

//! Players: who is in the match, what they press, and how far they have come.

use rapier3d::glamx::Vec3;
use serde::{Deserialize, Serialize};

use super::command::CommandError;
use super::{Button, Character, CharacterId, ElementIndex, Event, Input, PlayerId, Sim, Vehicle, VehicleId};
use crate::content::Name;

/// Where a script has sent a bot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    /// The place.
    pub position: Vec3,
    /// Whether it holds the action key there.
    pub uses: bool,
}

/// A person or a bot.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Player {
    /// Its id in this match.
    pub id: PlayerId,
    /// The name that it chose.
    pub name: Name,
    /// What stays the same across reconnects and matches.
    pub key: Name,
    /// Whether the runtime drives it.
    pub is_bot: bool,
    /// Its team, if it has one.
    pub team: Option<Name>,
    /// Its body. A spectator has none.
    pub character: Option<CharacterId>,
    /// How many checkpoints it has passed.
    pub checkpoints: u32,
    /// Whether it can only aim.
    pub frozen: bool,
    /// Where a script has sent this bot.
    pub goal: Option<Goal>,
    pub(crate) next_checkpoint: Option<ElementIndex>,
    pub(super) input: Input,
    /// Its input on the tick before.
    pub(super) previous_input: Input,
    /// The vehicle that it spawned with, which goes when it spawns again.
    pub(super) given_vehicle: Option<VehicleId>,
}

impl Player {
    /// Its input as the world heeds it.
    pub fn input(&self) -> Input {
        if self.frozen { self.input.aim_only() } else { self.input }
    }
}

impl Sim {
    /// The players, in the order in which they joined.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.players.values().filter(|player| !self.leaving.contains(&player.id))
    }

    /// One player, if it is still there.
    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.players.get(id)
    }

    /// The vehicle that a player sits in.
    pub fn vehicle_of(&self, player: PlayerId) -> Option<&Vehicle> {
        let (vehicle, _) = self.characters.get(self.players.get(player)?.character?)?.seat?;
        self.vehicles.get(vehicle)
    }

    /// The id of the checkpoint that a player must pass next.
    pub fn next_checkpoint_id(&self, player: PlayerId) -> Option<&Name> {
        Some(&self.elements.descriptor(self.players.get(player)?.next_checkpoint?).id)
    }

    /// Sets a player's input, which holds until it is replaced.
    pub fn set_input(&mut self, player: PlayerId, input: Input) -> Result<(), CommandError> {
        self.log_request(|| super::Request::Input(player, input));
        self.player_mut(player).map(|player| player.input = input)
    }

    /// The living character at the wheel of a vehicle that is not wrecked.
    pub(super) fn driving(&self, vehicle: &Vehicle) -> Option<&Character> {
        Some(&self.characters[vehicle.driver()?]).filter(|driver| driver.health > 0.0 && vehicle.health > 0.0)
    }

    /// The player for whom this vehicle's pickups and checkpoints count now.
    pub(super) fn racer(&self, vehicle: VehicleId) -> Option<PlayerId> {
        self.driving(self.vehicles.get(vehicle)?)?.player.filter(|_| self.live)
    }

    pub(super) fn join(&mut self, name: Name, key: Name, is_bot: bool) -> PlayerId {
        let next_checkpoint = self.elements.route().first().copied();
        let player = self.players.add(|id| Player {
            id,
            name,
            key,
            is_bot,
            team: None,
            character: None,
            checkpoints: 0,
            frozen: false,
            goal: None,
            next_checkpoint,
            input: Input::default(),
            previous_input: Input::default(),
            given_vehicle: None,
        });
        self.announce(Event::PlayerJoined { player });
        player
    }

    pub(super) fn leave(&mut self, player: PlayerId) {
        self.leaving.push(player);
        self.announce(Event::PlayerLeft { player });
    }

    pub(super) fn remove_player(&mut self, player: PlayerId) {
        self.remove_body_of(player);
        self.players.remove(player);
        self.cooldowns.forget(|_, taker| taker == Some(player));
    }

    /// Removes a player's character, and the vehicle that it was given unless someone else now drives that.
    pub(super) fn remove_body_of(&mut self, player: PlayerId) {
        let (character, given) = (self.players[player].character, self.players[player].given_vehicle.take());
        let own = given
            .filter(|&id| self.vehicles.get(id).is_some_and(|it| it.driver().is_none() || it.driver() == character));
        if let Some(character) = character {
            // Nobody is told of a seat falling empty in a vehicle that is about to go.
            if let Some((vehicle, seat)) = self.characters[character].seat.take_if(|(vehicle, _)| Some(*vehicle) == own)
            {
                self.vehicles[vehicle].seats[seat] = None;
            }
            self.destroy_character(character);
        }
        own.into_iter().for_each(|vehicle| self.destroy_vehicle(vehicle));
    }

    pub(super) fn announce_buttons(&mut self) {
        for player in self.players.values_mut().filter(|player| player.input != player.previous_input) {
            let (id, now, before) =
                (player.id, player.input, std::mem::replace(&mut player.previous_input, player.input));
            for &button in Button::ALL.iter().filter(|&&button| now.holds(button) != before.holds(button)) {
                self.events.push_back(match now.holds(button) {
                    true => Event::PlayerPressed { player: id, button },
                    false => Event::PlayerReleased { player: id, button },
                });
            }
        }
    }
}

//! Players: who is in the match, what they press, and how far they have come.

use std::collections::VecDeque;

use rapier3d::glamx::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::command::CommandError;
use super::{
    Button, Character, CharacterId, ElementIndex, Entity, Event, Handle, Input, PlayerId, Sim, Vehicle, VehicleId,
};
use modloom_content::Name;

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
    pub next_checkpoint: Option<ElementIndex>,
    /// The checkpoints that it had passed and was still inside, as it passed its last one.
    pub(crate) passed: SmallVec<[ElementIndex; 2]>,
    pub(crate) input: Input,
    /// Its input on the tick before.
    pub(crate) previous_input: Input,
    /// The vehicle that it spawned with, which goes when it spawns again.
    pub(crate) given_vehicle: Option<VehicleId>,
}

impl Player {
    /// Its input as the world heeds it.
    pub fn input(&self) -> Input {
        if self.frozen { self.input.aim_only() } else { self.input }
    }

    /// Announces the buttons that have gone down or up since the last call.
    fn announce_buttons(&mut self, events: &mut VecDeque<Event>) {
        let before = std::mem::replace(&mut self.previous_input, self.input);
        if before == self.input {
            return;
        }
        for &button in Button::ALL {
            match (before.holds(button), self.input.holds(button)) {
                (false, true) => events.push_back(Event::PlayerPressed { player: self.id, button }),
                (true, false) => events.push_back(Event::PlayerReleased { player: self.id, button }),
                _ => {}
            }
        }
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
    pub(crate) fn driving(&self, vehicle: &Vehicle) -> Option<&Character> {
        Some(&self.characters[vehicle.driver()?]).filter(|driver| driver.health > 0.0 && vehicle.health > 0.0)
    }

    /// The player for whom this vehicle's pickups and checkpoints count now.
    pub(crate) fn racer(&self, vehicle: VehicleId) -> Option<PlayerId> {
        self.driving(self.vehicles.get(vehicle)?)?.player.filter(|_| self.live)
    }

    pub(crate) fn join(&mut self, name: Name, key: Name, is_bot: bool) -> PlayerId {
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
            passed: SmallVec::new(),
            input: Input::default(),
            previous_input: Input::default(),
            given_vehicle: None,
        });
        self.announce(Event::PlayerJoined { player });
        player
    }

    /// Ends all that a player has begun. Handlers hear of it while the player and its body can still be read.
    pub(crate) fn leave(&mut self, player: PlayerId) {
        self.leaving.push(player);
        let leaver = &mut self.players[player];
        leaver.input = leaver.input.aim_only();
        leaver.announce_buttons(&mut self.events);
        if let Some(character) = leaver.character {
            self.end_visits_of(Entity::Character(character));
            self.announce_exit(character);
        }
        self.remove_projectiles_of(player);
        self.damage.retain(|damage| damage.attacker != Some(Handle::Player(player)));
        self.announce(Event::PlayerLeft { player });
    }

    pub(crate) fn remove_player(&mut self, player: PlayerId) {
        self.remove_body_of(player);
        self.players.remove(player);
        self.cooldowns.forget(|_, taker| taker == Some(player));
    }

    /// Removes a player's character, and the vehicle that it was given unless someone else now drives that.
    pub(crate) fn remove_body_of(&mut self, player: PlayerId) {
        let (character, given) = (self.players[player].character, self.players[player].given_vehicle.take());
        let own = given
            .filter(|&id| self.vehicles.get(id).is_some_and(|it| it.driver().is_none() || it.driver() == character));
        if let Some(character) = character {
            self.announce_exit(character);
            // Nobody is told of a change of driver in a vehicle that is about to go.
            if let Some((vehicle, seat)) = self.characters[character].seat.take_if(|(vehicle, _)| Some(*vehicle) == own)
            {
                self.vehicles[vehicle].seats[seat] = None;
            }
            self.destroy_character(character);
        }
        if let Some(vehicle) = own {
            self.destroy_vehicle(vehicle);
        }
    }

    pub(crate) fn announce_buttons(&mut self) {
        for player in self.players.values_mut() {
            player.announce_buttons(&mut self.events);
        }
    }
}

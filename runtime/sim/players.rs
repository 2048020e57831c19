//! Players: who is in the match, what they press, and how far they have come.

use std::collections::VecDeque;

use rapier3d::glamx::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use modloom_content::Name;

use crate::{
    Button, CharacterId, CharacterState, CommandError, ElementIndex, Entities, Entity, Event,
    Handle, Input, PlayerId, Request, Sim, Vehicle, VehicleId, VehicleState,
};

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
    /// The checkpoint that it must pass next.
    pub next_checkpoint: Option<ElementIndex>,
    /// The checkpoints that it had passed and was still inside, as it passed its last one.
    pub(crate) passed: SmallVec<[ElementIndex; 2]>,
    /// The input that it has sent last.
    pub(crate) input: Input,
    /// Its input on the tick before.
    pub(crate) previous_input: Input,
    /// The vehicle that it spawned with, which goes when it spawns again.
    pub(crate) given_vehicle: Option<VehicleId>,
}

impl Player {
    /// Its input as the world heeds it.
    pub fn input(&self) -> Input {
        if self.frozen {
            self.input.aim_only()
        } else {
            self.input
        }
    }

    /// Announces the buttons that have gone down or up since the last call.
    fn announce_buttons(&mut self, events: &mut VecDeque<Event>) {
        let before = std::mem::replace(&mut self.previous_input, self.input);
        if before == self.input {
            return;
        }
        for &button in Button::ALL {
            match (before.holds(button), self.input.holds(button)) {
                (false, true) => events.push_back(Event::PlayerPressed {
                    player: self.id,
                    button,
                }),
                (true, false) => events.push_back(Event::PlayerReleased {
                    player: self.id,
                    button,
                }),
                _ => {}
            }
        }
    }
}

/// Announces the buttons that players have pressed or released since the last tick.
pub(crate) fn announce_buttons(entities: &mut Entities, events: &mut VecDeque<Event>) {
    let access = entities.access();
    let mut players = access.view::<&mut Player>();
    for entity in access.in_order::<PlayerId>() {
        if let Some(player) = players.get_mut(entity) {
            player.announce_buttons(events);
        }
    }
}

impl Sim {
    /// The players, in the order in which they joined.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.entities
            .in_order::<PlayerId, Player>()
            .filter(|player| !self.leaving.contains(&player.id))
    }

    /// The ids of those players.
    pub fn player_ids(&self) -> impl Iterator<Item = PlayerId> {
        self.entities.ids().filter(|id| !self.leaving.contains(id))
    }

    /// Counts the players, those that are leaving included.
    pub fn player_count(&self) -> usize {
        self.entities.count::<PlayerId>()
    }

    /// One player, if it is still there.
    #[inline]
    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.entities.get(id)
    }

    /// The vehicle that a player sits in.
    pub fn vehicle_of(&self, player: PlayerId) -> Option<Vehicle<'_>> {
        let character = self.player(player)?.character?;
        let (vehicle, _) = self.entities.get::<CharacterState>(character)?.seat?;
        self.vehicle(vehicle)
    }

    /// The id of the checkpoint that a player must pass next.
    pub fn next_checkpoint_id(&self, player: PlayerId) -> Option<&Name> {
        let checkpoint = self.player(player)?.next_checkpoint?;
        Some(&self.descriptor(checkpoint).id)
    }

    /// Sets a player's input, which holds until it is replaced.
    pub fn set_input(&mut self, player: PlayerId, input: Input) -> Result<(), CommandError> {
        self.log_request(|| Request::Input(player, input));
        self.player_mut(player)?.input = input;
        Ok(())
    }

    /// Returns the player for whom this vehicle's pickups and checkpoints count now.
    pub(crate) fn racer(&self, vehicle: VehicleId) -> Option<PlayerId> {
        let driver = self.entities.get::<VehicleState>(vehicle)?.driver()?;
        let can_race =
            self.round.is_live && self.entities.is_alive(vehicle) && self.entities.is_alive(driver);
        self.entities[driver].player.filter(|_| can_race)
    }

    pub(crate) fn join(&mut self, name: Name, key: Name, is_bot: bool) -> PlayerId {
        let id = self.entities.next_id();
        let player = Player {
            id,
            name,
            key,
            is_bot,
            team: None,
            character: None,
            checkpoints: 0,
            frozen: false,
            goal: None,
            next_checkpoint: self.route().first().copied(),
            passed: SmallVec::new(),
            input: Input::default(),
            previous_input: Input::default(),
            given_vehicle: None,
        };
        self.entities.spawn_as(id, (id, player));
        self.emit(Event::PlayerJoined { player: id });
        id
    }

    /// Ends all that a player has begun. Handlers hear of it while the player and its body can
    /// still be read.
    pub(crate) fn leave(&mut self, id: PlayerId) {
        self.leaving.push(id);
        let player = &mut self.entities[id];
        player.input = player.input.aim_only();
        player.announce_buttons(&mut self.events);
        if let Some(character) = player.character {
            self.end_visits_of(Entity::Character(character));
            self.announce_exit(character);
        }
        self.remove_projectiles_of(id);
        self.damage
            .retain(|damage| damage.attacker != Some(Handle::Player(id)));
        self.emit(Event::PlayerLeft { player: id });
    }

    pub(crate) fn remove_player(&mut self, id: PlayerId) {
        self.remove_body_of(id);
        self.entities.despawn_numbered(id);
        self.pickups
            .cooldowns
            .forget(|absence| absence.player == Some(id));
    }

    /// Removes a player's character, and the vehicle that it was given unless someone else now
    /// drives that.
    pub(crate) fn remove_body_of(&mut self, id: PlayerId) {
        let player = &mut self.entities[id];
        let character = player.character;
        let given_vehicle = player.given_vehicle.take();
        let own_vehicle = given_vehicle.filter(|&vehicle| {
            let vehicle = self.entities.get::<VehicleState>(vehicle);
            vehicle
                .is_some_and(|vehicle| vehicle.driver().is_none() || vehicle.driver() == character)
        });
        if let Some(character) = character {
            self.announce_exit(character);
            // Nobody is told of a change of driver in a vehicle that is about to go.
            if let Some((vehicle, seat)) = self.entities[character].seat
                && Some(vehicle) == own_vehicle
            {
                self.entities[character].seat = None;
                self.entities[vehicle].seats[seat] = None;
            }
            self.destroy_character(character);
        }
        if let Some(vehicle) = own_vehicle {
            self.destroy_vehicle(vehicle);
        }
    }
}

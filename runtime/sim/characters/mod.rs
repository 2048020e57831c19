//! Characters: their components, and the view that programs read them through.

pub(crate) mod actions;
mod boarding;
mod cover;
pub(crate) mod crushing;
pub(crate) mod knockdowns;
mod lifecycle;
mod obstacles;
mod prompts;
mod rehearsal;
mod seats;
mod stride;
pub(crate) mod traffic;
pub(crate) mod walking;

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use modloom_content::kinds::Item;
use modloom_content::{Body, Name, Powerup, limits, orientation};
use rapier3d::glamx::{Quat, Vec3};
use serde::Serialize;

pub use self::actions::KeyAction;
use self::boarding::Boarding;
use self::cover::Cover;
pub use self::knockdowns::Status;
pub(crate) use self::obstacles::{Capsule, Piece};
pub use self::prompts::Prompt;
use self::stride::Motion;
use crate::{
    Button, CharacterId, Controls, Entities, Input, Inventory, PlayerId, Registry, Rules, Sim,
    Tick, VehicleId,
};

/// How high a character's eyes are, as a share of its height.
const EYES: f32 = 0.9;

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<CharacterState>()
        .component::<Equipment>()
        .component::<Controller>();
    registry
        .component::<Post>()
        .component::<Death>()
        .component::<Overheal>();
}

/// The main component of a character: what it is, where it is and what it is doing.
///
/// Every character also has [`Health`](crate::Health) and [`Equipment`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CharacterState {
    /// The character's id in this match.
    pub id: CharacterId,
    /// The player whose character it is. A pedestrian has none.
    pub player: Option<PlayerId>,
    /// The id of the character's body definition.
    pub body: Name,
    /// The map element that put the character into the world.
    pub element_id: Option<Name>,
    /// The vehicle that the character sits in, and the seat, from 0.
    pub seat: Option<(VehicleId, usize)>,
    /// The character's body definition.
    #[serde(skip)]
    pub definition: Arc<Body>,
    pub(crate) motion: Motion,
    /// How fast the character went in the last tick.
    pub(crate) velocity: Vec3,
    /// The input that the character heeds in this tick.
    pub(crate) input: Input,
    pub(crate) previous_input: Input,
    activity: Activity,
    crouching: bool,
    /// Whether an object has closed over the character. It then stays where it is, and is not
    /// pushed out on the far side.
    is_crushed: bool,
    /// Whether the last `character:entered` still lacks its `character:exited`.
    owes_exit: bool,
}

/// The component with what a character carries.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Equipment {
    /// The armor, which takes a share of all damage.
    pub armor: f64,
    /// The weapons and the ammo.
    pub inventory: Inventory,
    /// The classnames of the items in the bag.
    pub bag: Vec<Name>,
    /// The tick at which each powerup runs out.
    pub powerups: BTreeMap<Name, Tick>,
    /// The weapon that the action key would swap to.
    pub swap_prompt: Option<Name>,
}

impl Equipment {
    /// Returns the product of one factor of all the powerups that are active at `tick`.
    pub(crate) fn factor(
        &self,
        rules: &Rules,
        tick: Tick,
        factor: impl Fn(&Powerup) -> f64,
    ) -> f64 {
        let mut product = 1.0;
        for (id, expiry) in &self.powerups {
            if tick < *expiry
                && let Some(powerup) = rules.definitions.powerups.get(id)
            {
                product *= factor(powerup);
            }
        }
        product.min(1e6)
    }
}

/// The component with what steers a character, besides its player.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Controller {
    /// What a script has asked of a pedestrian.
    scripted_input: Input,
    /// How often the world has turned the character. Clients follow each turn with their aim.
    pub turns: u8,
    /// The yaw of the last of those turns, in degrees.
    turned_to: f32,
}

/// The component of a pedestrian that respawns. It says where.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Post {
    pub feet: Vec3,
    pub yaw: f32,
}

/// The component of a dead character.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Death {
    pub respawns_at: Tick,
}

/// The component of a character whose health is over full.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Overheal {
    /// When the character next loses some of that health.
    pub wears_at: Tick,
}

/// What a character on foot is busy with.
#[derive(Clone, Copy, Debug, Serialize)]
enum Activity {
    Free,
    Boarding(Boarding),
    PickingLock {
        vehicle: VehicleId,
        since: Tick,
    },
    Cover(Cover),
    Down {
        until: Tick,
        status: Option<Status>,
        /// The vehicle that threw the character down, which cannot hit it again until it is up.
        spared_by: Option<VehicleId>,
    },
}

/// How a character holds itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    /// Upright.
    Standing,
    /// Crouching, by choice, in low cover or for lack of room.
    Crouching,
    /// Knocked down or dead.
    Down,
    /// In a vehicle.
    Seated,
}

impl Stance {
    /// The stance's name in Lua.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standing => "standing",
            Self::Crouching => "crouching",
            Self::Down => "down",
            Self::Seated => "seated",
        }
    }
}

impl CharacterState {
    /// How the character holds itself.
    pub fn stance(&self) -> Stance {
        if self.seat.is_some() {
            Stance::Seated
        } else if self.is_down() {
            Stance::Down
        } else if self.crouching {
            Stance::Crouching
        } else {
            Stance::Standing
        }
    }

    /// Whether the character stands on something.
    pub fn is_grounded(&self) -> bool {
        self.motion.footing.is_some()
    }

    /// Whether the character is on foot, alive and not knocked down.
    pub fn is_up(&self) -> bool {
        self.seat.is_none() && !self.is_down()
    }

    /// The middle of the character, while it has no seat.
    pub fn centre(&self) -> Vec3 {
        self.capsule().centre(self.motion.feet)
    }

    /// Where the character sees and shoots from, while it has no seat.
    pub fn eyes(&self) -> Vec3 {
        self.motion.feet + Vec3::Y * self.capsule().height * EYES
    }

    /// The rotation of the character's aim.
    pub fn aim(&self) -> Quat {
        let Controls { yaw, pitch, .. } = self.input.into();
        orientation(Vec3::new(pitch, yaw, 0.0))
    }

    /// Whether a button has gone down in this tick.
    pub fn presses(&self, button: Button) -> bool {
        self.input.holds(button) && !self.previous_input.holds(button)
    }

    fn is_down(&self) -> bool {
        matches!(self.activity, Activity::Down { .. })
    }

    fn is_free(&self) -> bool {
        matches!(self.activity, Activity::Free)
    }

    /// Whether the character is neither hidden in cover nor busy with a vehicle.
    pub(crate) fn has_hands_free(&self) -> bool {
        self.is_free() || self.is_exposed() == Some(true)
    }

    pub(crate) fn capsule(&self) -> Capsule {
        Capsule::of(&self.definition, self.crouching)
    }

    /// Returns the rotation of the character's aim, without its pitch.
    pub(crate) fn heading(&self) -> Quat {
        Quat::from_rotation_y(Controls::from(self.input).yaw.to_radians())
    }

    /// Adds to the push velocity, which is added to walking and which ground friction slows down.
    pub(crate) fn shove(&mut self, by: Vec3) {
        self.motion.push = (self.motion.push + by).clamp_length_max(limits::SPEED as f32);
    }

    /// Sets the push velocity, which is added to walking and which ground friction slows down.
    pub(crate) fn set_velocity(&mut self, velocity: Vec3) {
        self.motion.push = velocity;
        self.velocity = velocity;
    }
}

/// A view of one character in the world: a player's, or a pedestrian. It also has every field and
/// method of [`CharacterState`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Character<'a> {
    /// The character's health. At zero it is dead.
    pub health: f64,
    /// The armor, which takes a share of all damage.
    pub armor: f64,
    /// The character's weapons and ammo.
    pub inventory: &'a Inventory,
    /// The classnames of the items that the character carries.
    pub bag: &'a Vec<Name>,
    /// The tick at which each of the character's powerups runs out.
    pub powerups: &'a BTreeMap<Name, Tick>,
    /// The character's main component.
    pub state: &'a CharacterState,
}

impl<'a> Character<'a> {
    fn new(state: &'a CharacterState, entities: &'a Entities) -> Self {
        let Equipment {
            armor,
            inventory,
            bag,
            powerups,
            ..
        } = entities.of(state.id);
        Self {
            health: entities.health(state.id),
            armor: *armor,
            inventory,
            bag,
            powerups,
            state,
        }
    }

    /// Whether taking an item would cost the character the gun in its hand.
    pub(crate) fn must_swap_for(&self, item: &Item) -> bool {
        item.weapon()
            .is_some_and(|weapon| self.inventory.must_swap_for(weapon))
    }
}

impl Deref for Character<'_> {
    type Target = CharacterState;

    fn deref(&self) -> &CharacterState {
        self.state
    }
}

impl Borrow<CharacterState> for Character<'_> {
    fn borrow(&self) -> &CharacterState {
        self.state
    }
}

impl Borrow<CharacterState> for &Character<'_> {
    fn borrow(&self) -> &CharacterState {
        self.state
    }
}

/// The methods that are about one character take a [`Character`] or a [`CharacterState`], by value
/// or by reference.
impl Sim {
    /// The characters, oldest first.
    pub fn characters(&self) -> impl ExactSizeIterator<Item = Character<'_>> {
        self.entities
            .in_order::<CharacterId, CharacterState>()
            .map(|state| Character::new(state, &self.entities))
    }

    /// One character, if it is still there.
    pub fn character(&self, id: CharacterId) -> Option<Character<'_>> {
        Some(Character::new(self.entities.get(id)?, &self.entities))
    }

    /// A player's character. A spectator has none.
    pub fn character_of(&self, player: PlayerId) -> Option<Character<'_>> {
        self.character(self.player(player)?.character?)
    }

    /// Where a character's feet are, in a seat too.
    pub fn character_position(&self, character: impl Borrow<CharacterState>) -> Vec3 {
        self.entities.feet_of(character.borrow())
    }

    /// How fast a character goes, in a seat too.
    pub fn character_velocity(&self, character: impl Borrow<CharacterState>) -> Vec3 {
        let character = character.borrow();
        match character.seat {
            Some((vehicle, _)) => self.entities[vehicle].velocity,
            None => character.velocity,
        }
    }

    /// The input that a character heeds: its player's, or what a script has set.
    pub fn character_input(&self, character: impl Borrow<CharacterState>) -> Input {
        let character = character.borrow();
        match character.player {
            Some(player) => self.entities[player].input(),
            None => self.entities.of::<Controller>(character.id).scripted_input,
        }
    }

    /// Returns how often the world has turned a character, as by a teleport, and the yaw of the
    /// last such turn.
    pub fn last_turn(&self, character: impl Borrow<CharacterState>) -> (u8, f32) {
        let controller = self.entities.of::<Controller>(character.borrow().id);
        (controller.turns, controller.turned_to)
    }
}

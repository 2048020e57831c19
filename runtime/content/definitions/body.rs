//! Bodies: the kinds of character, with every number of life on foot.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::numbers::numbers;
use crate::limits::{SECONDS, SPEED};
use crate::{Color, Locate, Name, Problem, field_within};

numbers! {
    /// A kind of character.
    Body {
        /// Standing, in metres.
        height "height" = 1.8, 0.02..=50.0;
        /// Crouching, in metres. It is kept between twice the radius and the height.
        crouch_height "crouchHeight" = 1.1, 0.0..=50.0;
        /// In metres.
        radius "radius" = 0.35, 0.01..=10.0;
        /// In kilograms.
        mass "mass" = 80.0, 0.1..=1e6;
        /// Full health.
        health "health" = 100.0, 1.0..=1e9;
        /// The health over full that it loses each second.
        overheal_decay "overhealDecay" = 1.0, 0.0..=1e9;
        /// In metres a second.
        walk "walk" = 3.0, 0.0..=SPEED;
        /// In metres a second.
        sprint "sprint" = 6.5, 0.0..=SPEED;
        /// Its pace while crouching, in metres a second.
        crouch "crouch" = 1.5, 0.0..=SPEED;
        /// Its speed on leaving the ground, in metres a second.
        jump "jump" = 5.0, 0.0..=SPEED;
        /// The highest step that it walks up, in metres.
        step "step" = 0.35, 0.0..=50.0;
        /// The steepest slope that it stands on, in degrees.
        slope "slope" = 46.0, 0.0..=80.0;
        /// How quickly the ground takes away a shove, per second.
        friction "friction" = 6.0, 0.0..=1000.0;
    } and {
        /// The weapon that never leaves its first slot. The default is the game's, which is
        /// `blade`.
        #[serde(skip_serializing_if = "Option::is_none")]
        weapon: Option<Name> = None;
        /// How far it reaches.
        reach: Reach = Reach::default();
        /// Getting into vehicles.
        boarding: Boarding = Boarding::default();
        /// Getting out of them.
        exit: Exit = Exit::default();
        /// Being hit by them.
        impact: Impact = Impact::default();
        /// How long it lies on the ground.
        down: Down = Down::default();
        /// Taking cover.
        cover: Cover = Cover::default();
        /// What armor does for it.
        armor: Armor = Armor::default();
        /// How it looks.
        visual: BodyVisual = BodyVisual::default();
        /// `visual.mesh` as `mod/path`.
        #[serde(skip)]
        mesh_asset: Option<Name> = None;
    };

    /// How far a character reaches, in metres.
    Reach {
        /// For a vehicle's door.
        vehicle "vehicle" = 2.5, 0.0..=50.0;
        /// For an item, a door or a container.
        thing "use" = 1.5, 0.0..=50.0;
        /// For cover, along its aim.
        cover "cover" = 1.2, 0.0..=50.0;
    };

    /// Getting into a vehicle.
    Boarding {
        /// The vehicle must be slower than this, in metres a second.
        speed "speed" = 2.0, 0.0..=SPEED;
        /// From reaching the door to sitting down.
        seconds "seconds" = 0.5, 0.0..=SECONDS;
        /// From pulling a driver out to taking the wheel, in seconds.
        carjack "carjack" = 0.8, 0.0..=SECONDS;
        /// How long a driver that it pulls out is down, in seconds.
        carjack_down "carjackDown" = 2.0, 0.0..=SECONDS;
        /// How long it takes to pick a lock, in seconds.
        lockpick "lockpick" = 4.0, 0.0..=SECONDS;
    };

    /// Getting out of a vehicle. Speeds are in metres a second.
    Exit {
        /// Below this speed it steps out.
        step_speed "stepSpeed" = 3.0, 0.0..=SPEED;
        /// Up to this speed it bails out, and above it stays in.
        bail_speed "bailSpeed" = 25.0, 0.0..=SPEED;
        /// How long it is down after bailing out, in seconds.
        down "down" = 1.5, 0.0..=SECONDS;
        /// Bailing out hurts above this speed.
        harmless_speed "harmlessSpeed" = 8.0, 0.0..=SPEED;
        /// The health that each metre a second more costs.
        damage "damage" = 2.0, 0.0..=1e6;
    };

    /// Being hit by a vehicle.
    Impact {
        /// Below this closing speed it is only shoved, in metres a second.
        shove_speed "shoveSpeed" = 4.0, 0.0..=SPEED;
        /// The health that each metre a second more costs.
        damage "damage" = 7.0, 0.0..=1e6;
    };

    /// How long a character lies on the ground, in seconds.
    Down {
        /// After a vehicle has hit it.
        ragdoll "ragdoll" = 2.5, 0.0..=SECONDS;
        /// After it has died.
        dead "dead" = 5.0, 0.0..=SECONDS;
    };

    /// Taking cover.
    Cover {
        /// Anything lower is no cover, in metres.
        low "low" = 0.8, 0.05..=50.0;
        /// Anything higher is tall cover, in metres.
        tall "tall" = 1.5, 0.05..=50.0;
        /// Its speed along the cover, in metres a second.
        pace "pace" = 1.5, 0.0..=SPEED;
        /// How far it steps out at the end of tall cover, in metres.
        step_out "stepOut" = 0.7, 0.0..=50.0;
    };

    /// What armor does.
    Armor {
        /// The most that it can wear.
        max "max" = 100.0, 0.0..=1e9;
        /// The armor in one plate.
        plate "plate" = 25.0, 1.0..=1e9;
        /// The share of damage that armor takes.
        absorption "absorption" = 0.66, 0.0..=1.0;
    };
}

impl Body {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        self.check_numbers()?;
        field_within("height", self.height, 2.0 * self.radius..=50.0)?;
        self.reach.check_numbers().at("reach")?;
        self.boarding.check_numbers().at("boarding")?;
        self.exit.check_numbers().at("exit")?;
        self.impact.check_numbers().at("impact")?;
        self.down.check_numbers().at("down")?;
        self.cover.check_numbers().at("cover")?;
        self.armor.check_numbers().at("armor")
    }

    /// Returns the body's height in metres, standing or crouching.
    pub fn height_when(&self, crouching: bool) -> f32 {
        if crouching {
            self.crouch_height.min(self.height).max(2.0 * self.radius) as f32
        } else {
            self.height as f32
        }
    }
}

/// How a character looks, and sees.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct BodyVisual {
    /// The built-in model, which is stretched to the body's size.
    pub model: BodyModel,
    /// A glTF file to draw instead, with its feet at the origin: beside this file, or else from the
    /// mod's root.
    pub mesh: Option<String>,
    /// Its clothes or coat. Without it, each character has a colour of its own, or its team's.
    pub color: Option<Color>,
    /// Whether its player sees through its eyes, and not from behind.
    pub first_person: bool,
}

/// The built-in models of characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BodyModel {
    /// A person.
    #[default]
    Person,
    /// A dog.
    Dog,
}

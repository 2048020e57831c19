//! What a player asks for. Inputs are quantised, so that what is sent and recorded is exactly what
//! is simulated.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! buttons {
    ($($(#[$doc:meta])* $variant:ident $field:ident $name:literal,)*) => {
        /// One button of an [`Input`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Button {
            $($(#[$doc])* $variant,)*
        }

        impl Button {
            /// Every button, in the order of their bits.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in Lua.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        /// An input in plain units, as people and scripts write it.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, default)]
        #[schemars(rename = "Input")]
        pub struct Controls {
            /// From -1 to 1. At the wheel, the throttle.
            pub forward: f32,
            /// From -1 to 1. At the wheel, the steering.
            pub right: f32,
            /// The aim, in degrees. Positive is left.
            pub yaw: f32,
            /// The aim, in degrees. Positive is up.
            pub pitch: f32,
            /// The weapon slot to switch to, or 0.
            pub slot: u8,
            $($(#[$doc])* pub $field: bool,)*
        }

        impl Controls {
            fn button_bits(&self) -> u16 {
                $(u16::from(self.$field) << Button::$variant as u16)|*
            }

            fn with_buttons(self, input: Input) -> Self {
                Self { $($field: input.holds(Button::$variant),)* ..self }
            }
        }
    };
}

buttons! {
    /// Runs.
    Sprint sprint "sprint",
    /// Jumps.
    Jump jump "jump",
    /// Crouches.
    Crouch crouch "crouch",
    /// Fires.
    Fire fire "fire",
    /// The action key.
    Use r#use "use",
    /// Takes or leaves cover.
    Cover cover "cover",
    /// Leans out of cover.
    Expose expose "expose",
    /// Uses a garage.
    Service service "service",
    /// Burns nitro.
    Nitro nitro "nitro",
    /// The handbrake.
    Brake brake "brake",
}

/// A quantised input. Every value of it is valid. Make one from [`Controls`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Packed", into = "Packed")]
pub struct Input {
    forward: i8,
    right: i8,
    yaw: i16,
    pitch: i16,
    slot: u8,
    buttons: u16,
}

/// An input without the names of its fields, since recordings hold so many.
type Packed = (i8, i8, i16, i16, u8, u16);

impl From<Input> for Packed {
    fn from(
        Input {
            forward,
            right,
            yaw,
            pitch,
            slot,
            buttons,
        }: Input,
    ) -> Self {
        (forward, right, yaw, pitch, slot, buttons)
    }
}

impl From<Packed> for Input {
    fn from((forward, right, yaw, pitch, slot, buttons): Packed) -> Self {
        // The way through `Controls` brings every field into its range.
        Controls::from(Self {
            forward,
            right,
            yaw,
            pitch,
            slot,
            buttons,
        })
        .into()
    }
}

const AXIS_STEPS: f32 = 127.0;
const STEPS_PER_DEGREE: f32 = 65_536.0 / 360.0;

impl Input {
    /// Whether a button is down.
    pub fn holds(self, button: Button) -> bool {
        self.buttons & (1 << button as u16) != 0
    }

    pub(crate) fn holds_any(self, buttons: &[Button]) -> bool {
        self.buttons != 0 && buttons.iter().any(|&button| self.holds(button))
    }

    /// Reads the nine bytes of the wire: `forward`, `right`, `yaw`, `pitch`, `slot` and the
    /// buttons, lowest byte first.
    pub fn from_bytes(
        [
            forward,
            right,
            yaw_0,
            yaw_1,
            pitch_0,
            pitch_1,
            slot,
            buttons_0,
            buttons_1,
        ]: [u8; 9],
    ) -> Self {
        let yaw = i16::from_le_bytes([yaw_0, yaw_1]);
        let pitch = i16::from_le_bytes([pitch_0, pitch_1]);
        let buttons = u16::from_le_bytes([buttons_0, buttons_1]);
        (forward as i8, right as i8, yaw, pitch, slot, buttons).into()
    }

    /// This input after `waiting`, which no tick has used yet. A press or a release since `used` is
    /// not lost.
    pub fn after(self, waiting: Self, used: Self) -> Self {
        let changed = (self.buttons ^ used.buttons) | (waiting.buttons ^ used.buttons);
        let slot = if self.slot == 0 && waiting.slot != used.slot {
            waiting.slot
        } else {
            self.slot
        };
        Self {
            buttons: used.buttons ^ changed,
            slot,
            ..self
        }
    }

    pub(crate) fn slot(self) -> u8 {
        self.slot
    }

    /// The aim alone, which is all that a frozen player has.
    pub(crate) fn aim_only(self) -> Self {
        Self {
            yaw: self.yaw,
            pitch: self.pitch,
            ..Self::default()
        }
    }
}

impl From<Controls> for Input {
    fn from(controls: Controls) -> Self {
        // Casts turn NaN into 0, and the one from i32 wraps the yaw.
        let axis = |value: f32| (value.clamp(-1.0, 1.0) * AXIS_STEPS).round() as i8;
        let angle = |degrees: f32| (degrees % 360.0 * STEPS_PER_DEGREE).round() as i32 as i16;
        Self {
            forward: axis(controls.forward),
            right: axis(controls.right),
            yaw: angle(controls.yaw),
            pitch: angle(controls.pitch.clamp(-90.0, 90.0)),
            slot: controls.slot,
            buttons: controls.button_bits(),
        }
    }
}

impl From<Input> for Controls {
    fn from(input: Input) -> Self {
        Self {
            forward: f32::from(input.forward) / AXIS_STEPS,
            right: f32::from(input.right) / AXIS_STEPS,
            yaw: f32::from(input.yaw) / STEPS_PER_DEGREE,
            pitch: f32::from(input.pitch) / STEPS_PER_DEGREE,
            slot: input.slot,
            ..Self::default()
        }
        .with_buttons(input)
    }
}

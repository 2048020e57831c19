//! One running match, and the tools around it. This is the library's front door.

mod bots;
mod game;
pub(crate) mod governor;
pub(crate) mod history;
mod keyframes;
pub(crate) mod loader;
pub(crate) mod recording;
pub(crate) mod reloader;
mod setup;
pub mod tools;
pub mod view;

pub use self::game::{Match, Notice};
pub use self::history::Timeline;
pub use self::recording::{Difference, Recording};
pub use self::setup::Setup;

//! One running match, and the tools around it. This is the library's front door.

mod bots;
mod game;
pub(crate) mod reloader;
mod setup;
pub mod tools;
pub mod view;

pub use self::game::{Match, Notice};
pub use self::setup::Setup;

//! Weapons: carrying, firing and dropping them.

mod drops;
mod firing;
mod inventory;
mod projectiles;

pub use self::drops::{DropId, Dropped};
pub use self::firing::{Blast, Trace};
pub use self::inventory::Inventory;
pub use self::projectiles::Projectile;

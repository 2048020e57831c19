//! Weapons: carrying, firing and dropping them.

pub(crate) mod drops;
pub(crate) mod firing;
mod inventory;
pub(crate) mod projectiles;
mod traces;

pub use self::drops::Dropped;
pub use self::firing::Blast;
pub use self::inventory::Inventory;
pub use self::projectiles::Projectile;
pub use self::traces::Trace;
pub(crate) use self::traces::Traces;
use crate::Registry;

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Dropped>().component::<Projectile>();
}

//! Weapons, their ammo, and powerups.

use super::numbers::numbers;
use crate::limits::{COUNT, DISTANCE, SECONDS};
use crate::{Color, Name};

numbers! {
    /// A weapon. Without a `speed` it hits at once.
    Weapon {
        /// The ammo that comes with picking it up.
        pickup_ammo "pickupAmmo" = 0.0, 0.0..=COUNT;
        /// The ammo that a gametype's kit gives with it.
        kit_ammo "kitAmmo" = 0.0, 0.0..=COUNT;
        /// Of each pellet or projectile.
        damage "damage" = 10.0, 0.0..=1e6;
        /// How many pellets or projectiles one shot has.
        pellets "pellets" = 1.0, 1.0..=100.0;
        /// How far each may stray from the aim, in degrees.
        spread "spread" = 0.0, 0.0..=80.0;
        /// The seconds between two shots.
        interval "interval" = 0.5, 0.0..=SECONDS;
        /// How far a shot goes, in metres.
        range "range" = 500.0, 0.0..=DISTANCE;
        /// The radius of its explosion, in metres.
        splash "splash" = 0.0, 0.0..=1000.0;
        /// Of its projectile, in metres a second.
        speed "speed" = 0.0, 0.0..=10_000.0;
        /// With a fuse, its projectile falls and bounces, and explodes after this many seconds.
        fuse "fuse" = 0.0, 0.0..=60.0;
        /// A hit adds `damage * push / 32` metres a second.
        push "push" = 0.0, -1000.0..=1000.0;
    } and {
        /// What players are shown. The default is its id.
        name: Option<String> = None;
        /// The type of ammo that each shot uses one of. Without one it never runs out.
        ammo: Option<Name> = None;
        /// The colour of the weapon and its shots.
        color: Color = Color::rgba(1.0, 0.85, 0.5, 1.0);
    };

    /// A type of ammo. Weapons of one type share a pool.
    Ammo {
        /// The most that a character carries.
        capacity "capacity" = 200.0, 0.0..=COUNT;
    };

    /// A powerup, which changes its holder until it runs out.
    Powerup {
        /// In seconds. Taking it again adds as much.
        duration "duration" = 30.0, 0.0..=SECONDS;
        /// The factor on all damage that its holder deals.
        damage_factor "damageFactor" = 1.0, 0.0..=1000.0;
        /// The factor on the push of its holder's hits.
        push_factor "pushFactor" = 1.0, 0.0..=1000.0;
        /// The factor on its holder's pace.
        speed_factor "speedFactor" = 1.0, 0.0..=100.0;
    } and {
        /// What players are shown. The default is its id.
        name: Option<String> = None;
        /// The colour in which its holder glows.
        color: Color = Color::rgba(0.3, 0.5, 1.0, 1.0);
    };
}

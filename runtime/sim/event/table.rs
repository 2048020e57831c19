//! The built-in events. This table is the one source of each one's name and fields.

use modloom_content::Name;
use smallvec::{SmallVec, smallvec};

use super::{CustomEvent, EventField, EventType, Field, Granted};
use crate::{Button, CharacterId, Handle, PlayerId, Status, Tick, VehicleId};

/// Declares [`Event`] and [`EventKind`], with the description of each event for scripts.
macro_rules! events {
    ($(
        $(#[doc = $doc:literal])+
        $variant:ident $name:literal, cancellable: $cancellable:literal {
            $($field:ident $key:literal: $type:ty),* $(,)?
        }
    )*) => {
        /// Something that happened in the world, or is about to. The Lua reference describes the
        /// fields.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Event {
            $(
                $(#[doc = $doc])+
                $variant { $(#[doc = concat!("`", $key, "` in Lua.")] $field: $type),* },
            )*
            /// An event that the host program has declared.
            Custom(CustomEvent),
        }

        /// Which [`Event`] it is, without its fields.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum EventKind {
            $($(#[doc = $doc])+ $variant,)*
            /// Any event that the host program has declared. [`Event::describe`] tells which.
            Custom,
        }

        impl EventKind {
            /// Every built-in kind. A kind's place here is its value as a number.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Describes the event as scripts see it.
            pub fn describe(self) -> &'static EventType {
                const TYPES: &[EventType] = &[
                    $($crate::event_type!(concat!($($doc),+), $name, $cancellable, $($key: $type),*),)*
                    $crate::event_type!("An event of the host program.", "custom", false,),
                ];
                &TYPES[self as usize]
            }
        }

        impl Event {
            /// Which event it is.
            pub fn kind(&self) -> EventKind {
                match self {
                    $(Self::$variant { .. } => EventKind::$variant,)*
                    Self::Custom(_) => EventKind::Custom,
                }
            }

            /// The values of its fields, in the order of the keys of [`Self::describe`].
            pub fn values(&self) -> SmallVec<[Field<'_>; 8]> {
                match self {
                    $(Self::$variant { $($field),* } => smallvec![$($field.to_field()),*],)*
                    Self::Custom(event) => event.values().collect(),
                }
            }
        }
    };
}

events! {
    /// An eligible vehicle touched a race pickup.
    RacePickupHit "map:race_pickup_hit", cancellable: true {
        pickup_id "pickupId": Name,
        pickup_type "pickupType": Name,
        player "player": PlayerId,
        vehicle "vehicle": VehicleId,
    }
    /// A race pickup's effects have been applied. It has a `respawnTick` if it returns at a known
    /// tick.
    RacePickupConsumed "map:race_pickup_consumed", cancellable: false {
        pickup_id "pickupId": Name,
        pickup_type "pickupType": Name,
        player "player": PlayerId,
        vehicle "vehicle": VehicleId,
        effect "effect": Granted,
        respawn_tick "respawnTick": Option<Tick>,
    }
    /// A race pickup is back. The event has a `player` if the pickup's scope is `player`.
    RacePickupRespawned "map:race_pickup_respawned", cancellable: false {
        pickup_id "pickupId": Name,
        pickup_type "pickupType": Name,
        player "player": Option<PlayerId>,
    }
    /// A player passed its next checkpoint. The event comes after the checkpoint's vehicle change.
    CheckpointHit "map:checkpoint_hit", cancellable: false {
        checkpoint_id "checkpointId": Name,
        is_goal "isGoal": bool,
        player "player": PlayerId,
        vehicle "vehicle": VehicleId,
    }
    /// Something entered a marker.
    MarkerHit "map:marker_hit", cancellable: false {
        marker_id "markerId": Name,
        player "player": Option<PlayerId>,
        character "character": Option<CharacterId>,
        vehicle "vehicle": Option<VehicleId>,
    }
    /// Something left a marker.
    MarkerLeft "map:marker_left", cancellable: false {
        marker_id "markerId": Name,
        player "player": Option<PlayerId>,
        character "character": Option<CharacterId>,
        vehicle "vehicle": Option<VehicleId>,
    }
    /// An eligible character reached an item.
    ItemHit "map:item_hit", cancellable: true {
        item_id "itemId": Name,
        classname "classname": Name,
        player "player": Option<PlayerId>,
        character "character": CharacterId,
    }
    /// An item's effects have been applied. It has a `respawnTick` if it returns at a known tick.
    ItemConsumed "map:item_consumed", cancellable: false {
        item_id "itemId": Name,
        classname "classname": Name,
        player "player": Option<PlayerId>,
        character "character": CharacterId,
        respawn_tick "respawnTick": Option<Tick>,
    }
    /// An item is back.
    ItemRespawned "map:item_respawned", cancellable: false {
        item_id "itemId": Name,
        classname "classname": Name,
    }
    /// Something passed a teleport.
    Teleported "map:teleported", cancellable: false {
        element_id "elementId": Name,
        player "player": Option<PlayerId>,
        character "character": Option<CharacterId>,
        vehicle "vehicle": Option<VehicleId>,
    }
    /// A door or a container was opened.
    Opened "map:opened", cancellable: false {
        element_id "elementId": Name,
        character "character": Option<CharacterId>,
        player "player": Option<PlayerId>,
    }
    /// A door or a container was closed.
    Closed "map:closed", cancellable: false {
        element_id "elementId": Name,
        character "character": Option<CharacterId>,
        player "player": Option<PlayerId>,
    }
    /// A character tried a door or a container that is locked.
    FoundLocked "map:found_locked", cancellable: false {
        element_id "elementId": Name,
        character "character": CharacterId,
        player "player": Option<PlayerId>,
    }
    /// A player joined.
    PlayerJoined "player:joined", cancellable: false { player "player": PlayerId }
    /// A player is leaving, and can still be read.
    PlayerLeft "player:left", cancellable: false { player "player": PlayerId }
    /// A player got a new character.
    PlayerSpawned "player:spawned", cancellable: false { player "player": PlayerId }
    /// A player pressed a button.
    PlayerPressed "player:pressed", cancellable: false {
        player "player": PlayerId,
        button "button": Button,
    }
    /// A player released a button.
    PlayerReleased "player:released", cancellable: false {
        player "player": PlayerId,
        button "button": Button,
    }
    /// The action key has come to offer a player a swap.
    SwapPrompt "player:swap_prompt", cancellable: false {
        player "player": PlayerId,
        weapon "weapon": Name,
    }
    /// A vehicle appeared.
    VehicleSpawned "vehicle:spawned", cancellable: false {
        vehicle "vehicle": VehicleId,
        player "player": Option<PlayerId>,
    }
    /// A vehicle became another kind.
    VehicleChanged "vehicle:changed", cancellable: false {
        vehicle "vehicle": VehicleId,
        player "player": Option<PlayerId>,
        from "from": Name,
        to "to": Name,
    }
    /// A vehicle is about to lose health. In a collision the attacker is the other player, or its
    /// vehicle if no player drives that.
    VehicleDamage "vehicle:damage", cancellable: true {
        vehicle "vehicle": VehicleId,
        player "player": Option<PlayerId>,
        amount "amount": f64,
        attacker "attacker": Option<Handle>,
        cause "cause": Name,
    }
    /// A vehicle lost health.
    VehicleDamaged "vehicle:damaged", cancellable: false {
        vehicle "vehicle": VehicleId,
        player "player": Option<PlayerId>,
        amount "amount": f64,
        attacker "attacker": Option<Handle>,
        cause "cause": Name,
    }
    /// A vehicle's health reached zero. The cause is `impact`, `fall`, `crush`, `script`, or what
    /// `damage` was given.
    VehicleWrecked "vehicle:wrecked", cancellable: false {
        vehicle "vehicle": VehicleId,
        player "player": Option<PlayerId>,
        attacker "attacker": Option<Handle>,
        cause "cause": Name,
    }
    /// Someone took or left the wheel. `from` and `to` are the old and the new driver.
    VehicleDriverChanged "vehicle:driver_changed", cancellable: false {
        vehicle "vehicle": VehicleId,
        player "player": Option<PlayerId>,
        character "character": Option<CharacterId>,
        from "from": Option<CharacterId>,
        to "to": Option<CharacterId>,
    }
    /// A character picked a vehicle's lock.
    VehicleUnlocked "vehicle:unlocked", cancellable: false {
        vehicle "vehicle": VehicleId,
        player "player": Option<PlayerId>,
        character "character": CharacterId,
    }
    /// A garage repaired a vehicle, and gave it a new colour.
    VehicleResprayed "vehicle:resprayed", cancellable: false {
        vehicle "vehicle": VehicleId,
        player "player": Option<PlayerId>,
        character "character": CharacterId,
        element_id "elementId": Name,
    }
    /// A garage is storing a vehicle, which goes after the handlers.
    VehicleStored "vehicle:stored", cancellable: false {
        vehicle "vehicle": VehicleId,
        player "player": Option<PlayerId>,
        character "character": CharacterId,
        element_id "elementId": Name,
    }
    /// A character is about to lose health.
    CharacterDamage "character:damage", cancellable: true {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        amount "amount": f64,
        attacker "attacker": Option<Handle>,
        cause "cause": Name,
    }
    /// A character lost health.
    CharacterDamaged "character:damaged", cancellable: false {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        amount "amount": f64,
        attacker "attacker": Option<Handle>,
        cause "cause": Name,
    }
    /// A character's health reached zero.
    CharacterDied "character:died", cancellable: false {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        attacker "attacker": Option<Handle>,
        cause "cause": Name,
    }
    /// The runtime brought a dead character back.
    CharacterRespawned "character:respawned", cancellable: false {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
    }
    /// A character was knocked down.
    CharacterKnockedDown "character:knocked_down", cancellable: false {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        status "status": Option<Status>,
    }
    /// A character got up again.
    CharacterStoodUp "character:stood_up", cancellable: false {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
    }
    /// A character fired a weapon.
    CharacterFired "character:fired", cancellable: false {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        weapon "weapon": Name,
    }
    /// A character is about to go for a seat by the action key.
    CharacterEnter "character:enter", cancellable: true {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        vehicle "vehicle": VehicleId,
        seat "seat": u32,
    }
    /// A character is about to leave its seat by the action key.
    CharacterExit "character:exit", cancellable: true {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        vehicle "vehicle": VehicleId,
        seat "seat": u32,
    }
    /// A driver is being pulled out. `character` and `player` are the driver's.
    CharacterCarjacked "character:carjacked", cancellable: false {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        attacker "attacker": Handle,
        vehicle "vehicle": VehicleId,
    }
    /// A character took a seat.
    CharacterEntered "character:entered", cancellable: false {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        vehicle "vehicle": VehicleId,
        seat "seat": u32,
    }
    /// A character left its seat.
    CharacterExited "character:exited", cancellable: false {
        character "character": CharacterId,
        player "player": Option<PlayerId>,
        vehicle "vehicle": VehicleId,
        seat "seat": u32,
    }
    /// A round began. The event comes for round 1 too, after `mod:started`.
    RoundStarted "game:round_started", cancellable: false { round "round": u32 }
}

//! What the world tells its hooks. This table is the one source of each event's name and fields.

use smallvec::{SmallVec, smallvec};

use super::{Button, CharacterId, Handle, PlayerId, Status, Tick, VehicleId};
use modloom_content::{Descriptor, Name};

/// The value of one field of an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    /// The field does not apply.
    Nil,
    /// True or false.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A name or an id.
    Text(&'a str),
    /// A player, character or vehicle.
    Handle(Handle),
    /// A pickup's baked `effect`: its amount and its vehicle.
    Effect(Option<f64>, Option<&'a str>),
}

/// How an event looks to scripts.
#[derive(Debug)]
pub struct EventType {
    pub name: &'static str,
    pub summary: &'static str,
    pub cancellable: bool,
    pub keys: &'static [&'static str],
    /// The LuaLS type of each key.
    pub types: &'static [&'static str],
}

trait ToField {
    /// Its LuaLS type, and that of an `Option` of it.
    const LUA: [&'static str; 2];

    fn to_field(&self) -> Field<'_>;
}

macro_rules! to_field {
    ($($type:ty, $lua:literal: $value:ident => $field:expr;)*) => {$(
        impl ToField for $type {
            const LUA: [&'static str; 2] = [$lua, concat!($lua, "?")];

            fn to_field(&self) -> Field<'_> {
                let $value = self;
                $field
            }
        }
    )*};
}

/// The parameters that a pickup was granted with.
#[derive(Clone, Debug, PartialEq)]
pub struct Granted {
    /// The baked `effect.amount`.
    pub amount: Option<f64>,
    /// The baked `effect.vehicleId`.
    pub vehicle_id: Option<Name>,
}

impl Granted {
    pub(crate) fn of(descriptor: &Descriptor) -> Self {
        let effect = descriptor.race_pickup().map(|pickup| pickup.effect.clone()).unwrap_or_default();
        Self { amount: effect.amount, vehicle_id: effect.vehicle_id.map(|id| id.0) }
    }
}

to_field! {
    bool, "boolean": value => Field::Bool(*value);
    u32, "integer": value => Field::Number((*value).into());
    f64, "number": value => Field::Number(*value);
    Tick, "integer": tick => Field::Number(tick.0 as f64);
    Name, "string": name => Field::Text(name);
    Button, "Button": button => Field::Text(button.name());
    Status, "Status": status => Field::Text(status.name());
    PlayerId, "Player": id => Field::Handle(Handle::Player(*id));
    CharacterId, "Character": id => Field::Handle(Handle::Character(*id));
    VehicleId, "Vehicle": id => Field::Handle(Handle::Vehicle(*id));
    Handle, "Player|Character|Vehicle": handle => Field::Handle(*handle);
    Granted, "{ amount: number?, vehicleId: string? }": granted => Field::Effect(granted.amount, granted.vehicle_id.as_deref());
}

impl<T: ToField> ToField for Option<T> {
    const LUA: [&'static str; 2] = [T::LUA[1]; 2];

    fn to_field(&self) -> Field<'_> {
        self.as_ref().map_or(Field::Nil, T::to_field)
    }
}

macro_rules! events {
    ($(#[doc = $doc:literal] $variant:ident $name:literal, cancellable: $cancellable:literal { $($field:ident $key:literal: $type:ty),* })*) => {
        /// Something that happened in the world, or is about to. The Lua reference describes the fields.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Event {
            $(#[doc = $doc] $variant { $(#[doc = concat!("`", $key, "` in Lua.")] $field: $type),* },)*
        }

        /// Which [`Event`] it is, without its fields.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum EventKind {
            $(#[doc = $doc] $variant,)*
        }

        impl EventKind {
            /// Every kind. A kind's place here is its value as a number.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn describe(self) -> &'static EventType {
                const TYPES: &[EventType] = &[$(EventType {
                    name: $name,
                    summary: $doc,
                    cancellable: $cancellable,
                    keys: &[$($key),*],
                    types: &[$(<$type as ToField>::LUA[0]),*],
                }),*];
                &TYPES[self as usize]
            }

            /// Its name in Lua.
            pub fn name(self) -> &'static str {
                self.describe().name
            }

            /// The names of its fields in Lua.
            pub fn keys(self) -> &'static [&'static str] {
                self.describe().keys
            }
        }

        impl Event {
            /// Which event it is.
            pub fn kind(&self) -> EventKind {
                match self {
                    $(Self::$variant { .. } => EventKind::$variant,)*
                }
            }

            /// The values of its fields, in the order of [`EventKind::keys`].
            pub fn values(&self) -> SmallVec<[Field<'_>; 8]> {
                match self {
                    $(Self::$variant { $($field),* } => smallvec![$($field.to_field()),*],)*
                }
            }
        }
    };
}

events! {
    /// An eligible vehicle touched a race pickup.
    RacePickupHit "map:race_pickup_hit", cancellable: true {
        pickup_id "pickupId": Name, pickup_type "pickupType": Name, player "player": PlayerId,
        vehicle "vehicle": VehicleId
    }
    /// A race pickup's effects have been applied.
    RacePickupConsumed "map:race_pickup_consumed", cancellable: false {
        pickup_id "pickupId": Name, pickup_type "pickupType": Name, player "player": PlayerId,
        vehicle "vehicle": VehicleId, effect "effect": Granted, respawn_tick "respawnTick": Option<Tick>
    }
    /// A race pickup is back.
    RacePickupRespawned "map:race_pickup_respawned", cancellable: false {
        pickup_id "pickupId": Name, pickup_type "pickupType": Name, player "player": Option<PlayerId>
    }
    /// A player passed its next checkpoint.
    CheckpointHit "map:checkpoint_hit", cancellable: false {
        checkpoint_id "checkpointId": Name, is_goal "isGoal": bool, player "player": PlayerId,
        vehicle "vehicle": VehicleId
    }
    /// Something entered a marker.
    MarkerHit "map:marker_hit", cancellable: false {
        marker_id "markerId": Name, player "player": Option<PlayerId>, character "character": Option<CharacterId>,
        vehicle "vehicle": Option<VehicleId>
    }
    /// Something left a marker.
    MarkerLeft "map:marker_left", cancellable: false {
        marker_id "markerId": Name, player "player": Option<PlayerId>, character "character": Option<CharacterId>,
        vehicle "vehicle": Option<VehicleId>
    }
    /// An eligible character reached an item.
    ItemHit "map:item_hit", cancellable: true {
        item_id "itemId": Name, classname "classname": Name,
        player "player": Option<PlayerId>, character "character": CharacterId
    }
    /// An item's effects have been applied.
    ItemConsumed "map:item_consumed", cancellable: false {
        item_id "itemId": Name, classname "classname": Name,
        player "player": Option<PlayerId>, character "character": CharacterId,
        respawn_tick "respawnTick": Option<Tick>
    }
    /// An item is back.
    ItemRespawned "map:item_respawned", cancellable: false {
        item_id "itemId": Name, classname "classname": Name
    }
    /// Something passed a teleport.
    Teleported "map:teleported", cancellable: false {
        element_id "elementId": Name, player "player": Option<PlayerId>,
        character "character": Option<CharacterId>, vehicle "vehicle": Option<VehicleId>
    }
    /// A door or a container was opened.
    Opened "map:opened", cancellable: false {
        element_id "elementId": Name, character "character": Option<CharacterId>, player "player": Option<PlayerId>
    }
    /// A door or a container was closed.
    Closed "map:closed", cancellable: false {
        element_id "elementId": Name, character "character": Option<CharacterId>, player "player": Option<PlayerId>
    }
    /// A character tried a door or a container that is locked.
    FoundLocked "map:found_locked", cancellable: false {
        element_id "elementId": Name, character "character": CharacterId, player "player": Option<PlayerId>
    }
    /// A player joined.
    PlayerJoined "player:joined", cancellable: false { player "player": PlayerId }
    /// A player is leaving, and can still be read.
    PlayerLeft "player:left", cancellable: false { player "player": PlayerId }
    /// A player got a new character.
    PlayerSpawned "player:spawned", cancellable: false { player "player": PlayerId }
    /// A player pressed a button.
    PlayerPressed "player:pressed", cancellable: false { player "player": PlayerId, button "button": Button }
    /// A player released a button.
    PlayerReleased "player:released", cancellable: false { player "player": PlayerId, button "button": Button }
    /// The action key has come to offer a player a swap.
    SwapPrompt "player:swap_prompt", cancellable: false {
        player "player": PlayerId, weapon "weapon": Name
    }
    /// A vehicle appeared.
    VehicleSpawned "vehicle:spawned", cancellable: false {
        vehicle "vehicle": VehicleId, player "player": Option<PlayerId>
    }
    /// A vehicle became another kind.
    VehicleChanged "vehicle:changed", cancellable: false {
        vehicle "vehicle": VehicleId, player "player": Option<PlayerId>, from "from": Name, to "to": Name
    }
    /// A vehicle is about to lose health.
    VehicleDamage "vehicle:damage", cancellable: true {
        vehicle "vehicle": VehicleId, player "player": Option<PlayerId>, amount "amount": f64,
        attacker "attacker": Option<Handle>, cause "cause": Name
    }
    /// A vehicle lost health.
    VehicleDamaged "vehicle:damaged", cancellable: false {
        vehicle "vehicle": VehicleId, player "player": Option<PlayerId>, amount "amount": f64,
        attacker "attacker": Option<Handle>, cause "cause": Name
    }
    /// A vehicle's health reached zero.
    VehicleWrecked "vehicle:wrecked", cancellable: false {
        vehicle "vehicle": VehicleId, player "player": Option<PlayerId>, attacker "attacker": Option<Handle>,
        cause "cause": Name
    }
    /// Someone took or left the wheel.
    VehicleDriverChanged "vehicle:driver_changed", cancellable: false {
        vehicle "vehicle": VehicleId, player "player": Option<PlayerId>, character "character": Option<CharacterId>,
        from "from": Option<CharacterId>, to "to": Option<CharacterId>
    }
    /// A vehicle's lock was picked.
    VehicleUnlocked "vehicle:unlocked", cancellable: false {
        vehicle "vehicle": VehicleId, player "player": Option<PlayerId>, character "character": CharacterId
    }
    /// A garage repaired a vehicle, and gave it a new colour.
    VehicleResprayed "vehicle:resprayed", cancellable: false {
        vehicle "vehicle": VehicleId, player "player": Option<PlayerId>, character "character": CharacterId,
        element_id "elementId": Name
    }
    /// A garage is storing a vehicle, which can still be read.
    VehicleStored "vehicle:stored", cancellable: false {
        vehicle "vehicle": VehicleId, player "player": Option<PlayerId>, character "character": CharacterId,
        element_id "elementId": Name
    }
    /// A character is about to lose health.
    CharacterDamage "character:damage", cancellable: true {
        character "character": CharacterId, player "player": Option<PlayerId>, amount "amount": f64,
        attacker "attacker": Option<Handle>, cause "cause": Name
    }
    /// A character lost health.
    CharacterDamaged "character:damaged", cancellable: false {
        character "character": CharacterId, player "player": Option<PlayerId>, amount "amount": f64,
        attacker "attacker": Option<Handle>, cause "cause": Name
    }
    /// A character's health reached zero.
    CharacterDied "character:died", cancellable: false {
        character "character": CharacterId, player "player": Option<PlayerId>, attacker "attacker": Option<Handle>,
        cause "cause": Name
    }
    /// The runtime brought a dead character back.
    CharacterRespawned "character:respawned", cancellable: false {
        character "character": CharacterId, player "player": Option<PlayerId>
    }
    /// A character was knocked down.
    CharacterKnockedDown "character:knocked_down", cancellable: false {
        character "character": CharacterId, player "player": Option<PlayerId>, status "status": Option<Status>
    }
    /// A character got up again.
    CharacterStoodUp "character:stood_up", cancellable: false {
        character "character": CharacterId, player "player": Option<PlayerId>
    }
    /// A character fired a weapon.
    CharacterFired "character:fired", cancellable: false {
        character "character": CharacterId, player "player": Option<PlayerId>, weapon "weapon": Name
    }
    /// A character is about to go for a seat by the action key.
    CharacterEnter "character:enter", cancellable: true {
        character "character": CharacterId, player "player": Option<PlayerId>,
        vehicle "vehicle": VehicleId, seat "seat": u32
    }
    /// A character is about to leave its seat by the action key.
    CharacterExit "character:exit", cancellable: true {
        character "character": CharacterId, player "player": Option<PlayerId>,
        vehicle "vehicle": VehicleId, seat "seat": u32
    }
    /// A driver is being pulled out.
    CharacterCarjacked "character:carjacked", cancellable: false {
        character "character": CharacterId, player "player": Option<PlayerId>,
        attacker "attacker": Handle, vehicle "vehicle": VehicleId
    }
    /// A character took a seat.
    CharacterEntered "character:entered", cancellable: false {
        character "character": CharacterId, player "player": Option<PlayerId>, vehicle "vehicle": VehicleId,
        seat "seat": u32
    }
    /// A character left its seat.
    CharacterExited "character:exited", cancellable: false {
        character "character": CharacterId, player "player": Option<PlayerId>, vehicle "vehicle": VehicleId,
        seat "seat": u32
    }
    /// A round began.
    RoundStarted "game:round_started", cancellable: false { round "round": u32 }
}

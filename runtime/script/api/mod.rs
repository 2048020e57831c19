//! The Lua API. Each global or kind of handle has one file, which declares its members with
//! `lua_api!`.
//!
//! None of this code touches Lua itself. It deals in plain values.

mod arguments;
mod binding;
mod call;
mod character;
mod commands;
pub(crate) mod common;
mod data;
mod docs;
mod event_checks;
mod events;
mod game;
mod handles;
mod hud;
mod inventory;
mod keys;
mod literals;
mod map;
mod mods;
mod player;
mod storage;
mod tables;
mod texts;
mod timer;
mod types;
mod vehicle;
mod world;

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use modloom_sim::{EventType, Registry};

pub use self::arguments::{Argument, Arguments, DefinitionId, FromValue, Json, Seconds};
use self::binding::Closure;
pub use self::binding::{Binding, HostFunction, LuaApi, LuaResult, Returned};
pub use self::call::Call;
pub(crate) use self::call::Context;
pub use self::literals::check_literals;
pub use self::tables::TableFields;
pub use self::types::{LuaType, Types};
use crate::message::SCRIPT_EVENTS;
use crate::raw::Slot;
use crate::value::TokenKind;

/// The built-in declarations, in the order of the reference.
const BUILT_IN: [LuaApi; 15] = [
    events::LUA_API,
    timer::LUA_API,
    storage::LUA_API,
    map::LUA_API,
    data::LUA_API,
    game::LUA_API,
    world::LUA_API,
    hud::LUA_API,
    commands::LUA_API,
    mods::LUA_API,
    handles::LUA_API,
    player::LUA_API,
    vehicle::LUA_API,
    character::LUA_API,
    inventory::LUA_API,
];

/// The name that stands for every kind of handle in a declaration, as in `handle:exists`.
const ANY_HANDLE: &str = "handle";

/// Everything that the scripts of one game can call and listen to.
pub struct Api {
    registry: Arc<Registry>,
    members: Vec<Member>,
    events: Vec<&'static EventType>,
}

/// One function, field or method.
struct Member {
    /// The global table or the kind of handle that has the member.
    owner: String,
    name: String,
    form: Form,
    body: Body,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Function,
    /// A field of one kind of handle, or else of all kinds.
    Field(Option<TokenKind>),
    Method(Option<TokenKind>),
}

enum Body {
    Declared(&'static Binding),
    Closure(Closure),
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Member {
    /// Reads the name of a declaration. A malformed one is a mistake in the program, and panics.
    fn declared(binding: &'static Binding) -> Self {
        let label = binding.name;
        let parts = label.split_once(['.', ':']);
        let Some((owner, name)) = parts.filter(|(owner, name)| is_word(owner) && is_word(name))
        else {
            panic!("`{label}` needs a name such as `Bell.ring`, `player.rings` or `vehicle:honk`");
        };
        assert!(
            owner != "State" && owner != "Settings",
            "`{label}` cannot be declared, since `{owner}` belongs to each mod"
        );
        let kind = TokenKind::ALL.into_iter().find(|kind| kind.name() == owner);
        let is_of_handle = kind.is_some() || owner == ANY_HANDLE;
        let form = if label.contains(':') {
            assert!(
                is_of_handle,
                "`{label}` is a method, but `{owner}` is no kind of handle"
            );
            assert!(
                !binding.parameters.is_empty(),
                "the method `{label}` must take its handle first"
            );
            Form::Method(kind)
        } else if is_of_handle {
            assert!(
                binding.parameters.len() == 1,
                "the field `{label}` must take its handle and nothing else"
            );
            Form::Field(kind)
        } else {
            Form::Function
        };
        Self {
            owner: owner.into(),
            name: name.into(),
            form,
            body: Body::Declared(binding),
        }
    }

    fn of_closure(function: &HostFunction) -> Self {
        Self {
            owner: function.table.clone(),
            name: function.name.clone(),
            form: Form::Function,
            body: Body::Closure(function.closure.clone()),
        }
    }

    /// Returns the member's name in messages: `Map.add`, `vehicle.position` or `vehicle:destroy`.
    fn label(&self) -> String {
        let mark = if matches!(self.form, Form::Method(_)) {
            ':'
        } else {
            '.'
        };
        format!("{}{mark}{}", self.owner, self.name)
    }

    fn belongs_to(&self, kind: TokenKind) -> bool {
        match self.form {
            Form::Function => false,
            Form::Field(owner) | Form::Method(owner) => owner.is_none_or(|owner| owner == kind),
        }
    }
}

impl Api {
    /// Collects the built-in API and what the host has registered. Of two members with one name,
    /// a closure replaces a declaration, and otherwise the later replaces the earlier.
    pub fn new(registry: Arc<Registry>) -> Self {
        let declared = BUILT_IN
            .iter()
            .chain(registry.script_apis::<LuaApi>())
            .flat_map(|api| api.0);
        let closures = registry.script_apis::<HostFunction>();
        let mut by_label = IndexMap::new();
        for member in declared
            .map(Member::declared)
            .chain(closures.map(Member::of_closure))
        {
            by_label.insert(member.label(), member);
        }
        for event in registry.host_events() {
            let is_new = SCRIPT_EVENTS.iter().all(|other| other.name != event.name);
            assert!(is_new, "the event `{}` is registered twice", event.name);
        }
        let events = registry.event_types().chain(&SCRIPT_EVENTS).collect();
        Self {
            registry,
            members: by_label.into_values().collect(),
            events,
        }
    }

    /// The components, kinds, effects and events that this API belongs to.
    pub fn registry(&self) -> &Arc<Registry> {
        &self.registry
    }

    /// Lists the name of every function, field and method, such as `Map.add`, `vehicle.position` or
    /// `vehicle:destroy`.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (_, slot) in self.member_slots() {
            match slot {
                Slot::Function(table, name) => names.push(format!("{table}.{name}")),
                Slot::Field(kind, name) => names.push(format!("{}.{name}", kind.name())),
                Slot::Method(kind, name) => names.push(format!("{}:{name}", kind.name())),
                Slot::Metamethod(_) => {}
            }
        }
        names
    }

    /// Every event that the runtime or the host emits.
    pub fn events(&self) -> &[&'static EventType] {
        &self.events
    }

    /// Lists where each native function of a match's VMs appears in Lua, with the number by which
    /// Lua calls it.
    ///
    /// The members come first, then the metamethods of handles, and then the functions that every
    /// VM has.
    pub(crate) fn slots(&self) -> Vec<(usize, Slot<'_>)> {
        let mut slots = self.member_slots();
        let metamethods = handles::METAMETHODS
            .iter()
            .map(|(name, _)| Slot::Metamethod(name));
        slots.extend((self.members.len()..).zip(metamethods.chain(common::slots())));
        slots
    }

    fn member_slots(&self) -> Vec<(usize, Slot<'_>)> {
        let mut slots = Vec::new();
        for (number, member) in self.members.iter().enumerate() {
            let kinds = TokenKind::ALL
                .into_iter()
                .filter(|kind| member.belongs_to(*kind));
            match member.form {
                Form::Function => slots.push((number, Slot::Function(&member.owner, &member.name))),
                Form::Field(_) => {
                    slots.extend(kinds.map(|kind| (number, Slot::Field(kind, &member.name))))
                }
                Form::Method(_) => {
                    slots.extend(kinds.map(|kind| (number, Slot::Method(kind, &member.name))))
                }
            }
        }
        slots
    }
}

impl fmt::Debug for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Api").finish_non_exhaustive()
    }
}

//! Copying plain data between the Lua stack and [`Value`]s. Metamethods never run here.

use std::ffi::{CStr, c_int, c_void};

use mlua::ffi::{self, lua_State};
use rapier3d::glamx::Vec3;
use rustc_hash::FxHashMap;

use super::meter;
use crate::value::{Table, Token, TokenKind, Value};
use modloom_content::limits;
use modloom_sim::{Field, Tick};

/// The registry keys of the metatables of events that cannot and that can be cancelled.
const EVENT_METATABLES: [&CStr; 2] = [c"event", c"cancellable event"];
/// The most that one copy may come to. A table that holds another many times over can be small in
/// Lua and vast as a copy.
const COPY_BYTES: usize = 128 * limits::MIB;
const FUEL_PER_VALUE: usize = 4;
/// How many bytes of a string one unit of fuel copies.
pub(super) const BYTES_PER_FUEL: usize = 32;

/// What a handler's event table is made from.
pub struct Payload<'a> {
    pub name: &'a str,
    pub tick: Tick,
    pub keys: &'a [&'static str],
    pub values: &'a [Field<'a>],
    /// The fields of an event that a script emitted.
    pub custom: &'a [(Value, Value)],
    pub cancellable: bool,
    pub cancelled: bool,
}

/// What to do about a table that is met twice.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    /// Copy it again, and refuse a cycle.
    Copy,
    /// Refer back to its first copy.
    Keep,
}

pub(super) struct Reader {
    state: *mut lua_State,
    sharing: Sharing,
    /// With `Keep`, the number of every table so far; with `Copy`, the tables that are being read.
    seen: FxHashMap<*const c_void, u32>,
    depth: usize,
    bytes: usize,
    most_bytes: usize,
}

/// Why a value is not plain data, and the path to it from the inside out.
struct Refusal(String, Vec<String>);

fn refuse(cause: impl Into<String>) -> Result<Value, Refusal> {
    Err(Refusal(cause.into(), Vec::new()))
}

impl Reader {
    pub fn new(state: *mut lua_State, sharing: Sharing) -> Self {
        Self {
            state,
            sharing,
            seen: FxHashMap::default(),
            depth: 0,
            bytes: 0,
            most_bytes: COPY_BYTES,
        }
    }

    /// Lowers the most that the copy may come to, in bytes.
    pub fn up_to(self, bytes: usize) -> Self {
        Self {
            most_bytes: bytes.min(self.most_bytes),
            ..self
        }
    }

    /// Copies the value at a positive `index`, which errors call `name`. SAFETY: the state is live.
    /// This never raises.
    #[inline]
    pub unsafe fn read(mut self, index: c_int, name: &str) -> Result<Value, String> {
        let top = unsafe { ffi::lua_gettop(self.state) };
        unsafe { self.value(index) }.map_err(|Refusal(cause, path)| {
            unsafe { ffi::lua_settop(self.state, top) };
            format!(
                "{name}{} {cause}",
                path.into_iter().rev().take(8).collect::<String>()
            )
        })
    }

    unsafe fn value(&mut self, index: c_int) -> Result<Value, Refusal> {
        let state = self.state;
        let value = match unsafe { scalar(state, index) } {
            Some(value) => value,
            None if unsafe { ffi::lua_type(state, index) } == ffi::LUA_TTABLE => unsafe {
                self.table(index)?
            },
            None => {
                return refuse(format!("is a {}, which is not plain data", unsafe {
                    type_name(state, index)
                }));
            }
        };
        let bytes = value.own_bytes();
        meter::charge(FUEL_PER_VALUE + (bytes - size_of::<Value>()) / BYTES_PER_FUEL);
        self.bytes += bytes;
        if self.bytes > self.most_bytes {
            return refuse(format!(
                "is past the limit of {} for a copy",
                limits::size(self.most_bytes)
            ));
        }
        if meter::is_empty() {
            return refuse("is too large to copy with the fuel that is left");
        }
        Ok(value)
    }

    unsafe fn table(&mut self, index: c_int) -> Result<Value, Refusal> {
        let state = self.state;
        unsafe {
            let address = ffi::lua_topointer(state, index);
            let number = self.seen.len() as u32;
            match (self.seen.get(&address), self.sharing) {
                (Some(&first), Sharing::Keep) => return Ok(Value::Again(first)),
                (Some(_), Sharing::Copy) => {
                    return refuse("contains itself, and a cycle cannot be copied");
                }
                (None, _) => self.seen.insert(address, number),
            };
            if self.depth == limits::NESTING || ffi::lua_checkstack(state, 4) == 0 {
                return refuse(format!(
                    "nests deeper than the limit of {}",
                    limits::NESTING
                ));
            }
            if has_own_metatable(state, index) {
                return refuse("has a metatable, which is not plain data");
            }
            self.depth += 1;
            let mut entries = Vec::new();
            let mut position = 0;
            let top = ffi::lua_gettop(state);
            loop {
                position = ffi::lua_rawiter(state, index, position);
                if position < 0 {
                    break;
                }
                let key = self.value(top + 1).map_err(|Refusal(cause, _)| {
                    // Where the copy has become too large, the key at which that showed is not to
                    // blame.
                    let is_too_large = self.bytes > self.most_bytes || meter::is_empty();
                    Refusal(
                        if is_too_large {
                            cause
                        } else {
                            format!("has a key that {cause}")
                        },
                        Vec::new(),
                    )
                })?;
                let value = self.value(top + 2).map_err(|Refusal(cause, mut path)| {
                    path.push(key.as_step());
                    Refusal(cause, path)
                })?;
                entries.push((key, value));
                ffi::lua_settop(state, top);
            }
            self.depth -= 1;
            // A keyframe keeps the copy, so it must take no more than it is counted as.
            if self.sharing == Sharing::Keep {
                entries.shrink_to_fit();
            }
            if self.sharing == Sharing::Copy {
                self.seen.remove(&address);
            }
            Ok(Value::Table(Box::new(Table {
                entries,
                frozen: false,
                shared: self.sharing == Sharing::Keep,
            })))
        }
    }
}

/// Whether a table has a metatable other than an event's. SAFETY: the stack has room for one value.
unsafe fn has_own_metatable(state: *mut lua_State, index: c_int) -> bool {
    unsafe {
        let metatable = ffi::lua_getmetatablepointer(state, index);
        // These keys are in the registry, so looking them up allocates nothing.
        let is_event = |key: &&CStr| {
            ffi::lua_rawgetfield(state, ffi::LUA_REGISTRYINDEX, key.as_ptr());
            let same = ffi::lua_topointer(state, -1) == metatable;
            ffi::lua_pop(state, 1);
            same
        };
        !metatable.is_null() && !EVENT_METATABLES.iter().any(is_event)
    }
}

/// The value at `index`, if it is plain data and not a table. SAFETY: `state` is live.
#[inline]
pub(super) unsafe fn scalar(state: *mut lua_State, index: c_int) -> Option<Value> {
    unsafe {
        Some(match ffi::lua_type(state, index) {
            ffi::LUA_TNONE | ffi::LUA_TNIL => Value::Nil,
            ffi::LUA_TBOOLEAN => Value::Bool(ffi::lua_toboolean(state, index) != 0),
            ffi::LUA_TNUMBER => Value::Number(ffi::lua_tonumber(state, index)),
            ffi::LUA_TSTRING => Value::Text(bytes(state, index)?.into()),
            ffi::LUA_TVECTOR => Value::Vector(Vec3::from_array(
                ffi::lua_tovector(state, index).cast::<[f32; 3]>().read(),
            )),
            ffi::LUA_TLIGHTUSERDATA => Value::Handle(token(state, index)?),
            _ => return None,
        })
    }
}

/// The handle at `index`. Its tag is its kind, and its address is its id. SAFETY: `state` is live.
#[inline]
pub(super) unsafe fn token(state: *mut lua_State, index: c_int) -> Option<Token> {
    unsafe {
        let kind = *TokenKind::ALL
            .get(usize::try_from(ffi::lua_lightuserdatatag(state, index) - 1).ok()?)?;
        Some(Token {
            kind,
            id: ffi::lua_tolightuserdata(state, index).addr() as u64,
        })
    }
}

/// The string at `index`. SAFETY: `state` is live, and the string stays on the stack while the
/// bytes are used.
#[inline]
pub(super) unsafe fn bytes<'a>(state: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
    unsafe {
        (ffi::lua_type(state, index) == ffi::LUA_TSTRING).then(|| {
            let mut length = 0;
            let start = ffi::lua_tolstring(state, index, &raw mut length);
            std::slice::from_raw_parts(start.cast(), length)
        })
    }
}

/// SAFETY: `state` is live.
pub(super) unsafe fn type_name(state: *mut lua_State, index: c_int) -> &'static str {
    match unsafe { ffi::lua_type(state, index) } {
        ffi::LUA_TTABLE => "table",
        ffi::LUA_TFUNCTION => "function",
        ffi::LUA_TTHREAD => "coroutine",
        ffi::LUA_TBUFFER => "buffer",
        _ => "foreign value",
    }
}

/// Copies every value from `first` to the top. SAFETY: `state` is live.
pub(super) unsafe fn read_all(
    state: *mut lua_State,
    first: c_int,
    name: &str,
) -> Result<Vec<Value>, String> {
    unsafe {
        (first..=ffi::lua_gettop(state))
            .map(|index| Reader::new(state, Sharing::Copy).read(index, name))
            .collect()
    }
}

/// Pushes a copy of a value. SAFETY: in a protected call.
#[inline]
pub(super) unsafe fn push(state: *mut lua_State, value: &Value) {
    unsafe {
        ffi::lua_rawcheckstack(state, 2);
        if matches!(value, Value::Table(table) if table.shared) {
            // A list of the tables so far, for those that refer back to them.
            ffi::lua_createtable(state, 0, 0);
            push_within(state, value, &mut Some((ffi::lua_gettop(state), 0)));
            ffi::lua_remove(state, -2);
        } else {
            push_within(state, value, &mut None);
        }
    }
}

/// Pushes a value. For a copy of `State`, `tables` has the stack index and the length of the list
/// of tables so far.
unsafe fn push_within(state: *mut lua_State, value: &Value, tables: &mut Option<(c_int, c_int)>) {
    unsafe {
        match value {
            Value::Nil => ffi::lua_pushnil(state),
            Value::Bool(value) => ffi::lua_pushboolean(state, c_int::from(*value)),
            Value::Number(number) => ffi::lua_pushnumber(state, *number),
            Value::Text(text) => push_bytes(state, text),
            Value::Vector(vector) => ffi::lua_pushvector(state, vector.x, vector.y, vector.z),
            Value::Handle(token) => push_token(state, *token),
            Value::Again(number) => match tables {
                Some((list, _)) => {
                    ffi::lua_rawgeti_(state, *list, *number as c_int + 1);
                }
                None => ffi::lua_pushnil(state),
            },
            Value::Table(table) => {
                ffi::lua_rawcheckstack(state, 4);
                let listed = table.leading_items();
                ffi::lua_createtable(
                    state,
                    listed as c_int,
                    (table.entries.len() - listed) as c_int,
                );
                if let Some((list, count)) = tables {
                    *count += 1;
                    ffi::lua_pushvalue(state, -1);
                    ffi::lua_rawseti_(state, *list, *count);
                }
                let (items, others) = table.entries.split_at(listed);
                for (index, (_, value)) in (1..).zip(items) {
                    meter::spend(state, FUEL_PER_VALUE);
                    push_within(state, value, tables);
                    ffi::lua_rawseti_(state, -2, index);
                }
                for (key, value) in others {
                    meter::spend(state, FUEL_PER_VALUE);
                    push_within(state, key, tables);
                    push_within(state, value, tables);
                    ffi::lua_rawset(state, -3);
                }
                if table.frozen {
                    ffi::lua_setreadonly(state, -1, 1);
                }
            }
        }
    }
}

#[inline]
pub(super) unsafe fn push_bytes(state: *mut lua_State, bytes: &[u8]) {
    let push = || unsafe { ffi::lua_pushlstring_(state, bytes.as_ptr().cast(), bytes.len()) };
    // Hashing is paid for here, since Luau allocates nothing for a string that it has already.
    meter::charge(bytes.len() / BYTES_PER_FUEL);
    if bytes.len() > limits::STRING_BYTES {
        // A storage file may hold a string from before the limit.
        meter::allowing_long_strings(push);
    } else {
        push();
    }
}

#[inline]
unsafe fn push_token(state: *mut lua_State, token: Token) {
    unsafe {
        ffi::lua_pushlightuserdatatagged(
            state,
            std::ptr::without_provenance_mut(token.id as usize),
            token.kind as c_int + 1,
        )
    };
}

/// Pops the metatables that the prelude returned: two for events, and the one of vectors. SAFETY:
/// in a protected call.
pub(super) unsafe fn keep_metatables(state: *mut lua_State) {
    unsafe {
        // All vectors share one metatable, so setting it on any vector sets it for all.
        ffi::lua_pushvector(state, 0.0, 0.0, 0.0);
        ffi::lua_insert(state, -2);
        ffi::lua_setmetatable(state, -2);
        ffi::lua_pop(state, 1);
        for key in EVENT_METATABLES.iter().rev() {
            ffi::lua_rawsetfield(state, ffi::LUA_REGISTRYINDEX, key.as_ptr());
        }
    }
}

/// Pushes a new event table. SAFETY: in a protected call, with room for five values.
pub(super) unsafe fn push_event(state: *mut lua_State, event: &Payload<'_>) {
    unsafe {
        ffi::lua_createtable(
            state,
            0,
            (2 + event.keys.len() + event.custom.len()) as c_int,
        );
        set_field(state, "name", Field::Text(event.name));
        set_field(state, "tick", Field::Number(event.tick.0 as f64));
        set_field(
            state,
            "cancelled",
            if event.cancelled {
                Field::Bool(true)
            } else {
                Field::Nil
            },
        );
        for (key, value) in event.keys.iter().zip(event.values) {
            set_field(state, key, *value);
        }
        for (key, value) in event.custom {
            meter::spend(state, FUEL_PER_VALUE);
            push(state, key);
            push(state, value);
            ffi::lua_rawset(state, -3);
        }
        ffi::lua_rawgetfield(
            state,
            ffi::LUA_REGISTRYINDEX,
            EVENT_METATABLES[usize::from(event.cancellable)].as_ptr(),
        );
        ffi::lua_setmetatable(state, -2);
    }
}

/// Sets a field of the table on top, without the copy that making a [`Value`] would take.
unsafe fn set_field(state: *mut lua_State, key: &str, value: Field<'_>) {
    if value == Field::Nil {
        return;
    }
    unsafe {
        push_bytes(state, key.as_bytes());
        match value {
            Field::Text(text) => push_bytes(state, text.as_bytes()),
            Field::Effect(amount, vehicle_id) => {
                ffi::lua_createtable(state, 0, 2);
                set_field(state, "amount", amount.map_or(Field::Nil, Field::Number));
                set_field(
                    state,
                    "vehicleId",
                    vehicle_id.map_or(Field::Nil, Field::Text),
                );
            }
            other => push_within(state, &other.into(), &mut None),
        }
        ffi::lua_rawset(state, -3);
    }
}

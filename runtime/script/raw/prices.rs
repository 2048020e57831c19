//! The price of every built-in, in fuel. It comes on top of the call and of what the built-in
//! allocates.
//!
//! A price follows the range that a call touches, and not the size of the whole string, table or
//! buffer. Work that depends on what the C API does not show, such as the empty slots of a table,
//! is bounded and left to the clock.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};

use super::stack;

/// How many bytes one unit of fuel copies, hashes, or reads one at a time.
const COPIED: usize = 128;
const HASHED: usize = 32;
const READ: usize = 8;
/// How many values of a table or of the stack it moves.
const MOVED: usize = 4;
/// Raising an error unwinds the native stack.
const FUEL_PER_ERROR: usize = 150;
/// `string.format` calls the C library for each item.
const FUEL_PER_ITEM: usize = 10;

#[derive(Clone, Copy)]
pub(super) enum Price {
    /// The call alone. The built-in does little, allocates as much as it does, or calls back into
    /// Lua.
    Call,
    /// It follows from the arguments, and is paid before the work.
    Before(fn(&Call) -> usize),
    /// It follows from the results. The work is at most one pass over a string or a table.
    After(fn(&Call, &Call) -> usize),
    /// `string.find` and `string.match` pay for the text that they match. Each failed attempt is an
    /// interrupt.
    Find,
    Match,
    /// `string.gsub` pays for the whole text, which it copies.
    Substitute,
    /// `string.gmatch` pays as its iterator allocates and is interrupted.
    Iterate,
    /// `utf8.offset` pays for the bytes that it passes over.
    Offset,
}

/// A library, some of its functions, and their price. A test checks that no built-in is missing.
#[rustfmt::skip]
pub(super) const PRICES: &[(&CStr, &[&CStr], Price)] = &[
    (c"_G", &[
        c"getmetatable", c"ipairs", c"next", c"pairs", c"pcall", c"rawequal", c"rawget", c"rawlen", c"rawset",
        c"setmetatable", c"tostring", c"type", c"typeof", c"xpcall",
    ], Price::Call),
    (c"_G", &[c"assert"], Price::Before(|call| if call.is_true(1) { 0 } else { raised(call) })),
    (c"_G", &[c"error"], Price::Before(raised)),
    (c"_G", &[c"select"], Price::Before(|call| call.count() / MOVED + call.length(1) / READ)),
    (c"_G", &[c"tonumber"], Price::Before(arguments)),
    (c"_G", &[c"unpack"], Price::Before(unpacked)),
    (c"bit32", &[
        c"arshift", c"band", c"bnot", c"bor", c"btest", c"bxor", c"byteswap", c"countlz", c"countrz", c"extract",
        c"lrotate", c"lshift", c"replace", c"rrotate", c"rshift",
    ], Price::Before(arguments)),
    (c"buffer", &[c"create", c"fromstring", c"len"], Price::Call),
    (c"buffer", &[
        c"readbits", c"readf32", c"readf64", c"readi8", c"readi16", c"readi32", c"readu8", c"readu16", c"readu32",
        c"writebits", c"writef32", c"writef64", c"writei8", c"writei16", c"writei32", c"writeu8", c"writeu16",
        c"writeu32",
    ], Price::Before(arguments)),
    (c"buffer", &[c"copy"], Price::Before(|call| bytes_from(call, 3, 4, 5) / COPIED)),
    (c"buffer", &[c"fill"], Price::Before(|call| bytes_from(call, 1, 2, 4) / COPIED)),
    (c"buffer", &[c"readstring", c"tostring"], Price::After(made_string)),
    (c"buffer", &[c"writestring"], Price::Before(|call| call.amount(4).min(call.length(3)) / COPIED)),
    (c"coroutine", &[c"close", c"create", c"isyieldable", c"resume", c"running", c"status", c"wrap", c"yield"], Price::Call),
    (c"debug", &[c"traceback"], Price::After(|_, results| results.length(1) / 2)),
    (c"math", &[
        c"abs", c"acos", c"asin", c"atan", c"atan2", c"ceil", c"clamp", c"cos", c"cosh", c"deg", c"exp", c"floor",
        c"fmod", c"frexp", c"isfinite", c"isinf", c"isnan", c"ldexp", c"lerp", c"log", c"log10", c"map", c"max",
        c"min", c"modf", c"noise", c"pow", c"rad", c"round", c"sign", c"sin", c"sinh", c"sqrt", c"tan", c"tanh",
    ], Price::Before(arguments)),
    (c"string", &[c"len"], Price::Call),
    (c"string", &[c"byte"], Price::After(|_, results| results.count() / MOVED)),
    (c"string", &[c"char", c"lower", c"pack", c"packsize", c"reverse", c"upper"], Price::Before(arguments)),
    (c"string", &[c"find"], Price::Find),
    // It has a wrapper of its own in `serials`, which charges `formatted`.
    (c"string", &[c"format"], Price::Call),
    (c"string", &[c"gmatch"], Price::Iterate),
    (c"string", &[c"gsub"], Price::Substitute),
    (c"string", &[c"match"], Price::Match),
    (c"string", &[c"rep", c"sub"], Price::After(made_string)),
    (c"string", &[c"split"], Price::Before(|call| call.length(1) / 2 * (1 + call.length(2) / 64))),
    (c"string", &[c"unpack"], Price::After(|call, results| call.length(1) / 2 + results.total_length() / HASHED)),
    (c"table", &[c"clone", c"create", c"foreach", c"foreachi", c"freeze", c"getn", c"isfrozen", c"pack"], Price::Call),
    (c"table", &[c"clear", c"maxn"], Price::Before(|call| call.length(1) / READ)),
    (c"table", &[c"concat"], Price::Before(|call| 2 * range(call, 3, 4))),
    (c"table", &[c"find"], Price::After(found_in_table)),
    (c"table", &[c"insert"], Price::Before(|call| if call.count() < 3 { 0 } else { shifted(call) })),
    (c"table", &[c"move"], Price::Before(|call| range(call, 2, 3))),
    (c"table", &[c"remove"], Price::Before(shifted)),
    (c"table", &[c"sort"], Price::Before(sorted)),
    (c"table", &[c"unpack"], Price::Before(unpacked)),
    (c"utf8", &[c"char"], Price::Before(arguments)),
    (c"utf8", &[c"codepoint"], Price::After(|_, results| results.count() / 2)),
    (c"utf8", &[c"codes"], Price::Call),
    (c"utf8", &[c"len"], Price::Before(|call| (call.position(3, -1) + 1).saturating_sub(call.position(2, 1)) / READ)),
    (c"utf8", &[c"offset"], Price::Offset),
    (c"vector", &[
        c"abs", c"angle", c"ceil", c"clamp", c"create", c"cross", c"dot", c"floor", c"lerp", c"magnitude", c"max",
        c"min", c"normalize", c"sign",
    ], Price::Before(arguments)),
];

/// Some values on the stack of a running built-in: its arguments, or its results. They count from
/// 1.
pub(super) struct Call {
    state: *mut lua_State,
    /// The stack index before the first of them.
    base: c_int,
    count: c_int,
}

// SAFETY, for all of these: a `Call` exists only during its built-in, and reads only slots below
// the stack's top.
impl Call {
    /// SAFETY: `state` is running a built-in, and outlives the result.
    pub unsafe fn new(state: *mut lua_State) -> Self {
        Self {
            state,
            base: 0,
            count: unsafe { ffi::lua_gettop(state) },
        }
    }

    /// The `count` values on top of the stack.
    pub fn results(&self, count: c_int) -> Self {
        Self {
            state: self.state,
            base: unsafe { ffi::lua_gettop(self.state) } - count,
            count,
        }
    }

    fn count(&self) -> usize {
        self.count as usize
    }

    fn kind(&self, at: c_int) -> c_int {
        if at > self.count {
            ffi::LUA_TNIL
        } else {
            unsafe { ffi::lua_type(self.state, self.base + at) }
        }
    }

    /// The length of a string, a table or a buffer. Anything else has none.
    pub fn length(&self, at: c_int) -> usize {
        match self.kind(at) {
            ffi::LUA_TSTRING | ffi::LUA_TTABLE | ffi::LUA_TBUFFER => unsafe {
                ffi::lua_objlen(self.state, self.base + at)
            },
            _ => 0,
        }
    }

    /// The lengths of all the strings, added up.
    pub fn total_length(&self) -> usize {
        (1..=self.count)
            .filter(|&at| self.kind(at) == ffi::LUA_TSTRING)
            .map(|at| self.length(at))
            .sum()
    }

    /// A whole number as the built-ins read it, which may be from a string.
    pub fn number(&self, at: c_int) -> Option<f64> {
        let is_given = self.kind(at) != ffi::LUA_TNIL;
        is_given.then(|| unsafe { ffi::lua_tointeger_(self.state, self.base + at) }.into())
    }

    /// A count that is not negative. A missing one stands for all that there is.
    fn amount(&self, at: c_int) -> usize {
        self.number(at).map_or(usize::MAX, |number| number as usize)
    }

    /// The offset in the first argument that a position stands for. A negative position counts from
    /// the end.
    pub fn position(&self, at: c_int, default: i32) -> usize {
        let position = self.number(at).unwrap_or(default.into());
        let offset = if position < 0.0 {
            self.length(1) as f64 + position
        } else {
            position - 1.0
        };
        offset as usize
    }

    pub fn is_true(&self, at: c_int) -> bool {
        at <= self.count && unsafe { ffi::lua_toboolean(self.state, self.base + at) != 0 }
    }

    fn text(&self, at: c_int) -> Option<&[u8]> {
        (self.kind(at) == ffi::LUA_TSTRING)
            .then(|| unsafe { stack::bytes(self.state, self.base + at) })?
    }

    /// The lengths of the strings in the list at `at`, added up.
    fn length_of_items(&self, at: c_int) -> usize {
        let mut total = 0;
        if self.kind(at) == ffi::LUA_TTABLE {
            for index in 1..=self.length(at) as c_int {
                unsafe {
                    ffi::lua_rawgeti_(self.state, self.base + at, index);
                    total += stack::bytes(self.state, -1).map_or(0, <[u8]>::len);
                    ffi::lua_pop(self.state, 1);
                }
            }
        }
        total
    }
}

/// Each argument is read once. A string is read whole, also where it stands for a number.
fn arguments(call: &Call) -> usize {
    call.count() / MOVED + call.total_length() / READ
}

/// Each item reads its argument whole, unless it is a string that a precision cuts short, as in
/// `%.3s`.
pub(super) fn formatted(call: &Call) -> usize {
    const LONGEST_PRECISION: usize = 99;
    let mut bytes = call.length(1);
    let mut format = call.text(1).unwrap_or_default();
    let mut argument = 1;
    while argument < call.count
        && let Some(percent) = memchr::memchr(b'%', format)
    {
        let item = &format[percent + 1..];
        let Some(end) = item
            .iter()
            .position(|byte| !b"-+ #.0123456789".contains(byte))
        else {
            break;
        };
        if item[end] != b'%' {
            argument += 1;
            let is_cut = item[end] == b's' && item[..end].contains(&b'.');
            let length = call.text(argument).map_or(0, <[u8]>::len);
            bytes += if is_cut {
                length.min(LONGEST_PRECISION)
            } else {
                length
            };
        }
        format = &item[end + 1..];
    }
    call.count() * FUEL_PER_ITEM + bytes / READ
}

fn raised(call: &Call) -> usize {
    FUEL_PER_ERROR + call.total_length() / HASHED
}

fn made_string(_: &Call, results: &Call) -> usize {
    results.length(1) / HASHED
}

/// How many indices lie between two arguments, which by default are the ends of the list in the
/// first.
fn range(call: &Call, first: c_int, last: c_int) -> usize {
    let first = call.number(first).unwrap_or(1.0);
    let last = call.number(last).unwrap_or_else(|| call.length(1) as f64);
    (last - first + 1.0) as usize
}

/// More than a million values are refused before any is moved.
fn unpacked(call: &Call) -> usize {
    range(call, 2, 3).min(1 << 20) / MOVED
}

/// The items after the position in the second argument move by one.
fn shifted(call: &Call) -> usize {
    match call.amount(2) {
        0 => 0,
        position => call.length(1).saturating_sub(position) / MOVED,
    }
}

/// The bytes of a buffer from an offset on, up to a count. The three are the numbers of arguments.
fn bytes_from(call: &Call, buffer: c_int, offset: c_int, count: c_int) -> usize {
    let offset = call.number(offset).unwrap_or(0.0) as usize;
    call.amount(count)
        .min(call.length(buffer).saturating_sub(offset))
}

fn found_in_table(call: &Call, results: &Call) -> usize {
    let last = results.number(1).unwrap_or_else(|| call.length(1) as f64);
    (last - call.number(3).unwrap_or(1.0)) as usize / READ
}

/// Each item has a part in about twice the logarithm of their number of comparisons. An order
/// function pays for itself.
fn sorted(call: &Call) -> usize {
    let items = call.length(1);
    let comparisons = 2 * items.max(2).ilog2() as usize;
    let compared_bytes = if call.kind(2) == ffi::LUA_TNIL {
        call.length_of_items(1)
    } else {
        0
    };
    (items + compared_bytes / (4 * COPIED)).saturating_mul(comparisons)
}

/// Counting the characters in this many bytes. The last of them are read one at a time.
pub(super) fn counted(bytes: usize) -> usize {
    bytes / COPIED + bytes.min(COPIED) / READ
}

/// A plain search that passed over `distance` bytes.
pub(super) fn searched(distance: usize, needle: usize) -> usize {
    distance / COPIED + needle / READ
}

/// A pattern that matched this many bytes.
pub(super) fn matched(call: &Call, bytes: usize) -> usize {
    (call.length(2) + bytes) / READ
}

/// A pattern that goes over the whole text, unless it is anchored or may match only a few times.
pub(super) fn substituted(call: &Call) -> usize {
    let stops_early = call
        .text(2)
        .is_some_and(|pattern| pattern.starts_with(b"^"))
        || call.number(4).is_some();
    let per_fuel = if stops_early { HASHED } else { READ };
    call.length(1) / per_fuel + (call.length(2) + call.length(3)) / READ
}

#[cfg(test)]
mod tests {
    use mlua::{Lua, Table, Value};

    use super::PRICES;
    use crate::vm::ALLOWED_GLOBALS;

    #[test]
    fn every_built_in_has_one_price() {
        let lua = Lua::new();
        let mut built_ins = Vec::new();
        for global in ALLOWED_GLOBALS.into_iter().filter(|global| *global != "_G") {
            match lua.globals().get(global).unwrap() {
                Value::Function(_) => built_ins.push(format!("_G.{global}")),
                Value::Table(library) => {
                    built_ins.extend(functions(&library).map(|name| format!("{global}.{name}")))
                }
                _ => {}
            }
        }
        // The runtime replaces the first two, and the prelude removes the third.
        built_ins.retain(|name| {
            !["math.random", "math.randomseed", "debug.info"].contains(&name.as_str())
        });
        let mut priced = Vec::new();
        for (library, names, _) in PRICES {
            priced.extend(
                names.iter().map(|name| {
                    format!("{}.{}", library.to_string_lossy(), name.to_string_lossy())
                }),
            );
        }
        built_ins.sort();
        priced.sort();
        assert_eq!(priced, built_ins);
    }

    fn functions(library: &Table) -> impl Iterator<Item = String> {
        let members = library.pairs::<String, Value>().map(Result::unwrap);
        members
            .filter(|(_, value)| value.is_function())
            .map(|(name, _)| name)
    }
}

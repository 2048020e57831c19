//! Cutting the standard library down, and charging for the built-ins that work in bulk without calling back.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};

use super::meter;

/// The sizes of a call's first three arguments: the length of a string, table or buffer, or the value of a number.
type Sizes = [usize; 3];

/// Each bulk built-in, and the fuel that a call costs besides what it allocates.
#[expect(clippy::type_complexity)]
const BULK: &[(&CStr, &CStr, fn(Sizes) -> usize)] = &[
    (c"_G", c"tonumber", |[text, ..]| text / 8),
    (c"_G", c"unpack", unpack),
    (c"string", c"find", search),
    (c"string", c"split", search),
    (c"string", c"lower", pass),
    (c"string", c"upper", pass),
    (c"string", c"reverse", pass),
    (c"string", c"rep", |[text, count, ..]| text.saturating_mul(count).min(1 << 27) / 64),
    (c"table", c"sort", |[length, ..]| length * (length.max(2).ilog2() as usize) * 2),
    (c"table", c"insert", |[length, at, value]| if value == usize::MAX { 0 } else { length.saturating_sub(at) / 4 }),
    (c"table", c"remove", |[length, at, ..]| length.saturating_sub(at) / 4),
    (c"table", c"move", |[_, from, to]| to.saturating_sub(from)),
    (c"table", c"concat", |[length, ..]| length),
    (c"table", c"find", pass),
    (c"table", c"maxn", pass),
    (c"table", c"clear", pass),
    (c"table", c"unpack", unpack),
    (c"utf8", c"len", pass),
    (c"utf8", c"offset", pass),
    (c"buffer", c"copy", |[length, ..]| length / 256),
    (c"buffer", c"fill", |[length, ..]| length / 256),
];

/// The compiler must not turn calls of these into fast calls, which would pass their wrappers by.
pub const UNWRAPPABLE_BUILTINS: [&str; 3] = ["tonumber", "unpack", "table.unpack"];

fn pass([length, ..]: Sizes) -> usize {
    length / 8
}

fn unpack([length, _, last]: Sizes) -> usize {
    if last == usize::MAX { length } else { last }.min(1 << 20) / 4
}

/// A plain search may compare the whole needle at every place.
fn search([text, needle, ..]: Sizes) -> usize {
    (text / 64).saturating_mul(1 + if needle == usize::MAX { 0 } else { needle / 8 })
}

/// Removes every global that is not in `allowed`, and wraps the bulk built-ins. SAFETY: in a protected call.
pub(super) unsafe fn restrict(state: *mut lua_State, allowed: &[&str]) {
    unsafe {
        let top = ffi::lua_gettop(state);
        let mut position = 0;
        loop {
            position = ffi::lua_rawiter(state, ffi::LUA_GLOBALSINDEX, position);
            if position < 0 {
                break;
            }
            if !super::stack::bytes(state, -2)
                .is_some_and(|name| allowed.iter().any(|allowed| allowed.as_bytes() == name))
            {
                ffi::lua_pop(state, 1);
                ffi::lua_pushnil(state);
                ffi::lua_rawset(state, ffi::LUA_GLOBALSINDEX);
            }
            ffi::lua_settop(state, top);
        }
        for (index, (library, name, _)) in BULK.iter().enumerate() {
            ffi::lua_rawgetfield(state, ffi::LUA_GLOBALSINDEX, library.as_ptr());
            ffi::lua_rawgetfield(state, -1, name.as_ptr());
            ffi::lua_pushinteger_(state, index as c_int);
            ffi::lua_pushcclosurek(state, charged, name.as_ptr(), 2, None);
            ffi::lua_rawsetfield(state, -2, name.as_ptr());
            ffi::lua_settop(state, top);
        }
    }
}

/// Charges for a bulk built-in before it starts, and then runs it in this same frame. None of them has upvalues.
unsafe extern "C-unwind" fn charged(state: *mut lua_State) -> c_int {
    unsafe {
        // After the first, a missing argument counts as the largest size.
        let size = |index: c_int| match ffi::lua_type(state, index) {
            ffi::LUA_TNONE | ffi::LUA_TNIL if index > 1 => usize::MAX,
            ffi::LUA_TNUMBER if index > 1 => ffi::lua_tonumber(state, index) as usize,
            ffi::LUA_TSTRING | ffi::LUA_TTABLE | ffi::LUA_TBUFFER => ffi::lua_objlen(state, index),
            _ => 0,
        };
        let (_, _, cost) = BULK[ffi::lua_tointeger_(state, ffi::lua_upvalueindex(2)) as usize];
        meter::spend(state, cost([1, 2, 3].map(size)).min(1 << 40));
        ffi::lua_tocfunction(state, ffi::lua_upvalueindex(1)).map_or(0, |original| original(state))
    }
}

//! Numbers that stand in for addresses, so that a table or a function has the same text in every
//! run.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};

use super::prices::{self, Call};
use super::{meter, stack};

/// The upvalues of both wrappers: the built-in, and a weak table of each value's number with the
/// last number at key 1.
const ORIGINAL: c_int = ffi::lua_upvalueindex(1);
const SERIALS: c_int = ffi::lua_upvalueindex(2);

/// Wraps `tostring` and `string.format`, which string interpolation uses too. SAFETY: in a
/// protected call.
pub(super) unsafe fn install(state: *mut lua_State) {
    let wrappers: [(&CStr, &CStr, ffi::lua_CFunction); 2] = [
        (c"_G", c"tostring", tostring),
        (c"string", c"format", format),
    ];
    unsafe {
        ffi::lua_createtable(state, 1, 0);
        let serials = ffi::lua_gettop(state);
        ffi::lua_createtable(state, 0, 1);
        ffi::lua_pushliteral(state, c"k");
        ffi::lua_rawsetfield(state, -2, c"__mode".as_ptr());
        ffi::lua_setmetatable(state, serials);
        for (library, name, wrapper) in wrappers {
            ffi::lua_rawgetfield(state, ffi::LUA_GLOBALSINDEX, library.as_ptr());
            ffi::lua_rawgetfield(state, -1, name.as_ptr());
            ffi::lua_pushvalue(state, serials);
            ffi::lua_pushcclosurek(state, wrapper, name.as_ptr(), 2, None);
            ffi::lua_rawsetfield(state, -2, name.as_ptr());
            ffi::lua_settop(state, serials);
        }
        ffi::lua_pop(state, 1);
    }
}

unsafe extern "C-unwind" fn tostring(state: *mut lua_State) -> c_int {
    unsafe {
        replace_with_text(state, 1);
        call_original(state)
    }
}

unsafe extern "C-unwind" fn format(state: *mut lua_State) -> c_int {
    unsafe {
        meter::spend(state, prices::formatted(&Call::new(state)));
        // `%*` is the one format that takes any value. With the others, a table must stay an error.
        let takes_any =
            || stack::bytes(state, 1).is_some_and(|text| text.windows(2).any(|pair| pair == b"%*"));
        let arguments = 2..=ffi::lua_gettop(state);
        if arguments.clone().any(|index| has_address(state, index)) && takes_any() {
            for index in arguments {
                replace_with_text(state, index);
            }
        }
        call_original(state)
    }
}

/// Runs the built-in in the wrapper's own frame. SAFETY: in a wrapper. Neither built-in has
/// upvalues.
unsafe fn call_original(state: *mut lua_State) -> c_int {
    unsafe { ffi::lua_tocfunction(state, ORIGINAL).map_or(0, |original| original(state)) }
}

/// SAFETY: `state` is live.
unsafe fn has_address(state: *mut lua_State, index: c_int) -> bool {
    let kind = unsafe { ffi::lua_type(state, index) };
    matches!(
        kind,
        ffi::LUA_TTABLE | ffi::LUA_TFUNCTION | ffi::LUA_TTHREAD | ffi::LUA_TBUFFER
    )
}

/// Replaces an argument that would show its address with its text. SAFETY: in a wrapper.
unsafe fn replace_with_text(state: *mut lua_State, index: c_int) {
    unsafe {
        if !has_address(state, index) {
            return;
        }
        ffi::lua_rawcheckstack(state, 3);
        let top = ffi::lua_gettop(state);
        if ffi::luaL_getmetafield_(state, index, c"__tostring".as_ptr()) != 0 {
            ffi::lua_settop(state, top);
            return;
        }
        ffi::lua_pushvalue(state, index);
        let mut serial = match ffi::lua_rawget(state, SERIALS) {
            ffi::LUA_TNUMBER => ffi::lua_tonumber(state, -1),
            _ => 0.0,
        };
        ffi::lua_settop(state, top);
        if serial == 0.0 {
            ffi::lua_rawgeti_(state, SERIALS, 1);
            serial = ffi::lua_tonumber(state, -1) + 1.0;
            ffi::lua_pushnumber(state, serial);
            ffi::lua_rawseti_(state, SERIALS, 1);
            ffi::lua_pushvalue(state, index);
            ffi::lua_pushnumber(state, serial);
            ffi::lua_rawset(state, SERIALS);
            ffi::lua_settop(state, top);
        }
        let kind =
            CStr::from_ptr(ffi::lua_typename(state, ffi::lua_type(state, index))).to_string_lossy();
        stack::push_bytes(
            state,
            format!("{kind}: 0x{:016x}", serial as u64).as_bytes(),
        );
        ffi::lua_replace(state, index);
    }
}

//! Replaces addresses with serial numbers, so that a table or a function has the same text in every
//! run.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};

use super::prices::{self, StackValues};
use super::{meter, stack};

/// Both wrappers have two upvalues: the built-in, and a weak table from each value to its serial
/// number.
const ORIGINAL: c_int = ffi::lua_upvalueindex(1);
const SERIALS: c_int = ffi::lua_upvalueindex(2);
/// The weak table holds the latest serial number under this key.
const LATEST_SERIAL_KEY: c_int = 1;

/// Wraps `tostring` and `string.format`. String interpolation uses the latter too.
///
/// SAFETY: this must run in a protected call.
pub(super) unsafe fn install(state: *mut lua_State) {
    unsafe {
        ffi::lua_createtable(state, 1, 0);
        let serials = ffi::lua_gettop(state);
        // The keys are weak, so that a serial number does not keep its value alive.
        ffi::lua_createtable(state, 0, 1);
        ffi::lua_pushliteral(state, c"k");
        ffi::lua_rawsetfield(state, -2, c"__mode".as_ptr());
        ffi::lua_setmetatable(state, serials);
        wrap(state, c"_G", c"tostring", tostring);
        wrap(state, c"string", c"format", format);
        ffi::lua_pop(state, 1);
    }
}

/// Replaces a built-in with `wrapper`, and leaves the stack as it was.
///
/// SAFETY: this must run in a protected call, with the table of serial numbers on top of the stack.
unsafe fn wrap(state: *mut lua_State, library: &CStr, name: &CStr, wrapper: ffi::lua_CFunction) {
    unsafe {
        let serials = ffi::lua_gettop(state);
        ffi::lua_rawgetfield(state, ffi::LUA_GLOBALSINDEX, library.as_ptr());
        ffi::lua_rawgetfield(state, -1, name.as_ptr());
        ffi::lua_pushvalue(state, serials);
        ffi::lua_pushcclosurek(state, wrapper, name.as_ptr(), 2, None);
        ffi::lua_rawsetfield(state, -2, name.as_ptr());
        ffi::lua_settop(state, serials);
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
        meter::spend(state, prices::string_format(&StackValues::arguments(state)));
        let last = ffi::lua_gettop(state);
        let shows_address = (2..=last).any(|index| has_address(state, index));
        // `%*` is the one format that takes any value. With the others, a table must stay an error.
        if shows_address && stack::bytes(state, 1).is_some_and(has_wildcard_item) {
            for index in 2..=last {
                replace_with_text(state, index);
            }
        }
        call_original(state)
    }
}

fn has_wildcard_item(format: &[u8]) -> bool {
    format.windows(2).any(|pair| pair == b"%*")
}

/// Runs the built-in in the wrapper's own frame, which works because neither built-in has upvalues.
///
/// SAFETY: this must run in a wrapper.
unsafe fn call_original(state: *mut lua_State) -> c_int {
    unsafe {
        match ffi::lua_tocfunction(state, ORIGINAL) {
            Some(original) => original(state),
            None => 0,
        }
    }
}

/// Returns whether Luau would show the value at `index` as an address.
///
/// SAFETY: `state` is live.
unsafe fn has_address(state: *mut lua_State, index: c_int) -> bool {
    let kind = unsafe { ffi::lua_type(state, index) };
    matches!(
        kind,
        ffi::LUA_TTABLE | ffi::LUA_TFUNCTION | ffi::LUA_TTHREAD | ffi::LUA_TBUFFER
    )
}

/// Replaces an argument that would show its address with its text. A value with a `__tostring`
/// metamethod stays as it is.
///
/// SAFETY: this must run in a wrapper.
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
        let serial = serial_of(state, index);
        let type_name = CStr::from_ptr(ffi::lua_typename(state, ffi::lua_type(state, index)));
        let text = format!("{}: 0x{serial:016x}", type_name.to_string_lossy());
        stack::push_bytes(state, text.as_bytes());
        ffi::lua_replace(state, index);
    }
}

/// Returns the serial number of the argument at `index`. A value gets its number at its first use.
///
/// SAFETY: this must run in a wrapper, with room for three values on the stack.
unsafe fn serial_of(state: *mut lua_State, index: c_int) -> u64 {
    unsafe {
        let top = ffi::lua_gettop(state);
        ffi::lua_pushvalue(state, index);
        if ffi::lua_rawget(state, SERIALS) == ffi::LUA_TNUMBER {
            let serial = ffi::lua_tonumber(state, -1);
            ffi::lua_settop(state, top);
            return serial as u64;
        }
        ffi::lua_settop(state, top);

        // Before the first number is given out, the latest one is nil, which reads as 0.
        ffi::lua_rawgeti_(state, SERIALS, LATEST_SERIAL_KEY);
        let serial = ffi::lua_tonumber(state, -1) + 1.0;
        ffi::lua_pushnumber(state, serial);
        ffi::lua_rawseti_(state, SERIALS, LATEST_SERIAL_KEY);
        ffi::lua_pushvalue(state, index);
        ffi::lua_pushnumber(state, serial);
        ffi::lua_rawset(state, SERIALS);
        ffi::lua_settop(state, top);
        serial as u64
    }
}

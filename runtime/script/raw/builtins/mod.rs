//! Cuts the standard library down, and makes each built-in pay for its work.

mod patterns;

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};

use super::prices::{self, PRICES, Price, StackValues};
use super::{characters, meter, stack};

/// The compiler must not turn calls of these into fast calls, which would bypass their wrappers.
/// Other fast calls do a bounded amount of work, or allocate as much as they do.
pub const UNWRAPPABLE_BUILTINS: [&str; 4] = ["tonumber", "unpack", "table.unpack", "string.sub"];

/// A wrapper has two upvalues: the built-in, and the index of its entry in [`PRICES`].
const ORIGINAL: c_int = ffi::lua_upvalueindex(1);
const PRICE_INDEX: c_int = ffi::lua_upvalueindex(2);

/// A needle without any of these bytes matches only itself.
const PATTERN_SYMBOLS: &[u8] = b"^$*+?.([%-";

/// Removes every global that is not in `allowed`, and wraps the built-ins that have a price.
///
/// SAFETY: this must run in a protected call.
pub(super) unsafe fn restrict(state: *mut lua_State, allowed: &[&str]) {
    unsafe {
        remove_other_globals(state, allowed);
        for (price_index, entry) in PRICES.iter().enumerate() {
            if matches!(entry.price, Price::CallOnly) {
                continue;
            }
            for name in entry.functions {
                wrap(state, entry.library, name, price_index);
            }
        }
    }
}

/// SAFETY: this must run in a protected call.
unsafe fn remove_other_globals(state: *mut lua_State, allowed: &[&str]) {
    unsafe {
        let top = ffi::lua_gettop(state);
        let mut cursor = 0;
        loop {
            // This pushes the next global's name and value.
            cursor = ffi::lua_rawiter(state, ffi::LUA_GLOBALSINDEX, cursor);
            if cursor < 0 {
                break;
            }
            let name = stack::bytes(state, -2).unwrap_or_default();
            if !allowed.iter().any(|allowed| allowed.as_bytes() == name) {
                ffi::lua_pop(state, 1);
                ffi::lua_pushnil(state);
                ffi::lua_rawset(state, ffi::LUA_GLOBALSINDEX);
            }
            ffi::lua_settop(state, top);
        }
    }
}

/// Replaces a built-in with a wrapper that runs [`call_and_charge`].
///
/// SAFETY: this must run in a protected call.
unsafe fn wrap(state: *mut lua_State, library: &CStr, name: &CStr, price_index: usize) {
    unsafe {
        ffi::lua_rawgetfield(state, ffi::LUA_GLOBALSINDEX, library.as_ptr());
        ffi::lua_rawgetfield(state, -1, name.as_ptr());
        ffi::lua_pushinteger_(state, price_index as c_int);
        ffi::lua_pushcclosurek(state, call_and_charge, name.as_ptr(), 2, None);
        ffi::lua_rawsetfield(state, -2, name.as_ptr());
        ffi::lua_pop(state, 1);
    }
}

/// Runs a built-in in the wrapper's own frame, and charges for it. Sharing the frame is safe
/// because no wrapped built-in has upvalues.
unsafe extern "C-unwind" fn call_and_charge(state: *mut lua_State) -> c_int {
    unsafe {
        let Some(original) = ffi::lua_tocfunction(state, ORIGINAL) else {
            return 0;
        };
        let arguments = StackValues::arguments(state);
        let price_index = ffi::lua_tointeger_(state, PRICE_INDEX) as usize;
        match PRICES[price_index].price {
            Price::CallOnly => original(state),
            Price::Before(price) => {
                meter::spend(state, price(&arguments));
                original(state)
            }
            Price::After(price) => {
                let result_count = original(state);
                meter::spend(state, price(&arguments, &arguments.results(result_count)));
                result_count
            }
            Price::Find => string_find(state, original, &arguments),
            Price::Offset => utf8_offset(state, original, &arguments),
            Price::Match => {
                patterns::check(state, &arguments, arguments.offset(3, 1));
                let result_count = original(state);
                let matched_bytes = arguments.results(result_count).string_bytes();
                meter::spend(state, prices::pattern_match(&arguments, matched_bytes));
                result_count
            }
            Price::Gsub => {
                patterns::check(state, &arguments, 0);
                meter::spend(state, prices::string_gsub(&arguments));
                original(state)
            }
            Price::Gmatch => {
                patterns::check(state, &arguments, 0);
                original(state)
            }
        }
    }
}

/// Runs `string.find(text, needle, position, plain)`. Luau's plain search may compare the whole
/// needle at every position, so a search in linear time replaces it.
///
/// SAFETY: this must run in a wrapper.
unsafe fn string_find(
    state: *mut lua_State,
    original: ffi::lua_CFunction,
    arguments: &StackValues,
) -> c_int {
    unsafe {
        // These checks turn numbers into strings, and raise the built-in's own errors.
        ffi::luaL_checklstring(state, 1, std::ptr::null_mut());
        ffi::luaL_checklstring(state, 2, std::ptr::null_mut());
        ffi::luaL_optinteger(state, 3, 1);
        let text = stack::bytes(state, 1).unwrap_or_default();
        let needle = stack::bytes(state, 2).unwrap_or_default();
        let start = arguments.offset(3, 1);

        let is_pattern =
            !arguments.is_true(4) && needle.iter().any(|byte| PATTERN_SYMBOLS.contains(byte));
        if is_pattern {
            patterns::check(state, arguments, start);
            let result_count = original(state);
            let end = arguments.results(result_count).number(2).unwrap_or(0.0) as usize;
            let matched_bytes = end.saturating_sub(start);
            meter::spend(state, prices::pattern_match(arguments, matched_bytes));
            return result_count;
        }

        let found = text
            .get(start..)
            .and_then(|rest| memchr::memmem::find(rest, needle));
        let passed_bytes = found.unwrap_or(text.len().saturating_sub(start));
        meter::spend(state, prices::plain_search(passed_bytes, needle.len()));
        let Some(offset) = found else {
            ffi::lua_pushnil(state);
            return 1;
        };
        ffi::lua_pushnumber(state, (start + offset + 1) as f64);
        ffi::lua_pushnumber(state, (start + offset + needle.len()) as f64);
        2
    }
}

/// Runs `utf8.offset(text, n, position)`. Luau walks one byte at a time, which makes a loop over
/// the characters of a text needlessly slow, so longer walks are done here.
///
/// SAFETY: this must run in a wrapper.
unsafe fn utf8_offset(
    state: *mut lua_State,
    original: ffi::lua_CFunction,
    arguments: &StackValues,
) -> c_int {
    unsafe {
        ffi::luaL_checklstring(state, 1, std::ptr::null_mut());
        let steps = ffi::luaL_checkinteger(state, 2);
        let text = stack::bytes(state, 1).unwrap_or_default();
        if steps == 0 || steps == 1 {
            let result_count = original(state);
            let found = arguments.results(result_count).number(1).unwrap_or(0.0) as usize;
            let passed_bytes = arguments.offset(3, 1).abs_diff(found);
            meter::spend(state, prices::utf8_offset(passed_bytes));
            return result_count;
        }

        let is_forward = steps > 0;
        let default_position = if is_forward {
            1
        } else {
            text.len() as ffi::lua_Integer + 1
        };
        let position = ffi::luaL_optinteger(state, 3, default_position);
        // When Luau is asked for the first character from a position, it checks the position and
        // returns it. The text stays on the stack.
        ffi::lua_settop(state, 1);
        ffi::lua_pushinteger(state, 1);
        ffi::lua_pushinteger(state, position);
        original(state);
        let start = ffi::lua_tointeger_(state, -1) as usize - 1;

        let found = if is_forward {
            characters::step_forward(text, start, steps as usize - 1)
        } else {
            characters::step_back(text, start, steps.unsigned_abs() as usize)
        };
        let end_of_walk = match found {
            Some(offset) => offset,
            None if is_forward => text.len(),
            None => 0,
        };
        meter::spend(state, prices::utf8_offset(start.abs_diff(end_of_walk)));
        match found {
            Some(offset) => ffi::lua_pushnumber(state, (offset + 1) as f64),
            None => ffi::lua_pushnil(state),
        }
        1
    }
}

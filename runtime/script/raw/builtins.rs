//! Cutting the standard library down, and making each built-in pay for its work.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};

use super::prices::{self, Call, PRICES, Price};
use super::{characters, meter, stack};

/// The compiler must not turn calls of these into fast calls, which would pass their wrappers by.
/// Other fast calls do a bounded amount of work, or allocate as much as they do.
pub const UNWRAPPABLE_BUILTINS: [&str; 4] = ["tonumber", "unpack", "table.unpack", "string.sub"];

/// The upvalues of a wrapper: the built-in, and its place in [`PRICES`].
const ORIGINAL: c_int = ffi::lua_upvalueindex(1);
const PLACE: c_int = ffi::lua_upvalueindex(2);

/// Removes every global that is not in `allowed`, and wraps the built-ins that have a price.
/// SAFETY: in a protected call.
pub(super) unsafe fn restrict(state: *mut lua_State, allowed: &[&str]) {
    unsafe {
        let top = ffi::lua_gettop(state);
        let mut position = 0;
        loop {
            position = ffi::lua_rawiter(state, ffi::LUA_GLOBALSINDEX, position);
            if position < 0 {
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
        for (place, (library, names, price)) in PRICES.iter().enumerate() {
            if !matches!(price, Price::Call) {
                for name in *names {
                    wrap(state, library, name, place);
                }
            }
        }
    }
}

/// SAFETY: in a protected call.
unsafe fn wrap(state: *mut lua_State, library: &CStr, name: &CStr, place: usize) {
    unsafe {
        ffi::lua_rawgetfield(state, ffi::LUA_GLOBALSINDEX, library.as_ptr());
        ffi::lua_rawgetfield(state, -1, name.as_ptr());
        ffi::lua_pushinteger_(state, place as c_int);
        ffi::lua_pushcclosurek(state, charged, name.as_ptr(), 2, None);
        ffi::lua_rawsetfield(state, -2, name.as_ptr());
        ffi::lua_pop(state, 1);
    }
}

/// Runs a built-in in the wrapper's own frame, and charges for it. No wrapped built-in has
/// upvalues.
unsafe extern "C-unwind" fn charged(state: *mut lua_State) -> c_int {
    unsafe {
        let Some(original) = ffi::lua_tocfunction(state, ORIGINAL) else {
            return 0;
        };
        let call = Call::new(state);
        match PRICES[ffi::lua_tointeger_(state, PLACE) as usize].2 {
            Price::Call => original(state),
            Price::Before(price) => {
                meter::spend(state, price(&call));
                original(state)
            }
            Price::After(price) => {
                let results = original(state);
                meter::spend(state, price(&call, &call.results(results)));
                results
            }
            Price::Find => find(state, original, &call),
            Price::Offset => offset(state, original, &call),
            Price::Match => {
                check_pattern(state, &call, call.position(3, 1));
                let results = original(state);
                meter::spend(
                    state,
                    prices::matched(&call, call.results(results).total_length()),
                );
                results
            }
            Price::Substitute => {
                check_pattern(state, &call, 0);
                meter::spend(state, prices::substituted(&call));
                original(state)
            }
            Price::Iterate => {
                check_pattern(state, &call, 0);
                original(state)
            }
        }
    }
}

/// `string.find`. Luau's plain search may compare the whole needle at every place, so a linear one
/// stands in for it.
/// SAFETY: in a wrapper.
unsafe fn find(state: *mut lua_State, original: ffi::lua_CFunction, call: &Call) -> c_int {
    unsafe {
        // These turn numbers into strings, and raise the built-in's own errors.
        ffi::luaL_checklstring(state, 1, std::ptr::null_mut());
        ffi::luaL_checklstring(state, 2, std::ptr::null_mut());
        ffi::luaL_optinteger(state, 3, 1);
        let text = stack::bytes(state, 1).unwrap_or_default();
        let needle = stack::bytes(state, 2).unwrap_or_default();
        let start = call.position(3, 1);
        let is_plain = call.is_true(4) || !needle.iter().any(|byte| b"^$*+?.([%-".contains(byte));
        if !is_plain {
            check_pattern(state, call, start);
            let results = original(state);
            let end = call.results(results).number(2).unwrap_or(0.0) as usize;
            meter::spend(state, prices::matched(call, end.saturating_sub(start)));
            return results;
        }
        let found = text
            .get(start..)
            .and_then(|rest| memchr::memmem::find(rest, needle));
        meter::spend(
            state,
            prices::searched(
                found.unwrap_or(text.len().saturating_sub(start)),
                needle.len(),
            ),
        );
        let Some(offset) = found else {
            ffi::lua_pushnil(state);
            return 1;
        };
        ffi::lua_pushnumber(state, (start + offset + 1) as f64);
        ffi::lua_pushnumber(state, (start + offset + needle.len()) as f64);
        2
    }
}

/// `utf8.offset`. Luau walks a byte at a time, which makes a loop over the characters of a text
/// needlessly slow.
/// SAFETY: in a wrapper.
unsafe fn offset(state: *mut lua_State, original: ffi::lua_CFunction, call: &Call) -> c_int {
    unsafe {
        ffi::luaL_checklstring(state, 1, std::ptr::null_mut());
        let steps = ffi::luaL_checkinteger(state, 2);
        let text = stack::bytes(state, 1).unwrap_or_default();
        if steps == 0 || steps == 1 {
            let results = original(state);
            let found = call.results(results).number(1).unwrap_or(0.0) as usize;
            meter::spend(state, prices::counted(call.position(3, 1).abs_diff(found)));
            return results;
        }
        // Asked for the first character from the position, Luau checks the position and gives it
        // back.
        let position = ffi::luaL_optinteger(
            state,
            3,
            if steps > 0 {
                1
            } else {
                text.len() as ffi::lua_Integer + 1
            },
        );
        ffi::lua_settop(state, 1);
        ffi::lua_pushinteger(state, 1);
        ffi::lua_pushinteger(state, position);
        original(state);
        let start = ffi::lua_tointeger_(state, -1) as usize - 1;
        let (found, end) = if steps > 0 {
            (
                characters::step_forward(text, start, steps as usize - 1),
                text.len(),
            )
        } else {
            (
                characters::step_back(text, start, steps.unsigned_abs() as usize),
                0,
            )
        };
        meter::spend(state, prices::counted(start.abs_diff(found.unwrap_or(end))));
        match found {
            Some(at) => ffi::lua_pushnumber(state, (at + 1) as f64),
            None => ffi::lua_pushnil(state),
        }
        1
    }
}

/// Refuses a pattern that could run for long without an interrupt. Luau has none while it repeats a
/// set, and reads the whole set for each byte of the text from `start` on. SAFETY: in a wrapper.
unsafe fn check_pattern(state: *mut lua_State, call: &Call, start: usize) {
    const MOST_STEPS: usize = 1 << 26;
    let text = call.length(1).saturating_sub(start);
    if text.saturating_mul(call.length(2)) <= MOST_STEPS {
        return;
    }
    unsafe {
        meter::spend(state, call.length(2) / 4);
        let set = longest_repeated_set(stack::bytes(state, 2).unwrap_or_default());
        if text.saturating_mul(set) > MOST_STEPS {
            let message = format!(
                "a pattern that repeats a set of {set} bytes can search at most {} bytes of text; \
                 shorten the set with ranges such as `a-z`, or search the text in pieces",
                MOST_STEPS / set
            );
            stack::push_bytes(state, message.as_bytes());
            ffi::lua_error(state);
        }
    }
}

/// The length of the longest `[set]` that a `*` or a `+` follows, without its brackets.
fn longest_repeated_set(pattern: &[u8]) -> usize {
    let mut longest = 0;
    let mut at = 0;
    while at < pattern.len() {
        match pattern[at..] {
            [b'%', b'b', ..] => at += 4,
            [b'%', ..] => at += 2,
            [b'[', ..] => {
                let end = end_of_set(pattern, at);
                if matches!(pattern.get(end + 1), Some(b'*' | b'+')) {
                    longest = longest.max(end - at - 1);
                }
                at = end + 1;
            }
            _ => at += 1,
        }
    }
    longest
}

/// The place of the `]` that closes the set at `start`. A `]` that comes first in a set belongs to
/// it.
fn end_of_set(pattern: &[u8], start: usize) -> usize {
    let mut at = if pattern.get(start + 1) == Some(&b'^') {
        start + 2
    } else {
        start + 1
    };
    loop {
        at += if pattern.get(at) == Some(&b'%') { 2 } else { 1 };
        if pattern.get(at).is_none_or(|byte| *byte == b']') {
            return at;
        }
    }
}

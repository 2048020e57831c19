//! Refuses Lua patterns that could run for long without an interrupt.
//!
//! Luau does not interrupt while it repeats a `[set]`, and it reads the whole set for each byte of
//! the text.

use mlua::ffi::{self, lua_State};

use crate::raw::prices::StackValues;
use crate::raw::{meter, stack};

/// The length of a repeated set times the length of the text may be at most this.
const MAX_STEPS: usize = 1 << 26;
/// One unit of fuel pays for looking for sets in this many bytes of a pattern.
const SCANNED_PER_FUEL: usize = 4;

/// Raises an error if the pattern in the second argument is too slow for the text in the first,
/// from the offset `start` on.
///
/// SAFETY: this must run in a wrapper.
#[inline]
pub(super) unsafe fn check(state: *mut lua_State, arguments: &StackValues, start: usize) {
    let text_length = arguments.length(1).saturating_sub(start);
    let pattern_length = arguments.length(2);
    if text_length.saturating_mul(pattern_length) <= MAX_STEPS {
        return;
    }
    unsafe {
        meter::spend(state, pattern_length / SCANNED_PER_FUEL);
        let set_length = longest_repeated_set(stack::bytes(state, 2).unwrap_or_default());
        if text_length.saturating_mul(set_length) > MAX_STEPS {
            let message = format!(
                "a pattern that repeats a set of {set_length} bytes can search at most {} bytes \
                 of text; shorten the set with ranges such as `a-z`, or search the text in pieces",
                MAX_STEPS / set_length
            );
            stack::push_bytes(state, message.as_bytes());
            ffi::lua_error(state);
        }
    }
}

/// Returns the length of the longest `[set]` that a `*` or a `+` follows, without its brackets.
fn longest_repeated_set(pattern: &[u8]) -> usize {
    let mut longest = 0;
    let mut index = 0;
    while index < pattern.len() {
        match pattern[index..] {
            // A balanced match, such as `%b[]`, takes the next two bytes literally.
            [b'%', b'b', ..] => index += 4,
            [b'%', ..] => index += 2,
            [b'[', ..] => {
                let end = end_of_set(pattern, index);
                if matches!(pattern.get(end + 1), Some(b'*' | b'+')) {
                    longest = longest.max(end - index - 1);
                }
                index = end + 1;
            }
            _ => index += 1,
        }
    }
    longest
}

/// Returns the index of the `]` that closes the set at `start`, or an index past the pattern if
/// there is none. A `]` that comes first in a set belongs to the set.
fn end_of_set(pattern: &[u8], start: usize) -> usize {
    let mut index = start + 1;
    if pattern.get(index) == Some(&b'^') {
        index += 1;
    }
    loop {
        let is_escape = pattern.get(index) == Some(&b'%');
        index += if is_escape { 2 } else { 1 };
        if matches!(pattern.get(index), None | Some(b']')) {
            return index;
        }
    }
}

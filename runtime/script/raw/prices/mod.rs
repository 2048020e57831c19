//! The price of every built-in, in fuel. It comes on top of the call and of what the built-in
//! allocates.
//!
//! A price follows the range that a call touches, and not the size of the whole string, table or
//! buffer. Work that depends on what the C API does not show, such as the empty slots of a table,
//! is bounded and left to the clock.

mod table;

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

pub(super) use self::table::{PRICES, Price};
use super::stack;

/// One unit of fuel pays for this many bytes that are copied, hashed, or read one at a time.
const COPIED_PER_FUEL: usize = 128;
const HASHED_PER_FUEL: usize = 32;
const READ_PER_FUEL: usize = 8;
/// One unit of fuel pays for this many values that are moved in a table or on the stack.
const MOVED_PER_FUEL: usize = 4;
/// An error is expensive because raising it unwinds the native stack.
const FUEL_PER_ERROR: usize = 150;
/// `string.format` calls the C library for each item.
const FUEL_PER_FORMAT_ITEM: usize = 10;

/// The arguments or the results of a running built-in. Their indices count from 1.
pub(super) struct StackValues {
    state: *mut lua_State,
    /// The stack index just before the first value.
    base: c_int,
    count: c_int,
}

// SAFETY, for all of these methods: a `StackValues` exists only while its built-in runs, and reads
// only slots below the top of the stack.
impl StackValues {
    /// Returns the arguments of the running built-in.
    ///
    /// SAFETY: `state` is running a built-in, and outlives the result.
    pub unsafe fn arguments(state: *mut lua_State) -> Self {
        Self {
            state,
            base: 0,
            count: unsafe { ffi::lua_gettop(state) },
        }
    }

    /// Returns the `count` values on top of the same stack.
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

    /// Returns the Lua type of a value. A missing value counts as nil.
    fn type_of(&self, index: c_int) -> c_int {
        if index > self.count {
            ffi::LUA_TNIL
        } else {
            unsafe { ffi::lua_type(self.state, self.base + index) }
        }
    }

    /// Returns the length of a string, a table or a buffer, and 0 for any other value.
    pub fn length(&self, index: c_int) -> usize {
        match self.type_of(index) {
            ffi::LUA_TSTRING | ffi::LUA_TTABLE | ffi::LUA_TBUFFER => unsafe {
                ffi::lua_objlen(self.state, self.base + index)
            },
            _ => 0,
        }
    }

    /// Returns the total length of all values that are strings.
    pub fn string_bytes(&self) -> usize {
        let mut total = 0;
        for index in 1..=self.count {
            if self.type_of(index) == ffi::LUA_TSTRING {
                total += self.length(index);
            }
        }
        total
    }

    /// Reads a whole number as the built-ins do, which also accept a string. Nil gives `None`.
    pub fn number(&self, index: c_int) -> Option<f64> {
        if self.type_of(index) == ffi::LUA_TNIL {
            return None;
        }
        let number = unsafe { ffi::lua_tointeger_(self.state, self.base + index) };
        Some(number.into())
    }

    /// Reads a count. A negative count gives 0, and a missing one gives `usize::MAX`.
    fn amount(&self, index: c_int) -> usize {
        self.number(index)
            .map_or(usize::MAX, |number| number as usize)
    }

    /// Reads a Lua position in the first value, and converts it to an offset from 0. A negative
    /// position counts from the end.
    pub fn offset(&self, index: c_int, default_position: i32) -> usize {
        let position = self.number(index).unwrap_or(default_position.into());
        let offset = if position < 0.0 {
            self.length(1) as f64 + position
        } else {
            position - 1.0
        };
        offset as usize
    }

    pub fn is_true(&self, index: c_int) -> bool {
        index <= self.count && unsafe { ffi::lua_toboolean(self.state, self.base + index) != 0 }
    }

    fn text(&self, index: c_int) -> Option<&[u8]> {
        if self.type_of(index) != ffi::LUA_TSTRING {
            return None;
        }
        unsafe { stack::bytes(self.state, self.base + index) }
    }

    /// Returns the total length of the strings in the list at `index`.
    fn string_bytes_in_list(&self, index: c_int) -> usize {
        if self.type_of(index) != ffi::LUA_TTABLE {
            return 0;
        }
        let mut total = 0;
        for key in 1..=self.length(index) as c_int {
            unsafe {
                ffi::lua_rawgeti_(self.state, self.base + index, key);
                total += stack::bytes(self.state, -1).map_or(0, <[u8]>::len);
                ffi::lua_pop(self.state, 1);
            }
        }
        total
    }

    /// Returns the number of indices in the range that two arguments give. By default, the range
    /// covers the whole list in the first argument.
    fn range_length(&self, first_index: c_int, last_index: c_int) -> usize {
        let first = self.number(first_index).unwrap_or(1.0);
        let last = self
            .number(last_index)
            .unwrap_or_else(|| self.length(1) as f64);
        (last - first + 1.0) as usize
    }

    /// Returns the number of bytes that a buffer, an offset and a count select.
    fn buffer_bytes(&self, buffer_index: c_int, offset_index: c_int, count_index: c_int) -> usize {
        let offset = self.number(offset_index).unwrap_or(0.0) as usize;
        let available = self.length(buffer_index).saturating_sub(offset);
        self.amount(count_index).min(available)
    }
}

/// Prices a built-in that reads each argument once. It reads a string whole, even one that stands
/// for a number.
fn read_arguments(arguments: &StackValues) -> usize {
    arguments.count() / MOVED_PER_FUEL + arguments.string_bytes() / READ_PER_FUEL
}

/// Prices a built-in that returns a new string, which Luau hashes.
fn make_string(_arguments: &StackValues, results: &StackValues) -> usize {
    results.length(1) / HASHED_PER_FUEL
}

/// Prices a built-in that passes once over a table.
fn scan_table(arguments: &StackValues) -> usize {
    arguments.length(1) / READ_PER_FUEL
}

/// Prices moving the items of a list by one, from the position in the second argument on.
fn shift_items(arguments: &StackValues) -> usize {
    let position = arguments.amount(2);
    if position == 0 {
        return 0;
    }
    arguments.length(1).saturating_sub(position) / MOVED_PER_FUEL
}

/// Prices `assert(condition, message)`, which is expensive only if it fails.
fn assert(arguments: &StackValues) -> usize {
    if arguments.is_true(1) {
        0
    } else {
        error(arguments)
    }
}

/// Prices `error(message)`.
fn error(arguments: &StackValues) -> usize {
    FUEL_PER_ERROR + arguments.string_bytes() / HASHED_PER_FUEL
}

/// Prices `select(index, ...)`, whose index may be a string.
fn select(arguments: &StackValues) -> usize {
    arguments.count() / MOVED_PER_FUEL + arguments.length(1) / READ_PER_FUEL
}

/// Prices `buffer.copy(target, targetOffset, source, sourceOffset, count)`.
fn buffer_copy(arguments: &StackValues) -> usize {
    arguments.buffer_bytes(3, 4, 5) / COPIED_PER_FUEL
}

/// Prices `buffer.fill(buffer, offset, value, count)`.
fn buffer_fill(arguments: &StackValues) -> usize {
    arguments.buffer_bytes(1, 2, 4) / COPIED_PER_FUEL
}

/// Prices `buffer.writestring(buffer, offset, text, count)`.
fn buffer_writestring(arguments: &StackValues) -> usize {
    arguments.amount(4).min(arguments.length(3)) / COPIED_PER_FUEL
}

/// Prices `debug.traceback()` by the length of its text.
fn debug_traceback(_arguments: &StackValues, results: &StackValues) -> usize {
    const BYTES_PER_FUEL: usize = 2;
    results.length(1) / BYTES_PER_FUEL
}

/// Prices `string.byte(text, first, last)` by the number of its results.
fn string_byte(_arguments: &StackValues, results: &StackValues) -> usize {
    results.count() / MOVED_PER_FUEL
}

/// Prices `string.format(format, ...)`. Each item reads its argument whole, unless that is a string
/// which a precision cuts short, as in `%.3s`.
pub(super) fn string_format(arguments: &StackValues) -> usize {
    const MAX_PRECISION: usize = 99;
    /// These bytes may stand between the `%` of an item and its letter.
    const MODIFIERS: &[u8] = b"-+ #.0123456789";

    let mut bytes = arguments.length(1);
    let mut rest = arguments.text(1).unwrap_or_default();
    let mut argument = 1;
    while argument < arguments.count
        && let Some(percent) = memchr::memchr(b'%', rest)
    {
        let item = &rest[percent + 1..];
        let Some(end) = item.iter().position(|byte| !MODIFIERS.contains(byte)) else {
            break;
        };
        rest = &item[end + 1..];
        // A `%%` takes no argument.
        if item[end] == b'%' {
            continue;
        }
        argument += 1;
        let length = arguments.text(argument).map_or(0, <[u8]>::len);
        let is_cut_short = item[end] == b's' && item[..end].contains(&b'.');
        if is_cut_short {
            bytes += length.min(MAX_PRECISION);
        } else {
            bytes += length;
        }
    }
    arguments.count() * FUEL_PER_FORMAT_ITEM + bytes / READ_PER_FUEL
}

/// Prices `string.gsub(text, pattern, replacement, limit)`. The pattern is tried on the whole text,
/// unless it is anchored or the number of matches has a limit.
pub(super) fn string_gsub(arguments: &StackValues) -> usize {
    let is_anchored = arguments
        .text(2)
        .is_some_and(|pattern| pattern.starts_with(b"^"));
    let may_stop_early = is_anchored || arguments.number(4).is_some();
    let bytes_per_fuel = if may_stop_early {
        HASHED_PER_FUEL
    } else {
        READ_PER_FUEL
    };
    let pattern_and_replacement = arguments.length(2) + arguments.length(3);
    arguments.length(1) / bytes_per_fuel + pattern_and_replacement / READ_PER_FUEL
}

/// Prices `string.split(text, separator)`, which may compare the separator at each byte of the
/// text.
fn string_split(arguments: &StackValues) -> usize {
    const TEXT_BYTES_PER_FUEL: usize = 2;
    const SEPARATOR_BYTES_PER_PASS: usize = 64;
    let passes = 1 + arguments.length(2) / SEPARATOR_BYTES_PER_PASS;
    arguments.length(1) / TEXT_BYTES_PER_FUEL * passes
}

/// Prices `string.unpack(format, data)` by its format and by the strings that it makes.
fn string_unpack(arguments: &StackValues, results: &StackValues) -> usize {
    const FORMAT_BYTES_PER_FUEL: usize = 2;
    arguments.length(1) / FORMAT_BYTES_PER_FUEL + results.string_bytes() / HASHED_PER_FUEL
}

/// Prices `table.concat(list, separator, first, last)`.
fn table_concat(arguments: &StackValues) -> usize {
    const FUEL_PER_ITEM: usize = 2;
    FUEL_PER_ITEM * arguments.range_length(3, 4)
}

/// Prices `table.find(list, value, first)` by the number of items that it has passed over.
fn table_find(arguments: &StackValues, results: &StackValues) -> usize {
    let last = results
        .number(1)
        .unwrap_or_else(|| arguments.length(1) as f64);
    let first = arguments.number(3).unwrap_or(1.0);
    (last - first) as usize / READ_PER_FUEL
}

/// Prices `table.insert(list, position, value)`. Without a position, it appends and moves nothing.
fn table_insert(arguments: &StackValues) -> usize {
    if arguments.count() < 3 {
        0
    } else {
        shift_items(arguments)
    }
}

/// Prices `table.move(source, first, last, position, target)`.
fn table_move(arguments: &StackValues) -> usize {
    arguments.range_length(2, 3)
}

/// Prices `table.sort(list, order)`. Each of n items takes part in about 2 log2(n) comparisons. An
/// order function pays for its own work.
fn table_sort(arguments: &StackValues) -> usize {
    const COMPARED_BYTES_PER_FUEL: usize = 4 * COPIED_PER_FUEL;
    let items = arguments.length(1);
    let comparisons_per_item = 2 * items.max(2).ilog2() as usize;
    let compared_bytes = if arguments.type_of(2) == ffi::LUA_TNIL {
        arguments.string_bytes_in_list(1)
    } else {
        0
    };
    (items + compared_bytes / COMPARED_BYTES_PER_FUEL).saturating_mul(comparisons_per_item)
}

/// Prices `table.unpack(list, first, last)`.
fn table_unpack(arguments: &StackValues) -> usize {
    /// Luau refuses more values than this before it moves any.
    const MAX_VALUES: usize = 1 << 20;
    arguments.range_length(2, 3).min(MAX_VALUES) / MOVED_PER_FUEL
}

/// Prices `utf8.codepoint(text, first, last)` by the number of its results.
fn utf8_codepoint(_arguments: &StackValues, results: &StackValues) -> usize {
    const CODE_POINTS_PER_FUEL: usize = 2;
    results.count() / CODE_POINTS_PER_FUEL
}

/// Prices `utf8.len(text, first, last)`.
fn utf8_len(arguments: &StackValues) -> usize {
    let start = arguments.offset(2, 1);
    let end = arguments.offset(3, -1) + 1;
    end.saturating_sub(start) / READ_PER_FUEL
}

/// Prices a `utf8.offset` that has passed over this many bytes. It counts most of them in blocks,
/// and reads the last ones one at a time.
pub(super) fn utf8_offset(bytes: usize) -> usize {
    bytes / COPIED_PER_FUEL + bytes.min(COPIED_PER_FUEL) / READ_PER_FUEL
}

/// Prices a search without a pattern.
pub(super) fn plain_search(passed_bytes: usize, needle_bytes: usize) -> usize {
    passed_bytes / COPIED_PER_FUEL + needle_bytes / READ_PER_FUEL
}

/// Prices a match of the pattern in the second argument.
pub(super) fn pattern_match(arguments: &StackValues, matched_bytes: usize) -> usize {
    (arguments.length(2) + matched_bytes) / READ_PER_FUEL
}

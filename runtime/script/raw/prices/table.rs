//! The table that says how each built-in is priced.

use std::ffi::CStr;

use crate::raw::prices::{self, StackValues};

/// How a built-in pays for its work.
#[derive(Clone, Copy)]
pub enum Price {
    /// Only the call is paid for. The built-in does little, allocates as much as it does, or calls
    /// back into Lua.
    CallOnly,
    /// The price follows from the arguments, and is paid before the work.
    Before(fn(&StackValues) -> usize),
    /// The price follows from the arguments and the results, and is paid after the work. That work
    /// is at most one pass over a string or a table.
    After(fn(&StackValues, &StackValues) -> usize),
    /// `string.find` pays for the text that it matches. Each failed attempt is an interrupt.
    Find,
    /// `string.match` pays in the same way as `string.find`.
    Match,
    /// `string.gsub` pays for the whole text, which it copies.
    Gsub,
    /// `string.gmatch` pays as its iterator allocates and is interrupted.
    Gmatch,
    /// `utf8.offset` pays for the bytes that it passes over.
    Offset,
}

/// Some functions of one library that are priced in the same way.
pub struct Entry {
    pub library: &'static CStr,
    pub functions: &'static [&'static CStr],
    pub price: Price,
}

const fn entry(library: &'static CStr, functions: &'static [&'static CStr], price: Price) -> Entry {
    Entry {
        library,
        functions,
        price,
    }
}

/// Every built-in is listed here exactly once, which a test checks.
#[rustfmt::skip]
pub const PRICES: &[Entry] = &[
    entry(c"_G", &[
        c"getmetatable", c"ipairs", c"next", c"pairs", c"pcall", c"rawequal", c"rawget", c"rawlen",
        c"rawset", c"setmetatable", c"tostring", c"type", c"typeof", c"xpcall",
    ], Price::CallOnly),
    entry(c"_G", &[c"assert"], Price::Before(prices::assert)),
    entry(c"_G", &[c"error"], Price::Before(prices::error)),
    entry(c"_G", &[c"select"], Price::Before(prices::select)),
    entry(c"_G", &[c"tonumber"], Price::Before(prices::read_arguments)),
    entry(c"_G", &[c"unpack"], Price::Before(prices::table_unpack)),
    entry(c"bit32", &[
        c"arshift", c"band", c"bnot", c"bor", c"btest", c"bxor", c"byteswap", c"countlz",
        c"countrz", c"extract", c"lrotate", c"lshift", c"replace", c"rrotate", c"rshift",
    ], Price::Before(prices::read_arguments)),
    entry(c"buffer", &[c"create", c"fromstring", c"len"], Price::CallOnly),
    entry(c"buffer", &[
        c"readbits", c"readf32", c"readf64", c"readi8", c"readi16", c"readi32", c"readu8",
        c"readu16", c"readu32", c"writebits", c"writef32", c"writef64", c"writei8", c"writei16",
        c"writei32", c"writeu8", c"writeu16", c"writeu32",
    ], Price::Before(prices::read_arguments)),
    entry(c"buffer", &[c"copy"], Price::Before(prices::buffer_copy)),
    entry(c"buffer", &[c"fill"], Price::Before(prices::buffer_fill)),
    entry(c"buffer", &[c"readstring", c"tostring"], Price::After(prices::make_string)),
    entry(c"buffer", &[c"writestring"], Price::Before(prices::buffer_writestring)),
    entry(c"coroutine", &[
        c"close", c"create", c"isyieldable", c"resume", c"running", c"status", c"wrap", c"yield",
    ], Price::CallOnly),
    entry(c"debug", &[c"traceback"], Price::After(prices::debug_traceback)),
    entry(c"math", &[
        c"abs", c"acos", c"asin", c"atan", c"atan2", c"ceil", c"clamp", c"cos", c"cosh", c"deg",
        c"exp", c"floor", c"fmod", c"frexp", c"isfinite", c"isinf", c"isnan", c"ldexp", c"lerp",
        c"log", c"log10", c"map", c"max", c"min", c"modf", c"noise", c"pow", c"rad", c"round",
        c"sign", c"sin", c"sinh", c"sqrt", c"tan", c"tanh",
    ], Price::Before(prices::read_arguments)),
    entry(c"string", &[c"len"], Price::CallOnly),
    entry(c"string", &[c"byte"], Price::After(prices::string_byte)),
    entry(c"string", &[
        c"char", c"lower", c"pack", c"packsize", c"reverse", c"upper",
    ], Price::Before(prices::read_arguments)),
    entry(c"string", &[c"find"], Price::Find),
    // `string.format` has its own wrapper in `serials`, which charges `prices::string_format`.
    entry(c"string", &[c"format"], Price::CallOnly),
    entry(c"string", &[c"gmatch"], Price::Gmatch),
    entry(c"string", &[c"gsub"], Price::Gsub),
    entry(c"string", &[c"match"], Price::Match),
    entry(c"string", &[c"rep", c"sub"], Price::After(prices::make_string)),
    entry(c"string", &[c"split"], Price::Before(prices::string_split)),
    entry(c"string", &[c"unpack"], Price::After(prices::string_unpack)),
    entry(c"table", &[
        c"clone", c"create", c"foreach", c"foreachi", c"freeze", c"getn", c"isfrozen", c"pack",
    ], Price::CallOnly),
    entry(c"table", &[c"clear", c"maxn"], Price::Before(prices::scan_table)),
    entry(c"table", &[c"concat"], Price::Before(prices::table_concat)),
    entry(c"table", &[c"find"], Price::After(prices::table_find)),
    entry(c"table", &[c"insert"], Price::Before(prices::table_insert)),
    entry(c"table", &[c"move"], Price::Before(prices::table_move)),
    entry(c"table", &[c"remove"], Price::Before(prices::shift_items)),
    entry(c"table", &[c"sort"], Price::Before(prices::table_sort)),
    entry(c"table", &[c"unpack"], Price::Before(prices::table_unpack)),
    entry(c"utf8", &[c"char"], Price::Before(prices::read_arguments)),
    entry(c"utf8", &[c"codepoint"], Price::After(prices::utf8_codepoint)),
    entry(c"utf8", &[c"codes"], Price::CallOnly),
    entry(c"utf8", &[c"len"], Price::Before(prices::utf8_len)),
    entry(c"utf8", &[c"offset"], Price::Offset),
    entry(c"vector", &[
        c"abs", c"angle", c"ceil", c"clamp", c"create", c"cross", c"dot", c"floor", c"lerp",
        c"magnitude", c"max", c"min", c"normalize", c"sign",
    ], Price::Before(prices::read_arguments)),
];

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
                    for name in function_names(&library) {
                        built_ins.push(format!("{global}.{name}"));
                    }
                }
                _ => {}
            }
        }
        // The runtime replaces the first two, and the prelude removes the third.
        built_ins.retain(|name| {
            !["math.random", "math.randomseed", "debug.info"].contains(&name.as_str())
        });
        let mut priced = Vec::new();
        for entry in PRICES {
            let library = entry.library.to_string_lossy();
            for name in entry.functions {
                priced.push(format!("{library}.{}", name.to_string_lossy()));
            }
        }
        built_ins.sort();
        priced.sort();
        assert_eq!(priced, built_ins);
    }

    fn function_names(library: &Table) -> impl Iterator<Item = String> {
        let members = library.pairs::<String, Value>().map(Result::unwrap);
        members
            .filter(|(_, value)| value.is_function())
            .map(|(name, _)| name)
    }
}

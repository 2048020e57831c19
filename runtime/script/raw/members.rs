//! The fields and methods of handles, found by the address of their names.
//!
//! Luau keeps one copy of each string and never moves it. Looking a key up by its address here takes
//! half the work of looking it up in a Lua table through the C API.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};
use rustc_hash::FxHashMap;

use super::stack;
use crate::value::TokenKind;

/// What a key of a handle stands for.
#[derive(Clone, Copy)]
pub(super) enum Member {
    /// The number of the native function that reads the field.
    Field(usize),
    /// The registry slot of the method.
    Method(c_int),
}

/// The members of every kind of handle in one VM.
#[derive(Default)]
pub(super) struct Members {
    by_address: [FxHashMap<usize, Member>; TokenKind::ALL.len()],
    /// The number of the native function that is called for any other key.
    pub fallback: usize,
}

impl Members {
    /// Adds a member, and keeps its name alive for as long as the VM. SAFETY: in a protected call,
    /// with room for one value.
    pub unsafe fn add(
        &mut self,
        state: *mut lua_State,
        kind: TokenKind,
        name: &str,
        member: Member,
    ) {
        unsafe {
            stack::push_bytes(state, name.as_bytes());
            ffi::lua_ref(state, -1);
            let address = ffi::lua_topointer(state, -1).addr();
            ffi::lua_pop(state, 1);
            self.by_address[kind as usize].insert(address, member);
        }
    }

    /// Finds the member that the value at `index` names. SAFETY: `state` is a thread of this VM.
    #[inline]
    pub unsafe fn find(
        &self,
        state: *mut lua_State,
        kind: TokenKind,
        index: c_int,
    ) -> Option<Member> {
        // No other key has the address of a name. A number or nil gives 0, and a handle gives its
        // id, which counts up from 1.
        let address = unsafe { ffi::lua_topointer(state, index) }.addr();
        self.by_address[kind as usize].get(&address).copied()
    }
}

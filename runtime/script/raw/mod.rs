//! This crate's unsafe code: a thin layer over Luau's C API. Everything above it deals in plain
//! [`Value`]s.
//!
//! Luau raises errors as C++ exceptions, which unwind through Rust frames and run their
//! destructors. Any call that allocates may raise one, so every use of a VM happens either inside
//! [`Machine::protect`] or inside a native function, which only ever runs under it. Rust's panics
//! must not go the other way, and stop in `natives.rs`.
#![allow(unsafe_code)]

mod builtins;
mod characters;
mod members;
pub mod meter;
mod natives;
mod prices;
mod serials;
mod stack;
mod ticker;

use std::cell::{Cell, OnceCell};
use std::ffi::{CStr, CString, c_int, c_void};
use std::rc::Rc;

use mlua::ffi::{self, lua_State};
use mlua::{Lua, LuaOptions, StdLib};

pub use self::builtins::UNWRAPPABLE_BUILTINS;
use self::meter::Fault;
pub(crate) use self::natives::Slot;
pub use self::natives::{Args, Natives, Reply, panic_message};
pub use self::stack::Payload;
use self::stack::{Reader, Sharing};
use super::{Chunk, Value};
use modloom_content::limits;

/// Larger scripts are interpreted: compiling them to machine code would hold up the tick that loads
/// them.
const JIT_SOURCE_BYTES: usize = 128 * 1024;
/// How many keys of a table are looked at for an error message.
const LISTED_NAMES: usize = 500;

/// A VM that holds more bytes than this is freed on another thread.
const SLOW_TO_FREE: usize = 8 * limits::MIB;

/// One sandboxed Luau VM.
pub struct Machine {
    /// Keeps the state alive until the machine is dropped. It is not otherwise used.
    lua: Option<Lua>,
    state: *mut lua_State,
    /// Registry slots: the error handler, and the function that runs a Rust closure.
    on_error: c_int,
    trampoline: c_int,
    /// The fields and methods of handles.
    members: OnceCell<members::Members>,
    /// Whether the files that it loads are compiled to machine code.
    pub uses_jit: Cell<bool>,
    /// Whether a native function has panicked in the VM.
    has_panicked: Cell<bool>,
}

/// A function or a coroutine of a VM, kept alive.
pub struct Reference {
    machine: Rc<Machine>,
    slot: c_int,
}

/// How a coroutine stopped.
pub enum Resumed {
    Yielded(Vec<Value>),
    Finished,
}

impl Machine {
    /// A VM with only the `globals` of the standard library, these native functions, and the
    /// prelude run in it.
    pub(crate) fn new(
        globals: &[&str],
        slots: &[(usize, Slot<'_>)],
        prelude: &Chunk,
        memory: usize,
    ) -> Result<Rc<Self>, Fault> {
        let lua = Lua::new_with(StdLib::ALL_SAFE, LuaOptions::new())
            .map_err(|error| Fault::new(error.to_string()))?;
        let state = lua.state();
        // SAFETY: the state is new and has no memory limit yet, so these calls cannot raise.
        let (on_error, trampoline) = unsafe {
            let register = |function| {
                ffi::lua_pushcfunction(state, function);
                ffi::luaL_ref(state, ffi::LUA_REGISTRYINDEX)
            };
            (register(meter::on_error), register(trampoline))
        };
        let machine = Rc::new(Self {
            lua: Some(lua.clone()),
            state,
            on_error,
            trampoline,
            members: OnceCell::new(),
            uses_jit: true.into(),
            has_panicked: false.into(),
        });
        // SAFETY: under `protect`, which gives a frame with room for these few values.
        machine.protect(|state| unsafe {
            builtins::restrict(state, globals);
            serials::install(state);
            load(state, prelude, false);
            machine
                .members
                .get_or_init(|| natives::install(state, slots));
            ffi::lua_call(state, 1, 3);
            stack::keep_metatables(state);
            // Libraries become read-only, but not the globals: they are this mod's own.
            ffi::luaL_sandbox(state, 1);
            ffi::lua_setreadonly(state, ffi::LUA_GLOBALSINDEX, 0);
            meter::attach(state);
        })?;
        lua.set_memory_limit(memory)
            .map_err(|error| Fault::new(error.to_string()))?;
        Ok(machine)
    }

    /// Runs `body` in a C frame of its own, and catches any Lua error that it raises.
    fn protect<T>(&self, body: impl FnOnce(*mut lua_State) -> T) -> Result<T, Fault> {
        // SAFETY: the main thread lives as long as the machine.
        unsafe { self.protect_on(self.state, None, body) }
    }

    /// The same on any thread. The frame starts with a copy of the value at the positive index
    /// `argument`, or else empty.
    /// SAFETY: `state` is the main thread of this VM, or the thread that is running in it.
    unsafe fn protect_on<T>(
        &self,
        state: *mut lua_State,
        argument: Option<c_int>,
        body: impl FnOnce(*mut lua_State) -> T,
    ) -> Result<T, Fault> {
        let mut body = Some(body);
        let mut result = None;
        let mut run = |state| result = body.take().map(|body| body(state));
        let mut run: &mut dyn FnMut(*mut lua_State) = &mut run;
        // SAFETY: none of these calls raises once the stack has room, and `run` outlives the
        // `lua_pcall` that uses it.
        unsafe {
            if ffi::lua_checkstack(state, 5) == 0 {
                return Err(meter::fault(state, ffi::LUA_ERRMEM, Vec::new()));
            }
            let top = ffi::lua_gettop(state);
            ffi::lua_rawgeti_(state, ffi::LUA_REGISTRYINDEX, self.on_error);
            ffi::lua_rawgeti_(state, ffi::LUA_REGISTRYINDEX, self.trampoline);
            if let Some(index) = argument {
                ffi::lua_pushvalue(state, index);
            }
            ffi::lua_pushlightuserdata(state, (&raw mut run).cast::<c_void>());
            let status = ffi::lua_pcall(state, 1 + c_int::from(argument.is_some()), 0, top + 1);
            let outcome = match result {
                Some(result) if status == ffi::LUA_OK => Ok(result),
                _ => Err(meter::fault(state, status, meter::take_frames())),
            };
            ffi::lua_settop(state, top);
            outcome
        }
    }

    /// Whether a native function has panicked in this VM.
    pub fn has_panicked(&self) -> bool {
        self.has_panicked.get()
    }

    /// Like [`Self::protect`], while scripts may call into `natives`.
    fn enter<T>(
        self: &Rc<Self>,
        natives: &mut dyn Natives,
        body: impl FnOnce(*mut lua_State) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        natives::lend(natives, self, || self.protect(body))?
    }

    /// Loads a chunk as a function, without running it.
    pub fn load(self: &Rc<Self>, chunk: &Chunk) -> Result<Reference, Fault> {
        // SAFETY: under `protect`; `load` leaves one value.
        self.protect(|state| unsafe {
            load(state, chunk, self.uses_jit.get());
            self.reference(state, -1)
        })
    }

    /// Keeps the value at `index`. SAFETY: `state` is a thread of this VM, in a protected call.
    unsafe fn reference(self: &Rc<Self>, state: *mut lua_State, index: c_int) -> Reference {
        Reference {
            machine: self.clone(),
            slot: unsafe { ffi::lua_ref(state, index) },
        }
    }

    /// A copy of a global. Tables that it holds twice, or in a cycle, stay one table.
    pub fn global(&self, name: &CStr) -> Result<Value, String> {
        self.global_up_to(name, usize::MAX)
    }

    /// The same, unless the copy would take more than this many bytes.
    pub fn global_up_to(&self, name: &CStr, bytes: usize) -> Result<Value, String> {
        // SAFETY: under `protect`.
        let copy = self.protect(|state| unsafe {
            ffi::lua_rawgetfield(state, ffi::LUA_GLOBALSINDEX, name.as_ptr());
            Reader::new(state, Sharing::Keep)
                .up_to(bytes)
                .read(1, &name.to_string_lossy())
        });
        copy.map_err(|fault| fault.message)?
    }

    pub fn set_global(&self, name: &CStr, value: &Value) -> Result<(), Fault> {
        // SAFETY: under `protect`.
        self.protect(|state| unsafe {
            stack::push(state, value);
            ffi::lua_rawsetfield(state, ffi::LUA_GLOBALSINDEX, name.as_ptr());
        })
    }

    /// The names of the globals, or else of the members of the global `table`. It looks at a
    /// limited number of them.
    pub fn names_in(&self, table: Option<&str>) -> Vec<String> {
        let mut names = Vec::new();
        // SAFETY: under `protect`, whose frame starts empty.
        let listed = self.protect(|state| unsafe {
            ffi::lua_pushvalue(state, ffi::LUA_GLOBALSINDEX);
            if let Some(table) = table {
                stack::push_bytes(state, table.as_bytes());
                if ffi::lua_rawget(state, 1) != ffi::LUA_TTABLE {
                    return;
                }
            }
            let top = ffi::lua_gettop(state);
            let mut position = 0;
            for _ in 0..LISTED_NAMES {
                position = ffi::lua_rawiter(state, top, position);
                if position < 0 {
                    break;
                }
                if let Some(name) = stack::bytes(state, -2)
                    && name.len() <= limits::ID_BYTES
                {
                    names.push(String::from_utf8_lossy(name).into_owned());
                }
                ffi::lua_settop(state, top);
            }
        });
        if listed.is_ok() { names } else { Vec::new() }
    }

    /// The bytes in use, garbage included.
    pub fn memory(&self) -> usize {
        // SAFETY: it only reads a counter.
        unsafe { ffi::lua_totalbytes(self.state, -1) }
    }

    /// Frees all garbage.
    pub fn collect(&self) {
        // SAFETY: under `protect`. If it fails for lack of memory, the garbage merely stays.
        self.protect(|state| unsafe { ffi::lua_gc(state, ffi::LUA_GCCOLLECT, 0) })
            .ok();
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        struct Unreachable(#[expect(dead_code, reason = "it is only dropped")] Option<Lua>);
        // SAFETY: the machine had the only handle of the state, and the state holds nothing of this
        // thread's.
        unsafe impl Send for Unreachable {}

        if self.memory() > SLOW_TO_FREE {
            let lua = Unreachable(self.lua.take());
            // If no thread can be started, the closure and the state are dropped here.
            std::thread::Builder::new().spawn(move || drop(lua)).ok();
        }
    }
}

impl Reference {
    /// SAFETY: `state` is a thread of this reference's VM, with room for one value.
    unsafe fn push(&self, state: *mut lua_State) {
        unsafe { ffi::lua_rawgeti_(state, ffi::LUA_REGISTRYINDEX, self.slot) };
    }

    /// Calls the function, and copies what it returns.
    pub fn call(
        &self,
        natives: &mut dyn Natives,
        arguments: &[Value],
    ) -> Result<Vec<Value>, Fault> {
        self.call_for(natives, arguments, ffi::LUA_MULTRET)
    }

    /// Calls the function, and does not look at what it returns.
    pub fn run(&self, natives: &mut dyn Natives, arguments: &[Value]) -> Result<(), Fault> {
        self.call_for(natives, arguments, 0)?;
        Ok(())
    }

    fn call_for(
        &self,
        natives: &mut dyn Natives,
        arguments: &[Value],
        results: c_int,
    ) -> Result<Vec<Value>, Fault> {
        // SAFETY: under `protect`, whose frame starts empty.
        self.machine.enter(natives, |state| unsafe {
            self.push(state);
            for argument in arguments {
                stack::push(state, argument);
            }
            ffi::lua_call(state, arguments.len() as c_int, results);
            stack::read_all(state, 1, "the result").map_err(Fault::new)
        })
    }

    /// Calls the function with a new event table, and says whether it left the event cancelled.
    pub fn handle(&self, natives: &mut dyn Natives, event: &Payload<'_>) -> Result<bool, Fault> {
        // SAFETY: under `protect`, whose frame starts empty.
        self.machine.enter(natives, |state| unsafe {
            stack::push_event(state, event);
            self.push(state);
            ffi::lua_pushvalue(state, 1);
            ffi::lua_call(state, 1, 0);
            Ok(event.cancellable
                && ffi::lua_rawgetfield(state, 1, c"cancelled".as_ptr()) == ffi::LUA_TBOOLEAN
                && ffi::lua_toboolean(state, -1) != 0)
        })
    }

    /// A coroutine that will run this function.
    pub fn coroutine(&self) -> Result<Self, Fault> {
        // SAFETY: under `protect`; a new thread has room for its function.
        self.machine.protect(|state| unsafe {
            self.push(ffi::lua_newthread(state));
            self.machine.reference(state, -1)
        })
    }

    /// Runs the coroutine until it yields or ends.
    pub fn resume(&self, natives: &mut dyn Natives, arguments: &[Value]) -> Result<Resumed, Fault> {
        // SAFETY: under `protect`. Values are made on the protected thread and only moved to the
        // other, and the coroutine is checked to be suspended, since scripts can resume or close it
        // themselves.
        self.machine.enter(natives, |state| unsafe {
            self.push(state);
            let thread = ffi::lua_tothread(state, 1);
            let count = arguments.len() as c_int;
            if thread.is_null() || ffi::lua_costatus(state, thread) != ffi::LUA_COSUS {
                return Ok(Resumed::Finished);
            }
            for argument in arguments {
                stack::push(state, argument);
            }
            let move_values = |from, to, count| {
                if ffi::lua_checkstack(to, count) == 0 {
                    return Err(meter::fault(state, ffi::LUA_ERRMEM, Vec::new()));
                }
                ffi::lua_xmove(from, to, count);
                Ok(())
            };
            move_values(state, thread, count)?;
            match ffi::lua_resume_(thread, state, count) {
                ffi::LUA_OK => Ok(Resumed::Finished),
                ffi::LUA_YIELD => {
                    move_values(thread, state, ffi::lua_gettop(thread))?;
                    let placed = |message| Fault {
                        frames: meter::frames(thread),
                        ..Fault::new(message)
                    };
                    stack::read_all(state, 2, "the argument")
                        .map(Resumed::Yielded)
                        .map_err(placed)
                }
                status => {
                    move_values(thread, state, 1)?;
                    Err(meter::fault(state, status, meter::frames(thread)))
                }
            }
        })
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: the slot is this reference's own, and freeing one does not allocate.
        unsafe { ffi::lua_unref(self.machine.state, self.slot) };
    }
}

/// Runs the closure that [`Machine::protect_on`] passes as its last argument. Scripts cannot reach
/// this function.
unsafe extern "C-unwind" fn trampoline(state: *mut lua_State) -> c_int {
    unsafe {
        let run = ffi::lua_tolightuserdata(state, -1).cast::<&mut dyn FnMut(*mut lua_State)>();
        ffi::lua_pop(state, 1);
        (*run)(state);
    }
    0
}

/// Pushes a chunk as a function. SAFETY: in a protected call. The bytecode is our own compiler's,
/// never a mod's.
unsafe fn load(state: *mut lua_State, chunk: &Chunk, jit: bool) {
    let name = CString::new(format!("={}", chunk.name())).unwrap_or_default();
    unsafe {
        // With safeenv on, Luau would resolve `State.n` once, as the chunk loads, and never look
        // again.
        ffi::lua_setsafeenv(state, ffi::LUA_GLOBALSINDEX, 0);
        let status = ffi::luau_load(
            state,
            name.as_ptr(),
            chunk.bytecode.as_ptr().cast(),
            chunk.bytecode.len(),
            0,
        );
        ffi::lua_setsafeenv(state, ffi::LUA_GLOBALSINDEX, 1);
        if status != ffi::LUA_OK {
            ffi::lua_error(state);
        }
        if jit && chunk.source.text.len() <= JIT_SOURCE_BYTES && ffi::luau_codegen_supported() != 0
        {
            ffi::luau_codegen_compile(state, -1);
        }
    }
}

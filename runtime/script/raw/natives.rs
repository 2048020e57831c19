//! Calls from Lua into Rust.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{CString, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

use mlua::ffi::{self, lua_State};

use super::members::{Member, Members};
use super::meter::{self, Fault, Frame};
use super::stack::{self, Reader, Sharing};
use super::{Machine, Reference};
use crate::value::{Token, TokenKind};
use crate::{Chunk, Value};

const NO_API: &str = "the API cannot be used here";
const FUEL_PER_CALL: usize = 4;
/// Raising an error unwinds the native stack, which is slow.
const FUEL_PER_ERROR: usize = 500;
/// How much native stack calls that nest through Rust may use. Luau's own limit counts within one
/// VM alone.
const STACK_BYTES: usize = 512 * 1024;

/// The native functions of a VM, by number.
pub trait Natives {
    /// Calls one of the functions. No Lua error can pass through this, since no method of [`Args`]
    /// raises one.
    ///
    /// The function writes its result to `reply`. Passing a result up through each layer as a return
    /// value would copy it, and the stalls of those copies take a fifth of a short call.
    fn call(&mut self, function: usize, args: &Args<'_>, reply: &mut Reply) -> Result<(), String>;
}

/// What a native function returns.
pub enum Reply {
    /// One result.
    One(Value),
    /// Any number of results.
    Many(Vec<Value>),
    /// A script, as a function.
    Chunk(Arc<Chunk>),
}

impl Reply {
    /// What a reply holds until its function has set it.
    const UNSET: Self = Self::One(Value::Nil);

    /// Sets a reply that has not been set yet.
    #[inline]
    pub fn set(&mut self, reply: Self) {
        debug_assert!(matches!(self, Self::One(Value::Nil)));
        // An assignment would call the drop code of `Value`, although there is nothing to drop.
        std::mem::forget(std::mem::replace(self, reply));
    }
}

impl<T: Into<Value>> From<T> for Reply {
    fn from(value: T) -> Self {
        Self::One(value.into())
    }
}

/// Where a native function appears in Lua.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot<'a> {
    /// `Table.name`. The table `native` is not a global, and goes to the prelude alone.
    Function(&'a str, &'a str),
    /// `handle:name()`
    Method(TokenKind, &'a str),
    /// `handle.name`
    Field(TokenKind, &'a str),
    /// A metamethod of every handle. `__index` is called for keys that are no field or method.
    Metamethod(&'a str),
}

/// The arguments of a native call, counted from 0.
pub struct Args<'a> {
    state: *mut lua_State,
    machine: &'a Rc<Machine>,
    /// The first argument, if it is a handle whose field is being read.
    subject: Option<Token>,
}

// SAFETY, for all of these: an `Args` exists only during its native call, whose arguments stay on
// the stack.
impl Args<'_> {
    pub fn len(&self) -> usize {
        unsafe { ffi::lua_gettop(self.state) as usize }
    }

    fn index(position: usize) -> c_int {
        position as c_int + 1
    }

    pub fn is_nil(&self, position: usize) -> bool {
        unsafe { ffi::lua_isnoneornil(self.state, Self::index(position)) != 0 }
    }

    pub fn is_function(&self, position: usize) -> bool {
        unsafe { ffi::lua_isfunction(self.state, Self::index(position)) != 0 }
    }

    pub fn is_table(&self, position: usize) -> bool {
        unsafe { ffi::lua_istable(self.state, Self::index(position)) != 0 }
    }

    #[inline]
    pub fn token(&self, position: usize) -> Option<Token> {
        if position == 0 && self.subject.is_some() {
            return self.subject;
        }
        unsafe { stack::token(self.state, Self::index(position)) }
    }

    pub fn bytes(&self, position: usize) -> Option<&[u8]> {
        unsafe { stack::bytes(self.state, Self::index(position)) }
    }

    /// An argument that is not a table, or else the name of its type.
    pub fn scalar(&self, position: usize) -> Result<Value, &'static str> {
        meter::charge(self.bytes(position).map_or(0, <[u8]>::len) / stack::BYTES_PER_FUEL);
        unsafe {
            stack::scalar(self.state, Self::index(position))
                .ok_or_else(|| stack::type_name(self.state, Self::index(position)))
        }
    }

    /// A copy of an argument, which errors call `name`.
    pub fn value(&self, position: usize, name: &str) -> Result<Value, String> {
        unsafe { Reader::new(self.state, Sharing::Copy).read(Self::index(position), name) }
    }

    /// The same, unless the copy would take more than this many bytes.
    pub fn value_up_to(&self, position: usize, name: &str, bytes: usize) -> Result<Value, String> {
        unsafe {
            Reader::new(self.state, Sharing::Copy)
                .up_to(bytes)
                .read(Self::index(position), name)
        }
    }

    /// A copy of every argument from `first` on.
    pub fn rest(&self, first: usize) -> Result<Vec<Value>, String> {
        unsafe { stack::read_all(self.state, Self::index(first), "an argument") }
    }

    /// Keeps an argument that is a function or a coroutine.
    pub fn reference(&self, position: usize) -> Result<Reference, String> {
        let index = Self::index(position);
        if !matches!(
            unsafe { ffi::lua_type(self.state, index) },
            ffi::LUA_TFUNCTION | ffi::LUA_TTHREAD
        ) {
            return Err("expected a function or a coroutine".into());
        }
        // Keeping a value allocates, which is the one thing here that could raise an error.
        let kept = unsafe {
            self.machine.protect_on(self.state, Some(index), |state| {
                self.machine.reference(state, 1)
            })
        };
        kept.map_err(|_| meter::OUT_OF_MEMORY.into())
    }

    /// The line at which an argument that is a function of a mod begins.
    pub fn place_of(&self, position: usize) -> Option<Frame> {
        // Luau takes a negative level as an index from the top, and any other as a running call.
        let from_top = position as c_int - self.len() as c_int;
        if from_top >= 0 {
            return None;
        }
        unsafe { meter::frame(self.state, from_top) }
    }

    /// The line of a mod that made this call.
    pub fn caller(&self) -> Option<Frame> {
        unsafe { meter::own_frames(self.state) }.next()
    }
}

/// The API that the running script may call, and the VM that it runs in.
type Loan = (NonNull<dyn Natives>, NonNull<Rc<Machine>>);

thread_local! {
    /// `None` while a native function has the API, so that there is never a second `&mut` to it.
    static LOAN: Cell<Option<Loan>> = const { Cell::new(None) };
    /// The address of the native stack at the outermost call into Lua, or 0.
    static STACK_BASE: Cell<usize> = const { Cell::new(0) };
}

/// Puts back what [`LOAN`] and [`STACK_BASE`] held, also when an error unwinds.
struct Restore {
    loan: Option<Loan>,
    stack_base: usize,
}

impl Drop for Restore {
    fn drop(&mut self) {
        LOAN.set(self.loan);
        STACK_BASE.set(self.stack_base);
    }
}

/// Lets scripts call `natives` while `body` runs.
pub(super) fn lend<T>(
    natives: &mut dyn Natives,
    machine: &Rc<Machine>,
    body: impl FnOnce() -> Result<T, Fault>,
) -> Result<T, Fault> {
    // SAFETY: only the lifetime changes, and `restore` withdraws the pointer before that lifetime
    // ends.
    let natives = unsafe {
        std::mem::transmute::<NonNull<dyn Natives + '_>, NonNull<dyn Natives>>(NonNull::from(
            natives,
        ))
    };
    let restore = Restore {
        loan: LOAN.replace(Some((natives, NonNull::from(machine)))),
        stack_base: STACK_BASE.get(),
    };
    let here = (&raw const restore).addr();
    if restore.stack_base == 0 {
        STACK_BASE.set(here);
    } else if restore.stack_base.abs_diff(here) > STACK_BYTES {
        return Err(Fault::new(
            "stack overflow: calls between mods and tasks nest too deeply".into(),
        ));
    }
    body()
}

/// Makes the native functions, pushes the prelude's `native` table, and returns the members of
/// handles. SAFETY: in a protected call.
pub(super) unsafe fn install(state: *mut lua_State, slots: &[(usize, Slot<'_>)]) -> Members {
    let mut members = Members::default();
    unsafe {
        ffi::lua_rawcheckstack(state, 16);
        ffi::lua_createtable(state, 0, 0);
        let private = ffi::lua_gettop(state);
        ffi::lua_createtable(state, 0, 0);
        let metatable = ffi::lua_gettop(state);

        for &(number, slot) in slots {
            match slot {
                Slot::Function("native", name) => set_function(state, private, name, number),
                Slot::Function(global, name) => {
                    push_global_table(state, global);
                    set_function(state, ffi::lua_gettop(state), name, number);
                }
                Slot::Method(kind, name) => {
                    push_function(state, number);
                    let method = Member::Method(ffi::lua_ref(state, -1));
                    members.add(state, kind, name, method);
                }
                Slot::Field(kind, name) => members.add(state, kind, name, Member::Field(number)),
                Slot::Metamethod("__index") => members.fallback = number,
                Slot::Metamethod(name) => set_function(state, metatable, name, number),
            }
            ffi::lua_settop(state, metatable);
        }

        // All light userdata share one metatable.
        ffi::lua_pushcfunction(state, index);
        ffi::lua_rawsetfield(state, metatable, c"__index".as_ptr());
        ffi::lua_pushliteral(state, c"handle");
        ffi::lua_rawsetfield(state, metatable, c"__metatable".as_ptr());
        ffi::lua_setreadonly(state, metatable, 1);
        ffi::lua_pushlightuserdata(state, std::ptr::null_mut());
        ffi::lua_insert(state, metatable);
        ffi::lua_setmetatable(state, metatable);
        ffi::lua_settop(state, private);
        for kind in TokenKind::ALL {
            ffi::lua_setlightuserdataname(
                state,
                kind as c_int + 1,
                CString::new(kind.name()).unwrap_or_default().as_ptr(),
            );
        }
    }
    members
}

/// Pushes a global table, which is made if it is missing. SAFETY: as for [`install`].
unsafe fn push_global_table(state: *mut lua_State, name: &str) {
    let name = CString::new(name).unwrap_or_default();
    unsafe {
        if ffi::lua_rawgetfield(state, ffi::LUA_GLOBALSINDEX, name.as_ptr()) != ffi::LUA_TTABLE {
            ffi::lua_createtable(state, 0, 0);
            ffi::lua_pushvalue(state, -1);
            ffi::lua_rawsetfield(state, ffi::LUA_GLOBALSINDEX, name.as_ptr());
        }
    }
}

/// Pushes the native function with this number. SAFETY: as for [`install`].
unsafe fn push_function(state: *mut lua_State, number: usize) {
    unsafe {
        // An address is quicker to read back than a Lua number.
        ffi::lua_pushlightuserdata(state, std::ptr::without_provenance_mut(number));
        ffi::lua_pushcclosurek(state, function, std::ptr::null(), 1, None);
    }
}

/// Puts a native function into the table at a positive index. SAFETY: as for [`install`].
unsafe fn set_function(state: *mut lua_State, table: c_int, name: &str, number: usize) {
    unsafe {
        stack::push_bytes(state, name.as_bytes());
        push_function(state, number);
        ffi::lua_rawset(state, table);
    }
}

unsafe extern "C-unwind" fn function(state: *mut lua_State) -> c_int {
    unsafe {
        let number = ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(1)).addr();
        dispatch(state, number, None)
    }
}

/// The `__index` of every handle.
unsafe extern "C-unwind" fn index(state: *mut lua_State) -> c_int {
    unsafe {
        let Some(handle) = stack::token(state, 1) else {
            return 0;
        };
        let Some((_, machine)) = LOAN.get() else {
            raise(state, NO_API);
        };
        // SAFETY: `lend` is further up the stack, and keeps the machine alive.
        let Some(members) = machine.as_ref().members.get() else {
            raise(state, NO_API);
        };
        match members.find(state, handle.kind, 2) {
            Some(Member::Field(number)) => dispatch(state, number, Some(handle)),
            Some(Member::Method(slot)) => {
                ffi::lua_rawgeti_(state, ffi::LUA_REGISTRYINDEX, slot);
                1
            }
            None => dispatch(state, members.fallback, None),
        }
    }
}

/// Calls a native function, and pushes its reply or raises its error at the caller's line.
#[inline]
unsafe fn dispatch(state: *mut lua_State, function: usize, subject: Option<Token>) -> c_int {
    unsafe {
        meter::spend(state, FUEL_PER_CALL);
        // Nothing unwinds before the loan is put back, since panics are caught.
        let loan = LOAN.take();
        let mut uses_jit = false;
        let mut reply = Reply::UNSET;
        let outcome = match loan {
            // SAFETY: `lend` is further up the stack and keeps both alive, and taking the loan made
            // it ours alone.
            Some((mut natives, machine)) => {
                let args = Args {
                    state,
                    machine: machine.as_ref(),
                    subject,
                };
                uses_jit = args.machine.uses_jit.get();
                call_without_panic(natives.as_mut(), function, &args, &mut reply)
            }
            None => Err(NO_API.into()),
        };
        LOAN.set(loan);
        // A call that could not pay for its work has left some of it undone, and its reply must not
        // be used.
        meter::spend(state, 0);
        if let Err(message) = outcome {
            raise(state, &message);
        }
        // A native function starts with room on its stack for one of these.
        match reply {
            Reply::One(Value::Nil) => ffi::lua_pushnil(state),
            Reply::One(Value::Bool(value)) => ffi::lua_pushboolean(state, c_int::from(value)),
            Reply::One(Value::Number(number)) => ffi::lua_pushnumber(state, number),
            Reply::One(Value::Vector(vector)) => {
                ffi::lua_pushvector(state, vector.x, vector.y, vector.z);
            }
            _ => return push_reply(state, &reply, uses_jit),
        }
        // None of those owns any memory, so the call of the drop code is spared.
        std::mem::forget(reply);
        1
    }
}

/// Pushes any reply, and returns how many results it has. SAFETY: an error may be raised here.
#[inline(never)]
unsafe fn push_reply(state: *mut lua_State, reply: &Reply, uses_jit: bool) -> c_int {
    unsafe {
        match reply {
            Reply::One(value) => stack::push(state, value),
            Reply::Chunk(chunk) => super::load(state, chunk, uses_jit),
            Reply::Many(values) => {
                for value in values {
                    meter::spend(state, 1);
                    stack::push(state, value);
                }
                return values.len() as c_int;
            }
        }
        1
    }
}

/// Raises an error at the caller's line. SAFETY: an error may be raised here.
#[cold]
unsafe fn raise(state: *mut lua_State, message: &str) -> ! {
    unsafe {
        meter::spend(state, FUEL_PER_ERROR + message.len());
        let place = meter::own_frames(state)
            .next()
            .map(|frame| format!("{}:{}: ", frame.chunk, frame.line));
        stack::push_bytes(state, (place.unwrap_or_default() + message).as_bytes());
        ffi::lua_error(state)
    }
}

/// Calls a native function. A panic must not unwind through Luau, whose `catch` would let it pass
/// and skip its clean-up. So a panic stops the script as an overrun does, which `pcall` cannot
/// catch, and marks the VM for retirement.
#[inline]
fn call_without_panic(
    natives: &mut dyn Natives,
    function: usize,
    args: &Args<'_>,
    reply: &mut Reply,
) -> Result<(), String> {
    match catch_unwind(AssertUnwindSafe(|| natives.call(function, args, reply))) {
        Ok(outcome) => outcome,
        Err(panic) => {
            let message = panic_message(&*panic);
            args.machine.has_panicked.set(true);
            meter::stop_for_panic(&message);
            Err(message)
        }
    }
}

/// Returns what a panic said.
pub fn panic_message(panic: &(dyn Any + Send)) -> String {
    let text = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or("no message").into()
}

//! Counting what scripts spend, stopping them when it runs out, and noting where they were.
//!
//! Fuel is counted for loop turns, calls, allocation and native work. One unit is about 10 ns, and the count is the
//! same in every process. The clock is only a backstop for work that fuel does not see.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_void};
use std::time::{Duration, Instant};

use mlua::ffi::{self, lua_State};

use super::stack::{Reader, Sharing};

/// How many interrupts pass between two looks at the clock.
const CLOCK_INTERVAL: u32 = 128;
/// How many bytes one unit of fuel allocates.
const BYTES_PER_FUEL: usize = 32;
/// How many frames a traceback keeps.
const FRAMES: usize = 12;
/// The chunk name of the Lua that the runtime ships. Its frames are never blamed.
pub const RUNTIME: &str = "[runtime]";

/// One call on the Lua stack.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The file, as `mod/path`.
    pub chunk: String,
    pub line: usize,
    pub function: Option<String>,
}

/// Which limit a call ran into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Fuel,
    Time,
    Memory,
}

/// A call that ended in an error.
#[derive(Clone, Debug)]
pub struct Fault {
    pub message: String,
    /// The calls that led to it, innermost first.
    pub frames: Vec<Frame>,
    pub limit: Option<Limit>,
}

impl Fault {
    pub fn new(message: String) -> Self {
        Self { message, frames: Vec::new(), limit: None }
    }
}

/// What a metered call used.
pub struct Spent {
    pub fuel: i64,
    pub allocated: usize,
    /// Set if it ran out of fuel or time, even if the script caught the error.
    pub overrun: Option<Fault>,
}

struct Meter {
    fuel: Cell<i64>,
    allocated: Cell<usize>,
    until_clock: Cell<u32>,
    /// `None` while no metered call is running.
    deadline: Cell<Option<Instant>>,
    stopped: Cell<Option<Limit>>,
}

thread_local! {
    /// One meter for all the VMs of a thread, so that a call into another mod is paid for by the caller.
    static METER: Meter = const {
        Meter {
            fuel: Cell::new(i64::MAX),
            allocated: Cell::new(0),
            until_clock: Cell::new(CLOCK_INTERVAL),
            deadline: Cell::new(None),
            stopped: Cell::new(None),
        }
    };
    /// Where the last error was raised, and where the meter ran out.
    static ERROR_FRAMES: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
    static OVERRUN_FRAMES: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
}

/// Whether a metered call is running.
pub fn is_running() -> bool {
    METER.with(|meter| meter.deadline.get().is_some())
}

/// Runs `body` with this much fuel, and for `time` from `start`.
pub fn run<T>(fuel: i64, start: Instant, time: Duration, body: impl FnOnce() -> T) -> (T, Spent) {
    /// Idles the meter again, also if `body` panics.
    struct Idle;
    impl Drop for Idle {
        fn drop(&mut self) {
            METER.with(|meter| {
                meter.fuel.set(i64::MAX);
                meter.deadline.set(None);
                meter.stopped.set(None);
            });
        }
    }

    METER.with(|meter| {
        let _idle = Idle;
        meter.fuel.set(fuel);
        meter.allocated.set(0);
        meter.deadline.set(Some(start + time));
        let result = body();
        let overrun = meter.stopped.get().map(|limit| Fault {
            message: String::new(),
            frames: OVERRUN_FRAMES.take(),
            limit: Some(limit),
        });
        (result, Spent { fuel: fuel - meter.fuel.get().max(0), allocated: meter.allocated.get(), overrun })
    })
}

/// Charges the running call. If that empties it, the script is stopped at its next loop turn or call.
#[inline]
pub fn charge(fuel: usize) {
    METER.with(|meter| meter.fuel.set(meter.fuel.get().saturating_sub_unsigned(fuel as u64)));
}

/// Whether the running call has nothing left.
#[inline]
pub fn is_empty() -> bool {
    METER.with(|meter| meter.fuel.get() < 0)
}

/// Starts metering a VM. SAFETY: `state` is live.
pub(super) unsafe fn attach(state: *mut lua_State) {
    unsafe {
        let callbacks = ffi::lua_callbacks(state);
        (*callbacks).interrupt = Some(interrupt);
        (*callbacks).onallocate = Some(on_allocate);
    }
}

unsafe extern "C-unwind" fn interrupt(state: *mut lua_State, gc_phase: c_int) {
    // The collector calls this too, at points where nothing may be raised.
    if gc_phase < 0 {
        unsafe { spend(state, 1) };
    }
}

/// Charges the running call, and raises an error if it has nothing left. SAFETY: an error may be raised here.
#[inline]
pub(super) unsafe fn spend(state: *mut lua_State, fuel: usize) {
    let due = METER.with(|meter| {
        meter.fuel.set(meter.fuel.get().saturating_sub_unsigned(fuel as u64));
        meter.until_clock.set(meter.until_clock.get() - 1);
        meter.fuel.get() < 0 || meter.until_clock.get() == 0
    });
    if due {
        unsafe { check(state) };
    }
}

/// Once a call has run out it keeps failing, so `pcall` cannot keep it alive.
#[cold]
unsafe fn check(state: *mut lua_State) {
    let limit = METER.with(|meter| {
        meter.until_clock.set(CLOCK_INTERVAL);
        let late = || meter.deadline.get().is_some_and(|deadline| Instant::now() > deadline).then_some(Limit::Time);
        let limit = (meter.fuel.get() < 0).then_some(Limit::Fuel).or_else(late)?;
        meter.fuel.set(-1);
        if meter.stopped.get().is_none() {
            meter.stopped.set(Some(limit));
            OVERRUN_FRAMES.set(unsafe { frames(state) });
        }
        Some(limit)
    });
    if limit.is_some() {
        unsafe {
            ffi::lua_rawcheckstack(state, 1);
            ffi::lua_pushliteral(state, c"the script ran out of fuel");
            ffi::lua_error(state);
        }
    }
}

unsafe extern "C-unwind" fn on_allocate(
    _: *mut lua_State,
    _: *mut c_void,
    old: usize,
    new: usize,
    _: u8,
    _: c_int,
    _: c_int,
) {
    if new > old {
        charge(2 + new / BYTES_PER_FUEL);
        METER.with(|meter| meter.allocated.set(meter.allocated.get().wrapping_add(new - old)));
    }
}

/// The message handler of every protected call. It allocates nothing in Lua, so it also works when memory has run out.
pub(super) unsafe extern "C-unwind" fn on_error(state: *mut lua_State) -> c_int {
    ERROR_FRAMES.set(unsafe { frames(state) });
    1
}

pub(super) fn take_frames() -> Vec<Frame> {
    ERROR_FRAMES.take()
}

/// The innermost frames of a thread that belong to a mod. SAFETY: `state` is live.
pub(super) unsafe fn frames(state: *mut lua_State) -> Vec<Frame> {
    unsafe { own_frames(state) }.take(FRAMES).collect()
}

/// SAFETY: `state` is live for as long as the iterator is used.
pub(super) unsafe fn own_frames(state: *mut lua_State) -> impl Iterator<Item = Frame> {
    (0..unsafe { ffi::lua_stackdepth(state) }).filter_map(move |level| unsafe { frame(state, level) })
}

/// The frame at a level, or the function at a negative stack index. SAFETY: `state` is live.
pub(super) unsafe fn frame(state: *mut lua_State, level: c_int) -> Option<Frame> {
    unsafe {
        let mut info: ffi::lua_Debug = std::mem::zeroed();
        if ffi::lua_getinfo(state, level, c"sln".as_ptr(), &raw mut info) == 0 || info.currentline < 0 {
            return None;
        }
        let text =
            |text: *const _| (!std::ptr::eq(text, std::ptr::null())).then(|| CStr::from_ptr(text).to_string_lossy());
        let source = text(info.source)?;
        let chunk = source.strip_prefix('=').filter(|chunk| !chunk.starts_with(RUNTIME))?.into();
        Some(Frame { chunk, line: info.currentline as usize, function: text(info.name).map(Into::into) })
    }
}

/// The fault of a call that ended with `status`, its error on top of the stack. SAFETY: `state` is live. This never raises.
pub(super) unsafe fn fault(state: *mut lua_State, status: c_int, frames: Vec<Frame>) -> Fault {
    if status == ffi::LUA_ERRMEM {
        return Fault { message: String::new(), frames, limit: Some(Limit::Memory) };
    }
    let error = unsafe { Reader::new(state, Sharing::Copy).read(ffi::lua_gettop(state), "the error value") };
    let mut message = error.map_or_else(|cause| cause, |value| value.to_string());
    message.truncate(message.floor_char_boundary(2_000));
    // A memory error that passed through `pcall` or a coroutine arrives as this text.
    let limit = message.ends_with("not enough memory").then_some(Limit::Memory);
    Fault { message, frames, limit }
}

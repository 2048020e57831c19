//! Counting what scripts spend, stopping them when it runs out, and noting where they were.
//!
//! Fuel is counted for loop turns, calls, allocation and native work. One unit is about 10 ns, and
//! the count is the same in every process. The clock is only a backstop for work that fuel does not
//! see.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_void};
use std::time::{Duration, Instant};

use mlua::ffi::{self, lua_State};

use super::stack::{Reader, Sharing};
use super::ticker;
use modloom_content::limits;

/// How many bytes one unit of fuel allocates.
const BYTES_PER_FUEL: usize = 32;
/// What Luau allocates for a string besides its bytes.
const STRING_HEADER: usize = 25;
/// The most that is read of a value that a script raises as an error, in bytes.
const ERROR_BYTES: usize = 64 * 1024;
/// How many frames a traceback keeps.
const FRAMES: usize = 12;
/// How the message of an error ends if memory has run out.
pub(super) const OUT_OF_MEMORY: &str = "not enough memory";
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
    StringLength,
    /// A native function has panicked.
    Panic,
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
        Self {
            message,
            frames: Vec::new(),
            limit: None,
        }
    }
}

/// What a metered call used.
pub struct Spent {
    pub fuel: i64,
    pub allocated: usize,
    /// How long it waited for another room.
    pub waited: Duration,
    /// Set if it ran into a limit, even if the script caught the error.
    pub overrun: Option<Fault>,
}

struct Meter {
    /// It is negative once the call has run into any limit.
    fuel: Cell<i64>,
    allocated: Cell<usize>,
    waited: Cell<Duration>,
    /// The ticker's count at the last look at the clock.
    last_count: Cell<u32>,
    /// `None` while no metered call is running.
    deadline: Cell<Option<Instant>>,
    /// The limit that the call has run into, unless that is its fuel.
    other_limit: Cell<Option<Limit>>,
    /// Whether the call has had the error for that.
    is_stopped: Cell<bool>,
    /// Whether the runtime itself is making a string, which may have any length.
    is_lenient: Cell<bool>,
    has_made_long_string: Cell<bool>,
}

thread_local! {
    /// One meter for all the VMs of a thread, so that a call into another mod is paid for by the
    /// caller.
    static METER: Meter = const {
        Meter {
            fuel: Cell::new(i64::MAX),
            allocated: Cell::new(0),
            waited: Cell::new(Duration::ZERO),
            last_count: Cell::new(0),
            deadline: Cell::new(None),
            other_limit: Cell::new(None),
            is_stopped: Cell::new(false),
            is_lenient: Cell::new(false),
            has_made_long_string: Cell::new(false),
        }
    };
    /// Where the last error was raised, and where the meter ran out.
    static ERROR_FRAMES: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
    static OVERRUN_FRAMES: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
    /// What the panic said that has stopped the running call.
    static PANIC_MESSAGE: RefCell<String> = const { RefCell::new(String::new()) };
}

impl Meter {
    #[inline]
    fn is_empty(&self) -> bool {
        if self.last_count.get() != ticker::count() {
            self.look_at_clock();
        }
        self.fuel.get() < 0
    }

    #[cold]
    fn look_at_clock(&self) {
        self.last_count.set(ticker::count());
        if let Some(deadline) = self.deadline.get() {
            ticker::keep_going();
            if Instant::now() >= deadline {
                self.run_into(Limit::Time);
            }
        }
    }

    /// Empties the meter. The first limit that a call runs into is the one that is reported.
    fn run_into(&self, limit: Limit) {
        if self.fuel.get() >= 0 {
            self.other_limit.set(Some(limit));
            self.fuel.set(-1);
        }
    }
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
                meter.other_limit.set(None);
                meter.is_stopped.set(false);
            });
        }
    }

    ticker::keep_going();
    METER.with(|meter| {
        let _idle = Idle;
        meter.fuel.set(fuel);
        meter.allocated.set(0);
        meter.waited.set(Duration::ZERO);
        meter.last_count.set(ticker::count());
        meter.deadline.set(Some(start + time));
        if time.is_zero() {
            meter.run_into(Limit::Time);
        }
        let result = body();
        let overrun = reached_limit().map(|limit| Fault {
            message: PANIC_MESSAGE.take(),
            frames: OVERRUN_FRAMES.take(),
            limit: Some(limit),
        });
        let fuel = fuel - meter.fuel.get().max(0);
        (
            result,
            Spent {
                fuel,
                allocated: meter.allocated.get(),
                waited: meter.waited.get(),
                overrun,
            },
        )
    })
}

/// Charges the running call. If that empties it, the script is stopped at its next loop turn or
/// call.
#[inline]
pub fn charge(fuel: usize) {
    METER.with(|meter| {
        meter
            .fuel
            .set(meter.fuel.get().saturating_sub_unsigned(fuel as u64))
    });
}

/// Charges for work that is yet to be done. It fails if the running call cannot pay, and the work
/// must then be left.
#[inline]
pub fn prepay(fuel: usize) -> Result<(), String> {
    charge(fuel);
    if is_empty() {
        Err("the script ran out of fuel".into())
    } else {
        Ok(())
    }
}

/// Whether the running call has run out of fuel or time.
#[inline]
pub fn is_empty() -> bool {
    METER.with(Meter::is_empty)
}

/// Makes the running call count as stopped if it has run out. Native work that has given up for
/// that reason calls this.
pub fn stop_if_empty() {
    if is_empty() {
        METER.with(|meter| meter.is_stopped.set(true));
    }
}

/// Stops the running call, because a native function has panicked. That is reported in place of any
/// other limit.
#[cold]
pub(super) fn stop_for_panic(message: &str) {
    PANIC_MESSAGE.set(message.into());
    METER.with(|meter| {
        meter.other_limit.set(Some(Limit::Panic));
        meter.fuel.set(meter.fuel.get().min(-1));
    });
}

/// The limit for which the running call has been stopped, if it has.
pub fn reached_limit() -> Option<Limit> {
    METER.with(|meter| {
        meter
            .is_stopped
            .get()
            .then(|| meter.other_limit.get().unwrap_or(Limit::Fuel))
    })
}

/// Runs `body`, which may wait for another thread. That time is not taken from the running call.
pub fn wait<T>(body: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = body();
    let waited = start.elapsed();
    METER.with(|meter| {
        meter.waited.set(meter.waited.get() + waited);
        meter
            .deadline
            .set(meter.deadline.get().map(|deadline| deadline + waited));
    });
    result
}

/// Runs `body`, in which strings may be longer than the limit.
pub(super) fn allowing_long_strings(body: impl FnOnce()) {
    /// Ends the exception, also if `body` raises an error.
    struct Strict;
    impl Drop for Strict {
        fn drop(&mut self) {
            METER.with(|meter| meter.is_lenient.set(false));
        }
    }

    METER.with(|meter| meter.is_lenient.set(true));
    let _strict = Strict;
    body();
}

/// Whether a script has made a string past the limit since the last call. It may have kept that
/// string.
pub fn take_long_string() -> bool {
    METER.with(|meter| meter.has_made_long_string.take())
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

/// Charges the running call, and raises an error if it has nothing left. SAFETY: an error may be
/// raised here.
#[inline]
pub(super) unsafe fn spend(state: *mut lua_State, fuel: usize) {
    charge(fuel);
    if is_empty() {
        unsafe { stop(state) };
    }
}

/// Once a call has run out it keeps failing, so `pcall` cannot keep it alive. SAFETY: an error may
/// be raised here.
#[cold]
unsafe fn stop(state: *mut lua_State) {
    if !METER.with(|meter| meter.is_stopped.replace(true)) {
        OVERRUN_FRAMES.set(unsafe { frames(state) });
    }
    unsafe {
        ffi::lua_rawcheckstack(state, 1);
        ffi::lua_pushliteral(state, c"the script ran out of fuel");
        ffi::lua_error(state);
    }
}

/// Luau calls this after it has allocated. Nothing may be raised here, so a long string stops the
/// script a little later.
unsafe extern "C-unwind" fn on_allocate(
    _: *mut lua_State,
    _: *mut c_void,
    old: usize,
    new: usize,
    _: u8,
    kind: c_int,
    _: c_int,
) {
    if new <= old {
        return;
    }
    METER.with(|meter| {
        if new > limits::STRING_BYTES + STRING_HEADER
            && kind == ffi::LUA_TSTRING
            && !meter.is_lenient.get()
        {
            meter.run_into(Limit::StringLength);
            meter.has_made_long_string.set(true);
        }
        meter
            .allocated
            .set(meter.allocated.get().wrapping_add(new - old));
    });
    charge(2 + new / BYTES_PER_FUEL);
}

/// The message handler of every protected call. It allocates nothing in Lua, so it also works when
/// memory has run out.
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
    (0..unsafe { ffi::lua_stackdepth(state) })
        .filter_map(move |level| unsafe { frame(state, level) })
}

/// The frame at a level, or the function at a negative stack index. SAFETY: `state` is live.
pub(super) unsafe fn frame(state: *mut lua_State, level: c_int) -> Option<Frame> {
    unsafe {
        let mut info: ffi::lua_Debug = std::mem::zeroed();
        if ffi::lua_getinfo(state, level, c"sln".as_ptr(), &raw mut info) == 0
            || info.currentline < 0
        {
            return None;
        }
        let text = |text: *const _| {
            (!std::ptr::eq(text, std::ptr::null())).then(|| CStr::from_ptr(text).to_string_lossy())
        };
        let source = text(info.source)?;
        let chunk = source
            .strip_prefix('=')
            .filter(|chunk| !chunk.starts_with(RUNTIME))?
            .into();
        let function =
            text(info.name).map(|name| name[..name.floor_char_boundary(limits::ID_BYTES)].into());
        Some(Frame {
            chunk,
            line: info.currentline as usize,
            function,
        })
    }
}

/// The fault of a call that ended with `status`, its error on top of the stack. SAFETY: `state` is
/// live. This never raises.
pub(super) unsafe fn fault(state: *mut lua_State, status: c_int, frames: Vec<Frame>) -> Fault {
    if status == ffi::LUA_ERRMEM {
        return Fault {
            message: String::new(),
            frames,
            limit: Some(Limit::Memory),
        };
    }
    let top = unsafe { ffi::lua_gettop(state) };
    let mut message = match unsafe { super::stack::bytes(state, top) } {
        Some(text) => String::from_utf8_lossy(&text[..text.len().min(ERROR_BYTES)]).into_owned(),
        None => {
            let value = unsafe {
                Reader::new(state, Sharing::Copy)
                    .up_to(ERROR_BYTES)
                    .read(top, "the error value")
            };
            value.map_or_else(|cause| cause, |value| value.to_string())
        }
    };
    message.truncate(message.floor_char_boundary(2_000));
    // A memory error that passed through `pcall` or a coroutine arrives as this text.
    let limit = message.ends_with(OUT_OF_MEMORY).then_some(Limit::Memory);
    Fault {
        message,
        frames,
        limit,
    }
}

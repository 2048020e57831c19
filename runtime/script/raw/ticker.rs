//! A counter that goes up every few milliseconds. Reading it is far cheaper than reading the clock,
//! so a script can do that at every loop turn, and looks at the clock only when the counter has
//! changed.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(5);
/// After this many periods in which no script ran, the thread sleeps until one does.
const IDLE_PERIODS: u32 = 200;

static COUNT: AtomicU32 = AtomicU32::new(0);
/// Whether a script has run since the thread began its current round of periods.
static IS_WANTED: AtomicBool = AtomicBool::new(false);
static THREAD: LazyLock<Thread> = LazyLock::new(spawn_thread);

/// Returns the counter. Only a change in it has meaning, since it stands still while no script
/// runs.
#[inline]
pub(super) fn count() -> u32 {
    COUNT.load(Ordering::Relaxed)
}

/// Keeps the counter going for a while, and starts or wakes its thread if necessary.
#[inline]
pub(super) fn keep_going() {
    if !IS_WANTED.load(Ordering::Relaxed) {
        IS_WANTED.store(true, Ordering::Relaxed);
        THREAD.unpark();
    }
}

fn spawn_thread() -> Thread {
    let handle = thread::Builder::new()
        .name("script clock".into())
        .spawn(run)
        .expect("a thread can be started");
    handle.thread().clone()
}

fn run() {
    loop {
        IS_WANTED.store(false, Ordering::Relaxed);
        for _ in 0..IDLE_PERIODS {
            thread::sleep(PERIOD);
            COUNT.fetch_add(1, Ordering::Relaxed);
        }
        if !IS_WANTED.load(Ordering::Relaxed) {
            thread::park();
        }
    }
}

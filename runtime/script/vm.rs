//! One mod's VM, and the one guarded way into it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use rand_pcg::Pcg32;
use rustc_hash::{FxHashMap, FxHashSet};

use modloom_content::{Diagnostic, Mesh, Name};
use modloom_mods::{Package, Transaction};
use modloom_sim::Tick;

use crate::budget::{Account, Budget, Held, RoomAccount, Work};
use crate::failures::{Blame, CROWDED_TICK, Failure, SLOW_TOP_LEVEL};
use crate::raw::meter::{self, Fault, Frame, Limit};
use crate::raw::{Machine, Natives, Reference, Slot};
use crate::{Api, Chunk, Chunks};

/// The globals of Luau's standard library that scripts get. Every other one is removed.
pub const ALLOWED_GLOBALS: [&str; 30] = [
    "_G",
    "_VERSION",
    "assert",
    "bit32",
    "buffer",
    "coroutine",
    "debug",
    "error",
    "getmetatable",
    "ipairs",
    "math",
    "next",
    "pairs",
    "pcall",
    "rawequal",
    "rawget",
    "rawlen",
    "rawset",
    "select",
    "setmetatable",
    "string",
    "table",
    "tonumber",
    "tostring",
    "type",
    "typeof",
    "unpack",
    "utf8",
    "vector",
    "xpcall",
];

/// The path under which the console's lines run.
pub(crate) const CONSOLE: &str = "console";

/// The fuel for placing an error and explaining it.
const FUEL_PER_FAILURE: i64 = 500;
/// The fuel for entering Lua.
const FUEL_PER_CALLBACK: usize = 10;
/// How many different callbacks of one VM are counted apart. A script may make up event names
/// without end.
const MOST_SITES: usize = 1_000;
/// A mod whose call ends this long after its time was up sits out the rest of the tick.
const TOLERANCE: Duration = Duration::from_millis(20);

static PRELUDE: LazyLock<Chunk> =
    LazyLock::new(|| Chunk::shipped("prelude.lua", include_str!("../../scripts/prelude.lua")));

/// One load of one mod.
pub(crate) struct Vm {
    /// The mod's name, or another key for a VM that runs its tests.
    pub key: Name,
    pub package: Arc<Package>,
    pub chunks: Arc<Chunks>,
    pub api: Arc<Api>,
    pub machine: Rc<Machine>,
    pub account: Account,
    pub random: RefCell<Pcg32>,
    /// The mod's place in the load order.
    pub order: Cell<usize>,
    /// The last line that the console ran in the VM.
    pub console: RefCell<Option<Arc<Chunk>>>,
    /// The memory in use at which the live part of it is next measured.
    next_census: Cell<usize>,
    sites: RefCell<FxHashMap<SiteKey, Rc<Site>>>,
    /// The lines that have had a warning.
    pub warned: RefCell<FxHashSet<Frame>>,
    /// The meshes that the mod's elements have used, by file. They stay loaded for as long as the
    /// VM does.
    pub meshes: RefCell<FxHashMap<Name, (Arc<Mesh>, Held)>>,
    /// The running call's use of `Storage`.
    pub transaction: RefCell<Option<Transaction>>,
    /// How many calls into this VM are running.
    depth: Cell<u32>,
    /// Whether the VM has made a string past the limit. It may have kept that, so it must not run
    /// again.
    pub has_long_string: Cell<bool>,
}

/// A call that is running in a VM. The outermost one ends the VM's transaction, also if it panics.
struct Running<'a>(&'a Vm);

impl<'a> Running<'a> {
    fn new(vm: &'a Vm) -> Self {
        vm.depth.set(vm.depth.get() + 1);
        Self(vm)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.depth.set(self.0.depth.get() - 1);
        if self.0.depth.get() == 0 {
            self.0.transaction.take();
        }
    }
}

/// The label and the place of a [`Site`].
type SiteKey = (String, Option<Frame>);

/// What one handler, timer function, command or export has used. Callbacks from the same line share
/// one.
#[derive(Default)]
pub(crate) struct Site {
    pub label: String,
    pub place: Option<Frame>,
    pub calls: Cell<u64>,
    pub fuel: Cell<u64>,
    pub allocated: Cell<u64>,
}

/// A Lua function or coroutine that the runtime will call later.
pub(crate) struct Callback {
    pub vm: Rc<Vm>,
    pub reference: Reference,
    pub site: Rc<Site>,
}

/// Who pays for a call.
#[derive(Clone, Copy)]
pub(crate) enum Payer<'a> {
    /// The allowance for loading, which is not taken from any account.
    Loading,
    /// The same, but only until this moment, since a tick is waiting.
    Reloading(Instant),
    /// One burst, which is not taken from any account either.
    Console,
    /// A mod's account as of a tick, within what the room has left.
    Mod {
        vm: &'a Vm,
        now: Tick,
        room: &'a RoomAccount,
    },
}

/// What a payer has left, and how much of that one call may use.
struct Allowance {
    balance: Work,
    granted: Work,
}

impl Allowance {
    /// Whether a call has run into `limit` only because it was granted less than its payer has.
    fn is_cut_early(&self, limit: Option<Limit>) -> bool {
        match limit {
            Some(Limit::Fuel) => self.granted.fuel < self.balance.fuel,
            Some(Limit::Time) => self.granted.time < self.balance.time,
            Some(Limit::Memory | Limit::StringLength | Limit::Panic) | None => false,
        }
    }
}

impl Vm {
    /// Creates a VM with the native functions of `slots`. Its random stream has the seed 0.
    pub fn new(
        key: Name,
        package: &Arc<Package>,
        chunks: &Arc<Chunks>,
        api: &Arc<Api>,
        slots: &[(usize, Slot<'_>)],
        budget: Budget,
    ) -> Result<Rc<Self>, Diagnostic> {
        // Luau's collector lets garbage grow as large as the live data, so the hard limit is twice
        // the quota.
        let machine = Machine::new(
            &ALLOWED_GLOBALS,
            slots,
            &PRELUDE,
            budget.memory.saturating_mul(2),
        )
        .map_err(|fault| {
            Diagnostic::error(format!("cannot start Lua: {}", fault.message)).in_mod(package.name())
        })?;
        Ok(Rc::new(Self {
            random: RefCell::new(Self::random_stream(0, &key)),
            key,
            package: package.clone(),
            chunks: chunks.clone(),
            api: api.clone(),
            machine,
            account: Account::new(budget),
            order: Cell::new(usize::MAX),
            console: RefCell::default(),
            next_census: Cell::new(budget.memory),
            sites: RefCell::default(),
            warned: RefCell::default(),
            meshes: RefCell::default(),
            transaction: RefCell::default(),
            depth: Cell::new(0),
            has_long_string: Cell::new(false),
        }))
    }

    /// Returns a mod's own random stream. It does not depend on which other mods are there.
    pub fn random_stream(seed: u64, name: &str) -> Pcg32 {
        Pcg32::new(
            xxhash_rust::xxh3::xxh3_64_with_seed(name.as_bytes(), seed),
            0,
        )
    }

    pub fn name(&self) -> &Name {
        self.package.name()
    }

    pub fn callback(
        self: &Rc<Self>,
        reference: Reference,
        label: &str,
        place: Option<Frame>,
    ) -> Callback {
        Callback {
            vm: self.clone(),
            reference,
            site: self.site(label, place),
        }
    }

    pub fn site(&self, label: &str, place: Option<Frame>) -> Rc<Site> {
        let mut sites = self.sites.borrow_mut();
        let key = if sites.len() < MOST_SITES {
            (label.into(), place)
        } else {
            ("other".into(), None)
        };
        let new_site = |(label, place): &SiteKey| {
            Rc::new(Site {
                label: label.clone(),
                place: place.clone(),
                ..Site::default()
            })
        };
        sites.entry(key).or_insert_with_key(new_site).clone()
    }

    pub fn sites(&self) -> Vec<Rc<Site>> {
        self.sites.borrow().values().cloned().collect()
    }

    /// Says why this VM must never run again, if it must not.
    pub fn reason_to_retire(&self) -> Option<&'static str> {
        if self.machine.has_panicked() {
            Some("has called a native function that panicked")
        } else if self.has_long_string.get() {
            Some("has made a string past the limit")
        } else {
            None
        }
    }

    /// Runs Lua in this VM: charges the payer, enforces the limits, and places any error in a mod,
    /// a file and a line. A call from inside another runs on that one's meter.
    pub fn guard<T>(
        &self,
        payer: Payer<'_>,
        site: &Site,
        run: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Failure> {
        site.calls.set(site.calls.get() + 1);
        if meter::is_running() {
            return self
                .enter(run)
                .map_err(|fault| self.nested_failure(fault, site));
        }

        let start = Instant::now();
        let allowance = self.allowance(payer, start);
        let granted = allowance.granted;
        let (result, spent) = meter::run(granted.fuel, start, granted.time, || self.enter(run));
        site.fuel.set(site.fuel.get() + spent.fuel as u64);
        site.allocated
            .set(site.allocated.get() + spent.allocated as u64);

        // A handler that ran away with half a full allowance is at fault itself, whoever emitted
        // its event.
        let half = Work::of(self.account.budget.fuel_burst / 2);
        let ran_away =
            spent.overrun.is_some() && granted.fuel > half.fuel && granted.time > half.time;
        let is_cut_early =
            allowance.is_cut_early(spent.overrun.as_ref().and_then(|overrun| overrun.limit));
        let result = match spent.overrun {
            Some(overrun) => {
                let is_own_fault =
                    ran_away || self.has_long_string.get() || overrun.limit == Some(Limit::Panic);
                Err(self.failure(
                    overrun,
                    site,
                    if is_own_fault {
                        Blame::Callee
                    } else {
                        Blame::Payer
                    },
                ))
            }
            None => result.map_err(|fault| self.failure(fault, site, Blame::Callee)),
        };

        if let Payer::Mod { vm, now, room } = payer {
            let account = if ran_away { &self.account } else { &vm.account };
            let fuel = spent.fuel + if result.is_err() { FUEL_PER_FAILURE } else { 0 };
            let time = start.elapsed().saturating_sub(spent.waited);
            account.pay(Work { fuel, time }, spent.waited);
            room.note(fuel, spent.allocated, spent.waited);
            if is_cut_early || time > granted.time + TOLERANCE {
                account.sits_out.set(Some(now));
            }
        }
        result.map_err(|failure| match payer {
            Payer::Reloading(_) if is_cut_early => failure.with_help(SLOW_TOP_LEVEL),
            Payer::Mod { .. } if is_cut_early && !ran_away => failure.with_help(CROWDED_TICK),
            Payer::Loading | Payer::Reloading(_) | Payer::Console | Payer::Mod { .. } => failure,
        })
    }

    /// Runs Lua on the running meter, and then checks what it has left in the VM.
    fn enter<T>(&self, run: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        meter::charge(FUEL_PER_CALLBACK);
        let running = Running::new(self);
        let result = run();
        drop(running);
        if meter::take_long_string() {
            self.has_long_string.set(true);
        }
        self.check_memory(&result)?;
        result
    }

    /// Explains the fault of a call from inside another.
    fn nested_failure(&self, fault: Fault, site: &Site) -> Failure {
        meter::charge(FUEL_PER_FAILURE as usize);
        let Some(limit) = meter::reached_limit() else {
            return self.failure(fault, site, Blame::Callee);
        };
        // The outer call is about to be stopped too, and it alone counts toward a suspension.
        Failure {
            overrun: None,
            ..self.failure(
                Fault {
                    limit: Some(limit),
                    ..fault
                },
                site,
                Blame::Callee,
            )
        }
    }

    /// Returns what the payer has, and how much of that a call that begins at `start` may use.
    fn allowance(&self, payer: Payer<'_>, start: Instant) -> Allowance {
        let loading = Work::of(self.account.budget.fuel_for_loading);
        let burst = Work::of(self.account.budget.fuel_burst);
        match payer {
            Payer::Loading => Allowance {
                balance: loading,
                granted: loading,
            },
            Payer::Reloading(until) => {
                let time = until.saturating_duration_since(start).min(loading.time);
                Allowance {
                    balance: loading,
                    granted: Work { time, ..loading },
                }
            }
            Payer::Console => Allowance {
                balance: burst,
                granted: burst,
            },
            Payer::Mod { vm, now, room } => {
                let balance = vm.account.balance(now);
                Allowance {
                    balance,
                    granted: balance.min(room.allowance(&vm.account, start)),
                }
            }
        }
    }

    /// Loads and runs one of the mod's files.
    pub fn run_file(
        &self,
        natives: &mut dyn Natives,
        path: &str,
        payer: Payer<'_>,
    ) -> Result<(), Diagnostic> {
        let Some(chunk) = self.chunks.get(path).cloned().transpose()? else {
            return Ok(());
        };
        let site = Site {
            place: Some(Frame {
                chunk: chunk.name(),
                line: 1,
                function: None,
            }),
            ..Site::default()
        };
        let outcome = self.guard(payer, &site, || {
            self.machine.load(&chunk)?.run(natives, &[])
        });
        outcome.map_err(|failure| failure.diagnostic)
    }

    /// Returns the bytes that the mod takes, with its garbage and with what the runtime holds for
    /// it.
    pub fn memory(&self) -> usize {
        self.machine.memory() + self.account.held.used()
    }

    /// Fails if more than the quota is still live after a full collection.
    fn check_memory<T>(&self, result: &Result<T, Fault>) -> Result<(), Fault> {
        let ran_out = result
            .as_ref()
            .is_err_and(|fault| fault.limit == Some(Limit::Memory));
        if !ran_out && self.machine.memory() <= self.next_census.get() {
            return Ok(());
        }
        self.machine.collect();
        let live = self.machine.memory();
        let quota = self.account.budget.memory;
        self.next_census.set(quota.max(live + quota / 8));
        if live <= quota || result.is_err() {
            return Ok(());
        }
        Err(Fault {
            limit: Some(Limit::Memory),
            ..Fault::new(String::new())
        })
    }

    /// Returns the file of this mod that a chunk name means, together with the line.
    pub fn source_at(&self, chunk: &str, line: usize) -> Option<(Arc<Chunk>, usize)> {
        let path = chunk.strip_prefix(&**self.name())?.strip_prefix('/')?;
        let chunk = if path == CONSOLE {
            self.console.borrow().clone()
        } else {
            self.chunks.get(path)?.clone().ok()
        };
        Some((chunk?, line))
    }
}

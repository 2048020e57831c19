//! One mod's VM, and the one guarded way into it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use rand_pcg::Pcg32;
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{Account, Budget, Held, RoomAccount, Work};
use super::raw::meter::{self, Fault, Frame, Limit};
use super::raw::{Binding, Machine, Reference};
use super::{Chunk, Chunks, hints};
use modloom_content::{Diagnostic, Diagnostics, Mesh, Name, limits};
use modloom_mods::{Package, Transaction};
use modloom_sim::Tick;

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
    pub machine: Rc<Machine>,
    pub account: Account,
    pub random: RefCell<Pcg32>,
    /// Its place in the load order.
    pub order: Cell<usize>,
    /// The last line that the console ran in it.
    pub console: RefCell<Option<Arc<Chunk>>>,
    /// The memory in use at which the live part of it is next measured.
    next_census: Cell<usize>,
    sites: RefCell<FxHashMap<SiteKey, Rc<Site>>>,
    /// The lines that have had a warning.
    pub warned: RefCell<FxHashSet<Frame>>,
    /// The meshes that its elements have used, by file. They stay loaded for as long as it does.
    pub meshes: RefCell<FxHashMap<Name, (Arc<Mesh>, Held)>>,
    /// The running call's use of `Storage`, and how many calls into this VM are running.
    pub transaction: RefCell<Option<Transaction>>,
    depth: Cell<u32>,
    /// Whether it has made a string past the limit. It may have kept that, so it must not run again.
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

/// A label and a place.
type SiteKey = (String, Option<Frame>);

/// What one handler, timer function, command or export has used. Callbacks from the same line share one.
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
    Mod { vm: &'a Vm, now: Tick, room: &'a RoomAccount },
}

/// A call that failed.
pub(crate) struct Failure {
    pub diagnostic: Diagnostic,
    /// Who is to blame, if a limit cut it short.
    pub overrun: Option<Blame>,
}

/// Who answers for a call that ran into a limit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blame {
    /// The mod that was called.
    Callee,
    /// The mod that paid, for asking with too little left.
    Payer,
}

impl Vm {
    pub fn new(
        key: Name,
        package: &Arc<Package>,
        chunks: &Arc<Chunks>,
        bindings: &[Binding<'_>],
        budget: Budget,
        random: Pcg32,
    ) -> Result<Rc<Self>, Diagnostic> {
        // Luau's collector lets garbage grow as large as the live data, so the hard limit is twice the quota.
        let machine =
            Machine::new(&ALLOWED_GLOBALS, bindings, &PRELUDE, budget.memory.saturating_mul(2)).map_err(|fault| {
                Diagnostic::error(format!("cannot start Lua: {}", fault.message)).in_mod(package.name())
            })?;
        Ok(Rc::new(Self {
            key,
            package: package.clone(),
            chunks: chunks.clone(),
            machine,
            account: Account::new(budget),
            random: RefCell::new(random),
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

    /// A mod's own random stream. It does not depend on which other mods are there.
    pub fn random_stream(seed: u64, name: &str) -> Pcg32 {
        Pcg32::new(xxhash_rust::xxh3::xxh3_64_with_seed(name.as_bytes(), seed), 0)
    }

    pub fn name(&self) -> &Name {
        self.package.name()
    }

    pub fn callback(self: &Rc<Self>, reference: Reference, label: &str, place: Option<Frame>) -> Callback {
        Callback { vm: self.clone(), reference, site: self.site(label, place) }
    }

    pub fn site(&self, label: &str, place: Option<Frame>) -> Rc<Site> {
        let mut sites = self.sites.borrow_mut();
        // A script that makes up event names must not make this table grow without end.
        let key = if sites.len() < 1_000 { (label.into(), place) } else { ("other".into(), None) };
        let new =
            |(label, place): &SiteKey| Rc::new(Site { label: label.clone(), place: place.clone(), ..Site::default() });
        sites.entry(key).or_insert_with_key(new).clone()
    }

    pub fn sites(&self) -> Vec<Rc<Site>> {
        self.sites.borrow().values().cloned().collect()
    }

    /// Runs Lua in this VM: charges the payer, enforces the limits, and places any error in a mod, a file and a line.
    /// A call from inside another runs on that one's meter.
    pub fn guard<T>(
        &self,
        payer: Payer<'_>,
        site: &Site,
        run: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Failure> {
        let run = || {
            meter::charge(FUEL_PER_CALLBACK);
            let running = Running::new(self);
            let result = run();
            drop(running);
            if meter::take_long_string() {
                self.has_long_string.set(true);
            }
            self.check_memory(&result).and(result)
        };
        site.calls.set(site.calls.get() + 1);
        if meter::is_running() {
            return run().map_err(|fault| {
                meter::charge(FUEL_PER_FAILURE as usize);
                let Some(limit) = meter::reached_limit() else { return self.failure(fault, site, Blame::Callee) };
                // The outer call is about to be stopped too, and it alone counts toward a suspension.
                Failure { overrun: None, ..self.failure(Fault { limit: Some(limit), ..fault }, site, Blame::Callee) }
            });
        }

        let start = Instant::now();
        let (balance, allowance) = self.allowance(payer, start);
        let (result, spent) = meter::run(allowance.fuel, start, allowance.time, run);
        site.fuel.set(site.fuel.get() + spent.fuel as u64);
        site.allocated.set(site.allocated.get() + spent.allocated as u64);
        // A handler that ran away with half a full allowance is at fault itself, whoever emitted its event.
        let half = Work::of(self.account.budget.fuel_burst / 2);
        let ran_away = spent.overrun.is_some() && allowance.fuel > half.fuel && allowance.time > half.time;
        let is_cut_early = match spent.overrun.as_ref().and_then(|overrun| overrun.limit) {
            Some(Limit::Fuel) => allowance.fuel < balance.fuel,
            Some(Limit::Time) => allowance.time < balance.time,
            _ => false,
        };
        let result = match spent.overrun {
            Some(overrun) if ran_away || self.has_long_string.get() => Err(self.failure(overrun, site, Blame::Callee)),
            Some(overrun) => Err(self.failure(overrun, site, Blame::Payer)),
            None => result.map_err(|fault| self.failure(fault, site, Blame::Callee)),
        };

        if let Payer::Mod { vm, now, room } = payer {
            let account = if ran_away { &self.account } else { &vm.account };
            let fuel = spent.fuel + if result.is_err() { FUEL_PER_FAILURE } else { 0 };
            let time = start.elapsed().saturating_sub(spent.waited);
            account.pay(Work { fuel, time }, spent.waited);
            room.note(fuel, spent.allocated, spent.waited);
            if is_cut_early || time > allowance.time + TOLERANCE {
                account.sits_out.set(Some(now));
            }
        }
        result.map_err(|failure| match payer {
            Payer::Reloading(_) if is_cut_early => failure.with_help(SLOW_TOP_LEVEL),
            Payer::Mod { .. } if is_cut_early && !ran_away => failure.with_help(CROWDED_TICK),
            _ => failure,
        })
    }

    /// What the payer has, and how much of that a call that begins at `start` may use.
    fn allowance(&self, payer: Payer<'_>, start: Instant) -> (Work, Work) {
        let loading = Work::of(self.account.budget.fuel_for_loading);
        let burst = Work::of(self.account.budget.fuel_burst);
        match payer {
            Payer::Loading => (loading, loading),
            Payer::Reloading(until) => {
                let time = until.saturating_duration_since(start).min(loading.time);
                (loading, Work { time, ..loading })
            }
            Payer::Console => (burst, burst),
            Payer::Mod { vm, now, room } => {
                let balance = vm.account.balance(now);
                (balance, balance.min(room.allowance(&vm.account, start)))
            }
        }
    }

    /// Loads and runs one of the mod's files.
    pub fn run_file(&self, api: &mut dyn super::raw::Api, path: &str, payer: Payer<'_>) -> Result<(), Diagnostic> {
        let Some(chunk) = self.chunks.get(path).cloned().transpose()? else { return Ok(()) };
        let site = Site { place: Some(Frame { chunk: chunk.name(), line: 1, function: None }), ..Site::default() };
        let ran = self.guard(payer, &site, || self.machine.load(&chunk)?.call(api, &[], false));
        ran.map(drop).map_err(|failure| failure.diagnostic)
    }

    /// The bytes that the mod takes, with its garbage and with what the runtime holds for it.
    pub fn memory(&self) -> usize {
        self.machine.memory() + self.account.held.used()
    }

    /// Fails if more than the quota is still live after a full collection.
    fn check_memory<T>(&self, result: &Result<T, Fault>) -> Result<(), Fault> {
        let ran_out = result.as_ref().is_err_and(|fault| fault.limit == Some(Limit::Memory));
        if !ran_out && self.machine.memory() <= self.next_census.get() {
            return Ok(());
        }
        self.machine.collect();
        let (live, quota) = (self.machine.memory(), self.account.budget.memory);
        self.next_census.set(quota.max(live + quota / 8));
        if live <= quota || result.is_err() {
            return Ok(());
        }
        Err(Fault { limit: Some(Limit::Memory), ..Fault::new(String::new()) })
    }

    fn failure(&self, mut fault: Fault, site: &Site, blame: Blame) -> Failure {
        let (name, budget) = (self.name(), &self.account.budget);
        let (message, help) = match fault.limit {
            None => (std::mem::take(&mut fault.message), None),
            Some(Limit::Fuel) => (format!("`{name}` ran out of fuel, and this call was stopped"), Some(ENDLESS)),
            Some(Limit::Time) => (format!("`{name}` ran for too long, and this call was stopped"), Some(ENDLESS)),
            Some(Limit::Memory) => (
                format!("`{name}` ran out of memory: its limit is {} MiB", budget.memory / limits::MIB),
                Some("look for a table or a string that keeps growing"),
            ),
            Some(Limit::StringLength) => (
                format!("`{name}` made a string longer than the limit of {}", limits::size(limits::STRING_BYTES)),
                Some("keep it in pieces, or in a buffer"),
            ),
        };
        // Lua has put the place of an error in front of its message, unless it was raised with level 0.
        let prefix = message.split_once(": ").and_then(|(place, rest)| {
            let (chunk, line) = place.rsplit_once(':')?;
            Some((self.source_at(chunk, line.parse().ok()?), chunk.starts_with(meter::RUNTIME), rest))
        });
        let (stated, message) = match prefix {
            Some((found, ours, rest)) if found.is_some() || ours => (found, rest),
            _ => (None, &*message),
        };
        let place = stated.or_else(|| {
            fault.frames.iter().chain(&site.place).find_map(|frame| self.source_at(&frame.chunk, frame.line))
        });
        let mut diagnostic = place.as_ref().map_or_else(
            || Diagnostic::error(message).in_mod(name),
            |(chunk, line)| chunk.source.error_on_line(*line, message),
        );
        let is_local = |name: &str| place.as_ref().is_some_and(|(chunk, _)| chunk.has_local(name));
        let members = |table: Option<&str>| self.machine.names_in(table);
        if let Some(cause) = diagnostic.source_line().and_then(|line| hints::runtime(message, line, members, is_local))
        {
            diagnostic = diagnostic.explained(cause);
        }
        let lines = fault.frames.iter().map(|Frame { chunk, line, function }| {
            format!("{chunk}:{line}{}", function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default())
        });
        let diagnostic = diagnostic.with_traceback(lines.collect::<Vec<_>>().join("\n"));
        Failure {
            diagnostic: help.into_iter().fold(diagnostic, Diagnostic::with_help),
            overrun: fault.limit.map(|_| blame),
        }
    }

    /// The file of this mod that a chunk name means.
    pub fn source_at(&self, chunk: &str, line: usize) -> Option<(Arc<Chunk>, usize)> {
        let path = chunk.strip_prefix(&**self.name())?.strip_prefix('/')?;
        let chunk = if path == CONSOLE { self.console.borrow().clone() } else { self.chunks.get(path)?.clone().ok() };
        Some((chunk?, line))
    }
}

impl Failure {
    fn with_help(self, help: &str) -> Self {
        Self { diagnostic: self.diagnostic.with_help(help), ..self }
    }
}

/// The help of a top level that was stopped only because a tick was waiting for it.
const SLOW_TOP_LEVEL: &str = "a running match waits only briefly for a top level; a new match waits longer";
const CROWDED_TICK: &str = "the mods together had used up this tick; spread long work over several ticks";
const ENDLESS: &str = "look for a loop that never ends, or spread the work over several ticks with `Timer.task`";

/// Whether a reload has failed because a tick could not wait for a top level.
pub fn has_slow_top_level(faults: &Diagnostics) -> bool {
    faults.iter().any(|fault| fault.help.as_deref() == Some(SLOW_TOP_LEVEL))
}

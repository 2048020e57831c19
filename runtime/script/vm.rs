//! One mod's VM, and the one guarded way into it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use rand_pcg::Pcg32;
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{Account, Budget, time_for};
use super::raw::meter::{self, Fault, Frame, Limit};
use super::raw::{Binding, Machine, Reference};
use super::{Chunk, Chunks, hints};
use crate::content::{Diagnostic, Name, limits};
use crate::mods::Package;
use crate::sim::Tick;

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
pub(super) const CONSOLE: &str = "console";

static PRELUDE: LazyLock<Chunk> =
    LazyLock::new(|| Chunk::shipped("prelude.lua", include_str!("../../scripts/prelude.lua")));

/// One load of one mod.
pub(super) struct Vm {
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
}

/// A label and a place.
type SiteKey = (String, Option<Frame>);

/// What one handler, timer function, command or export has used. Callbacks from the same line share one.
#[derive(Default)]
pub(super) struct Site {
    pub label: String,
    pub place: Option<Frame>,
    pub calls: Cell<u64>,
    pub fuel: Cell<u64>,
    pub allocated: Cell<u64>,
}

/// A Lua function or coroutine that the runtime will call later.
pub(super) struct Callback {
    pub vm: Rc<Vm>,
    pub reference: Reference,
    pub site: Rc<Site>,
}

/// Who pays for a call.
#[derive(Clone, Copy)]
pub(super) enum Payer<'a> {
    /// The allowance for loading, which is not taken from any account.
    Loading,
    /// One burst, which is not taken from any account either.
    Console,
    /// This mod's account, as of this tick.
    Mod(&'a Vm, Tick),
}

/// A call that failed, and the mod that is to blame.
pub(super) struct Failure {
    pub diagnostic: Diagnostic,
    /// Set if a limit cut it short. It is true if the fault was the payer's, for asking with too little left.
    pub overrun: Option<bool>,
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
            let result = run();
            self.check_memory(&result).and(result)
        };
        site.calls.set(site.calls.get() + 1);
        if meter::is_running() {
            return run().map_err(|fault| self.failure(fault, site, false));
        }
        let (fuel, time) = match payer {
            Payer::Loading => {
                (self.account.budget.fuel_for_loading.into(), time_for(self.account.budget.fuel_for_loading))
            }
            Payer::Console => (self.account.budget.fuel_burst.into(), time_for(self.account.budget.fuel_burst)),
            Payer::Mod(payer, now) => payer.account.balance(now),
        };
        let start = Instant::now();
        let (result, spent) = meter::run(fuel, start, time, run);
        site.fuel.set(site.fuel.get() + spent.fuel as u64);
        site.allocated.set(site.allocated.get() + spent.allocated as u64);
        // A handler that ran away with half a full allowance is at fault itself, whoever emitted its event.
        let burst = self.account.budget.fuel_burst;
        let ran_away = spent.overrun.is_some() && fuel > i64::from(burst / 2) && time > time_for(burst / 2);
        if let Payer::Mod(payer, _) = payer {
            if ran_away { self } else { payer }.account.pay(spent.fuel, start.elapsed());
        }
        match (spent.overrun, result) {
            (Some(overrun), _) => Err(self.failure(overrun, site, !ran_away)),
            (None, result) => result.map_err(|fault| self.failure(fault, site, false)),
        }
    }

    /// Loads and runs one of the mod's files.
    pub fn run_file(&self, api: &mut dyn super::raw::Api, path: &str) -> Result<(), Diagnostic> {
        let Some(chunk) = self.chunks.get(path).cloned().transpose()? else { return Ok(()) };
        let site = Site { place: Some(Frame { chunk: chunk.name(), line: 1, function: None }), ..Site::default() };
        let ran = self.guard(Payer::Loading, &site, || self.machine.load(&chunk)?.call(api, &[], false));
        ran.map(drop).map_err(|failure| failure.diagnostic)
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

    fn failure(&self, mut fault: Fault, site: &Site, payers_fault: bool) -> Failure {
        let (name, budget) = (self.name(), &self.account.budget);
        let (message, help) = match fault.limit {
            None => (std::mem::take(&mut fault.message), None),
            Some(Limit::Fuel) => (format!("`{name}` ran out of fuel, and this call was stopped"), Some(ENDLESS)),
            Some(Limit::Time) => (format!("`{name}` ran for too long, and this call was stopped"), Some(ENDLESS)),
            Some(Limit::Memory) => (
                format!("`{name}` ran out of memory: its limit is {} MiB", budget.memory / limits::MIB),
                Some("look for a table or a string that keeps growing"),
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
            overrun: fault.limit.map(|_| payers_fault),
        }
    }

    /// The file of this mod that a chunk name means.
    pub fn source_at(&self, chunk: &str, line: usize) -> Option<(Arc<Chunk>, usize)> {
        let path = chunk.strip_prefix(&**self.name())?.strip_prefix('/')?;
        let chunk = if path == CONSOLE { self.console.borrow().clone() } else { self.chunks.get(path)?.clone().ok() };
        Some((chunk?, line))
    }
}

const ENDLESS: &str = "look for a loop that never ends, or spread the work over several ticks with `Timer.task`";

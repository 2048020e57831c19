//! What every VM has, those of `data.lua` too: `require`, `print` and `math.random`.

use std::cell::RefCell;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use modloom_content::{Diagnostic, Severity, unknown};

use super::LuaResult;
use crate::raw::{Args, Reply, Slot, meter};
use crate::vm::Vm;
use crate::{Chunks, Report};

/// The longest line that `print` logs, in bytes.
const LINE_BYTES: usize = 4_096;

#[derive(Clone, Copy)]
enum Common {
    Random,
    RandomSeed,
    Resolve,
    Load,
    Log,
    RefuseUnknown,
}

/// The table `native` is no global, and goes to the prelude alone.
const FUNCTIONS: [(&str, &str, Common); 6] = [
    ("math", "random", Common::Random),
    ("math", "randomseed", Common::RandomSeed),
    ("native", "resolve", Common::Resolve),
    ("native", "load", Common::Load),
    ("native", "log", Common::Log),
    ("native", "unknown", Common::RefuseUnknown),
];

/// Lists where these functions appear in Lua.
pub fn slots<'a>() -> impl Iterator<Item = Slot<'a>> {
    FUNCTIONS
        .into_iter()
        .map(|(table, name, _)| Slot::Function(table, name))
}

/// Calls the function at this place in [`slots`]. Random numbers come from `stream`.
pub fn call(
    function: usize,
    vm: &Vm,
    stream: &RefCell<Pcg32>,
    args: &Args<'_>,
    report: impl FnMut(Report),
) -> LuaResult<Reply> {
    let (.., function) = FUNCTIONS[function];
    match function {
        Common::Random => match random(stream, args) {
            Ok(number) => Ok(number.into()),
            Err(cause) => Err(format!("math.random: {cause}")),
        },
        Common::RandomSeed => {
            stream.replace(Vm::random_stream(args.get::<f64>(0)?.to_bits(), ""));
            Ok(().into())
        }
        Common::Resolve => match resolve(vm, args) {
            Ok(path) => Ok(path.into()),
            Err(cause) => Err(format!("require: {cause}")),
        },
        Common::Load => {
            let compiled = vm
                .chunks
                .get(args.name(0)?)
                .ok_or("require: no such file")?;
            let chunk = compiled.clone().map_err(|error| error.summary())?;
            meter::charge(chunk.source.text.len());
            Ok(Reply::Chunk(chunk))
        }
        Common::Log => {
            log(vm, args.bytes(0).unwrap_or_default(), report);
            Ok(().into())
        }
        Common::RefuseUnknown => {
            let key = args.scalar(1).unwrap_or_default().to_string();
            let known = args.table(2)?;
            let known = known.entries().iter().filter_map(|(_, name)| name.as_str());
            Err(unknown(args.name(0)?, &key, known).into())
        }
    }
}

/// Returns the path of the file that `require` is asked for.
fn resolve(vm: &Vm, args: &Args<'_>) -> LuaResult<String> {
    Ok(Chunks::resolve(&vm.package.files, args.name(0)?)?)
}

/// Draws a fraction below 1, a whole number from 1 to `m`, or one from `m` to `n`, as in Lua.
fn random(stream: &RefCell<Pcg32>, args: &Args<'_>) -> LuaResult<f64> {
    let fraction = (stream.borrow_mut().next_u64() >> 11) as f64 / (1u64 << 53) as f64;
    let (low, high) = match args.len() {
        0 => return Ok(fraction),
        1 => (1.0, args.get::<f64>(0)?.trunc()),
        _ => (args.get::<f64>(0)?.trunc(), args.get::<f64>(1)?.trunc()),
    };
    if low > high {
        return Err(format!("the interval from {low} to {high} is empty"));
    }
    Ok((low + (fraction * (high - low + 1.0)).floor()).min(high))
}

fn log(vm: &Vm, line: &[u8], mut report: impl FnMut(Report)) {
    meter::charge(100);
    if vm.account.take_line() {
        let text = String::from_utf8_lossy(&line[..line.len().min(LINE_BYTES)]).into();
        report(Report::Print {
            package: vm.name().clone(),
            text,
        });
    } else if !vm.account.flooded.replace(true) {
        let message = format!(
            "`{}` prints too much; from here on it gets one line a tick",
            vm.name()
        );
        report(Report::Diagnostic(
            Diagnostic::error(message)
                .in_mod(vm.name())
                .with_severity(Severity::Warning),
        ));
    }
}

//! What every VM has, those of `data.lua` too: `require`, `print` and `math.random`.

use std::cell::RefCell;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use super::{Arguments, Outcome};
use crate::raw::{Args, Binding, Reply, meter};
use crate::vm::Vm;
use crate::{Chunks, Report, Value};
use modloom_content::{Diagnostic, Severity, unknown};

/// The longest line that `print` logs, in bytes.
const LINE_BYTES: usize = 4_096;

pub const BINDINGS: [Binding<'static>; 6] = [
    Binding::Function("math", "random"),
    Binding::Function("math", "randomseed"),
    Binding::Function("native", "resolve"),
    Binding::Function("native", "load"),
    Binding::Function("native", "log"),
    Binding::Function("native", "unknown"),
];

/// Calls the function at this place in [`BINDINGS`]. Random numbers come from `stream`.
pub fn call(function: usize, vm: &Vm, stream: &RefCell<Pcg32>, args: &Args<'_>, report: impl FnMut(Report)) -> Outcome {
    let Binding::Function(_, name) = BINDINGS[function] else { return Ok(().into()) };
    match name {
        "random" => random(stream, args).map_err(|cause| format!("math.random: {cause}")),
        "randomseed" => {
            stream.replace(Vm::random_stream(args.get::<f64>(0)?.to_bits(), ""));
            Ok(().into())
        }
        "resolve" => {
            let path = args.name(0).and_then(|name| Ok(Chunks::resolve(&vm.package.files, name)?));
            Ok(path.map_err(|cause| format!("require: {cause}"))?.into())
        }
        "load" => {
            let chunk = vm
                .chunks
                .get(args.name(0)?)
                .cloned()
                .ok_or("require: no such file")?
                .map_err(|error| error.summary())?;
            meter::charge(chunk.source.text.len());
            Ok(Reply::Chunk(chunk))
        }
        "log" => {
            log(vm, args.bytes(0).unwrap_or_default(), report);
            Ok(().into())
        }
        _ => {
            let known = args.table(2)?;
            let known = known.entries().iter().filter_map(|(_, name)| name.as_str());
            Err(unknown(args.name(0)?, &args.scalar(1).unwrap_or(Value::Nil).to_string(), known).into())
        }
    }
}

/// As in Lua: a fraction below 1, a whole number from 1 to `m`, or one from `m` to `n`.
fn random(stream: &RefCell<Pcg32>, args: &Args<'_>) -> Outcome {
    let fraction = (stream.borrow_mut().next_u64() >> 11) as f64 / (1u64 << 53) as f64;
    let (low, high) = match args.len() {
        0 => return Ok(fraction.into()),
        1 => (1.0, args.get::<f64>(0)?.trunc()),
        _ => (args.get::<f64>(0)?.trunc(), args.get::<f64>(1)?.trunc()),
    };
    if low > high {
        return Err(format!("the interval from {low} to {high} is empty"));
    }
    Ok((low + (fraction * (high - low + 1.0)).floor()).min(high).into())
}

fn log(vm: &Vm, line: &[u8], mut report: impl FnMut(Report)) {
    meter::charge(100);
    if vm.account.take_line() {
        let text = String::from_utf8_lossy(&line[..line.len().min(LINE_BYTES)]).into();
        report(Report::Print { package: vm.name().clone(), text });
    } else if !vm.account.flooded.replace(true) {
        let message = format!("`{}` prints too much; from here on it gets one line a tick", vm.name());
        report(Report::Diagnostic(Diagnostic::error(message).in_mod(vm.name()).with_severity(Severity::Warning)));
    }
}

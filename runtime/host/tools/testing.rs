//! Running the Lua tests of mods. Each case gets a fresh match.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use super::requests::Case;
use crate::{Match, Notice, Setup};
use modloom_content::{Diagnostic, Diagnostics, Name, Severity};
use modloom_mods::{Library, Package, Packages, Watcher};
use modloom_script::{Program, TestStep, Value};

/// How one test case went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestResult {
    /// The mod that it tests.
    pub package: Name,
    /// Its file in that mod.
    pub file: String,
    /// Its name. A file that failed before its cases were known has none.
    pub name: Option<String>,
    /// Why it failed, if it did.
    pub failure: Option<Diagnostic>,
    /// What it and the mods printed.
    pub output: Vec<String>,
}

/// Runs the cases in `tests/*.lua` of the named mods, or else of all that are not built in, whose mod, file or name
/// contains `filter`. With only built-in mods, it runs theirs. It fails if their content does not load.
pub fn test(
    packages: &Packages,
    names: &[String],
    filter: &str,
    mut report: impl FnMut(TestResult),
) -> Result<(), Diagnostics> {
    let named = names.iter().map(|name| packages.find(name).map_err(Diagnostic::from));
    let mut chosen: Vec<&Arc<Package>> = named.collect::<Result<_, _>>()?;
    if chosen.is_empty() {
        chosen.extend(packages.iter().filter(|package| !package.built_in));
    }
    if chosen.is_empty() {
        chosen.extend(packages.iter());
    }

    for package in chosen {
        let files: Vec<&str> = package.files.in_folder("tests", ".lua").map(|(path, _)| path).collect();
        if files.is_empty() {
            continue;
        }
        let suite = Suite::new(packages, package)?;
        for file in files {
            let result = |name, (failure, output)| TestResult {
                package: package.name().clone(),
                file: file.into(),
                name,
                failure,
                output,
            };
            match suite.case_names(file) {
                Err(failure) => report(result(None, (Some(failure), Vec::new()))),
                Ok(cases) => {
                    let wanted = |name: &String| format!("{}/{file} {name}", package.name()).contains(filter);
                    for (number, name) in (1..).zip(cases).filter(|(_, name)| wanted(name)) {
                        report(result(Some(name), suite.run(file, number)));
                    }
                }
            }
        }
    }
    Ok(())
}

/// Calls `work` now, and again whenever the library's files have changed, until it fails.
pub fn on_each_save<E>(library: &Library, mut work: impl FnMut() -> Result<(), E>) -> Result<Infallible, E> {
    let mut watcher = Watcher::new(library.clone());
    let mut last: Option<Packages> = None;
    loop {
        let now = watcher.read(&mut Diagnostics::default());
        if !now.as_ref().zip(last.as_ref()).is_some_and(|(now, last)| now.same_as(last)) {
            work()?;
        }
        last = now;
        while !watcher.wait(Duration::from_secs(60)) {}
    }
}

/// A mod, its dependencies and the shipped mods, prepared once for all its cases.
pub(super) struct Suite {
    pub name: Name,
    /// The name that inline maps and gametypes get, which is none of the mod's own.
    pub inline: String,
    pub setup: Setup,
    /// The program with an empty inline map.
    pub program: Arc<Program>,
}

impl Suite {
    fn new(all: &Packages, package: &Arc<Package>) -> Result<Self, Diagnostics> {
        let name = package.name();
        let mut inline = "inline".to_owned();
        while package.files.paths().any(|path| path.contains(&format!("/{inline}."))) {
            inline += "_";
        }
        let own = Arc::new(package.with_files([(&*format!("maps/{inline}.json"), &b"{}"[..])])?);
        let others = all.company_of(name).filter(|other| other.name() != name);

        let (setup, mut diagnostics) = (Setup::new(format!("{name}/{inline}")).log_events(), Diagnostics::default());
        let program =
            setup.prepare(Packages::order(others.chain([own]))?, None, &mut diagnostics).ok_or(diagnostics)?;
        Ok(Self { name: name.clone(), inline, setup, program })
    }

    /// Loads a test file in a new VM, and gives the names of its cases.
    fn open(&self, file: &str) -> Result<(Case<'_>, Vec<String>), Diagnostic> {
        let mut game = Match::new(&self.setup, self.program.clone());
        let package = self.program.content.packages.find(&self.name)?;
        let thread = game.scripts.new_test(package)?;
        let mut case = Case::new(self, game, thread);
        match case.resume(&[file.into()]) {
            TestStep::Failed(failure) => Err(self.program.content.syntax_error(&self.name, file).unwrap_or(failure)),
            TestStep::Request(request) if request.len() == 2 => {
                let names = request[1].entries().iter().map(|(_, name)| name.to_string()).collect();
                Ok((case, names))
            }
            _ => Err(Diagnostic::error("a test file may not yield at its top level").in_file(&self.name, file)),
        }
    }

    fn case_names(&self, file: &str) -> Result<Vec<String>, Diagnostic> {
        self.open(file).map(|(_, names)| names)
    }

    /// Runs a case, counted from 1. Gives why it failed, if it did, and what was printed.
    fn run(&self, file: &str, number: u32) -> (Option<Diagnostic>, Vec<String>) {
        let mut case = match self.open(file) {
            Ok((case, _)) => case,
            Err(failure) => return (Some(failure), Vec::new()),
        };
        let mut reply = vec![Value::from(number)];
        let failure = loop {
            match case.resume(&reply) {
                TestStep::Passed => break None,
                TestStep::Failed(failure) => break Some(failure),
                TestStep::Request(request) => match case.answer(&request) {
                    Some(answer) => reply = answer,
                    None => {
                        break Some(
                            Diagnostic::error("the case ran past the limit of a million ticks or calls")
                                .in_file(&self.name, file),
                        );
                    }
                },
            }
        };

        let (expects_errors, mut output, mut script_error) = (case.expects_errors, Vec::new(), None);
        for notice in case.finish() {
            match notice {
                Notice::Print { package, text } => output.push(format!("[{package}] {text}")),
                Notice::Diagnostic(error) if error.severity == Severity::Error => {
                    // An assertion that fails in one of the test's own handlers is never expected.
                    let is_own = error.package.as_ref() == Some(&self.name) && error.file.as_deref() == Some(file);
                    script_error = script_error.or((is_own || !expects_errors).then_some(error));
                }
                _ => {}
            }
        }
        // A mod's error came first, and is most likely why an assertion failed.
        (script_error.or(failure), output)
    }
}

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
    /// The mod that the case tests.
    pub package: Name,
    /// The case's file in that mod.
    pub file: String,
    /// The case's name. A file that failed before its cases were known has none.
    pub name: Option<String>,
    /// Why the case failed, if it did.
    pub failure: Option<Diagnostic>,
    /// What the case and the mods printed.
    pub output: Vec<String>,
}

/// Runs the cases in `tests/*.lua` of the named mods, or else of all that are not built in, whose
/// mod, file or name contains `filter`. With only built-in mods, it runs theirs. It fails if their
/// content does not load.
pub fn test(
    packages: &Packages,
    names: &[String],
    filter: &str,
    report: impl FnMut(TestResult),
) -> Result<(), Diagnostics> {
    Setup::new("").test(packages, names, filter, report)
}

impl Setup {
    /// Does as [`test()`] does, with this setup's plugins and budget.
    pub fn test(
        &self,
        packages: &Packages,
        names: &[String],
        filter: &str,
        mut report: impl FnMut(TestResult),
    ) -> Result<(), Diagnostics> {
        for package in choose(packages, names)? {
            let files: Vec<&str> = package
                .files
                .in_folder("tests", ".lua")
                .map(|(path, _)| path)
                .collect();
            if files.is_empty() {
                continue;
            }
            let suite = Suite::new(self, packages, package)?;
            for file in files {
                suite.run_file(file, filter, &mut report);
            }
        }
        Ok(())
    }
}

/// Chooses the mods to test.
fn choose<'a>(
    packages: &'a Packages,
    names: &[String],
) -> Result<Vec<&'a Arc<Package>>, Diagnostic> {
    if !names.is_empty() {
        return names
            .iter()
            .map(|name| packages.find(name).map_err(Diagnostic::from))
            .collect();
    }
    let are_all_built_in = packages.iter().all(|package| package.built_in);
    Ok(packages
        .iter()
        .filter(|package| are_all_built_in || !package.built_in)
        .collect())
}

/// Calls `work` now, and again whenever the library's files have changed, until it fails.
pub fn on_each_save<E>(
    library: &Library,
    mut work: impl FnMut() -> Result<(), E>,
) -> Result<Infallible, E> {
    let mut watcher = Watcher::new(library.clone());
    let mut last: Option<Packages> = None;
    loop {
        let now = watcher.read(&mut Diagnostics::default());
        if !now
            .as_ref()
            .zip(last.as_ref())
            .is_some_and(|(now, last)| now.same_as(last))
        {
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
    fn new(game: &Setup, all: &Packages, package: &Arc<Package>) -> Result<Self, Diagnostics> {
        let name = package.name();
        let mut inline = "inline".to_owned();
        while package
            .files
            .paths()
            .any(|path| path.contains(&format!("/{inline}.")))
        {
            inline += "_";
        }
        let tested = Arc::new(package.with_files([(&*format!("maps/{inline}.json"), &b"{}"[..])])?);
        let others = all.company_of(name).filter(|other| other.name() != name);
        let packages = all.with_only(others.chain([tested]))?;

        let setup = game.for_tool(format!("{name}/{inline}")).log_events();
        let mut diagnostics = Diagnostics::default();
        let program = setup
            .prepare(packages, None, &mut diagnostics)
            .ok_or(diagnostics)?;
        Ok(Self {
            name: name.clone(),
            inline,
            setup,
            program,
        })
    }

    /// Loads a test file in a new VM, and returns the names of its cases.
    fn open(&self, file: &str) -> Result<(Case<'_>, Vec<String>), Diagnostic> {
        let mut game = Match::new(&self.setup, self.program.clone());
        let package = self.program.content.packages.find(&self.name)?;
        let thread = game.scripts.new_test(package)?;
        let mut case = Case::new(self, game, thread);
        match case.resume(&[file.into()]) {
            TestStep::Failed(failure) => Err(self
                .program
                .content
                .syntax_error(&self.name, file)
                .unwrap_or(failure)),
            TestStep::Request(request) if request.len() == 2 => {
                let names = request[1]
                    .entries()
                    .iter()
                    .map(|(_, name)| name.to_string())
                    .collect();
                Ok((case, names))
            }
            _ => Err(
                Diagnostic::error("a test file may not yield at its top level")
                    .in_file(&self.name, file),
            ),
        }
    }

    /// Runs the cases of one file whose mod, file or name contains `filter`.
    fn run_file(&self, file: &str, filter: &str, report: &mut impl FnMut(TestResult)) {
        let blank = TestResult {
            package: self.name.clone(),
            file: file.into(),
            name: None,
            failure: None,
            output: Vec::new(),
        };
        let names = match self.open(file) {
            Ok((_, names)) => names,
            Err(failure) => {
                return report(TestResult {
                    failure: Some(failure),
                    ..blank
                });
            }
        };
        for (number, name) in (1..).zip(names) {
            if format!("{}/{file} {name}", self.name).contains(filter) {
                let mut result = TestResult {
                    name: Some(name),
                    ..blank.clone()
                };
                result.failure = self.run_case(file, number, &mut result.output).err();
                report(result);
            }
        }
    }

    /// Runs a case, counted from 1. What it and the mods print is added to `output`.
    fn run_case(
        &self,
        file: &str,
        number: u32,
        output: &mut Vec<String>,
    ) -> Result<(), Diagnostic> {
        let (mut case, _) = self.open(file)?;
        let outcome = self.play(&mut case, file, number);
        let expects_errors = case.expects_errors;
        let mut script_error = None;
        for notice in case.finish() {
            if let Notice::Print { package, text } = notice {
                output.push(format!("[{package}] {text}"));
            } else if let Notice::Diagnostic(error) = notice
                && error.severity == Severity::Error
            {
                // An assertion that fails in one of the test's own handlers is never expected.
                let is_in_test = error.package.as_ref() == Some(&self.name)
                    && error.file.as_deref() == Some(file);
                if is_in_test || !expects_errors {
                    script_error.get_or_insert(error);
                }
            }
        }
        // A mod's error came first, and is most likely why an assertion failed.
        script_error.map_or(outcome, Err)
    }

    /// Answers the requests of a case until it ends.
    fn play(&self, case: &mut Case<'_>, file: &str, number: u32) -> Result<(), Diagnostic> {
        let mut reply = vec![Value::from(number)];
        loop {
            let request = match case.resume(&reply) {
                TestStep::Passed => return Ok(()),
                TestStep::Failed(failure) => return Err(failure),
                TestStep::Request(request) => request,
            };
            let Some(answer) = case.answer(&request) else {
                let error =
                    Diagnostic::error("the case ran past the limit of a million ticks or calls");
                return Err(error.in_file(&self.name, file));
            };
            reply = answer;
        }
    }
}

//! Compiling Lua, which needs no VM and so happens off the tick.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use mlua::chunk::Compiler;
use rustc_hash::FxHashSet;

use super::bytecode::{self, TooLong};
use super::raw::UNWRAPPABLE_BUILTINS;
use super::raw::meter::RUNTIME;
use super::{hints, lexer};
use modloom_content::{Diagnostic, Files, Problem, Source, limits};

/// One Lua file, compiled.
#[derive(Debug)]
pub struct Chunk {
    pub source: Arc<Source>,
    pub(crate) bytecode: Vec<u8>,
    /// The names of the file's locals. They are looked up at its first error.
    locals: OnceLock<FxHashSet<String>>,
}

impl Chunk {
    pub fn compile(source: Arc<Source>) -> Result<Self, Diagnostic> {
        if source.text.len() > limits::STRING_BYTES {
            let message = format!(
                "the script is larger than the limit of {}",
                limits::size(limits::STRING_BYTES)
            );
            let error = Diagnostic::error(message).in_file(&source.package, &source.path);
            return Err(error.with_help("split it into files that it requires"));
        }
        // Fuel counts differ between optimisation levels, so this one is fixed. Level 2 would
        // inline calls out of tracebacks.
        let compiler = Compiler::new()
            .set_optimization_level(1)
            .set_debug_level(1)
            .set_disabled_builtins(UNWRAPPABLE_BUILTINS);
        let plain = compiler
            .compile(&source.text)
            .map_err(|error| syntax_error(&source, error))?;
        match bytecode::add_interrupts(&plain) {
            Ok(bytecode) => Ok(Self {
                source,
                bytecode,
                locals: OnceLock::new(),
            }),
            Err(TooLong(line)) => {
                let error = source.error_on_line(line, "this loop or branch is too long");
                Err(error.with_help("move a part of it into a function"))
            }
        }
    }

    /// Whether some part of the file has a local or a parameter of this name.
    pub(crate) fn has_local(&self, name: &str) -> bool {
        let find_all = || {
            let tokens: Vec<_> = lexer::tokens(&self.source.text).collect();
            lexer::local_names(&tokens)
                .into_iter()
                .map(String::from)
                .collect()
        };
        self.locals.get_or_init(find_all).contains(name)
    }

    /// Compiles Lua that the runtime ships.
    pub(crate) fn shipped(path: &str, text: &str) -> Self {
        Self::compile(Arc::new(Source::new(&RUNTIME.into(), path, text.into())))
            .expect("the shipped Lua compiles")
    }

    /// Returns the file's name in messages and tracebacks: `mod/path`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.source.package, self.source.path)
    }
}

/// Places an error of the compiler, whose text begins with its line, and explains syntax that Luau
/// lacks.
fn syntax_error(source: &Source, error: mlua::Error) -> Diagnostic {
    let text = if let mlua::Error::SyntaxError { message, .. } = error {
        message
    } else {
        error.to_string()
    };
    let placed = text
        .split_once(": ")
        .and_then(|(line, message)| Some((line.trim_start_matches(':').parse().ok()?, message)));
    let (line, message) = placed.unwrap_or((1, &text));
    let error = source.error_on_line(line, format!("syntax error: {message}"));
    match error.source_line().and_then(hints::syntax) {
        Some(cause) => error.explained(Problem {
            message: format!("syntax error: {}", cause.message),
            ..cause
        }),
        None => error,
    }
}

/// The Lua files of one mod, each with its hash, and compiled or with its error.
#[derive(Debug, Default)]
pub struct Chunks(BTreeMap<String, (u64, Result<Arc<Chunk>, Diagnostic>)>);

impl Chunks {
    /// Compiles the files that differ from those in `earlier`.
    pub fn compile(files: &Files, earlier: Option<&Self>) -> Self {
        let mut chunks = BTreeMap::new();
        for path in files.paths().filter(|path| path.ends_with(".lua")) {
            let hash = files.hash_of(path).unwrap_or_default();
            let chunk = match earlier.and_then(|earlier| earlier.0.get(path)) {
                Some((old_hash, old)) if *old_hash == hash => old.clone(),
                _ => files.source(path).and_then(Chunk::compile).map(Arc::new),
            };
            chunks.insert(path.into(), (hash, chunk));
        }
        Self(chunks)
    }

    pub fn get(&self, path: &str) -> Option<&Result<Arc<Chunk>, Diagnostic>> {
        self.0.get(path).map(|(_, chunk)| chunk)
    }

    /// The files that compiled.
    pub fn compiled(&self) -> impl Iterator<Item = &Arc<Chunk>> {
        self.0.values().filter_map(|(_, chunk)| chunk.as_ref().ok())
    }

    /// The files that did not compile.
    pub fn errors(&self) -> impl Iterator<Item = (&str, &Diagnostic)> {
        self.0
            .iter()
            .filter_map(|(path, (_, chunk))| Some((path.as_str(), chunk.as_ref().err()?)))
    }

    /// The path of the file that `require(name)` means.
    pub(crate) fn resolve(files: &Files, name: &str) -> Result<String, Problem> {
        files.resolve(
            "",
            &format!("{}.lua", name.strip_suffix(".lua").unwrap_or(name)),
        )
    }
}

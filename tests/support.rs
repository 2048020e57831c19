//! Mods in memory and on disk, and the binary.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use modloom::{Diagnostic, Files, Library, Match, Notice, Package, Setup, Severity, tools};
use serde_json::Value;

/// Flat ground with a sedan at the origin. `$` stands for more elements, each with a comma before
/// it.
const FIELD: &str = r#"{ "elements": [
  { "id": "ground", "kind": "object", "position": [0, -0.5, 0], "scale": [2000, 1, 2000] },
  { "id": "start", "kind": "spawn_point", "position": [0, 0, 0], "vehicleId": "sedan" }$
] }"#;

pub fn field(elements: &[&str]) -> String {
    FIELD.replace(
        '$',
        &elements
            .iter()
            .flat_map(|element| [",\n  ", element])
            .collect::<String>(),
    )
}

/// A mod with these files, and a plain manifest unless one of them is that.
pub fn package(name: &str, files: &[(&str, &str)]) -> Package {
    let mut all = Files::new(name);
    all.insert(
        "mod.json",
        format!(r#"{{ "name": "{name}", "version": "1.0.0" }}"#),
    );
    files
        .iter()
        .for_each(|(path, text)| all.insert(*path, text));
    Package::new(all).unwrap()
}

pub fn library(mods: &[(&str, &[(&str, &str)])]) -> Library {
    mods.iter().fold(Library::new(), |library, (name, files)| {
        library.with_mod(package(name, files))
    })
}

/// These mods, and one more with the map `field`.
pub fn with_field(mods: &[(&str, &[(&str, &str)])]) -> Library {
    library(mods).with_mod(package("ground", &[("maps/field.json", &field(&[]))]))
}

pub fn start(mods: &[(&str, &[(&str, &str)])]) -> Match {
    Setup::new("field")
        .log_events()
        .start(&mut with_field(mods))
        .unwrap_or_else(|faults| panic!("{faults}"))
}

pub fn step(game: &mut Match, ticks: u32) {
    (0..ticks).for_each(|_| game.step());
}

pub fn state(game: &Match, name: &str) -> Value {
    game.state(name).unwrap().to_json()
}

/// What `check` finds, each on one line.
pub fn check(mut library: Library) -> Vec<String> {
    tools::check(&mut library)
        .iter()
        .map(Diagnostic::summary)
        .collect()
}

/// The script errors since the last call, each on one line.
pub fn errors(game: &mut Match) -> Vec<String> {
    let error = |notice| match notice {
        Notice::Diagnostic(diagnostic) if diagnostic.severity == Severity::Error => {
            Some(diagnostic.summary())
        }
        _ => None,
    };
    game.take_notices().into_iter().filter_map(error).collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

/// Calls `poll` until it gives something. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A temporary folder in which the binary runs.
pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.out, self.err))
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(
            tempfile::Builder::new()
                .prefix("modloom é test")
                .tempdir()
                .unwrap(),
        )
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), contents).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Writes the mod `mods/NAME`, with a plain manifest unless one of `files` is that.
    pub fn add_mod(&self, name: &str, files: &[(&str, &str)]) -> &Self {
        self.write(
            &format!("mods/{name}/mod.json"),
            format!(r#"{{ "name": "{name}" }}"#),
        );
        files.iter().fold(self, |folder, (path, text)| {
            folder.write(&format!("mods/{name}/{path}"), text)
        })
    }

    pub fn library(&self) -> Library {
        Library::new().with_folder(self.path("mods"))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_modloom"));
        command
            .current_dir(self.0.path())
            .args(arguments)
            .env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

/// A zip of these files, stored without compression so that equal lengths give equal sizes.
pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, bytes) in files {
        let options = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        zip.start_file(*path, options).unwrap();
        std::io::Write::write_all(&mut zip, bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// One text as people's editors save it: plain, with a BOM and CRLF, and in both orders of UTF-16.
pub fn encodings(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    [
        text.into(),
        windows.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ]
}

//! Bundles the browser client, which is then embedded in the library along with the shipped mods.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const CLIENT: &str = "runtime/web";
const MANIFESTS: [&str; 4] = ["package.json", "package-lock.json", ".npmrc", "tsconfig.json"];

fn main() {
    println!("cargo::rerun-if-changed=mods");
    println!("cargo::rerun-if-changed=examples/mods");
    if env::var_os("CARGO_FEATURE_SERVER").is_some()
        && let Err(cause) = bundle()
    {
        println!("cargo::error=cannot build the browser client: {cause}");
        println!(
            "cargo::error=install Node 20 or later with npm, or build the library alone with --no-default-features"
        );
    }
}

/// npm runs on a copy, so that building never writes into the source tree.
fn bundle() -> io::Result<()> {
    let (source, work) = (Path::new(CLIENT), PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("web"));
    for name in MANIFESTS.into_iter().chain(["src"]) {
        println!("cargo::rerun-if-changed={CLIENT}/{name}");
    }
    drop(fs::remove_dir_all(work.join("src")));
    copy_folder(&source.join("src"), &work.join("src"))?;
    // A package carries the bundle, so that installing it takes no Node. `tests/install` makes one.
    if source.join("bundled").is_dir() {
        return copy_folder(&source.join("bundled"), &work.join("dist"));
    }
    for name in MANIFESTS {
        fs::write(work.join(name), fs::read(source.join(name))?)?;
    }

    let (lock, installed) = (fs::read(work.join("package-lock.json"))?, work.join("installed-lock.json"));
    if !fs::read(&installed).is_ok_and(|earlier| earlier == lock) {
        npm(&work, &["ci", "--omit=dev"])?;
        fs::write(installed, lock)?;
    }
    npm(&work, &["run", "bundle"])
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let (path, target) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if path.is_dir() { copy_folder(&path, &target) } else { fs::write(target, fs::read(path)?) }?;
    }
    Ok(())
}

fn npm(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let output = Command::new(program).args(arguments).current_dir(folder).output();
    let output = output.map_err(|cause| io::Error::other(format!("cannot run npm: {cause}")))?;
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| io::Error::other(format!("`npm {}` failed", arguments.join(" "))))
}

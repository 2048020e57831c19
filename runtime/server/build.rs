//! Bundles the browser client, which the servers then embed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const CLIENT: &str = "../web";
const MANIFESTS: [&str; 4] = [
    "package.json",
    "package-lock.json",
    ".npmrc",
    "tsconfig.json",
];

fn main() {
    if let Err(cause) = bundle() {
        println!("cargo::error=cannot build the browser client: {cause}");
        println!(
            "cargo::error=install Node 20 or later with npm, or build the library alone with \
             --no-default-features"
        );
    }
}

/// Runs npm on a copy of the client, so that building never writes into the source tree.
fn bundle() -> io::Result<()> {
    let source = Path::new(CLIENT);
    let work = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("web");
    println!("cargo::rerun-if-changed={CLIENT}/src");
    for name in MANIFESTS {
        println!("cargo::rerun-if-changed={CLIENT}/{name}");
    }
    if work.join("src").exists() {
        fs::remove_dir_all(work.join("src"))?;
    }
    copy_folder(&source.join("src"), &work.join("src"))?;

    // The source package carries the bundle, so that installing it takes no Node. `tests/install`
    // makes that package.
    if source.join("bundled").is_dir() {
        return copy_folder(&source.join("bundled"), &work.join("dist"));
    }

    for name in MANIFESTS {
        fs::write(work.join(name), fs::read(source.join(name))?)?;
    }
    install_dependencies(&work)?;
    npm(&work, &["run", "bundle"])
}

/// Runs `npm ci`, unless the lock file is the same as at the last install.
fn install_dependencies(work: &Path) -> io::Result<()> {
    let lock = fs::read(work.join("package-lock.json"))?;
    let installed_lock = work.join("installed-lock.json");
    let is_installed = fs::read(&installed_lock).is_ok_and(|installed| installed == lock);
    if !is_installed {
        npm(work, &["ci", "--omit=dev"])?;
        fs::write(installed_lock, lock)?;
    }
    Ok(())
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target)?;
        } else {
            fs::write(target, fs::read(entry.path())?)?;
        }
    }
    Ok(())
}

fn npm(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let output = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .output()
        .map_err(|cause| io::Error::other(format!("cannot run npm: {cause}")))?;
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    if !output.status.success() {
        return Err(io::Error::other(format!(
            "`npm {}` failed",
            arguments.join(" ")
        )));
    }
    Ok(())
}

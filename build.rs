//! The shipped mods are embedded in the library, so it is rebuilt when one of their files comes or goes.

fn main() {
    println!("cargo::rerun-if-changed=mods");
}

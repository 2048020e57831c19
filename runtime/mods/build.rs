//! Tells Cargo that this crate embeds the built-in mods.

fn main() {
    println!("cargo::rerun-if-changed=../../mods");
}

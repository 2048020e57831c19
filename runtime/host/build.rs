//! Tells Cargo that this crate embeds the example mods, as the templates of `modloom new`.

fn main() {
    println!("cargo::rerun-if-changed=../../examples/mods");
}

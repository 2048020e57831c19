//! Every integration test, in one binary so that it is linked once. Game rules are tested in Lua, under `mods/*/tests`.

mod authoring;
mod baking;
mod bsp;
mod budgets;
mod cli;
mod definitions;
mod diagnostics;
mod docs;
mod editing;
mod importing;
mod on_foot;
mod packages;
mod project;
mod properties;
mod real_bsp;
mod real_maps;
mod reloading;
mod sandbox;
mod serving;
mod storage;
mod support;

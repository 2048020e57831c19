//! Every integration test, in one binary so that it is linked once. Game rules are tested in Lua, under `mods/*/tests`.

mod authoring;
mod baking;
mod budgets;
mod cli;
mod definitions;
mod diagnostics;
mod docs;
mod editing;
mod importing;
mod packages;
mod project;
mod properties;
mod real_maps;
mod reloading;
mod sandbox;
mod serving;
mod storage;
mod support;

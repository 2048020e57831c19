//! Reading a match.

use std::collections::BTreeMap;
use std::sync::Arc;

use modloom_content::{Bake, BakedElement, Diagnostic, Diagnostics};
use modloom_script::{CommandInfo, HudEntry, Logged, NextMatch, Program, Report, Usage, Value};
use modloom_sim::{ElementIndex, PlayerId, Sim};

use super::{Match, Notice};
use crate::Setup;

impl Match {
    /// The world.
    pub fn world(&self) -> &Sim {
        &self.sim
    }

    /// What the match was started with.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The mods, the map and the gametype that are running.
    pub fn program(&self) -> &Arc<Program> {
        &self.scripts.program
    }

    /// The map, with the elements that scripts have declared.
    pub fn bake(&self) -> &Bake {
        &self.scripts.bake
    }

    /// Finds an element of the map, or one that was added during play.
    pub fn element(&self, id: &str) -> Option<&BakedElement> {
        self.scripts.element(&self.sim, id).map(Arc::as_ref)
    }

    /// Lists the elements of the map and then those that were added during play, each with its
    /// index in the world.
    pub fn elements(&self) -> impl Iterator<Item = (ElementIndex, &BakedElement)> {
        let baked = self
            .bake()
            .elements()
            .filter_map(|element| Some((self.sim.element_or_removed(element.id())?, element)));
        baked.chain(
            self.sim
                .added_elements()
                .iter()
                .map(|(index, element)| (*index, &**element)),
        )
    }

    /// Lists the commands that scripts offer, by name.
    pub fn commands(&self) -> impl Iterator<Item = (&str, &CommandInfo)> {
        self.scripts.commands()
    }

    /// Takes what has been printed, gone wrong or been reloaded since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.save_storage();
        self.gather_notices();
        std::mem::take(&mut self.notices)
    }

    pub(crate) fn warn(&mut self, warnings: &Diagnostics) {
        for warning in warnings.iter() {
            self.scripts
                .journal
                .report(Report::Diagnostic(warning.clone()));
        }
    }

    /// Moves what the scripts have reported to the end of the notices.
    pub(crate) fn gather_notices(&mut self) {
        for report in self.scripts.journal.reports.drain(..) {
            self.notices.push(match report {
                Report::Print { package, text } => Notice::Print { package, text },
                Report::Diagnostic(diagnostic) => Notice::Diagnostic(diagnostic),
            });
        }
    }

    /// Takes the events since the last call, apart from `game:tick`. There are none without
    /// [`Setup::log_events`].
    pub fn take_events(&mut self) -> Vec<Logged> {
        self.scripts
            .journal
            .log
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default()
    }

    /// Returns how often each event has been delivered, apart from `game:tick`.
    pub fn event_counts(&self) -> BTreeMap<&str, u64> {
        self.scripts.journal.counts()
    }

    /// How many times scripts have failed, repeats included.
    pub fn script_errors(&self) -> u64 {
        self.scripts.journal.errors
    }

    /// Lists each place at which the running scripts have failed: the first error there, and how
    /// many there were.
    pub fn failing_places(&self) -> impl Iterator<Item = (&Diagnostic, u64)> {
        self.scripts.journal.failing_places()
    }

    /// Whether the scripts of a mod are left out, since [`Self::leave_out_scripts`] has named its
    /// present version.
    pub fn has_left_out_scripts(&self) -> bool {
        let packages = &self.scripts.program.content.packages;
        self.scripts.left_out.iter().any(|(name, hash)| {
            packages
                .get(name)
                .is_some_and(|package| package.hash == *hash)
        })
    }

    /// What a script gave to `Game.finish`, once one has.
    pub fn result(&self) -> Option<&Value> {
        self.scripts.result.as_deref()
    }

    /// What a script has chosen to play after this match, if one has.
    pub fn next_match(&self) -> Option<&NextMatch> {
        self.scripts.next_match.as_ref()
    }

    /// Returns a copy of a mod's `State`.
    pub fn state(&self, package: &str) -> Result<Value, String> {
        self.scripts.state(package)
    }

    /// Returns the fuel and memory that each mod and each of its handlers has used.
    pub fn usage(&self) -> Vec<Usage> {
        self.scripts.usage()
    }

    /// Lists what scripts have put on a player's screen, or else on every screen, in the order of
    /// mods and ids.
    pub fn hud_entries(&self, player: Option<PlayerId>) -> Vec<&Arc<HudEntry>> {
        self.scripts.hud.seen_by(player)
    }

    /// Returns the same as JSON: a list of labels, menus and scoreboards, each with its `id`.
    pub fn hud(&self, player: Option<PlayerId>) -> serde_json::Value {
        self.hud_entries(player)
            .into_iter()
            .map(|entry| entry.to_json())
            .collect()
    }

    /// A number that changes whenever anybody's HUD does.
    pub fn hud_version(&self) -> u64 {
        self.scripts.hud.version()
    }

    /// Takes the texts of `player:notify` since the last call.
    pub fn take_notifications(&mut self) -> Vec<(PlayerId, String)> {
        self.scripts.hud.take_notices().collect()
    }

    /// Returns how many timers are pending, and how many bytes of Lua memory are live. It collects
    /// all garbage first.
    pub fn footprint(&self) -> (usize, usize) {
        self.scripts.footprint()
    }
}

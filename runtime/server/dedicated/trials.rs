//! Trying mods and rotations out before players meet them, and remembering how that went.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::config::Entry;
use super::prepared_entry::EntryPreparer;
use modloom_host::hosting::{Content, Program};
use modloom_host::tools::{check_gametype, check_match};
use modloom_host::world::SpawnRules;
use modloom_host::{Budget, Diagnostic, Diagnostics, Name, Packages, Setup, Storage};

/// What a trial tries. `modloom check` tries the scripts, the maps and the gametypes too.
#[derive(Clone, Debug)]
pub enum Subject {
    Scripts,
    Map { owner: Name, name: String },
    Gametype(Name),
    Entry(Entry),
}

/// One subject, and the mods with which it is tried.
#[derive(Clone)]
pub struct Trial {
    pub content: Arc<Content>,
    pub subject: Subject,
}

/// The result of a trial.
#[derive(Clone, Default)]
pub struct Verdict {
    pub faults: Diagnostics,
    /// Whether an entry cannot be played at all. It may have faults and still play, without some
    /// mods.
    pub is_unplayable: bool,
}

impl Verdict {
    fn playable(faults: &Diagnostics) -> Self {
        Self {
            faults: faults.errors(),
            is_unplayable: false,
        }
    }

    fn unplayable(faults: &Diagnostics) -> Self {
        Self {
            faults: faults.errors(),
            is_unplayable: true,
        }
    }
}

/// Trials with the same key have the same verdict.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TrialKey {
    subject: String,
    /// The hash covers the mods and the budget.
    hash: u64,
}

impl Trial {
    /// Returns the mod whose map or gametype is tried.
    pub fn owner(&self) -> Option<Name> {
        match &self.subject {
            Subject::Scripts => None,
            Subject::Map { owner, .. } => Some(owner.clone()),
            Subject::Gametype(id) => {
                let gametype = self.content.definitions.gametypes.get(id)?;
                let (owner, _) = gametype.script_file.as_ref()?;
                Some(owner.clone())
            }
            Subject::Entry(entry) => {
                let (package, _) = self.content.packages.find_map(&entry.map).ok()?;
                Some(package.name().clone())
            }
        }
    }

    fn key(&self, budget: Budget) -> TrialKey {
        let mut hasher = Xxh3::new();
        for package in self.content.packages.iter() {
            hasher.update(&package.hash.to_le_bytes());
        }
        hasher.update(format!("{budget:?}").as_bytes());
        TrialKey {
            subject: self.subject_key(),
            hash: hasher.digest(),
        }
    }

    fn subject_key(&self) -> String {
        format!("{:?}", self.subject)
    }
}

/// Builds content and runs trials. Each result is cached for as long as it is asked for.
pub struct TrialRunner {
    pub preparer: EntryPreparer,
    /// A copy of the real storage, which the top levels of entries read as they would in a room.
    storage: Option<Storage>,
    contents: Vec<Arc<Content>>,
    verdicts: BTreeMap<TrialKey, Verdict>,
    /// The verdicts from before the last change, which are dropped unless they are asked for again.
    earlier_verdicts: BTreeMap<TrialKey, Verdict>,
    /// The subjects that failed before the last change, with any set of mods.
    earlier_failures: BTreeSet<String>,
}

impl TrialRunner {
    pub fn new(preparer: EntryPreparer) -> Self {
        Self {
            preparer,
            storage: None,
            contents: Vec::new(),
            verdicts: BTreeMap::new(),
            earlier_verdicts: BTreeMap::new(),
            earlier_failures: BTreeSet::new(),
        }
    }

    /// Begins a round of trials for a new state of the mods or the config. `playing` is the content
    /// that the rooms have now.
    pub fn begin(&mut self, base: Setup, playing: Vec<Arc<Content>>) {
        self.earlier_verdicts.append(&mut self.verdicts);
        self.earlier_failures.clear();
        for (key, verdict) in &self.earlier_verdicts {
            if verdict.faults.has_errors() {
                self.earlier_failures.insert(key.subject.clone());
            }
        }
        self.storage = base.storage.as_ref().map(Storage::scratch_copy);
        self.preparer.base = base;
        self.contents = playing;
    }

    /// Ends the round, and frees the content that was built only to be tried.
    pub fn end(&mut self) {
        self.contents.clear();
    }

    /// Drops the verdicts that the last round did not ask for. It is called once the outcome of
    /// that round is in use.
    pub fn forget_unused_verdicts(&mut self) {
        self.earlier_verdicts.clear();
    }

    /// Compiles and merges some mods. Whatever has not changed is taken from earlier content.
    pub fn content(&mut self, packages: Packages) -> Result<Arc<Content>, Diagnostics> {
        for content in &self.contents {
            if content.packages.same_as(&packages) {
                return Ok(content.clone());
            }
        }
        let earlier = self.most_similar_content(&packages);
        let mut faults = Diagnostics::default();
        let content = self
            .preparer
            .base
            .build_content(packages, earlier, &mut faults);
        if faults.has_errors() {
            return Err(faults);
        }
        let content = Arc::new(content);
        self.contents.push(content.clone());
        Ok(content)
    }

    /// Returns the content that has mods of the same names, or else the first content.
    fn most_similar_content(&self, packages: &Packages) -> Option<&Content> {
        for content in &self.contents {
            let names = content.packages.iter().map(|package| package.name());
            let wanted_names = packages.iter().map(|package| package.name());
            if names.eq(wanted_names) {
                return Some(content);
            }
        }
        self.contents.first().map(Arc::as_ref)
    }

    /// Returns the verdict on a trial that has already run, and keeps it for this round.
    pub fn cached_verdict(&mut self, trial: &Trial) -> Option<Verdict> {
        let key = trial.key(self.preparer.base.budget);
        if let Some(verdict) = self.earlier_verdicts.remove(&key) {
            self.verdicts.insert(key, verdict.clone());
            return Some(verdict);
        }
        self.verdicts.get(&key).cloned()
    }

    /// Whether a trial's subject failed before the last change, and so is likely to fail again.
    pub fn has_failed_before(&self, trial: &Trial) -> bool {
        self.earlier_failures.contains(&trial.subject_key())
    }

    /// Returns the verdict on a trial. The trial runs now, unless its verdict is cached.
    pub fn verdict(&mut self, trial: &Trial) -> Verdict {
        if let Some(cached) = self.cached_verdict(trial) {
            return cached;
        }
        let verdict = match catch_unwind(AssertUnwindSafe(|| self.run(trial))) {
            Ok(verdict) => verdict,
            Err(_) => Verdict::unplayable(&Diagnostic::error("trying it out panicked").into()),
        };
        let key = trial.key(self.preparer.base.budget);
        self.verdicts.insert(key, verdict.clone());
        verdict
    }

    fn run(&self, trial: &Trial) -> Verdict {
        let content = &trial.content;
        match &trial.subject {
            Subject::Scripts => {
                let mut faults = Diagnostics::default();
                content.check_all_scripts(&mut faults);
                Verdict::playable(&faults)
            }
            Subject::Map { owner, name } => {
                Verdict::playable(&self.try_map(content, &format!("{owner}/{name}")))
            }
            Subject::Gametype(id) => Verdict::playable(&self.try_gametype(content, id)),
            Subject::Entry(entry) => match self.try_entry(content, entry) {
                Ok(left_out) => Verdict::playable(&left_out),
                Err(faults) => Verdict::unplayable(&faults),
            },
        }
    }

    fn try_map(&self, content: &Arc<Content>, map: &str) -> Diagnostics {
        match self.bake(content, map) {
            Ok((setup, program)) => check_match(&setup, program),
            Err(faults) => faults,
        }
    }

    /// Loads an entry as a room would. Returns the faults of the mods that it has to leave out.
    fn try_entry(&self, content: &Arc<Content>, entry: &Entry) -> Result<Diagnostics, Diagnostics> {
        let prepared = self.preparer.prepare(content, entry, None)?;
        let mut setup = prepared.setup.for_trial();
        setup.storage = self.storage.clone();
        let (_, left_out) = prepared.load(&setup, None)?;
        Ok(left_out)
    }

    /// Prepares a map as its maker wrote it, without the operator's settings.
    fn bake(
        &self,
        content: &Arc<Content>,
        map: &str,
    ) -> Result<(Setup, Arc<Program>), Diagnostics> {
        let mut setup = self.preparer.base.for_trial().on_map(map);
        setup.settings.clear();
        setup.spawn_rules = SpawnRules::default();
        let program = self.preparer.bake(content, &setup, None)?;
        Ok((setup, program))
    }

    /// Tries a gametype on the first map that bakes. A failure there does not count if another map
    /// is made for the gametype, because the trial of that map covers it.
    fn try_gametype(&self, content: &Arc<Content>, id: &Name) -> Diagnostics {
        let mut maps = content
            .packages
            .map_ids()
            .into_iter()
            .filter_map(|map| self.bake(content, &map).ok());
        let Some((setup, first)) = maps.next() else {
            return Diagnostics::default();
        };
        let faults = check_gametype(&setup, &first, id);
        if faults.has_errors() && maps.any(|(_, program)| program.gametype_id == *id) {
            return Diagnostics::default();
        }
        faults
    }
}

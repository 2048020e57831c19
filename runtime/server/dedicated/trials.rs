//! Trying mods and rotations out before players meet them, and remembering how that went.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::config::Entry;
use super::prepared_entry::{EntryPreparer, PreparedEntry};
use modloom_host::hosting::{Content, Program};
use modloom_host::tools::{check_gametype, check_match};
use modloom_host::world::SpawnRules;
use modloom_host::{Budget, Diagnostic, Diagnostics, Name, Packages, Setup, Storage};

/// What is tried. The first three together are what `modloom check` does.
#[derive(Clone, Debug)]
pub enum Subject {
    Scripts,
    Map { owner: Name, name: String },
    Gametype(Name),
    Entry(Entry),
}

#[derive(Clone)]
pub struct Trial {
    pub content: Arc<Content>,
    pub subject: Subject,
}

#[derive(Clone, Default)]
pub struct Verdict {
    pub faults: Diagnostics,
    /// Whether an entry cannot be played at all. It may have faults and still play, without some
    /// mods.
    pub is_unplayable: bool,
}

/// A trial's subject, and one hash of its mods and its budget.
type Key = (String, u64);

impl Trial {
    fn key(&self, budget: Budget) -> Key {
        let mut hasher = Xxh3::new();
        for package in self.content.packages.iter() {
            hasher.update(&package.hash.to_le_bytes());
        }
        hasher.update(format!("{budget:?}").as_bytes());
        (self.subject_key(), hasher.digest())
    }

    fn subject_key(&self) -> String {
        format!("{:?}", self.subject)
    }
}

/// Builds content and runs trials. It does each only once for as long as the result is asked for.
pub struct TrialRunner {
    pub preparer: EntryPreparer,
    /// A copy of the real storage, which the top levels of entries read as they would in a room.
    storage: Option<Storage>,
    contents: Vec<Arc<Content>>,
    verdicts: BTreeMap<Key, Verdict>,
    /// The verdicts from before the last change, which are dropped unless they are asked for again.
    earlier_verdicts: BTreeMap<Key, Verdict>,
    /// The subjects that failed then, with whatever mods.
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

    /// Begins the examination of another state of the mods or the config. `playing` is the content
    /// that rooms have.
    pub fn begin(&mut self, base: Setup, playing: Vec<Arc<Content>>) {
        self.earlier_verdicts.append(&mut self.verdicts);
        let failed = self
            .earlier_verdicts
            .iter()
            .filter(|(_, verdict)| verdict.faults.has_errors());
        self.earlier_failures = failed.map(|((subject, _), _)| subject.clone()).collect();
        self.storage = base.storage.as_ref().map(Storage::scratch_copy);
        self.preparer.base = base;
        self.contents = playing;
    }

    /// Lets go of the content that was built only to be tried.
    pub fn end(&mut self) {
        self.contents.clear();
    }

    /// Drops the verdicts that the last examination has not asked for, once its outcome is in
    /// force.
    pub fn forget_unused_verdicts(&mut self) {
        self.earlier_verdicts.clear();
    }

    /// Compiles and merges some mods. What is the same as in earlier content is taken from there.
    pub fn content(&mut self, packages: Packages) -> Result<Arc<Content>, Diagnostics> {
        if let Some(same) = self
            .contents
            .iter()
            .find(|content| content.packages.same_as(&packages))
        {
            return Ok(same.clone());
        }
        let has_same_names = |content: &&Arc<Content>| {
            content
                .packages
                .iter()
                .map(|package| package.name())
                .eq(packages.iter().map(|package| package.name()))
        };
        let earlier = self
            .contents
            .iter()
            .find(has_same_names)
            .or(self.contents.first());
        let mut faults = Diagnostics::default();
        let content =
            self.preparer
                .base
                .build_content(packages, earlier.map(Arc::as_ref), &mut faults);
        if faults.has_errors() {
            return Err(faults);
        }
        Ok(self.contents.push_mut(Arc::new(content)).clone())
    }

    /// The verdict on a trial, if it has been run.
    pub fn cached_verdict(&mut self, trial: &Trial) -> Option<Verdict> {
        let key = trial.key(self.preparer.base.budget);
        self.verdicts
            .extend(self.earlier_verdicts.remove_entry(&key));
        self.verdicts.get(&key).cloned()
    }

    /// Whether a trial's subject failed before the last change, and so is likely to fail again.
    pub fn has_failed_before(&self, trial: &Trial) -> bool {
        self.earlier_failures.contains(&trial.subject_key())
    }

    /// The verdict on a trial, which is run now unless it has been.
    pub fn verdict(&mut self, trial: &Trial) -> Verdict {
        if let Some(known) = self.cached_verdict(trial) {
            return known;
        }
        let panicked = |_| Verdict {
            faults: Diagnostic::error("trying it out panicked").into(),
            is_unplayable: true,
        };
        let verdict = catch_unwind(AssertUnwindSafe(|| self.run(trial))).unwrap_or_else(panicked);
        self.verdicts
            .insert(trial.key(self.preparer.base.budget), verdict.clone());
        verdict
    }

    fn run(&self, Trial { content, subject }: &Trial) -> Verdict {
        let mut faults = Diagnostics::default();
        match subject {
            Subject::Scripts => content.check_all_scripts(&mut faults),
            Subject::Map { owner, name } => match self.bake(content, &format!("{owner}/{name}")) {
                Ok((setup, program)) => faults = check_match(&setup, program),
                Err(errors) => faults = errors,
            },
            Subject::Gametype(id) => faults = self.try_gametype(content, id),
            Subject::Entry(entry) => {
                let slot = self.preparer.prepare(content, entry, None);
                let setup_of = |slot: &PreparedEntry| {
                    let mut setup = slot.setup.for_trial();
                    setup.storage = self.storage.clone();
                    setup
                };
                match slot.and_then(|slot| slot.load(&setup_of(&slot), None)) {
                    Ok((_, left_out)) => faults = left_out,
                    Err(errors) => {
                        return Verdict {
                            faults: errors.errors(),
                            is_unplayable: true,
                        };
                    }
                }
            }
        }
        Verdict {
            faults: faults.errors(),
            is_unplayable: false,
        }
    }

    /// Prepares a map as its maker has meant it, without the operator's settings.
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

    /// Tries a gametype on the first map. If it fails there but a map is made for it, that map's
    /// own trial counts.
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

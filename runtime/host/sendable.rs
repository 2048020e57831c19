//! Lets a match move to another thread, though its scripts share their parts through `Rc`.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use modloom_script::{HudEntry, Logged, Program, Saved, Scripts, Usage, Value};

use crate::{Match, Notice};

/// The scripts of one match.
pub(crate) struct OwnedScripts(Scripts);

// SAFETY: Every `Rc` in the scripts can be reached only through their match, so all of them move
// together. A match never lends out its scripts, and everything that it returns is `Send`, so none
// of that holds an `Rc`. Only a test case shares a VM between two matches. It owns both, and is
// itself not `Send`. A Luau state belongs to no thread between two calls.
#[expect(unsafe_code)]
unsafe impl Send for OwnedScripts {}

/// Checks that a match, and the types that it returns from its scripts, can move between threads.
const _: fn() = || {
    fn is_send<T: Send>() {}
    is_send::<(
        Match,
        Notice,
        Logged,
        Value,
        Usage,
        Saved,
        Arc<HudEntry>,
        Arc<Program>,
    )>();
};

impl OwnedScripts {
    pub fn new(program: Arc<Program>, seed: u64) -> Self {
        Self(Scripts::new(program, seed))
    }
}

impl Deref for OwnedScripts {
    type Target = Scripts;

    fn deref(&self) -> &Scripts {
        &self.0
    }
}

impl DerefMut for OwnedScripts {
    fn deref_mut(&mut self) -> &mut Scripts {
        &mut self.0
    }
}

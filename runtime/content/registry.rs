//! The element kinds, effect types and tables of definitions that content may use.

use std::sync::Arc;

use schemars::JsonSchema;

use crate::definitions::ErasedTable;
use crate::effect::ErasedEffect;
use crate::{
    Data, Definition, DefinitionKind, Definitions, Effect, ErasedKind, Kind, Problem, element,
    unknown,
};

/// What content may use. A new registry has the built-in effects and tables, and no element kind.
///
/// Registering a name twice is a mistake in the program, and panics.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    pub(crate) kinds: Vec<Arc<ErasedKind>>,
    pub(crate) effects: Vec<Arc<ErasedEffect>>,
    pub(crate) tables: Vec<ErasedTable>,
}

impl Registry {
    /// Adds an element kind.
    pub fn add_kind<K: Kind>(&mut self) {
        let kind = ErasedKind::of::<K>();
        for other in &self.kinds {
            assert!(
                other.name != kind.name,
                "the element kind `{}` is registered twice",
                K::NAME
            );
            assert!(
                other.array != kind.array,
                "two element kinds have the array `{}`",
                K::ARRAY
            );
        }
        for key in &kind.keys {
            assert!(
                !element::is_common_key(key),
                "`{}` cannot have a key `{key}`, which every element has",
                K::NAME
            );
        }
        assert!(
            kind.keys.len() <= element::MOST_OWN_KEYS,
            "the element kind `{}` has too many keys",
            K::NAME
        );
        self.kinds.push(Arc::new(kind));
    }

    /// Adds an effect type whose keys are the fields of `T`. `check` validates them.
    pub fn add_effect<T: Data + JsonSchema>(
        &mut self,
        name: &'static str,
        check: fn(&T, &Definitions) -> Result<(), Problem>,
    ) {
        assert!(
            !self.effect_names().any(|other| other == name),
            "the effect `{name}` is registered twice"
        );
        self.effects.push(Arc::new(ErasedEffect::of(name, check)));
    }

    /// Adds a table of definitions.
    pub fn add_table<T: Definition>(&mut self) {
        let is_taken = T::KEY == "patch" || self.definition_kinds().any(|kind| kind.key == T::KEY);
        assert!(!is_taken, "the table `{}` is registered twice", T::KEY);
        self.tables.push(ErasedTable::of::<T>());
    }

    /// Finds an element kind by its name.
    pub fn kind(&self, name: &str) -> Result<&Arc<ErasedKind>, Problem> {
        let found = self.kinds.iter().find(|kind| *kind.name == *name);
        found.ok_or_else(|| unknown("element kind", name, self.kind_names()))
    }

    /// Lists the names of the element kinds.
    pub fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.kinds.iter().map(|kind| &*kind.name)
    }

    /// Lists every table of definitions, the built-in ones first.
    pub fn definition_kinds(&self) -> impl Iterator<Item = DefinitionKind> {
        DefinitionKind::BUILT_IN
            .iter()
            .copied()
            .chain(self.tables.iter().map(|table| table.kind))
    }

    /// Finds a table of definitions by its key in a data file.
    pub fn definition_kind(&self, key: &str) -> Result<DefinitionKind, Problem> {
        let found = self.definition_kinds().find(|kind| kind.key == key);
        found.ok_or_else(|| {
            unknown(
                "kind of definition",
                key,
                self.definition_kinds().map(|kind| kind.key),
            )
        })
    }

    pub(crate) fn effect(&self, name: &str) -> Result<&ErasedEffect, Problem> {
        match self.effects.iter().find(|effect| effect.name == name) {
            Some(effect) => Ok(effect),
            None => Err(unknown("value", name, self.effect_names())),
        }
    }

    fn effect_names(&self) -> impl Iterator<Item = &str> {
        let built_in = Effect::built_in_names().iter().map(String::as_str);
        built_in.chain(self.effects.iter().map(|effect| effect.name))
    }
}

//! The level that scripts give to the world, and the elements that are added during play. The world
//! alone owns those.

use std::sync::Arc;

use modloom_content::{
    BakedElement, Diagnostic, Diagnostics, Element, Name, Origin, Problem, Severity, Source, json,
};
use modloom_sim::{AddedElement, Level, Rules, Sim};

use crate::{Program, Report, Scripts};

/// The file name that an error in an element of the host program has.
const HOST_FILE: &str = "(the host program)";

/// Returns the mod whose script has added an element, if a script has.
pub(crate) fn adder_of(element: &BakedElement) -> Option<&Name> {
    match &element.origin {
        Origin::Script(source, _) => Some(&source.package),
        Origin::Json(..) => None,
    }
}

impl Scripts {
    /// Finds an element of the map's files, of a top level, or of play.
    pub fn element<'a>(&'a self, sim: &'a Sim, id: &str) -> Option<&'a Arc<BakedElement>> {
        self.bake.get(id).or_else(|| sim.added_element(id))
    }

    /// Bakes an element that the host adds during play. Its files are those of the map's mod.
    pub fn bake_for_host(
        &self,
        authored: serde_json::Value,
    ) -> Result<Arc<BakedElement>, Diagnostic> {
        let content = &self.program.content;
        let package = content
            .packages
            .find(&self.program.map.origin.source().package)?;
        let source = Source::new(package.name(), HOST_FILE, json::pretty(&authored));
        let origin = Origin::Json(Arc::new(source), Vec::new());
        let context = content.context(&package.files);
        let baked = Element::parse(authored, context.registry)
            .and_then(|element| context.bake(element, origin.clone()));
        match baked {
            Ok(element) => Ok(self.landed(Arc::new(element))),
            Err(problem) => Err(origin.report(problem)),
        }
    }

    /// Returns an element as it is once it has fallen to the floor. Only items fall.
    pub(crate) fn landed(&self, element: Arc<BakedElement>) -> Arc<BakedElement> {
        match self.bake.landed(&element, &mut Diagnostics::default()) {
            Some(landed) => Arc::new(landed),
            None => element,
        }
    }

    /// Gives mods back the memory of their elements that the world no longer has.
    pub fn release_removed_elements(&mut self, sim: &Sim) {
        self.element_holds
            .retain(|id, _| sim.added_element(id).is_some());
    }

    /// Bakes the elements that were added during play against the present content. It leaves out
    /// those that no longer bake, with a warning.
    pub(crate) fn rebake_added(&mut self, sim: &Sim) -> Vec<AddedElement> {
        let content = self.program.content.clone();
        let mut added = Vec::new();
        for (_, element) in sim.added_elements().iter() {
            let Some(package) = content.packages.get(&element.origin.source().package) else {
                continue;
            };
            if self.bake.get(element.id()).is_some() {
                continue;
            }
            let context = content.context(&package.files);
            match context.bake(element.authored.clone(), element.origin.clone()) {
                Ok(baked) => added.push(self.landed(Arc::new(baked)).into()),
                Err(problem) => {
                    let message = format!(
                        "the element `{}`, which was added during play, is removed: {}",
                        element.id(),
                        problem.message
                    );
                    let warning = element
                        .origin
                        .report(Problem::new(message))
                        .with_severity(Severity::Warning);
                    self.journal.report(Report::Diagnostic(warning));
                }
            }
        }
        added
    }

    /// Returns the rules of the program, with the spawn rules that top levels have declared so far,
    /// in load order.
    pub(crate) fn rules(&self) -> Rules {
        let Program {
            content,
            map,
            gametype_id,
            gametype,
            spawn_rules,
            ..
        } = &*self.program;
        let mut rules = Rules::new(content.definitions.clone(), gametype_id.clone(), gametype);
        if let Some(gravity) = map.file.gravity {
            rules.gravity = gravity as f32;
        }
        rules.kill_y = map.file.kill_y.map(|height| height as f32);
        for package in content.packages.iter() {
            let top_level = match (&self.declaring, self.mods.get(package.name())) {
                (Some(running), _) if running.name == *package.name() => &running.top_level,
                (_, Some(loaded)) => &*loaded.top_level,
                (_, None) => continue,
            };
            rules.spawn_rules = rules.spawn_rules.under(&top_level.spawn_rules);
        }
        rules.operator_spawn_rules = spawn_rules.clone();
        rules
    }

    /// Gives the world the present rules and map, with these elements of play.
    pub(crate) fn load_level(&mut self, sim: &mut Sim, added: Vec<AddedElement>) {
        sim.load(Level {
            rules: self.rules(),
            elements: self
                .bake
                .elements()
                .map(|element| element.descriptor.clone())
                .collect(),
            added,
            route: if self.bake.is_linked() {
                self.bake.route().into()
            } else {
                Vec::new()
            },
        });
        self.release_removed_elements(sim);
    }
}

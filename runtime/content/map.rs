//! A map file, with its includes, read and baked.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::bake::too_many_elements;
use crate::element::CommonKeys;
use crate::import::bsp;
use crate::{
    Bake, Context, Diagnostic, Diagnostics, Element, Locate, Name, Origin, Problem, Severity,
    Source, Step, field_within, json, limits, list, schema,
};

/// A map: `maps/NAME.json` in a mod.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct MapFile {
    /// The name that players see. The default is the file's.
    pub name: Option<String>,
    /// The rules that it is played by. The default is the game's, which is `freeroam`.
    pub gametype: Option<Name>,
    /// Settings for this map, by mod and then by key.
    pub settings: BTreeMap<String, BTreeMap<String, Value>>,
    /// In metres a second squared. The default is the gametype's.
    pub gravity: Option<f64>,
    /// Below this height a vehicle is wrecked and a character dies. The default is 50 m under the
    /// map.
    pub kill_y: Option<f64>,
    /// A `.bsp` or `.pk3` file whose geometry and elements come ahead of `elements`. For one of
    /// several maps in a `.pk3`, write `pak.pk3/maps/NAME.bsp`.
    pub source: Option<String>,
    /// Files that hold one element or an array of them: beside this file, or else from the mod's
    /// root.
    #[serde(deserialize_with = "list")]
    pub include: Vec<String>,
    /// The things in the map.
    #[serde(deserialize_with = "list")]
    #[schemars(with = "Vec<CommonKeys>")]
    elements: Vec<Value>,
}

impl MapFile {
    fn check(&self, context: &Context<'_>, mut report: impl FnMut(Problem)) {
        if let Some(gametype) = &self.gametype
            && let Err(problem) = context.definitions.gametype(gametype).at("gametype")
        {
            report(problem);
        }
        if let Err(problem) = field_within("gravity", self.gravity.unwrap_or_default(), 0.0..=200.0)
        {
            report(problem);
        }
        if let Err(problem) = field_within(
            "killY",
            self.kill_y.unwrap_or_default(),
            -limits::DISTANCE..=limits::DISTANCE,
        ) {
            report(problem);
        }
    }
}

/// A map's files, baked. Matches share it, and lay the elements that their scripts declare over it.
#[derive(Debug)]
pub struct Map {
    /// The map's own keys.
    pub file: MapFile,
    /// Where the map was written.
    pub origin: Origin,
    /// The map's elements.
    pub bake: Arc<Bake>,
    /// What is drawn of the map's `source`.
    pub pictures: bsp::Pictures,
}

impl Map {
    /// Reads and bakes the map at `path`, and reports all that is wrong with it.
    pub fn load(context: &Context<'_>, path: &str, diagnostics: &mut Diagnostics) -> Option<Self> {
        let source = diagnostics.take(context.files.source(path))?;
        let mut value = json::parse(&source, diagnostics)?;
        let origin = Origin::Json(source.clone(), Vec::new());
        let Some(object) = value.as_object_mut() else {
            let problem = Problem::new("expected a map: an object with `elements`");
            diagnostics.report(
                &origin,
                problem.with_help("a file to `include` belongs in a folder inside `maps`"),
            );
            return None;
        };
        let known_keys = schema::keys_of::<MapFile>();
        json::remove_unknown_keys(object, &known_keys, |problem| {
            diagnostics.report(&origin, problem)
        });
        // Elements are read one by one, so that a bad one hides no other.
        let elements = object
            .get_mut("elements")
            .and_then(Value::as_array_mut)
            .map(std::mem::take);
        let mut file: MapFile = json::read(&value).unwrap_or_else(|problem| {
            diagnostics.report(&origin, problem);
            MapFile::default()
        });
        file.check(context, |problem| diagnostics.report(&origin, problem));

        let mut reader = Reader {
            context,
            diagnostics,
            bake: Bake::new(context.registry),
            elements_met: 0,
        };
        let pictures = reader.add_level(&source, &mut file);
        reader.add_all(&source, &["elements".into()], elements.unwrap_or_default());
        for (index, include) in file.include.iter().enumerate() {
            match context.files.resolve(path, include) {
                Ok(included) => reader.include(&included),
                Err(problem) => reader
                    .diagnostics
                    .report(&origin, problem.at(index).at("include")),
            }
        }
        // Scripts may yet mend the route, so its faults are reported once they have run.
        reader.bake.link(&mut Diagnostics::default());
        reader.bake.settle(reader.diagnostics);
        Some(Self {
            file,
            origin,
            bake: Arc::new(reader.bake),
            pictures: pictures.unwrap_or_default(),
        })
    }
}

/// Collects the elements of a map's files.
struct Reader<'a> {
    context: &'a Context<'a>,
    diagnostics: &'a mut Diagnostics,
    bake: Bake,
    /// How many elements the files have had so far, the bad ones too.
    elements_met: usize,
}

impl Reader<'_> {
    /// Adds the elements of the map's `source`, and takes its name and gravity unless the map has
    /// its own.
    fn add_level(&mut self, source: &Arc<Source>, file: &mut MapFile) -> Option<bsp::Pictures> {
        let origin = Origin::Json(source.clone(), vec!["source".into()]);
        let level = match bsp::load(self.context, &source.path, file.source.as_ref()?) {
            Ok(level) => level,
            Err(problem) => {
                self.diagnostics.report(&origin, problem);
                return None;
            }
        };
        file.name = file.name.take().or(level.name);
        file.gravity = file.gravity.or(Some(level.gravity));
        for note in level.notes {
            self.diagnostics.push(
                origin
                    .report(Problem::new(note))
                    .with_severity(Severity::Note),
            );
        }

        let context = Context {
            generated: &level.meshes,
            ..*self.context
        };
        self.elements_met += level.elements.len();
        for value in level.elements {
            let id = value["id"].as_str().unwrap_or_default().to_owned();
            let added = Element::parse(value, context.registry)
                .and_then(|element| context.bake(element, origin.clone()))
                .and_then(|baked| self.bake.add(Arc::new(baked)));
            if let Err(problem) = added {
                self.diagnostics.report(
                    &origin,
                    Problem::new(format!("`{id}` of this file is unusable: {problem}")),
                );
            }
        }
        Some(level.pictures)
    }

    fn include(&mut self, path: &str) {
        if self.elements_met > limits::ELEMENTS {
            return;
        }
        let Some(source) = self.diagnostics.take(self.context.files.source(path)) else {
            return;
        };
        match json::parse(&source, self.diagnostics) {
            Some(Value::Array(elements)) => self.add_all(&source, &[], elements),
            Some(element) => self.add(Origin::Json(source, Vec::new()), element),
            None => {}
        }
    }

    /// Adds the elements of the array that lies at `path` in a file.
    fn add_all(&mut self, source: &Arc<Source>, path: &[Step], elements: Vec<Value>) {
        if self.elements_met + elements.len() > limits::ELEMENTS {
            self.elements_met += elements.len();
            self.diagnostics
                .push(Diagnostic::from(too_many_elements()).in_file(&source.package, &source.path));
            return;
        }
        for (index, element) in elements.into_iter().enumerate() {
            let path = [path, &[index.into()]].concat();
            self.add(Origin::Json(source.clone(), path), element);
        }
    }

    fn add(&mut self, origin: Origin, value: Value) {
        self.elements_met += 1;
        let report = |problem| self.diagnostics.report(&origin, problem);
        let Some(element) = Element::read(value, self.context.registry, report) else {
            return;
        };
        let added = self
            .context
            .bake(element, origin.clone())
            .and_then(|baked| self.bake.add(Arc::new(baked)));
        if let Err(problem) = added {
            self.diagnostics.report(&origin, problem);
        }
    }
}

//! A map file, with its includes, read and baked.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::bake::too_many_elements;
use super::import::bsp;
use super::values::field_within;
use super::{
    Bake, Context, DefinitionKind, Diagnostics, Element, Name, Origin, Problem, Severity, Source, Step, json, limits,
    list,
};

/// A map: `maps/NAME.json` in a mod.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct MapFile {
    /// The name that players see. The default is the file's.
    pub name: Option<String>,
    /// The rules that it is played by.
    #[schemars(extend("default" = "freeroam"))]
    pub gametype: Option<Name>,
    /// Settings for this map, by mod and then by key.
    pub settings: BTreeMap<String, BTreeMap<String, Value>>,
    /// In metres a second squared. The default is the gametype's.
    pub gravity: Option<f64>,
    /// Below this height a vehicle is wrecked and a character dies. The default is 50 m under the map.
    pub kill_y: Option<f64>,
    /// A `.bsp` or `.pk3` file whose geometry and elements come ahead of `elements`. For one of several maps in a `.pk3`,
    /// write `pak.pk3/maps/NAME.bsp`.
    pub source: Option<String>,
    /// Files that hold one element or an array of them: beside this file, or else from the mod's root.
    #[serde(deserialize_with = "list")]
    pub include: Vec<String>,
    /// The things in the map.
    #[serde(deserialize_with = "list")]
    pub elements: Vec<Element>,
}

const KEYS: [&str; 8] = ["name", "gametype", "settings", "gravity", "killY", "source", "include", "elements"];

/// A map's files, baked. Matches share it, and lay the elements that their scripts declare over it.
#[derive(Debug)]
pub struct Map {
    /// The map's own keys. Its `elements` have moved into `bake`.
    pub file: MapFile,
    pub origin: Origin,
    pub bake: Arc<Bake>,
    /// What is drawn of its `source`.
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
            diagnostics.report(&origin, problem.with_help("a file to `include` belongs in a folder inside `maps`"));
            return None;
        };
        json::remove_unknown_keys(object, &KEYS, |problem| diagnostics.report(&origin, problem));
        // Elements are read one by one, so that a bad one hides no other.
        let elements = object.get_mut("elements").and_then(Value::as_array_mut).map(std::mem::take);
        let mut file: MapFile =
            json::read(&value).map_err(|problem| diagnostics.report(&origin, problem)).unwrap_or_default();
        file.problems(context).for_each(|problem| diagnostics.report(&origin, problem));

        let mut reader = Reader { context, diagnostics, bake: Bake::default(), read: 0 };
        let pictures = file.source.clone().and_then(|name| {
            let origin = Origin::Json(source.clone(), vec!["source".into()]);
            let read = bsp::load(context, path, &name).map_err(|problem| reader.diagnostics.report(&origin, problem));
            read.ok().map(|level| reader.add_level(&origin, level, &mut file))
        });
        reader.add_all(&source, &["elements".into()], elements.unwrap_or_default());
        for (index, include) in file.include.iter().enumerate() {
            match context.files.resolve(path, include) {
                Ok(included) => reader.include(&included),
                Err(problem) => reader.diagnostics.report(&origin, problem.at(index).at("include")),
            }
        }
        // Scripts may yet mend the route, so its faults are reported once they have run.
        reader.bake.link(&mut Diagnostics::default());
        reader.bake.settle(reader.diagnostics);
        Some(Self { file, origin, bake: Arc::new(reader.bake), pictures: pictures.unwrap_or_default() })
    }
}

impl MapFile {
    fn problems(&self, context: &Context<'_>) -> impl Iterator<Item = Problem> {
        let gametype = self.gametype.as_ref().map(|id| context.definitions.require(DefinitionKind::Gametypes, id));
        [
            gametype.unwrap_or(Ok(())).map_err(|problem| problem.at("gametype")),
            field_within("gravity", self.gravity.unwrap_or_default(), 0.0..=200.0),
            field_within("killY", self.kill_y.unwrap_or_default(), -limits::DISTANCE..=limits::DISTANCE),
        ]
        .into_iter()
        .filter_map(Result::err)
    }
}

struct Reader<'a> {
    context: &'a Context<'a>,
    diagnostics: &'a mut Diagnostics,
    bake: Bake,
    /// How many elements were met, the bad ones too.
    read: usize,
}

impl Reader<'_> {
    fn add_level(&mut self, origin: &Origin, level: bsp::Level, file: &mut MapFile) -> bsp::Pictures {
        (file.name, file.gravity) = (file.name.take().or(level.name), file.gravity.or(Some(level.gravity)));
        for note in level.notes {
            self.diagnostics.push(origin.report(Problem::new(note)).with_severity(Severity::Note));
        }
        let context = Context { generated: &level.meshes, ..*self.context };
        self.read += level.elements.len();
        for value in level.elements {
            let baked = json::read(&value).and_then(|element| context.bake(element, origin.clone()));
            if let Err(problem) = baked.and_then(|baked| self.bake.add(Arc::new(baked))) {
                let id = value["id"].as_str().unwrap_or_default();
                self.diagnostics.report(origin, Problem::new(format!("`{id}` of this file is unusable: {problem}")));
            }
        }
        level.pictures
    }

    fn include(&mut self, path: &str) {
        if self.read > limits::ELEMENTS {
            return;
        }
        let Some(source) = self.diagnostics.take(self.context.files.source(path)) else { return };
        match json::parse(&source, self.diagnostics) {
            Some(Value::Array(elements)) => self.add_all(&source, &[], elements),
            Some(element) => self.add(Origin::Json(source, Vec::new()), element),
            None => {}
        }
    }

    fn add_all(&mut self, source: &Arc<Source>, path: &[Step], elements: Vec<Value>) {
        if self.read + elements.len() > limits::ELEMENTS {
            self.read += elements.len();
            let diagnostic = super::Diagnostic::from(too_many_elements());
            return self.diagnostics.push(diagnostic.in_file(&source.package, &source.path));
        }
        for (index, element) in elements.into_iter().enumerate() {
            let path = path.iter().cloned().chain([index.into()]).collect();
            self.add(Origin::Json(source.clone(), path), element);
        }
    }

    fn add(&mut self, origin: Origin, value: Value) {
        self.read += 1;
        let Some(element) = Element::read(value, |problem| self.diagnostics.report(&origin, problem)) else { return };
        let added = self.context.bake(element, origin.clone()).and_then(|baked| self.bake.add(Arc::new(baked)));
        if let Err(problem) = added {
            self.diagnostics.report(&origin, problem);
        }
    }
}

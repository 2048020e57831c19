//! What teaches an editor the formats and the Lua API. All of it is made from the types that read
//! and declare those.

use modloom_content::schema;
use modloom_mods::Manifest;
use modloom_script::Api;

use crate::Setup;

/// The files for the editors of a game's modders. They know everything that its plugins have
/// registered.
impl Setup {
    /// Returns the JSON Schema of each kind of file that authors write, with its file name.
    pub fn schemas(&self) -> Vec<(&'static str, String)> {
        let registry = self.registry.content();
        vec![
            ("mod.schema.json", schema::of_type::<Manifest>("mod.json")),
            ("map.schema.json", schema::of_map(registry)),
            (
                "elements.schema.json",
                schema::of_included_elements(registry),
            ),
            ("data.schema.json", schema::of_data(registry)),
        ]
    }

    /// Returns the LuaLS definitions of the whole API, each with its file name.
    pub fn lua_definitions(&self) -> Vec<(&'static str, String)> {
        Api::new(self.registry.clone()).editor_definitions()
    }

    /// Returns the reference of the whole Lua API, in Markdown.
    pub fn lua_reference(&self) -> String {
        Api::new(self.registry.clone()).reference()
    }
}

/// Returns the JSON Schema of each kind of file that authors write, with its file name.
pub fn schemas() -> Vec<(&'static str, String)> {
    Setup::new("").schemas()
}

/// Returns the LuaLS definitions of the whole API, each with its file name.
pub fn lua_definitions() -> Vec<(&'static str, String)> {
    Setup::new("").lua_definitions()
}

/// Returns the name of every native function, field and method (`Map.add`, `vehicle.position`,
/// `vehicle:destroy`), and every event of the runtime with its fields.
pub fn api_names() -> (Vec<String>, Vec<(&'static str, &'static [&'static str])>) {
    let api = Api::new(Setup::new("").registry);
    (
        api.names(),
        api.events()
            .iter()
            .map(|event| (event.name, event.keys))
            .collect(),
    )
}

//! `Data`, as a match sees it. `data.lua` has its own, in `definitions.rs`, which can also write.

use modloom_content::DefinitionKind;

use super::map::ReadOnlyTable;
use super::types::lua_types;
use super::{Argument, Arguments, Call, DefinitionId, LuaResult};
use crate::raw::meter;
use crate::{Value, lua_api};

const FUEL_PER_DEFINITION: usize = 500;
const TOO_LATE: &str = "definitions are fixed before a match starts; do this in `data.lua`";

/// The key of a table of definitions, such as `vehicles`.
struct KindName<'a>(&'a str);

lua_types!(KindName<'_>: "DefinitionKind";);

impl<'a> Argument<'a> for KindName<'a> {
    fn read(arguments: &mut Arguments<'a>, name: &str) -> LuaResult<Self> {
        arguments.read(name).map(Self)
    }
}

/// Definitions by their ids.
struct DefinitionsById(Value);

lua_types!(DefinitionsById: "table<string, table>";);

impl From<DefinitionsById> for Value {
    fn from(DefinitionsById(table): DefinitionsById) -> Self {
        table
    }
}

lua_api!(
    /// Returns a definition with its defaults filled in, or nil. In a match it is read-only.
    ///
    /// ```lua
    /// local topSpeed = Data.get("vehicles", "sedan").topSpeed
    /// ```
    #[lua("Data.get")]
    fn get(call: &mut Call, kind: KindName, id: DefinitionId) -> LuaResult<Option<ReadOnlyTable>> {
        let kind = find_kind(call, &kind)?;
        Ok(definition(call, kind, &id.0))
    }

    /// Returns every definition of a kind, by id.
    #[lua("Data.all")]
    fn all(call: &mut Call, kind: KindName) -> LuaResult<DefinitionsById> {
        let kind = find_kind(call, &kind)?;
        let ids = call.scripts.program.content.definitions.ids(kind);
        let entries = ids
            .into_iter()
            .map(|id| (&**id, definition(call, kind, id).into()));
        Ok(DefinitionsById(Value::record(entries)))
    }

    /// Adds a definition. It works only in `data.lua`, and fails if the id is taken.
    ///
    /// ```lua
    /// Data.define("vehicles", "taxi", { extends = "sedan", topSpeed = 40 })
    /// ```
    #[lua("Data.define")]
    fn define(
        _: &Call,
        _kind: KindName,
        _id: DefinitionId,
        _definition: ReadOnlyTable,
    ) -> LuaResult {
        Err(TOO_LATE.into())
    }

    /// Changes some keys of a definition. It works only in `data.lua`.
    #[lua("Data.patch")]
    fn patch(_: &Call, _kind: KindName, _id: DefinitionId, _patch: ReadOnlyTable) -> LuaResult {
        Err(TOO_LATE.into())
    }

    /// Removes a definition. It works only in `data.lua`.
    #[lua("Data.remove")]
    fn remove(_: &Call, _kind: KindName, _id: DefinitionId) -> LuaResult {
        Err(TOO_LATE.into())
    }
);

fn find_kind(call: &mut Call, KindName(key): &KindName) -> LuaResult<DefinitionKind> {
    call.note_content_read();
    Ok(call.vm.api.registry.content().definition_kind(key)?)
}

fn definition(call: &Call, kind: DefinitionKind, id: &str) -> Option<ReadOnlyTable> {
    meter::charge(FUEL_PER_DEFINITION);
    call.scripts
        .program
        .content
        .definitions
        .to_json(kind, id)
        .map(ReadOnlyTable::new)
}

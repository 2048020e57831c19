//! `Data`, as a match sees it. `data.lua` has its own, which can also write.

use super::{Arguments, Context, Members, Outcome};
use crate::Value;
use crate::raw::Binding::Function;
use crate::raw::{Args, meter};
use modloom_content::DefinitionKind;

pub(super) const MEMBERS: Members = &[
    (Function("Data", "get"), |context, args| {
        let kind = kind(context, args)?;
        Ok(get(context, kind, &args.definition_id(1)?).into())
    }),
    (Function("Data", "all"), |context, args| {
        let kind = kind(context, args)?;
        let ids = context.scripts.program.content.definitions.ids(kind);
        Ok(Value::record(ids.into_iter().map(|id| (&**id, get(context, kind, id)))).into())
    }),
    (Function("Data", "define"), too_late),
    (Function("Data", "patch"), too_late),
    (Function("Data", "remove"), too_late),
];

fn kind(context: &mut Context<'_>, args: &Args<'_>) -> Result<DefinitionKind, String> {
    context.reads_content();
    Ok(DefinitionKind::parse(args.name(0)?)?)
}

fn get(context: &Context<'_>, kind: DefinitionKind, id: &str) -> Value {
    meter::charge(500);
    let json = context.scripts.program.content.definitions.to_json(kind, id);
    json.map_or(Value::Nil, |json| Value::from_content(&json).frozen())
}

fn too_late(_: &mut Context<'_>, _: &Args<'_>) -> Outcome {
    Err("definitions are fixed before a match starts; do this in `data.lua`".into())
}

//! What every handle has: `id`, `:exists()`, and errors for what it does not have.

use super::{Arguments, Context, MEMBERS as ALL, Members, Outcome};
use crate::raw::Args;
use crate::raw::Binding::{Field, Meta, Method};
use crate::value::TokenKind::{Character, Inventory, Player, Subscription, Timer, Vehicle};
use crate::{Token, Value};
use modloom_content::{near_miss, quoted, unknown};

pub(super) const MEMBERS: Members = &[
    (Meta("__index"), unknown_member),
    (Meta("__newindex"), |_, args| {
        Err(format!(
            "a {}'s fields only read; its methods write, as in `vehicle:setHealth(500)`",
            own(args)?.kind.name()
        ))
    }),
    (Meta("__tostring"), |_, args| Ok(Value::from(own(args)?).to_string().into())),
    (Field(Player, "id"), id),
    (Field(Character, "id"), id),
    (Field(Vehicle, "id"), id),
    (Field(Inventory, "id"), id),
    (Field(Timer, "id"), id),
    (Field(Subscription, "id"), id),
    (Method(Player, "exists"), exists),
    (Method(Character, "exists"), exists),
    (Method(Vehicle, "exists"), exists),
    (Method(Inventory, "exists"), exists),
    (Method(Timer, "exists"), exists),
    (Method(Subscription, "exists"), exists),
];

fn own(args: &Args<'_>) -> Result<Token, String> {
    args.token(0).ok_or_else(|| args.mismatch(0, "a handle to call it on; write `:` for `.`"))
}

fn id(_: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    Ok((own(args)?.id as f64).into())
}

fn exists(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let token = own(args)?;
    Ok(match token.handle() {
        Some(handle) => context.sim.exists(handle),
        None if token.kind == Inventory => context.sim.character((token.id as u32).into()).is_some(),
        None if token.kind == Timer => context.scripts.timers.get(token.id).is_some(),
        None => context.scripts.subscriptions.get(token.id).is_some(),
    }
    .into())
}

fn unknown_member(_: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let kind = own(args)?.kind;
    let key = args.scalar(1).map_or_else(String::from, |key| key.to_string());
    let mut known = Vec::new();
    let mut field = None;
    for (binding, _) in ALL.iter() {
        match *binding {
            Field(own, name) if own == kind => {
                known.push(name);
                field = field.or(key.get(3..).filter(|rest| rest.eq_ignore_ascii_case(name)).and(Some(name)));
            }
            Method(own, name) if own == kind => known.push(name),
            _ => {}
        }
    }
    let problem = unknown(&format!("{} field", kind.name()), &key, &known);
    let is_slip = near_miss(&key, &known).is_some_and(|meant| meant.starts_with("set"));
    Err(match field {
        Some(field) if key.starts_with("get") => problem.with_help(format!("read the field `{}.{field}`", kind.name())),
        Some(field) if key.starts_with("set") && !is_slip => {
            problem.with_help(format!("`{field}` is read-only; a {} has {}", kind.name(), quoted(&known)))
        }
        _ => problem,
    }
    .into())
}

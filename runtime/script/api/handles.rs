//! What every handle has: `id`, `:exists()`, and errors for what it does not have.

use modloom_content::{near_miss, quoted, unknown};
use modloom_sim::CharacterId;

use super::{Api, Argument, Arguments, Call, Form, LuaResult, LuaType, Types};
use crate::raw::{Args, Reply};
use crate::value::TokenKind;
use crate::{Token, Value, lua_api};

type Metamethod = fn(&Api, &Args<'_>) -> LuaResult<Reply>;

/// Lua calls `__index` only for a key that is no field or method.
pub(super) const METAMETHODS: [(&str, Metamethod); 3] = [
    ("__index", refuse_unknown_member),
    ("__newindex", refuse_assignment),
    ("__tostring", to_string),
];

lua_api!(
    /// The handle's number among those of its kind. It stays readable after the thing is gone.
    #[lua("handle.id")]
    fn id(_: &Call, handle: Token) -> f64 {
        handle.id as f64
    }

    /// Returns whether the thing is still there. Anything else on a stale handle is an error.
    #[lua("handle:exists")]
    fn exists(call: &Call, handle: Token) -> bool {
        match handle.kind {
            TokenKind::Player | TokenKind::Character | TokenKind::Vehicle => handle
                .handle()
                .is_some_and(|handle| call.sim.exists(handle)),
            TokenKind::Inventory => call.sim.entities().contains(CharacterId(handle.id as u32)),
            TokenKind::Timer => call.scripts.timers.get(handle.id).is_some(),
            TokenKind::Subscription => call.scripts.subscriptions.get(handle.id).is_some(),
        }
    }
);

impl Argument<'_> for Token {
    #[inline]
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        let position = arguments.advance();
        arguments
            .args
            .token(position)
            .ok_or_else(|| arguments.args.mismatch(position, "a handle"))
    }
}

/// Declares the handles that refer to something of the scripts' own, or to a part of a character.
macro_rules! handle_types {
    ($($(#[$doc:meta])* $name:ident($id:ty): $kind:ident, $expected:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(super) struct $name(pub $id);

        impl LuaType for $name {
            fn lua_type(_: &mut Types) -> String {
                TokenKind::$kind.class().into()
            }
        }

        impl Argument<'_> for $name {
            fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
                let position = arguments.advance();
                match arguments.args.token(position) {
                    Some(Token { kind: TokenKind::$kind, id }) => Ok(Self(id as $id)),
                    _ => Err(arguments.args.mismatch(position, $expected)),
                }
            }
        }

        impl From<$name> for Value {
            fn from($name(id): $name) -> Self {
                Self::Handle(Token { kind: TokenKind::$kind, id: id.into() })
            }
        }
    )*};
}

handle_types! {
    /// The handle of a timer or a task.
    TimerId(u64): Timer, "a timer";
    /// The handle of a subscription.
    SubscriptionId(u64): Subscription, "a subscription, as `Events.on` returns";
    /// The handle of an inventory, which has the id of its character.
    InventoryId(u32): Inventory, "an inventory";
}

fn subject(args: &Args<'_>) -> LuaResult<Token> {
    Arguments::new(args).read("the handle")
}

fn to_string(_: &Api, args: &Args<'_>) -> LuaResult<Reply> {
    Ok(Value::from(subject(args)?).to_string().into())
}

fn refuse_assignment(_: &Api, args: &Args<'_>) -> LuaResult<Reply> {
    let noun = subject(args)?.kind.name();
    Err(format!(
        "a {noun}'s fields only read; its methods write, as in `vehicle:setHealth(500)`"
    ))
}

fn refuse_unknown_member(api: &Api, args: &Args<'_>) -> LuaResult<Reply> {
    let kind = subject(args)?.kind;
    let noun = kind.name();
    let key = args
        .scalar(1)
        .map_or_else(String::from, |key| key.to_string());
    let members = || api.members.iter().filter(|member| member.belongs_to(kind));
    let known: Vec<&str> = members().map(|member| member.name.as_str()).collect();
    let mut problem = unknown(&format!("{noun} field"), &key, &known);

    // Other APIs have methods such as `getHealth` and `setDriver` where this one has a field.
    let (verb, subject) = key.split_at_checked(3).unwrap_or_default();
    let mut fields = members().filter(|member| matches!(member.form, Form::Field(_)));
    if let Some(field) = fields.find(|field| field.name.eq_ignore_ascii_case(subject)) {
        let is_misspelt_setter =
            near_miss(&key, &known).is_some_and(|meant| meant.starts_with("set"));
        if verb == "get" {
            problem = problem.with_help(format!("read the field `{noun}.{}`", field.name));
        } else if verb == "set" && !is_misspelt_setter {
            problem = problem.with_help(format!(
                "`{}` is read-only; a {noun} has {}",
                field.name,
                quoted(&known)
            ));
        }
    }
    Err(problem.into())
}

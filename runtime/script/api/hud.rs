//! `Hud`

use std::rc::Rc;

use super::keys::check_key;
use super::{Arguments, Context, Members, Outcome};
use crate::hud::{Entry, Label, Menu, Shown, Widget};
use crate::raw::Binding::Function;
use crate::raw::{Args, meter};
use modloom_sim::PlayerId;

/// The id of a mod's scoreboard, by which `Hud.clear` removes it.
const SCOREBOARD: &str = "scoreboard";
/// The largest entry, in bytes. Every change of one is sent to clients.
const ENTRY_BYTES: usize = 256 * 1024;

pub(super) const MEMBERS: Members = &[
    (Function("Hud", "set"), |context, args| {
        let (label, bytes) = args.typed::<Label>(1)?;
        let label = Label { progress: label.progress.map(|progress| progress.clamp(0.0, 1.0)), ..label };
        show(context, args.name(0)?, context.optional_player(args, 2)?, Widget::Label(label), bytes)
    }),
    (Function("Hud", "menu"), |context, args| {
        let (menu, bytes) = args.typed::<Menu>(1)?;
        if let Some(problem) = menu.options.iter().find_map(|option| check_key(option.key.as_ref()?).err()) {
            context.warn(args, problem);
        }
        show(context, args.name(0)?, context.optional_player(args, 2)?, Widget::Menu(menu), bytes)
    }),
    (Function("Hud", "scoreboard"), |context, args| {
        let (scoreboard, bytes) = args.typed(0)?;
        show(context, SCOREBOARD, None, Widget::Scoreboard(scoreboard), bytes)
    }),
    (Function("Hud", "clear"), clear),
];

fn show(context: &mut Context<'_>, id: &str, player: Option<PlayerId>, widget: Widget, bytes: usize) -> Outcome {
    if bytes > ENTRY_BYTES {
        return Err(format!("the entry is larger than the limit of {} KiB", ENTRY_BYTES / 1024));
    }
    // Counting each entry at 4 KiB or more also bounds how many of them all the screens can have.
    let _held = context.vm.account.held.take(bytes.max(4_096))?;
    let shown = Rc::new(Shown::new(context.vm.name().clone(), id.into(), widget, bytes));
    let entry = Entry { shown, declared_by: context.declared_by(), _held };
    context.scripts.hud.set(player, entry)?;
    Ok(().into())
}

fn clear(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let id = args.name(0)?;
    let player = context.optional_player(args, 1)?;
    meter::charge(context.scripts.hud.clear(player, context.vm.name(), id));
    Ok(().into())
}

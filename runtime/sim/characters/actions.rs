//! Carrying out what characters' keys ask for.

use super::prompts::{Action, Prompt};
use super::{Activity, CharacterState, Equipment};
use crate::{Button, CharacterId, Entity, Event, Hooks, Sim};

/// Something more that a key does, such as using a garage.
#[derive(Clone, Copy)]
pub struct KeyAction {
    /// The key. The HUD shows the prompts of [`Button::Use`] and [`Button::Service`].
    pub button: Button,
    /// Says what pressing the key would do for a character now, or `None` where the action does not
    /// apply.
    pub prompt: fn(&Sim, &CharacterState) -> Option<Prompt>,
    /// Carries the action out for a character that has pressed the key where it applies.
    pub perform: fn(&mut Sim, CharacterId, &mut dyn Hooks),
}

/// Carries out what characters' keys ask for, and what they are in the middle of.
pub(crate) fn act(sim: &mut Sim, hooks: &mut dyn Hooks) {
    let mut buttons = vec![Button::Use, Button::Cover];
    buttons.extend(sim.registry.key_actions.iter().map(|action| action.button));
    let is_busy =
        |character: &CharacterState| !character.is_free() || character.input.holds_any(&buttons);
    let limit = sim.work().stage_limit();
    for id in sim.entities.ids_where::<CharacterId, _>(is_busy) {
        if sim.work().must_stop(limit) {
            return;
        }
        // The handlers of an earlier character's events may have removed this one.
        let Some(character) = sim.entities.get::<CharacterState>(id) else {
            continue;
        };
        if let Activity::Boarding(boarding) = character.activity {
            sim.continue_boarding(id, boarding);
        } else if let Some((action, _)) =
            sim.key_action(character, |button| character.presses(button))
        {
            (action.perform)(sim, id, hooks);
        } else {
            sim.update_cover(id);
            sim.use_action_key(id, hooks);
        }
        sim.deliver(hooks);
    }
}

/// Tells scripts when the action key comes to offer a player a swap.
pub(crate) fn update_swap_prompts(sim: &mut Sim) {
    let may_change =
        |equipment: &Equipment| equipment.swap_prompt.is_some() || equipment.inventory.is_full();
    let limit = sim.work().stage_limit();
    for id in sim.entities.ids_where::<CharacterId, _>(may_change) {
        let character = &sim.entities[id];
        let Some(player) = character.player else {
            continue;
        };
        if sim.work().must_stop(limit) {
            return;
        }
        let offered = if let Some(Action::Swap(source)) = sim.action(character) {
            sim.weapon_at(source).cloned()
        } else {
            None
        };
        let equipment = sim.entities.of_mut::<Equipment>(id);
        if equipment.swap_prompt == offered {
            continue;
        }
        equipment.swap_prompt = offered.clone();
        if let Some(weapon) = offered {
            sim.emit(Event::SwapPrompt { player, weapon });
        }
    }
}

impl Sim {
    /// Finds the first registered action that applies to a character, among those whose key passes
    /// a test.
    pub(super) fn key_action(
        &self,
        character: &CharacterState,
        is_key: impl Fn(Button) -> bool,
    ) -> Option<(KeyAction, Prompt)> {
        let mut actions = self
            .registry
            .key_actions
            .iter()
            .filter(|action| is_key(action.button));
        actions.find_map(|action| Some((*action, (action.prompt)(self, character)?)))
    }

    fn use_action_key(&mut self, id: CharacterId, hooks: &mut dyn Hooks) {
        let character = &self.entities[id];
        let action = if character.input.holds(Button::Use) {
            self.action(character)
        } else {
            None
        };
        // Picking a lock goes on while the key is held. Everything else takes a new press.
        let is_pressed = character.presses(Button::Use);
        let player = character.player;
        if !matches!(action, Some(Action::Lockpick(_))) {
            self.entities[id].stop_picking_lock();
        }
        let Some(action) = action else { return };
        let entity = Entity::Character(id);
        match action {
            Action::Lockpick(vehicle) => self.pick_lock(id, vehicle),
            _ if !is_pressed => {}
            Action::Take(source) | Action::Swap(source) => {
                self.take(source, entity, true, hooks);
            }
            Action::Open(index) => self.set_open(index, true, Some(entity)),
            Action::Close(index) => self.set_open(index, false, Some(entity)),
            Action::Rattle(index) => {
                self.emit(Event::FoundLocked {
                    element_id: self.descriptor(index).id.clone(),
                    character: id,
                    player,
                });
            }
            Action::Enter(vehicle, seat) => self.begin_boarding(id, vehicle, seat, hooks),
            Action::Carjack(vehicle) => self.begin_boarding(id, vehicle, 0, hooks),
            Action::StepOut | Action::BailOut => self.get_out(id, hooks),
        }
    }
}

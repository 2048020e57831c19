//! Everything that the world can be extended with. The built-in parts are registered in the same
//! way as a host's.

use std::any::Any;
use std::sync::Arc;

use modloom_content::{AnyValue, CustomEffect, Definition, Problem, unknown};
use rustc_hash::FxHashMap;

use crate::command::Checked;
use crate::entities::ErasedComponent;
use crate::kinds::ErasedBehavior;
use crate::{
    Behavior, CommandError, Component, CustomCommand, EffectType, Entity, EventKind, EventType,
    HostEvent, KeyAction, Sim, Stage, System, bodies, characters, checkpoints, combat, elements,
    kinds, triggers, vehicles,
};

/// The components, systems, element kinds, effects, definitions, events and commands of a game.
///
/// The default has the built-in ones. Registering a component or a name twice is a mistake in the
/// program, and panics. Lua functions are the exception, since a later one replaces an earlier one.
#[derive(Clone)]
pub struct Registry {
    content: Arc<modloom_content::Registry>,
    pub(crate) components: Arc<Vec<ErasedComponent>>,
    systems: Vec<(Stage, System)>,
    pub(crate) behaviors: FxHashMap<&'static str, ErasedBehavior>,
    pub(crate) effects: FxHashMap<&'static str, ErasedEffect>,
    pub(crate) commands: FxHashMap<&'static str, fn(&AnyValue, &mut Sim) -> Checked>,
    events: Vec<&'static EventType>,
    pub(crate) key_actions: Vec<KeyAction>,
    /// The names of the kinds, effects, tables, events and commands, in the order of their
    /// registration.
    names: Vec<&'static str>,
    script_apis: Vec<Arc<dyn Any + Send + Sync>>,
}

/// Functions for scripts. The world only keeps them for the layer that runs scripts, and knows
/// nothing of them.
pub trait ScriptApi: Any + Send + Sync {}

/// A registered [`EffectType`], whose Rust type is no longer known.
#[derive(Clone, Copy)]
pub(crate) struct ErasedEffect {
    pub apply: fn(&CustomEffect, &mut Sim, Entity) -> Checked,
    pub is_useful: fn(&CustomEffect, &Sim, Entity) -> bool,
}

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self {
            content: Arc::default(),
            components: Arc::default(),
            systems: Vec::new(),
            behaviors: FxHashMap::default(),
            effects: FxHashMap::default(),
            commands: FxHashMap::default(),
            events: Vec::new(),
            key_actions: Vec::new(),
            names: Vec::new(),
            script_apis: Vec::new(),
        };
        crate::entities::register(&mut registry);
        bodies::register(&mut registry);
        vehicles::register(&mut registry);
        characters::register(&mut registry);
        checkpoints::register(&mut registry);
        combat::register(&mut registry);
        elements::register(&mut registry);
        triggers::register(&mut registry);
        kinds::register(&mut registry);
        for component in Arc::make_mut(&mut registry.components) {
            component.is_built_in = true;
        }
        registry
    }
}

impl Registry {
    /// Lets entities have components of the type `T`. They are then copied, hashed and rolled back
    /// with the world.
    pub fn component<T: Component>(&mut self) -> &mut Self {
        let component = ErasedComponent::of::<T>();
        let is_new = self.components.iter().all(|other| other.id != component.id);
        assert!(
            is_new,
            "the component `{}` is registered twice",
            component.name
        );
        Arc::make_mut(&mut self.components).push(component);
        self
    }

    /// Runs `system` in every tick, after the systems that the stage has so far.
    ///
    /// The systems of [`Stage::Scripts`] run before the scripts' timers and `game:tick`.
    pub fn system(&mut self, stage: Stage, system: System) -> &mut Self {
        self.systems.push((stage, system));
        self
    }

    /// Lets maps have elements of the kind `K`.
    pub fn element_kind<K: Behavior>(&mut self) -> &mut Self {
        Arc::make_mut(&mut self.content).add_kind::<K>();
        self.behaviors.insert(K::NAME, ErasedBehavior::of::<K>());
        self.names.push(K::NAME);
        K::register(self);
        self
    }

    /// Lets pickups, items and `applyEffect` use effects of the type `E`.
    pub fn effect<E: EffectType>(&mut self) -> &mut Self {
        Arc::make_mut(&mut self.content).add_effect::<E>(E::NAME, E::check);
        let functions = ErasedEffect {
            apply: |effect, sim, target| effect.read::<E>()?.apply(sim, target),
            is_useful: |effect, sim, target| {
                effect
                    .read::<E>()
                    .is_ok_and(|effect| effect.is_useful(sim, target))
            },
        };
        self.effects.insert(E::NAME, functions);
        self.names.push(E::NAME);
        self
    }

    /// Lets data files have a table of definitions of the type `T`.
    pub fn definitions<T: Definition>(&mut self) -> &mut Self {
        Arc::make_mut(&mut self.content).add_table::<T>();
        self.names.push(T::KEY);
        self
    }

    /// Lets the world emit events of the type `E`, and scripts listen to them.
    pub fn event<E: HostEvent>(&mut self) -> &mut Self {
        let name = E::TYPE.name;
        let has_prefix = name
            .split_once(':')
            .is_some_and(|(prefix, rest)| !prefix.is_empty() && !rest.is_empty());
        assert!(
            has_prefix && !name.contains('*'),
            "the event `{name}` needs a name such as `garden:watered`"
        );
        assert!(
            self.event_types().all(|other| other.name != name),
            "the event `{name}` is registered twice"
        );
        for key in ["name", "tick", "cancel", "cancelled"] {
            assert!(
                !E::TYPE.keys.contains(&key),
                "`{name}` cannot have a field `{key}`, which events have already"
            );
        }
        self.events.push(E::TYPE);
        self.names.push(name);
        self
    }

    /// Lets [`Command::custom`](crate::Command::custom) carry commands of the type `C`.
    pub fn command<C: CustomCommand>(&mut self) -> &mut Self {
        let apply = |command: &AnyValue, sim: &mut Sim| match command.get::<C>(C::NAME) {
            Some(command) => command.apply(sim),
            None => Err(CommandError::new(format!(
                "the command `{}` is damaged",
                C::NAME
            ))),
        };
        assert!(
            self.commands.insert(C::NAME, apply).is_none(),
            "the command `{}` is registered twice",
            C::NAME
        );
        self.names.push(C::NAME);
        self
    }

    /// Makes a key do something more. Where the action applies, it takes the place of what the key
    /// does otherwise.
    pub fn key_action(&mut self, action: KeyAction) -> &mut Self {
        self.key_actions.push(action);
        self
    }

    /// Gives scripts the functions, fields and methods that `lua_api!` has declared.
    ///
    /// One that has the name of an earlier one replaces that.
    pub fn lua(&mut self, api: impl ScriptApi) -> &mut Self {
        self.script_apis.push(Arc::new(api));
        self
    }

    /// Lists what [`Self::lua`] has been given of the type `T`.
    #[doc(hidden)]
    pub fn script_apis<T: ScriptApi>(&self) -> impl Iterator<Item = &T> {
        self.script_apis.iter().filter_map(|api| api.downcast_ref())
    }

    /// What content may use.
    pub fn content(&self) -> &Arc<modloom_content::Registry> {
        &self.content
    }

    /// Lists the events that the world can emit, the built-in ones first.
    pub fn event_types(&self) -> impl Iterator<Item = &'static EventType> {
        EventKind::ALL
            .iter()
            .map(|kind| kind.describe())
            .chain(self.events.iter().copied())
    }

    /// The events that have been added with [`Self::event`].
    pub fn host_events(&self) -> &[&'static EventType] {
        &self.events
    }

    /// Finds one of those events by its name.
    pub(crate) fn host_event(&self, name: &str) -> Result<&'static EventType, Problem> {
        if let Some(event_type) = self.events.iter().find(|event| event.name == name) {
            return Ok(event_type);
        }
        let problem = unknown("event", name, self.events.iter().map(|event| event.name));
        Err(problem.with_help("register it with `Registry::event`"))
    }

    /// The names of the element kinds, effects, tables, events and commands. A recording notes
    /// them.
    pub fn names(&self) -> &[&'static str] {
        &self.names
    }

    pub(crate) fn systems_of(&self, stage: Stage) -> impl Iterator<Item = &System> {
        self.systems
            .iter()
            .filter(move |(own, _)| *own == stage)
            .map(|(_, system)| system)
    }
}

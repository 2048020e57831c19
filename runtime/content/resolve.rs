//! Turning the catalog's merged JSON into typed definitions, with every reference between them
//! checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::definitions::{
    Ammo, Body, ErasedTable, Icon, ItemDefinition, Powerup, RacePickupType, Weapon,
};
use crate::{
    AnyValue, Catalog, Defaults, DefinitionKind, Definitions, Diagnostics, Effect, Files, Gametype,
    Locate, Meshes, Name, Problem, Registry, RespawnMode, Source, Step, VehicleDefinition, json,
};

/// The most effects that one pickup has.
const MOST_EFFECTS: usize = 32;

impl Catalog {
    /// Types and validates every definition. `files_of` gives the files of a mod by its name.
    ///
    /// A definition with a fault is reported, and the default of its table stands in for it. So
    /// what refers to it is not reported as well.
    pub fn resolve<'a>(
        &'a self,
        registry: &'a Registry,
        files_of: &'a dyn Fn(&Name) -> &'a Files,
        meshes: &'a Meshes,
        diagnostics: &mut Diagnostics,
    ) -> Definitions {
        let resolver = Resolver {
            catalog: self,
            registry,
            files_of,
            meshes,
            done: Definitions::default(),
        };
        resolver.resolve_all(diagnostics)
    }
}

struct Resolver<'a> {
    catalog: &'a Catalog,
    registry: &'a Registry,
    files_of: &'a dyn Fn(&Name) -> &'a Files,
    meshes: &'a Meshes,
    /// The tables that have been resolved so far.
    done: Definitions,
}

impl Resolver<'_> {
    fn resolve_all(mut self, diagnostics: &mut Diagnostics) -> Definitions {
        // The host's checks may look at any definition, so they run last. A definition that could
        // not be read is not checked.
        let mut to_check = Vec::new();
        for table in &self.registry.tables {
            let mut definitions = BTreeMap::new();
            for id in self.catalog.ids(table.kind) {
                let definition = self.read_custom(table, id, diagnostics);
                if definition.is_some() {
                    to_check.push((table, id));
                }
                definitions.insert(id.clone(), definition.unwrap_or_else(table.default));
            }
            self.done.custom.insert(table.kind.key.into(), definitions);
        }

        // Each built-in table comes after those that it refers to.
        self.done.defaults =
            self.table(DefinitionKind::DEFAULTS, diagnostics, Self::finish_defaults);
        self.done.icons = self.table(
            DefinitionKind::ICONS,
            diagnostics,
            |_, _, icon: &mut Icon| icon.check(),
        );
        self.done.ammo = self.table(
            DefinitionKind::AMMO,
            diagnostics,
            |_, _, ammo: &mut Ammo| ammo.check_numbers(),
        );
        self.done.powerups = self.table(
            DefinitionKind::POWERUPS,
            diagnostics,
            |_, _, powerup: &mut Powerup| powerup.check_numbers(),
        );
        self.done.weapons = self.table(DefinitionKind::WEAPONS, diagnostics, Self::finish_weapon);
        self.done.vehicles =
            self.table(DefinitionKind::VEHICLES, diagnostics, Self::finish_vehicle);
        self.done.bodies = self.table(DefinitionKind::BODIES, diagnostics, Self::finish_body);
        self.done.race_pickup_types = self.table(
            DefinitionKind::RACE_PICKUP_TYPES,
            diagnostics,
            Self::finish_race_pickup_type,
        );
        self.done.items = self.table(DefinitionKind::ITEMS, diagnostics, Self::finish_item);
        self.done.gametypes = self.table(
            DefinitionKind::GAMETYPES,
            diagnostics,
            Self::finish_gametype,
        );

        for (table, id) in to_check {
            if let Err(problem) = (table.check)(id, &self.done) {
                self.report(table.kind, id, problem, diagnostics);
            }
        }
        for (id, pickup) in &self.done.race_pickup_types {
            self.check_custom_effects(
                DefinitionKind::RACE_PICKUP_TYPES,
                id,
                &pickup.effects,
                diagnostics,
            );
        }
        for (id, item) in &self.done.items {
            self.check_custom_effects(DefinitionKind::ITEMS, id, &item.effects, diagnostics);
        }
        self.done
    }

    /// Reads every definition of a built-in table. `finish` checks one, and fills in what follows
    /// from its keys.
    fn table<T: DeserializeOwned + Default>(
        &self,
        kind: DefinitionKind,
        diagnostics: &mut Diagnostics,
        finish: fn(&Self, &str, &mut T) -> Result<(), Problem>,
    ) -> BTreeMap<Name, Arc<T>> {
        let read = |id: &str| -> Result<T, Problem> {
            let mut definition = json::read(&self.catalog.merged(kind, id)?)?;
            finish(self, id, &mut definition)?;
            Ok(definition)
        };
        let mut table = BTreeMap::new();
        for id in self.catalog.ids(kind) {
            let definition = read(id).unwrap_or_else(|problem| {
                self.report(kind, id, problem, diagnostics);
                T::default()
            });
            table.insert(id.clone(), Arc::new(definition));
        }
        table
    }

    /// Reads one definition of a table of the host's, or else reports why it cannot.
    fn read_custom(
        &self,
        table: &ErasedTable,
        id: &str,
        diagnostics: &mut Diagnostics,
    ) -> Option<AnyValue> {
        let merged = self.catalog.merged(table.kind, id);
        match merged.and_then(|value| table.read(&value)) {
            Ok(definition) => Some(definition),
            Err(problem) => {
                self.report(table.kind, id, problem, diagnostics);
                None
            }
        }
    }

    fn check_custom_effects(
        &self,
        kind: DefinitionKind,
        id: &str,
        effects: &[Effect],
        diagnostics: &mut Diagnostics,
    ) {
        for (index, effect) in effects.iter().enumerate() {
            if let Err(problem) = effect.check_custom(&self.done, self.registry) {
                self.report(kind, id, problem.at(index).at("effects"), diagnostics);
            }
        }
    }

    /// Reports a problem in the file that last set the faulty value, or else the nearest value
    /// around it.
    fn report(
        &self,
        kind: DefinitionKind,
        id: &str,
        problem: Problem,
        diagnostics: &mut Diagnostics,
    ) {
        let mut paths = (0..=problem.path.len())
            .rev()
            .map(|length| &problem.path[..length]);
        let origin = paths.find_map(|path| self.catalog.origin(kind, id, path));
        diagnostics.report(
            origin.expect("every definition has the empty path"),
            problem,
        );
    }

    /// Returns the file that last set a key of a definition.
    fn setter(&self, kind: DefinitionKind, id: &str, path: &[Step]) -> &Source {
        self.catalog
            .origin(kind, id, path)
            .expect("the key is set")
            .source()
    }

    /// Loads a definition's `visual.mesh`, and returns its name as `mod/path`.
    fn mesh_asset(
        &self,
        kind: DefinitionKind,
        id: &str,
        path: Option<&str>,
    ) -> Result<Option<Name>, Problem> {
        let Some(path) = path else { return Ok(None) };
        let source = self.setter(kind, id, &["visual".into(), "mesh".into()]);
        let mesh = self
            .meshes
            .load((self.files_of)(&source.package), &source.path, path)
            .at("mesh")
            .at("visual")?;
        Ok(Some(mesh.asset.clone()))
    }

    fn finish_defaults(&self, id: &str, defaults: &mut Defaults) -> Result<(), Problem> {
        defaults
            .item_spawn_rules
            .respawn_mode
            .get_or_insert(RespawnMode::Timed);
        defaults.item_spawn_rules.exclude.get_or_insert_default();
        defaults.check(id)
    }

    fn finish_weapon(&self, _id: &str, weapon: &mut Weapon) -> Result<(), Problem> {
        weapon.check_numbers()?;
        if let Some(ammo) = &weapon.ammo {
            self.done.ammo_type(ammo).at("ammo")?;
        }
        Ok(())
    }

    fn finish_vehicle(&self, id: &str, vehicle: &mut VehicleDefinition) -> Result<(), Problem> {
        vehicle.check()?;
        vehicle.mesh_asset =
            self.mesh_asset(DefinitionKind::VEHICLES, id, vehicle.visual.mesh.as_deref())?;
        Ok(())
    }

    fn finish_body(&self, id: &str, body: &mut Body) -> Result<(), Problem> {
        body.check()?;
        if body.weapon.is_none() {
            body.weapon = self.done.game_defaults().weapon.clone();
        }
        if let Some(weapon) = &body.weapon {
            self.done.weapon(weapon).at("weapon")?;
        }
        body.mesh_asset =
            self.mesh_asset(DefinitionKind::BODIES, id, body.visual.mesh.as_deref())?;
        Ok(())
    }

    fn finish_race_pickup_type(
        &self,
        id: &str,
        pickup: &mut RacePickupType,
    ) -> Result<(), Problem> {
        self.resolve_effects(&mut pickup.effects).at("effects")?;
        pickup.visual.check(&self.done).at("visual")?;
        pickup.mesh_asset = self.mesh_asset(
            DefinitionKind::RACE_PICKUP_TYPES,
            id,
            pickup.visual.mesh.as_deref(),
        )?;
        Ok(())
    }

    fn finish_item(&self, id: &str, item: &mut ItemDefinition) -> Result<(), Problem> {
        self.resolve_effects(&mut item.effects).at("effects")?;
        item.visual.check(&self.done).at("visual")?;
        if let Some(index) = item.effects.iter().position(Effect::needs_vehicle) {
            let problem =
                Problem::new("an item is taken on foot, and this effect is for a vehicle");
            return Err(problem.at("type").at(index).at("effects"));
        }
        item.mesh_asset =
            self.mesh_asset(DefinitionKind::ITEMS, id, item.visual.mesh.as_deref())?;
        Ok(())
    }

    fn resolve_effects(&self, effects: &mut [Effect]) -> Result<(), Problem> {
        if effects.len() > MOST_EFFECTS {
            return Err(Problem::new(format!(
                "a pickup has more than the limit of {MOST_EFFECTS} effects"
            )));
        }
        for (index, effect) in effects.iter_mut().enumerate() {
            effect.resolve_keys(&self.done, self.registry).at(index)?;
        }
        Ok(())
    }

    fn finish_gametype(&self, id: &str, gametype: &mut Gametype) -> Result<(), Problem> {
        if gametype.body.is_none() {
            gametype.body = self.done.game_defaults().body.clone();
        }
        gametype.check(&self.done)?;
        if let Some(script) = &gametype.script {
            let package = &self
                .setter(DefinitionKind::GAMETYPES, id, &["script".into()])
                .package;
            let path = (self.files_of)(package).resolve("", script).at("script")?;
            if !path.ends_with(".lua") {
                return Err(Problem::new("a gametype's script is a `.lua` file").at("script"));
            }
            gametype.script_file = Some((package.clone(), path));
        }
        Ok(())
    }
}

//! Turning the catalog's merged JSON into typed definitions, with every reference between them checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::definitions::{Ammo, Body, ItemDefinition, Powerup, RacePickupType, Weapon};
use super::render::Visual;
use super::{
    Catalog, DefinitionKind, Definitions, Diagnostics, Effect, Files, Gametype, Meshes, Name, Problem, Step,
    VehicleDefinition, json,
};

/// The most effects that one pickup has.
const EFFECTS: usize = 32;

impl Catalog {
    /// Types and validates every definition. One with a fault is reported and stands in as the default of its kind,
    /// so that what refers to it is not reported as well.
    pub fn resolve<'a>(
        &self,
        files_of: impl Fn(&Name) -> &'a Files,
        meshes: &Meshes,
        diagnostics: &mut Diagnostics,
    ) -> Definitions {
        use DefinitionKind as Kind;
        let setter = |kind, id: &str, path: &[Step]| self.origin(kind, id, path).expect("the key is set").source();
        let mesh_asset = |kind, id: &str, path: &Option<String>| {
            let Some(path) = path else { return Ok(None) };
            let source = setter(kind, id, &["visual".into(), "mesh".into()]);
            let mesh = meshes.load(files_of(&source.package), &source.path, path);
            mesh.map(|mesh| Some(mesh.asset.clone())).map_err(|problem| problem.at("mesh").at("visual"))
        };

        // Each table comes after those that it refers to.
        let mut all = Definitions {
            ammo: self.table(Kind::Ammo, diagnostics, |_, ammo: &mut Ammo| ammo.check_numbers()),
            powerups: self.table(Kind::Powerups, diagnostics, |_, powerup: &mut Powerup| powerup.check_numbers()),
            ..Definitions::default()
        };
        all.weapons = self.table(Kind::Weapons, diagnostics, |_, weapon: &mut Weapon| {
            weapon.check_numbers()?;
            weapon.ammo.iter().try_for_each(|ammo| all.require(Kind::Ammo, ammo).map_err(|problem| problem.at("ammo")))
        });
        all.vehicles = self.table(Kind::Vehicles, diagnostics, |id, vehicle: &mut VehicleDefinition| {
            vehicle.check()?;
            mesh_asset(Kind::Vehicles, id, &vehicle.visual.mesh).map(|asset| vehicle.mesh_asset = asset)
        });
        all.bodies = self.table(Kind::Bodies, diagnostics, |id, body: &mut Body| {
            body.check()?;
            all.weapon(&body.weapon).map_err(|problem| problem.at("weapon"))?;
            mesh_asset(Kind::Bodies, id, &body.visual.mesh).map(|asset| body.mesh_asset = asset)
        });
        all.race_pickup_types = self.table(Kind::RacePickupTypes, diagnostics, |id, pickup: &mut RacePickupType| {
            check_pickup(&pickup.effects, &pickup.visual, &all)?;
            mesh_asset(Kind::RacePickupTypes, id, &pickup.visual.mesh).map(|asset| pickup.mesh_asset = asset)
        });
        all.items = self.table(Kind::Items, diagnostics, |id, item: &mut ItemDefinition| {
            check_pickup(&item.effects, &item.visual, &all)?;
            if let Some(index) = item.effects.iter().position(Effect::needs_vehicle) {
                let problem = Problem::new("an item is taken on foot, and this effect is for a vehicle");
                return Err(problem.at("type").at(index).at("effects"));
            }
            mesh_asset(Kind::Items, id, &item.visual.mesh).map(|asset| item.mesh_asset = asset)
        });
        all.gametypes = self.table(Kind::Gametypes, diagnostics, |id, gametype: &mut Gametype| {
            gametype.check(&all)?;
            if let Some(script) = &gametype.script {
                let package = &setter(Kind::Gametypes, id, &["script".into()]).package;
                let path = files_of(package).resolve("", script).map_err(|problem| problem.at("script"))?;
                if !path.ends_with(".lua") {
                    return Err(Problem::new("a gametype's script is a `.lua` file").at("script"));
                }
                gametype.script_file = Some((package.clone(), path));
            }
            Ok(())
        });
        all
    }

    fn table<T: DeserializeOwned + Default>(
        &self,
        kind: DefinitionKind,
        diagnostics: &mut Diagnostics,
        finish: impl Fn(&str, &mut T) -> Result<(), Problem>,
    ) -> BTreeMap<Name, Arc<T>> {
        let mut table = BTreeMap::new();
        for id in self.ids(kind) {
            let typed = self.merged(kind, id).and_then(|value| json::read::<T>(&value));
            let finished = typed.and_then(|mut definition| finish(id, &mut definition).map(|()| definition));
            let definition = finished.unwrap_or_else(|problem| {
                let setter = (0..=problem.path.len()).rev().find_map(|end| self.origin(kind, id, &problem.path[..end]));
                diagnostics.report(setter.expect("every definition has the empty path"), problem);
                T::default()
            });
            table.insert(id.clone(), Arc::new(definition));
        }
        table
    }
}

fn check_pickup(effects: &[Effect], visual: &Visual, definitions: &Definitions) -> Result<(), Problem> {
    if effects.len() > EFFECTS {
        return Err(Problem::new(format!("a pickup has more than the limit of {EFFECTS} effects")).at("effects"));
    }
    for (index, effect) in effects.iter().enumerate() {
        effect.check(definitions).map_err(|problem| problem.at(index).at("effects"))?;
    }
    visual.check().map_err(|problem| problem.at("visual"))
}

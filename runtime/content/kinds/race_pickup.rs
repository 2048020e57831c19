//! The kind `race_pickup`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::effect::check_amount;
use crate::{
    Draft, Effect, EffectParameters, Kind, Locate, Name, Problem, Respawn, Scope, Shape, Touchers,
    Vector, VisualType, json,
};

/// Grants effects to a vehicle that drives through it. Its default scale is 3.
#[serde_with::skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RacePickupKeys {
    /// The pickup's type: `nitro`, `repair`, `vehicle_change`, or one that a mod defines.
    pub pickup_type: Option<Name>,
    /// Overrides the parameters of the type's effects.
    effect: Option<EffectParameters>,
    /// When a taken pickup returns: seconds, "round" or "never". With 0 it stays. The default is
    /// its type's.
    respawn: Option<Respawn>,
    /// For whom a taken pickup is gone. The default is `shared`.
    scope: Option<Scope>,
    /// The form of the trigger. The default is a box.
    shape: Option<Shape>,
}

/// A pickup for vehicles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RacePickup {
    /// The id of the pickup's type.
    pub pickup_type: Name,
    /// The parameters that all of `effects` agree on.
    pub effect: EffectParameters,
    /// The type's effects, with this pickup's parameters.
    pub effects: Vec<Effect>,
    /// When the pickup returns after it has been taken.
    pub respawn: Respawn,
    /// For whom the pickup is gone after it has been taken.
    pub scope: Option<Scope>,
    /// Whether `respawn` is the pickup's own, and so appears in the baked JSON.
    has_own_respawn: bool,
    shape: Option<Shape>,
}

impl Kind for RacePickup {
    type Keys = RacePickupKeys;

    const NAME: &'static str = "race_pickup";
    const ARRAY: &'static str = "racePickups";
    const ID_KEY: &'static str = "pickupId";
    const TYPE_KEY: Option<&'static str> = Some("pickupType");

    fn default_scale(_: &RacePickupKeys) -> Vector {
        Vector::splat(3.0)
    }

    fn bake(keys: &RacePickupKeys, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        draft.set_trigger(keys.shape.unwrap_or_default(), Touchers::Vehicles)?;
        let Some(pickup_type) = &keys.pickup_type else {
            return Err(Problem::new("a race pickup needs a `pickupType`")
                .with_help("for example \"nitro\""));
        };
        let (pickup_type, definition) = draft
            .definitions
            .race_pickup_type(pickup_type)
            .at("pickupType")?;
        let authored = keys.effect.clone().unwrap_or_default();
        check_amount(authored.amount.unwrap_or_default()).at("effect")?;
        let effects: Vec<Effect> = definition
            .effects
            .iter()
            .map(|effect| effect.with(&authored))
            .collect();
        if authored.amount.is_some() {
            draft
                .check_custom_effects(&effects)
                .at("amount")
                .at("effect")?;
        }
        check_vehicle_change(pickup_type, &effects, &authored).at("effect")?;
        draft
            .definitions
            .optional_vehicle(authored.vehicle_id.as_ref())
            .at("effect")?;

        draft.is_pickup = true;
        draft.look.visual_type = VisualType::Corona;
        draft.look.emission = 1.0;
        draft.look.inherited = Some(&definition.visual);
        draft.look.mesh = definition.mesh_asset.clone();
        Ok(Self {
            pickup_type: pickup_type.clone(),
            effect: EffectParameters {
                amount: authored
                    .amount
                    .or_else(|| common_value(effects.iter().filter_map(Effect::amount))),
                vehicle_id: common_value(effects.iter().filter_map(Effect::vehicle)).cloned(),
            },
            effects,
            respawn: keys.respawn.unwrap_or(definition.respawn),
            scope: keys.scope,
            has_own_respawn: keys.respawn.is_some(),
            shape: keys.shape,
        })
    }

    fn to_json(&self) -> Value {
        json::to_value(RacePickupKeys {
            pickup_type: Some(self.pickup_type.clone()),
            effect: Some(self.effect.clone()),
            respawn: self.has_own_respawn.then_some(self.respawn),
            scope: self.scope,
            shape: self.shape,
        })
    }
}

/// Checks that a pickup names a vehicle if its type needs one, and only if its type changes
/// vehicles.
fn check_vehicle_change(
    pickup_type: &str,
    effects: &[Effect],
    authored: &EffectParameters,
) -> Result<(), Problem> {
    let changes_vehicle = effects
        .iter()
        .any(|effect| matches!(effect, Effect::VehicleChange { .. }));
    if authored.vehicle_id.is_some() && !changes_vehicle {
        let message =
            format!("a `{pickup_type}` pickup changes no vehicle, so it takes no `vehicleId`");
        return Err(Problem::new(message)
            .with_help("remove it, or set it to null")
            .at("vehicleId"));
    }
    if effects.contains(&Effect::VehicleChange { vehicle_id: None }) {
        let message = format!("a `{pickup_type}` pickup needs a vehicle to change to");
        return Err(Problem::new(message).with_help("add \"effect\": {\"vehicleId\": \"sports\"}"));
    }
    Ok(())
}

/// Returns the first of `values`, if all the others are equal to it.
fn common_value<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|other| other == first).then_some(first)
}

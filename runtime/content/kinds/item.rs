//! The kind `item`.

use std::ops::RangeInclusive;

use rapier3d::glamx::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Definitions, Draft, Effect, EffectParameters, Kind, Locate, Name, Problem, Shape, Take,
    Touchers, VisualType, field_within, json, limits, list,
};

/// The radius of the cylinder within which an item is taken from `near`, in metres.
pub const NEAR_RADIUS: f32 = 3.0;
/// How far above such an item the taker's feet may be, in metres.
pub const NEAR_HEIGHTS: RangeInclusive<f32> = -0.75..=2.75;

/// Grants effects to a character. Its position is its foot.
#[serde_with::skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ItemKeys {
    /// The id or an alias of the item's definition.
    classname: Option<Name>,
    /// Whether the item stays in the air, and does not fall to the floor.
    pub(crate) suspended: bool,
    /// Replaces the `amount` of the item's effects.
    count: Option<f64>,
    /// Of the items that share a team, one is present at a time.
    team: Option<Name>,
    /// The gametypes, by id or tag, to which the item is limited.
    #[serde(deserialize_with = "list", skip_serializing_if = "Vec::is_empty")]
    gametypes: Vec<Name>,
    /// The gametypes, by id or tag, that leave the item out.
    #[serde(deserialize_with = "list", skip_serializing_if = "Vec::is_empty")]
    not_gametypes: Vec<Name>,
}

/// A pickup for characters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    /// The id of the item's definition, and never an alias.
    pub classname: Name,
    /// The key of the item's timer in the spawn rules.
    pub category: Option<Name>,
    /// The definition's effects, with this item's `count`.
    pub effects: Vec<Effect>,
    /// How a character takes the item.
    pub take: Take,
    /// The authored `count`.
    pub count: Option<f64>,
    /// Of the items that share a team, one is present at a time.
    pub team: Option<Name>,
    /// The gametypes to which the item is limited.
    pub gametypes: Vec<Name>,
    /// The gametypes that leave the item out.
    pub not_gametypes: Vec<Name>,
}

impl Item {
    /// Creates an item that every gametype has.
    pub fn new(classname: Name, effects: Vec<Effect>, take: Take) -> Self {
        Self {
            classname,
            category: None,
            effects,
            take,
            count: None,
            team: None,
            gametypes: Vec::new(),
            not_gametypes: Vec::new(),
        }
    }

    /// Creates the item that a classname or an alias means.
    pub(super) fn from_definition(
        definitions: &Definitions,
        classname: &str,
        count: Option<f64>,
    ) -> Result<Self, Problem> {
        let (classname, definition) = match definitions.classname(classname) {
            Some(found) => found,
            None => definitions.item(classname)?,
        };
        let parameters = EffectParameters {
            amount: count,
            vehicle_id: None,
        };
        let effects = definition
            .effects
            .iter()
            .map(|effect| effect.with(&parameters))
            .collect();
        let mut item = Self::new(classname.clone(), effects, Take::Touch);
        item.category = definition.category.clone();
        item.count = count;
        if let Some(take) = definition.take {
            item.take = take;
        } else if item.weapon().is_some() {
            item.take = Take::Near;
        }
        Ok(item)
    }

    /// Returns the id of the weapon that the item gives.
    pub fn weapon(&self) -> Option<&Name> {
        self.effects.iter().find_map(Effect::weapon)
    }
}

impl Kind for Item {
    type Keys = ItemKeys;

    const NAME: &'static str = "item";
    const ARRAY: &'static str = "items";
    const ID_KEY: &'static str = "itemId";
    const TYPE_KEY: Option<&'static str> = Some("classname");
    const HAS_SIZE: bool = false;

    fn bake(keys: &ItemKeys, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        field_within("count", keys.count.unwrap_or_default(), 0.0..=limits::COUNT)?;
        let Some(classname) = &keys.classname else {
            return Err(
                Problem::new("an item needs a `classname`").with_help("for example \"item_quad\"")
            );
        };
        let mut item =
            Self::from_definition(draft.definitions, classname, keys.count).at("classname")?;
        if keys.count.is_some() {
            draft.check_custom_effects(&item.effects).at("count")?;
        }
        item.team = keys.team.clone();
        item.gametypes = keys.gametypes.clone();
        item.not_gametypes = keys.not_gametypes.clone();

        let trigger = draft.set_trigger(Shape::Box, Touchers::Characters)?;
        if item.take == Take::Near {
            // This is a little more than the cylinder, which is tested exactly for each character
            // that touches it.
            let (low, high) = NEAR_HEIGHTS.into_inner();
            trigger.shape = Shape::Cylinder;
            trigger.centre = Vec3::Y * low.midpoint(high);
            trigger.half_extents = Vec3::new(NEAR_RADIUS, (high - low) / 2.0 + 0.05, NEAR_RADIUS);
        } else {
            trigger.centre = Vec3::Y * trigger.half_extents.y;
        }

        let (_, definition) = draft.definitions.item(&item.classname)?;
        draft.is_pickup = true;
        draft.look.visual_type = VisualType::Gem;
        draft.look.emission = 0.5;
        draft.look.inherited = Some(&definition.visual);
        draft.look.mesh = definition.mesh_asset.clone();
        Ok(item)
    }

    fn to_json(&self) -> Value {
        let mut object = json::to_object(ItemKeys {
            classname: Some(self.classname.clone()),
            suspended: false,
            count: self.count,
            team: self.team.clone(),
            gametypes: self.gametypes.clone(),
            not_gametypes: self.not_gametypes.clone(),
        });
        // The baked position already says where the item has come to rest.
        object.shift_remove("suspended");
        Value::Object(object)
    }
}

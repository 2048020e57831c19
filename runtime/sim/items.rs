//! What is particular to items: who can take one, and the spawn rules by which they come and go.

use std::collections::BTreeMap;
use std::sync::Arc;

use modloom_content::kinds::{Item, NEAR_HEIGHTS, NEAR_RADIUS};
use modloom_content::{Effect, Name, RespawnMode, SpawnRules, Take};
use rapier3d::glamx::Vec3;

use crate::cooldowns::{Absence, Cooldowns, Return};
use crate::physics::SIGHT;
use crate::pickups::Source;
use crate::{Character, CharacterId, CharacterState, ElementIndex, Rules, Sim};

/// How far above an item's position a character must be able to see it, in metres.
pub(crate) const ITEM_MIDDLE: f32 = 0.25;

/// Returns the seconds that a table of the spawn rules gives an item.
fn seconds_for(item: &Item, table: &BTreeMap<Name, f64>) -> Option<f64> {
    table
        .get(&item.classname)
        .or_else(|| table.get(item.category.as_ref()?))
        .copied()
}

/// Who can take an item.
impl Sim {
    /// Whether a character would be granted an item now. It gets here by a touch, or else has
    /// `pressed` the action key.
    pub(crate) fn may_take(
        &self,
        id: CharacterId,
        source: Source,
        item: &Item,
        pressed: bool,
    ) -> bool {
        let Some(character) = self.character(id) else {
            return false;
        };
        self.is_eligible(character, item, pressed)
            && (item.take != Take::Near || self.is_near(&character, source))
    }

    /// Whether a character would be granted an item of the map if it went there.
    pub fn is_worth_walking_over(&self, character: Character<'_>, index: ElementIndex) -> bool {
        let item = self.item_at(Source::Element(index), character.player);
        item.is_some_and(|item| self.is_eligible(character, item, false))
    }

    fn is_eligible(&self, character: Character<'_>, item: &Item, pressed: bool) -> bool {
        self.round.is_live
            && character.is_up()
            && (pressed || !self.needs_key(character, item))
            && (item.effects.is_empty()
                || item
                    .effects
                    .iter()
                    .any(|effect| self.is_useful(effect, character)))
    }

    /// Whether a character takes an item only by the action key, and not by walking over it.
    pub(crate) fn needs_key(&self, character: Character<'_>, item: &Item) -> bool {
        item.take == Take::Use
            || character.player.is_none()
            || character.must_swap_for(item)
            || self.is_empty_gun(character, item)
    }

    /// Whether an item gives a character a new gun that it could not fire.
    fn is_empty_gun(&self, character: Character<'_>, item: &Item) -> bool {
        let Some(weapon) = item.weapon() else {
            return false;
        };
        if character.inventory.slot_of(weapon).is_some() {
            return false;
        }
        let Some(definition) = self.rules.definitions.weapons.get(weapon) else {
            return false;
        };
        let Some(ammo) = &definition.ammo else {
            return false;
        };
        let loads_it = |effect: &Effect| {
            if let Effect::Weapon {
                weapon: given,
                amount,
            } = effect
            {
                given == weapon && amount.unwrap_or(definition.pickup_ammo) >= 1.0
            } else {
                matches!(effect, Effect::Ammo { ammo: given, amount } if given == ammo && *amount >= 1.0)
            }
        };
        character.inventory.ammo(ammo) == 0 && !item.effects.iter().any(loads_it)
    }

    /// Whether a character is close enough to an item that is taken from `near`, and sees it.
    fn is_near(&self, character: &CharacterState, source: Source) -> bool {
        let Some(position) = self.source_position(source) else {
            return false;
        };
        let offset = character.motion.feet - position;
        let sees = |from: Vec3| {
            self.physics
                .is_open(from, position + Vec3::Y * ITEM_MIDDLE, SIGHT)
        };
        offset.with_y(0.0).length() <= NEAR_RADIUS
            && NEAR_HEIGHTS.contains(&offset.y)
            && (sees(character.eyes()) || sees(character.centre()))
    }
}

/// The spawn rules.
impl Sim {
    /// The spawn rules, with all their layers merged.
    pub fn spawn_rules(&self) -> &SpawnRules {
        &self.pickups.spawn_rules
    }

    /// Returns the spawn rules as they would be under these rules.
    #[doc(hidden)]
    pub fn spawn_rules_over(&self, rules: &Rules) -> SpawnRules {
        rules
            .spawn_rules
            .clone()
            .under(&self.pickups.spawn_patch)
            .under(&rules.operator_spawn_rules)
    }

    /// Lays a handler's rules over those that handlers have set before.
    pub(crate) fn patch_spawn_rules(&mut self, patch: &SpawnRules) {
        self.pickups.spawn_patch =
            Arc::new(SpawnRules::clone(&self.pickups.spawn_patch).under(patch));
        self.merge_spawn_rules();
    }

    /// Merges the layers of the spawn rules again, and applies the result.
    pub(crate) fn merge_spawn_rules(&mut self) {
        self.pickups.spawn_rules = Arc::new(self.spawn_rules_over(&self.rules));
        self.withhold_items();
    }

    /// Returns when an item that is taken now comes back. With a timer of 0 it stays.
    pub(crate) fn item_return(&self, item: &Item) -> Option<Return> {
        let rules = self.spawn_rules();
        match (
            rules.respawn_mode.unwrap_or_default(),
            seconds_for(item, &rules.respawn),
        ) {
            (RespawnMode::Timed, Some(seconds)) => self.return_after(seconds),
            (RespawnMode::Timed | RespawnMode::Round, _) => Some(self.return_in_rounds(1)),
            (RespawnMode::Alternating, _) => Some(self.return_in_rounds(2)),
        }
    }

    /// Lists the items of the map, and counts the work of testing each against the spawn rules.
    fn items(&self) -> impl Iterator<Item = (ElementIndex, &Item)> {
        let exclusions = self.spawn_rules().exclude.as_ref().map_or(0, Vec::len);
        self.work()
            .add(self.elements.items().len() * (10 + exclusions / 2));
        self.elements
            .items()
            .iter()
            .filter_map(|&index| Some((index, self.descriptor(index).get()?)))
    }

    /// Whether the spawn rules or the gametype leave an item out of the map.
    fn is_excluded(&self, item: &Item) -> bool {
        let names_item = |key: &Name| *key == item.classname || Some(key) == item.category.as_ref();
        let names_gametype = |names: &[Name]| {
            names
                .iter()
                .any(|name| self.rules.gametype_names.contains(name))
        };
        self.spawn_rules().exclude.iter().flatten().any(names_item)
            || names_gametype(&item.not_gametypes)
            || (!item.gametypes.is_empty() && !names_gametype(&item.gametypes))
    }

    /// Lists the items that take turns, each with the name of its team.
    fn team_members(&self) -> impl Iterator<Item = (ElementIndex, &Name)> {
        self.items().filter_map(|(index, item)| {
            let team = item.team.as_ref()?;
            (self.is_enabled(index) && !self.is_excluded(item)).then_some((index, team))
        })
    }

    /// Draws lots for the member of a team that comes back in place of the one that was taken.
    pub(crate) fn next_turn(&mut self, taken: ElementIndex) -> ElementIndex {
        let Some(team) = self
            .descriptor(taken)
            .get::<Item>()
            .and_then(|item| item.team.clone())
        else {
            return taken;
        };
        let members: Vec<ElementIndex> = self
            .team_members()
            .filter(|(_, own)| **own == team)
            .map(|(index, _)| index)
            .collect();
        let lot = self.random.below(members.len().max(1));
        let next = members.get(lot).copied().unwrap_or(taken);
        self.pickups.turns.insert(team, next);
        self.withhold_items();
        next
    }

    /// Works out which items are absent without having been taken: excluded, not yet due, or
    /// waiting for their turn.
    pub(crate) fn withhold_items(&mut self) {
        // A team keeps the member whose turn it was, if that is still in play. Otherwise its first
        // member takes over.
        let mut turns = BTreeMap::new();
        for (index, team) in self.team_members() {
            if !turns.contains_key(team) || self.pickups.turns.get(team) == Some(&index) {
                turns.insert(team.clone(), index);
            }
        }

        let mut withheld = Cooldowns::default();
        for (element, item) in self.items() {
            let absence = Absence {
                element,
                player: None,
            };
            let waits_for_turn = item
                .team
                .as_ref()
                .is_some_and(|team| turns.get(team) != Some(&element));
            if waits_for_turn || self.is_excluded(item) {
                withheld.start(absence, Return::Never);
            } else if let Some(delay) = seconds_for(item, &self.spawn_rules().first_delay) {
                let due = self.round.began.after(self.rules.ticks(delay));
                if due > self.tick {
                    withheld.start(absence, Return::At(due));
                }
            }
        }
        self.pickups.withheld = withheld;
        self.pickups.turns = turns;
    }
}

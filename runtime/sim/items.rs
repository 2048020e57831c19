//! What is particular to items: who can reach one, and the spawn rules by which they come and go.

use std::collections::BTreeMap;
use std::sync::Arc;

use rapier3d::glamx::Vec3;

use super::cooldowns::{Cooldowns, Return};
use super::physics::SIGHT;
use super::pickups::Source;
use super::{Character, ElementIndex, Rules, Sim};
use modloom_content::{Effect, Item, Name, RespawnMode, SpawnRules, Take};

/// The cylinder around an item that is taken from `near`: its radius, and where the feet are above the item, in metres.
pub const NEAR_RADIUS: f32 = 3.0;
pub const NEAR_HEIGHTS: std::ops::RangeInclusive<f32> = -0.75..=2.75;

/// The seconds that a table of the spawn rules gives an item.
fn seconds(table: &BTreeMap<Name, f64>, item: &Item) -> Option<f64> {
    table.get(&item.classname).or_else(|| table.get(item.category.as_ref()?)).copied()
}

impl Sim {
    /// The spawn rules, with all their layers merged.
    pub fn spawn_rules(&self) -> &SpawnRules {
        &self.spawn_rules
    }

    /// The spawn rules as they would be under these rules.
    pub fn spawn_rules_over(&self, rules: &Rules) -> SpawnRules {
        rules.spawn_rules.clone().under(&self.spawn_patch).under(&rules.operator_spawn_rules)
    }

    /// Whether a character would be granted an item now. It gets here by a touch, or else has `pressed` the action key.
    pub(crate) fn may_take(&self, character: &Character, source: Source, item: &Item, pressed: bool) -> bool {
        self.is_eligible(character, item, pressed) && (item.take != Take::Near || self.is_near(character, source))
    }

    fn is_eligible(&self, character: &Character, item: &Item, pressed: bool) -> bool {
        self.live
            && character.is_up()
            && (pressed || !self.needs_key(character, item))
            && (item.effects.is_empty() || item.effects.iter().any(|effect| self.gives(character, effect)))
    }

    /// Whether a character takes an item only by the action key, and not by walking over it.
    fn needs_key(&self, character: &Character, item: &Item) -> bool {
        item.take == Take::Use
            || character.player.is_none()
            || item.weapon().is_some_and(|weapon| character.inventory.must_swap_for(weapon))
            || self.is_empty_gun(character, item)
    }

    /// Whether an item gives a character a new gun that it could not fire.
    fn is_empty_gun(&self, character: &Character, item: &Item) -> bool {
        let Some(weapon) = item.weapon().filter(|weapon| character.inventory.slot_of(weapon).is_none()) else {
            return false;
        };
        let Some(definition) = self.rules.definitions.weapons.get(weapon) else { return false };
        let Some(ammo) = &definition.ammo else { return false };
        let loads_it = |effect: &Effect| match effect {
            Effect::Weapon { weapon: own, amount } => own == weapon && amount.unwrap_or(definition.pickup_ammo) >= 1.0,
            Effect::Ammo { ammo: own, amount } => own == ammo && *amount >= 1.0,
            _ => false,
        };
        character.inventory.ammo(ammo) == 0 && !item.effects.iter().any(loads_it)
    }

    /// Whether a character would be granted an item of the map if it went there.
    pub fn is_worth_walking_over(&self, character: &Character, index: ElementIndex) -> bool {
        let item = self.lying_at(Source::Element(index), character.player).and_then(|descriptor| descriptor.item());
        item.is_some_and(|item| self.is_eligible(character, item, false))
    }

    /// Whether the action key would take an item, and then whether that would be a swap.
    pub(crate) fn would_take(&self, character: &Character, source: Source, is_in_reach: bool) -> Option<bool> {
        let item = self.lying_at(source, character.player)?.item()?;
        let swaps = item.weapon().is_some_and(|weapon| character.inventory.must_swap_for(weapon));
        let reaches = is_in_reach || item.take == Take::Near;
        (self.needs_key(character, item) && reaches && self.may_take(character, source, item, true)).then_some(swaps)
    }

    fn is_near(&self, character: &Character, source: Source) -> bool {
        self.source_position(source).is_some_and(|position| {
            let offset = character.motion.feet - position;
            let sees = |from: Vec3| self.physics.is_open(from, position + Vec3::Y * 0.25, SIGHT);
            offset.with_y(0.0).length() <= NEAR_RADIUS
                && NEAR_HEIGHTS.contains(&offset.y)
                && (sees(character.eyes()) || sees(character.centre()))
        })
    }

    /// When an item that is taken now comes back. With a timer of 0 it stays.
    pub(crate) fn item_return(&self, item: &Item) -> Option<Return> {
        match (self.spawn_rules.respawn_mode.unwrap_or_default(), seconds(&self.spawn_rules.respawn, item)) {
            (RespawnMode::Timed, Some(seconds)) => self.return_after(seconds),
            (RespawnMode::Timed | RespawnMode::Round, _) => Some(Return::Round(self.round.saturating_add(1))),
            (RespawnMode::Alternating, _) => Some(Return::Round(self.round.saturating_add(2))),
        }
    }

    fn items(&self) -> impl Iterator<Item = (ElementIndex, &Item)> {
        let exclusions = self.spawn_rules.exclude.as_ref().map_or(0, Vec::len);
        self.work().add(self.elements.items().len() * (10 + exclusions / 2));
        self.elements.items().iter().filter_map(|&index| Some((index, self.descriptor(index).item()?)))
    }

    fn is_excluded(&self, item: &Item) -> bool {
        let is_named = |key: &Name| *key == item.classname || Some(key) == item.category.as_ref();
        let is_played = |names: &[Name]| names.iter().any(|name| self.rules.gametype_names.contains(name));
        self.spawn_rules.exclude.iter().flatten().any(is_named)
            || is_played(&item.not_gametypes)
            || !(item.gametypes.is_empty() || is_played(&item.gametypes))
    }

    /// The items that take turns under a team's name.
    fn members(&self, team: &Name) -> Vec<ElementIndex> {
        let members = self.items().filter(|(_, item)| item.team.as_ref() == Some(team) && !self.is_excluded(item));
        members.map(|(index, _)| index).filter(|&index| self.elements.is_enabled(index)).collect()
    }

    /// Draws lots for the member of a team that comes back in place of the one that was taken.
    pub(crate) fn next_turn(&mut self, taken: ElementIndex) -> ElementIndex {
        let Some(team) = self.descriptor(taken).item().and_then(|item| item.team.clone()) else { return taken };
        let members = self.members(&team);
        let next = members.get(self.draw(members.len().max(1))).copied().unwrap_or(taken);
        self.turns.insert(team, next);
        self.withhold_items();
        next
    }

    /// Merges the layers of the spawn rules again, and follows them.
    pub(crate) fn follow_spawn_rules(&mut self) {
        self.spawn_rules = Arc::new(self.spawn_rules_over(&self.rules));
        self.withhold_items();
    }

    /// Works out which items are absent without having been taken: excluded, not yet due, or waiting for their turn.
    pub(crate) fn withhold_items(&mut self) {
        let (mut withheld, mut turns) = (Cooldowns::default(), BTreeMap::new());
        let in_play =
            || self.items().filter(|(index, item)| self.elements.is_enabled(*index) && !self.is_excluded(item));
        for (index, team) in in_play().filter_map(|(index, item)| Some((index, item.team.as_ref()?))) {
            let turn = turns.entry(team.clone()).or_insert(index);
            *turn = if self.turns.get(team) == Some(&index) { index } else { *turn };
        }
        for (index, item) in self.items() {
            let due =
                seconds(&self.spawn_rules.first_delay, item).map(|it| self.round_began.after(self.rules.ticks(it)));
            if self.is_excluded(item) || item.team.as_ref().is_some_and(|team| turns.get(team) != Some(&index)) {
                withheld.start((index, None), Return::Never);
            } else if let Some(due) = due.filter(|&due| due > self.tick) {
                withheld.start((index, None), Return::At(due));
            }
        }
        (self.withheld, self.turns) = (withheld, turns);
    }
}

//! The entity table of a BSP file: blocks of quoted keys and values.

use rapier3d::glamx::Vec3;

use super::lumps::{UNITS_PER_METRE, from_quake_axes, until_nul};
use crate::limits;

/// One block of the entity table.
pub(super) struct Entity {
    /// The keys and values, in file order. The keys are in lower case.
    pairs: Vec<(String, String)>,
}

impl Entity {
    /// Parses the entity table. It fails unless there is at least one entity.
    pub(super) fn read_all(table: &[u8]) -> Result<Vec<Self>, String> {
        let text = String::from_utf8_lossy(until_nul(table));
        let mut parser = Parser { rest: &text };
        let mut entities = Vec::new();
        while let Some(symbol) = parser.next_symbol() {
            let number = entities.len();
            let error = |cause: String| format!("entity {number} {cause}");
            if symbol != '{' {
                return Err(error(unexpected(symbol)));
            }
            if number >= limits::ELEMENTS {
                return Err(error("is past the limit on elements".into()));
            }
            entities.push(parser.read_entity().map_err(error)?);
        }
        if entities.is_empty() {
            return Err("it has no entities".into());
        }
        Ok(entities)
    }

    /// Returns the value of a key, unless it is blank. If the key is repeated, its last value
    /// counts.
    pub(super) fn text(&self, key: &str) -> Option<&str> {
        let (_, value) = self.pairs.iter().rfind(|(name, _)| name == key)?;
        let value = value.trim();
        if value.is_empty() { None } else { Some(value) }
    }

    /// Returns the entity's classname in lower case.
    pub(super) fn classname(&self) -> String {
        self.text("classname").unwrap_or_default().to_lowercase()
    }

    /// Lists the words of a value in lower case. Commas or spaces separate them.
    pub(super) fn words(&self, key: &str) -> impl Iterator<Item = String> {
        let words = self.text(key).unwrap_or_default().split([',', ' ']);
        words.filter(|word| !word.is_empty()).map(str::to_lowercase)
    }

    fn numbers(&self, key: &str) -> impl Iterator<Item = f32> {
        self.text(key)
            .unwrap_or_default()
            .split_whitespace()
            .map(parse_or_zero)
    }

    /// Returns a number, unless it is missing or zero. The games treat those two cases alike.
    pub(super) fn number(&self, key: &str) -> Option<f32> {
        self.numbers(key).next().filter(|&number| number != 0.0)
    }

    /// Whether a bit of the entity's `spawnflags` is set.
    pub(super) fn has_flag(&self, flag: u32) -> bool {
        let flags = self.number("spawnflags").unwrap_or_default() as u32;
        flags & flag != 0
    }

    /// Returns the entity's position in metres, on our axes.
    pub(super) fn origin(&self) -> Vec3 {
        let mut numbers = self.numbers("origin");
        let x = numbers.next().unwrap_or_default();
        let y = numbers.next().unwrap_or_default();
        let z = numbers.next().unwrap_or_default();
        from_quake_axes(Vec3::new(x, y, z)) / UNITS_PER_METRE
    }

    /// Returns Quake's heading in degrees, which is 0 along +X. The value -1 means up, and -2 means
    /// down.
    pub(super) fn angle(&self) -> f32 {
        if let Some(angle) = self.number("angle") {
            return angle;
        }
        // The key `angles` holds pitch, heading and roll.
        self.numbers("angles").nth(1).unwrap_or_default()
    }

    /// Returns the entity's heading as our yaw, which is 0 along -Z.
    pub(super) fn yaw(&self) -> f32 {
        (self.angle() - 90.0) % 360.0
    }
}

fn parse_or_zero(word: &str) -> f32 {
    match word.parse::<f32>() {
        Ok(number) if number.is_finite() => number,
        _ => 0.0,
    }
}

/// Reads the text of an entity table. Its errors complete a sentence that begins with "entity N".
struct Parser<'a> {
    /// The text that has not been read yet.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// Takes the next character that is neither white space nor part of a `//` comment.
    fn next_symbol(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            let (_, next_lines) = self.rest.split_once('\n').unwrap_or_default();
            self.rest = next_lines.trim_start();
        }
        let symbol = self.rest.chars().next()?;
        self.rest = &self.rest[symbol.len_utf8()..];
        Some(symbol)
    }

    /// Reads an entity whose opening brace has been taken.
    fn read_entity(&mut self) -> Result<Entity, String> {
        let mut pairs = Vec::new();
        loop {
            let symbol = self.next_symbol();
            if symbol == Some('}') {
                return Ok(Entity { pairs });
            }
            let key = self.read_quoted(symbol)?;
            let symbol = self.next_symbol();
            let value = self.read_quoted(symbol)?;
            pairs.push((key.to_lowercase(), value.into()));
        }
    }

    /// Reads a quoted string. `opening` is the symbol that has just been taken, which must be the
    /// opening quote.
    fn read_quoted(&mut self, opening: Option<char>) -> Result<&'a str, String> {
        let opening = opening.ok_or("is cut short")?;
        if opening != '"' {
            return Err(unexpected(opening));
        }
        let (text, rest) = self
            .rest
            .split_once('"')
            .ok_or("has a quote that does not end")?;
        self.rest = rest;
        Ok(text)
    }
}

fn unexpected(symbol: char) -> String {
    format!("has an unexpected {symbol:?}")
}

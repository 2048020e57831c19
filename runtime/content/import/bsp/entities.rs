//! The entity table of a BSP file: blocks of quoted keys and values.

use rapier3d::glamx::Vec3;

use super::lumps::{Read, UNITS, turned};
use crate::limits;

/// Keys are in lower case.
#[derive(Default)]
pub struct Entity(Vec<(String, String)>);

impl Entity {
    pub fn read_all(table: &[u8]) -> Read<Vec<Self>> {
        let text = String::from_utf8_lossy(table.split(|&byte| byte == 0).next().unwrap_or_default());
        let (mut entities, mut open, mut key) = (Vec::new(), None::<Self>, None::<String>);
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next() {
            let number = entities.len();
            let fault = |cause: &str| format!("entity {number} {cause}");
            rest = &rest[first.len_utf8()..];
            match (first, &mut open) {
                ('{', None) if number < limits::ELEMENTS => open = Some(Self::default()),
                ('{', None) => return Err(fault("is past the limit on elements")),
                ('}', Some(_)) if key.is_none() => entities.extend(open.take()),
                ('"', Some(entity)) => {
                    let (word, after) = rest.split_once('"').ok_or_else(|| fault("has a quote that does not end"))?;
                    rest = after;
                    match key.take() {
                        Some(key) => entity.0.push((key, word.into())),
                        None => key = Some(word.to_lowercase()),
                    }
                }
                ('/', _) if rest.starts_with('/') => rest = rest.split_once('\n').unwrap_or_default().1,
                _ => return Err(fault(&format!("has an unexpected {first:?}"))),
            }
            rest = rest.trim_start();
        }
        match open {
            Some(_) => Err(format!("entity {} is cut short", entities.len())),
            None if entities.is_empty() => Err("it has no entities".into()),
            None => Ok(entities),
        }
    }

    /// Of a key that is repeated, the last value counts.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(own, _)| own == key).map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn classname(&self) -> String {
        self.text("classname").unwrap_or_default().to_lowercase()
    }

    /// The words of a value, which commas or spaces part.
    pub fn words(&self, key: &str) -> impl Iterator<Item = String> {
        let words = self.text(key).unwrap_or_default().split([',', ' ']);
        words.filter(|word| !word.is_empty()).map(str::to_lowercase)
    }

    fn numbers(&self, key: &str) -> impl Iterator<Item = f32> {
        let number = |word: &str| word.parse().ok().filter(|number: &f32| number.is_finite()).unwrap_or_default();
        self.text(key).unwrap_or_default().split_whitespace().map(number)
    }

    /// A number, unless it is missing or zero, which the games do not tell apart.
    pub fn number(&self, key: &str) -> Option<f32> {
        self.numbers(key).next().filter(|&number| number != 0.0)
    }

    pub fn has_flag(&self, flag: u32) -> bool {
        self.number("spawnflags").unwrap_or_default() as u32 & flag != 0
    }

    /// In metres, on our axes.
    pub fn origin(&self) -> Vec3 {
        let mut parts = self.numbers("origin");
        turned(Vec3::from_array(std::array::from_fn(|_| parts.next().unwrap_or_default()))) / UNITS
    }

    /// Quake's heading in degrees, which is 0 along +X. -1 means up, and -2 down.
    pub fn angle(&self) -> f32 {
        self.number("angle").or_else(|| self.numbers("angles").nth(1)).unwrap_or_default()
    }

    /// Its heading as our yaw.
    pub fn yaw(&self) -> f32 {
        (self.angle() - 90.0) % 360.0
    }
}

//! Typed settings. A map's values override a mod's defaults, and the operator's values override
//! both.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Packages;
use modloom_content::{Name, Problem, unknown};

/// The type of a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SettingType {
    /// True or false.
    Boolean,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Any text.
    String,
    /// One of `choices`.
    Choice,
}

/// A value that maps and operators can set.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    /// What values it takes.
    pub r#type: SettingType,
    /// Its value unless a map or the operator sets another.
    pub default: Value,
    /// The least that a number may be.
    pub min: Option<f64>,
    /// The most that a number may be.
    pub max: Option<f64>,
    /// The values of a `choice`.
    #[serde(default, alias = "options", alias = "values")]
    pub choices: Vec<String>,
    /// What it does.
    #[serde(default)]
    pub description: String,
}

impl Setting {
    /// Checks that the keys of the declaration suit its type, and that its default is a valid
    /// value.
    pub(crate) fn check(&self) -> Result<(), Problem> {
        let is_choice = self.r#type == SettingType::Choice;
        let has_choices = !self.choices.is_empty();
        if is_choice != has_choices {
            return Err(
                Problem::new("a `choice`, and no other type, lists its `choices`").at("type"),
            );
        }
        let is_numeric = matches!(self.r#type, SettingType::Integer | SettingType::Number);
        let has_range = self.min.is_some() || self.max.is_some();
        if has_range && !is_numeric {
            return Err(
                Problem::new("only an `integer` or a `number` has `min` and `max`").at("type"),
            );
        }
        self.check_value(&self.default)
            .map_err(|problem| problem.at("default"))
    }

    fn check_value(&self, value: &Value) -> Result<(), Problem> {
        match self.r#type {
            SettingType::Boolean if value.is_boolean() => Ok(()),
            SettingType::Boolean => Err(expected("true or false", value)),
            SettingType::String if value.is_string() => Ok(()),
            SettingType::String => Err(expected("a string", value)),
            SettingType::Choice => match value {
                Value::String(choice) if self.choices.contains(choice) => Ok(()),
                Value::String(choice) => Err(unknown("choice", choice, &self.choices)),
                _ => Err(expected("a string", value)),
            },
            SettingType::Integer => match value.as_f64() {
                Some(number) if number.fract() == 0.0 => self.check_range(number, value),
                _ => Err(expected("a whole number", value)),
            },
            SettingType::Number => match value.as_f64() {
                Some(number) => self.check_range(number, value),
                None => Err(expected("a number", value)),
            },
        }
    }

    /// Checks a number against `min` and `max`. `value` is the same number as it was written, for
    /// the message.
    fn check_range(&self, number: f64, value: &Value) -> Result<(), Problem> {
        if let Some(min) = self.min
            && number < min
        {
            return Err(expected(&format!("at least {min}"), value));
        }
        if let Some(max) = self.max
            && number > max
        {
            return Err(expected(&format!("at most {max}"), value));
        }
        Ok(())
    }

    /// Parses a string as JSON, unless the setting takes text. Anything that cannot be parsed is
    /// returned unchanged.
    fn parse_spelt_out(&self, value: &Value) -> Value {
        let takes_text = matches!(self.r#type, SettingType::String | SettingType::Choice);
        if !takes_text
            && let Some(text) = value.as_str()
            && let Ok(parsed) = serde_json::from_str(text)
        {
            return parsed;
        }
        value.clone()
    }
}

fn expected(what: &str, found: &Value) -> Problem {
    Problem::new(format!("expected {what}, found {found}"))
}

/// The value of every setting of every mod.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(BTreeMap<Name, BTreeMap<String, Value>>);

impl Settings {
    /// Returns the settings of these mods, each with the default from its manifest.
    pub fn defaults(packages: &Packages) -> Self {
        let mut by_mod = BTreeMap::new();
        for package in packages.iter() {
            let mut values = BTreeMap::new();
            for (key, setting) in &package.manifest.settings {
                values.insert(key.clone(), setting.default.clone());
            }
            by_mod.insert(package.name().clone(), values);
        }
        Self(by_mod)
    }

    /// Sets a value, if the mod has such a setting and the value suits it. A problem's path is the
    /// mod and the key.
    ///
    /// `spelt_out` says that the value was given as text, as on a command line. The text "5" then
    /// means the number 5 for a setting that takes numbers.
    pub fn set(
        &mut self,
        packages: &Packages,
        (mod_name, key): (&str, &str),
        value: &Value,
        spelt_out: bool,
    ) -> Result<(), Problem> {
        let package = packages
            .find(mod_name)
            .map_err(|problem| problem.at_key(mod_name))?;
        let declared = &package.manifest.settings;
        let Some(setting) = declared.get(key) else {
            return Err(unknown("setting", key, declared.keys())
                .at_key(key)
                .at(mod_name.to_owned()));
        };
        let value = if spelt_out {
            setting.parse_spelt_out(value)
        } else {
            value.clone()
        };
        setting
            .check_value(&value)
            .map_err(|problem| problem.at(key.to_owned()).at(mod_name.to_owned()))?;
        self.0
            .entry(package.name().clone())
            .or_default()
            .insert(key.into(), value);
        Ok(())
    }

    /// Returns the settings of one mod, by their keys.
    pub fn of(&self, name: &str) -> Option<&BTreeMap<String, Value>> {
        self.0.get(name)
    }
}

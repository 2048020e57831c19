//! Typed settings: a mod's defaults, under a map's values, under the operator's.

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
    pub(crate) fn check(&self) -> Result<(), Problem> {
        if (self.r#type == SettingType::Choice) == self.choices.is_empty() {
            return Err(Problem::new("a `choice`, and no other type, lists its `choices`").at("type"));
        }
        if !matches!(self.r#type, SettingType::Integer | SettingType::Number) && self.min.or(self.max).is_some() {
            return Err(Problem::new("only an `integer` or a `number` has `min` and `max`").at("type"));
        }
        self.accept(&self.default).map_err(|problem| problem.at("default"))
    }

    fn accept(&self, value: &Value) -> Result<(), Problem> {
        let expected = match (self.r#type, value, value.as_f64()) {
            (SettingType::Boolean, Value::Bool(_), _) | (SettingType::String, Value::String(_), _) => return Ok(()),
            (SettingType::Choice, Value::String(choice), _) if self.choices.contains(choice) => return Ok(()),
            (SettingType::Choice, Value::String(choice), _) => return Err(unknown("choice", choice, &self.choices)),
            (SettingType::Boolean, ..) => "true or false".into(),
            (SettingType::String | SettingType::Choice, ..) => "a string".into(),
            (SettingType::Integer, _, number) if number.is_none_or(|number| number.fract() != 0.0) => {
                "a whole number".into()
            }
            (_, _, None) => "a number".into(),
            (_, _, Some(number)) => match (self.min, self.max) {
                (Some(min), _) if number < min => format!("at least {min}"),
                (_, Some(max)) if number > max => format!("at most {max}"),
                _ => return Ok(()),
            },
        };
        Err(Problem::new(format!("expected {expected}, found {value}")))
    }
}

/// The value of every setting of every mod.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(BTreeMap<Name, BTreeMap<String, Value>>);

impl Settings {
    pub fn defaults(packages: &Packages) -> Self {
        let defaults = |settings: &BTreeMap<String, Setting>| {
            settings.iter().map(|(key, setting)| (key.clone(), setting.default.clone())).collect()
        };
        Self(packages.iter().map(|package| (package.name().clone(), defaults(&package.manifest.settings))).collect())
    }

    /// Sets a value, if the mod has such a setting and the value suits it. A problem's path is the mod and the key.
    /// If `spelt_out`, as on a command line, the text "5" is the number 5 for a setting that takes numbers.
    pub fn set(
        &mut self,
        packages: &Packages,
        (name, key): (&str, &str),
        value: &Value,
        spelt_out: bool,
    ) -> Result<(), Problem> {
        let package = packages.find(name).map_err(|problem| problem.at_key(name))?;
        let settings = &package.manifest.settings;
        let setting = settings.get(key).ok_or_else(|| unknown("setting", key, settings.keys()).at_key(key));
        let accepted = setting.and_then(|setting| {
            let is_text = matches!(setting.r#type, SettingType::String | SettingType::Choice);
            let parsed =
                value.as_str().filter(|_| spelt_out && !is_text).and_then(|text| serde_json::from_str(text).ok());
            let value = parsed.unwrap_or_else(|| value.clone());
            setting.accept(&value).map(|()| value).map_err(|problem| problem.at(key.to_owned()))
        });
        let value = accepted.map_err(|problem| problem.at(name.to_owned()))?;
        self.0.entry(package.name().clone()).or_default().insert(key.into(), value);
        Ok(())
    }

    /// The settings of one mod.
    pub fn of(&self, name: &str) -> Option<&BTreeMap<String, Value>> {
        self.0.get(name)
    }
}

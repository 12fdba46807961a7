//! The tree of settings, and changes to it: overrides and secrets.

use serde_json::json;

use super::{JobError, Spot};

/// One value of a job, with its place.
#[derive(Debug, Clone)]
pub struct Setting {
    pub(super) value: Value,
    pub(super) spot: Spot,
}

#[derive(Debug, Clone)]
pub(super) enum Value {
    /// Only JSON has it.
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Secret(Secret),
    List(Vec<Setting>),
    Table(Vec<Entry>),
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub(super) key: String,
    pub(super) spot: Spot,
    pub(super) setting: Setting,
}

/// Text from the environment, which is never stored or shown.
#[derive(Clone)]
pub(super) struct Secret {
    variable: String,
    pub(super) text: String,
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "${}", self.variable)
    }
}

impl Setting {
    /// Where it was written.
    pub fn spot(&self) -> &Spot {
        &self.spot
    }

    /// A mistake in this setting.
    pub fn error(&self, message: impl Into<String>) -> JobError {
        self.spot.error(message)
    }

    /// The member `key` of a table, or the item of a list that `key` numbers.
    pub fn member(&self, key: &str) -> Option<&Self> {
        match &self.value {
            Value::Table(entries) => {
                entries.iter().find(|entry| entry.key == key).map(|entry| &entry.setting)
            }
            Value::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// Puts `setting` at `path`, making tables on the way.
    pub(super) fn set(&mut self, path: &[(String, Spot)], setting: Self) -> Result<(), JobError> {
        let Some(((key, spot), rest)) = path.split_first() else {
            *self = setting;
            return Ok(());
        };
        let Value::Table(entries) = &mut self.value else {
            return Err(
                spot.error(format!("`{key}` cannot be set inside a value that is no table"))
            );
        };
        let index = entries.iter().position(|entry| &entry.key == key).unwrap_or_else(|| {
            let empty = Self { value: Value::Table(Vec::new()), spot: spot.clone() };
            entries.push(Entry { key: key.clone(), spot: spot.clone(), setting: empty });
            entries.len() - 1
        });
        entries[index].setting.set(rest, setting)
    }

    /// Replaces each `{ env = "NAME" }` by that variable's text, and returns the texts.
    pub fn resolve_secrets(
        &mut self,
        lookup: &impl Fn(&str) -> Option<String>,
    ) -> Result<Vec<String>, JobError> {
        self.resolve_secrets_at(&[], lookup)
    }

    fn resolve_secrets_at(
        &mut self,
        path: &[&str],
        lookup: &impl Fn(&str) -> Option<String>,
    ) -> Result<Vec<String>, JobError> {
        // These are always tables, and `env` is a fine name for a setting or a column.
        let may_be_text = !matches!(path, [_, _, "config" | "types"]);
        if let Some(variable) = self.variable().filter(|_| may_be_text) {
            let text = lookup(&variable).ok_or_else(|| {
                self.spot.error(format!("the environment variable {variable} is not set"))
            })?;
            self.value = Value::Secret(Secret { variable, text: text.clone() });
            return Ok(vec![text]);
        }
        let children: Vec<(&str, &mut Self)> = match &mut self.value {
            Value::Table(entries) => {
                entries.iter_mut().map(|entry| (&*entry.key, &mut entry.setting)).collect()
            }
            Value::List(items) => items.iter_mut().map(|item| ("", item)).collect(),
            _ => Vec::new(),
        };
        let mut texts = Vec::new();
        for (key, child) in children {
            texts.extend(child.resolve_secrets_at(&[path, &[key]].concat(), lookup)?);
        }
        Ok(texts)
    }

    /// The name in `{ env = "NAME" }`. An expression such as `max(x)` is no name.
    fn variable(&self) -> Option<String> {
        let Value::Table(entries) = &self.value else { return None };
        let [Entry { key, setting: Self { value: Value::Text(name), .. }, .. }] = &entries[..]
        else {
            return None;
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        (key == "env" && name.chars().all(is_plain)).then(|| name.clone())
    }

    /// As JSON, with the text of secrets, for the code that uses them.
    pub fn to_json(&self) -> serde_json::Value {
        self.json_with(&|secret| json!(secret.text))
    }

    /// As JSON that is safe to store or show: secrets stay `{"env": "NAME"}`.
    pub fn to_public_json(&self) -> serde_json::Value {
        self.json_with(&|secret| json!({ "env": secret.variable }))
    }

    fn json_with(&self, reveal: &impl Fn(&Secret) -> serde_json::Value) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Bool(value) => json!(value),
            Value::Int(value) => json!(value),
            Value::Float(value) => json!(value),
            Value::Text(value) => json!(value),
            Value::Secret(secret) => reveal(secret),
            Value::List(items) => items.iter().map(|item| item.json_with(reveal)).collect(),
            Value::Table(entries) => {
                entries.iter().map(|entry| (&*entry.key, entry.setting.json_with(reveal))).collect()
            }
        }
    }
}

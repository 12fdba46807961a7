//! Settings that a program puts together, from its own words and from what a user wrote.

use super::tree::{Entry, Value};
use super::{Setting, Spot};

impl Spot {
    /// Text, as if it were written here.
    pub fn text(&self, text: impl Into<String>) -> Setting {
        Setting { value: Value::Text(text.into()), spot: self.clone() }
    }

    /// A whole number, as if it were written here.
    pub fn integer(&self, number: i64) -> Setting {
        Setting { value: Value::Int(number), spot: self.clone() }
    }

    /// A table, as if it were written here. Its members keep their own places.
    pub fn table<'a>(&self, members: impl IntoIterator<Item = (&'a str, Setting)>) -> Setting {
        let entry = |(key, setting): (&str, Setting)| Entry {
            key: key.to_owned(),
            spot: setting.spot.clone(),
            setting,
        };
        Setting {
            value: Value::Table(members.into_iter().map(entry).collect()),
            spot: self.clone(),
        }
    }
}

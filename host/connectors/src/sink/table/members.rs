//! Things with names, in the order in which they came.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Json;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Members<T> {
    entries: Vec<(String, T)>,
    places: HashMap<String, usize>,
}

impl<T> Default for Members<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), places: HashMap::new() }
    }
}

impl<T> Members<T> {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.entries.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// The place of `name`, which is found quickest if it is at `guess`.
    pub(super) fn find(&self, name: &str, guess: usize) -> Option<usize> {
        match self.entries.get(guess) {
            Some((found, _)) if found == name => Some(guess),
            _ => self.places.get(name).copied(),
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&T> {
        self.places.get(name).map(|&place| &self.entries[place].1)
    }

    /// The place of `name`, which is added as `new` gives it if it has none.
    pub(super) fn add(&mut self, name: &str, new: impl FnOnce() -> T) -> usize {
        self.places.get(name).copied().unwrap_or_else(|| {
            self.places.insert(name.to_owned(), self.entries.len());
            self.entries.push((name.to_owned(), new()));
            self.entries.len() - 1
        })
    }

    pub(super) fn at(&mut self, place: usize) -> &mut T {
        &mut self.entries[place].1
    }

    /// What `object` holds for each member. A name that comes twice has its later value.
    pub(crate) fn pick<'a>(&self, object: Json<'a>) -> Result<Vec<Json<'a>>, String> {
        let mut values = vec![Json::NULL; self.len()];
        object.each_member(|guess, name, value| {
            self.find(name, guess).into_iter().for_each(|place| values[place] = value);
            Ok(())
        })?;
        Ok(values)
    }
}

/// Of two members with one name, the first stays.
impl<N: AsRef<str>, T> FromIterator<(N, T)> for Members<T> {
    fn from_iter<I: IntoIterator<Item = (N, T)>>(entries: I) -> Self {
        let mut members = Self::default();
        for (name, value) in entries {
            members.add(name.as_ref(), || value);
        }
        members
    }
}

impl<T: Serialize> Serialize for Members<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.entries.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Members<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<(String, T)>::deserialize(deserializer).map(Self::from_iter)
    }
}

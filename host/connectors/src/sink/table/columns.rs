//! A table's columns: what the job states of them, and what the records show.

use std::collections::BTreeSet;

use rillgate_model::fields::validate;
use rillgate_model::settings::{JobError, Setting, Table};
use serde::{Deserialize, Serialize};

use super::seen::Seen;
use super::types::unlisted;
use super::{Json, MAX_NAME_BYTES, Members, Type, Value};

const MAX_COLUMNS: usize = 4096;

/// What the records of a sink have shown of its columns.
pub(crate) type Learned = Members<Seen>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Columns {
    learned: Learned,
    types: Members<Type>,
    /// Whether the job lists the columns, so that records add none.
    is_listed: bool,
    ignores_others: bool,
    /// False if every column is text.
    is_typed: bool,
    /// The fields that the names of folders hold instead.
    omitted: BTreeSet<String>,
    /// How many more names within objects may be learned.
    #[serde(skip)]
    room: usize,
}

impl Columns {
    pub(crate) fn read(
        table: Table,
        is_typed: bool,
        omitted: BTreeSet<String>,
    ) -> Result<Self, JobError> {
        let listed = table.read("columns", |columns| read_names(columns, &omitted))?;
        let types = table.read("types", |types| Type::read_members(types, 0))?;
        if let Some((listed, types)) = listed.as_ref().zip(table.get("types")) {
            let is_known = |name| listed.get(name).is_some() || omitted.contains(name);
            let mut entries = types.open_table()?.entries();
            if let Some((name, spot, _)) = entries.find(|(name, ..)| !is_known(*name)) {
                let error = spot.error(format!("`{name}` is not in `columns`"));
                return Err(error.suggest(name, listed.iter().map(|(name, _)| name)));
            }
        }
        let policies = [("reject", false), ("ignore", true)];
        let ignores_others = table.read("other_fields", |word| word.choice(&policies))?;
        Ok(Self {
            is_listed: listed.is_some(),
            learned: listed.unwrap_or_default(),
            types: types.unwrap_or_default(),
            ignores_others: ignores_others.unwrap_or(false),
            is_typed,
            omitted,
            room: MAX_COLUMNS,
        })
    }

    /// Makes room for a record, or says why it can be no row and learns nothing from it.
    pub(crate) fn admit(&mut self, record: &[u8]) -> Result<(), String> {
        validate(record)?;
        let record = Json::of_valid(record)?;
        if !matches!(record.value()?, Value::Object) {
            return Err("it is no JSON object, so it has no columns".to_owned());
        }
        let (mut known, mut new) = (Vec::new(), Vec::new());
        record.each_member(|guess, name, value| {
            let stated = self.types.get(name);
            if let Some(stated) = stated {
                stated.check(value, format_args!("{name}"), self.ignores_others)?;
            }
            let lesson = if self.is_typed && stated.is_none() { value } else { Json::NULL };
            match self.learned.find(name, guess) {
                Some(place) => known.push((place, lesson)),
                None if self.omitted.contains(name) || self.is_listed && self.ignores_others => {}
                None if self.is_listed => return Err(unlisted(format_args!("{name}"), "columns")),
                None => {
                    self.check_new(name, new.len())?;
                    new.push((name.to_owned(), lesson));
                }
            }
            Ok(())
        })?;
        for (name, lesson) in new {
            known.push((self.learned.add(&name, Seen::default), lesson));
        }
        if known.is_empty() && !self.is_listed {
            return Err("it has no field that could be a column of its file".to_owned());
        }
        let learn = |(place, lesson)| self.learned.at(place).learn(lesson, 0, &mut self.room);
        known.into_iter().try_for_each(learn)
    }

    /// Makes room for the records of another subtask.
    pub(crate) fn include(&mut self, other: &Self) {
        self.learned.widen(&other.learned);
    }

    /// Keeps the order and the types that earlier files had, as far as the new records allow.
    pub(crate) fn continue_from(&mut self, earlier: &Learned) {
        let is_wanted = |name: &str| !self.is_listed && !self.omitted.contains(name);
        let order = earlier.iter().filter(|(name, _)| is_wanted(name)).chain(self.learned.iter());
        let as_before = |(name, _)| (name, earlier.get(name).cloned().unwrap_or_default());
        let mut all: Learned = order.map(as_before).collect();
        all.widen(&self.learned);
        if all.len() <= MAX_COLUMNS {
            self.learned = all;
        }
    }

    pub(crate) fn learned(&self) -> &Learned {
        &self.learned
    }

    /// The columns of a file, given what has been `learned`.
    pub(crate) fn schema(&self, learned: &Learned) -> Members<Type> {
        let type_of = |name, seen: &Seen| {
            self.types.get(name).cloned().unwrap_or_else(|| seen.narrowest_type())
        };
        let met = learned.iter().map(|(name, seen)| (name, type_of(name, seen)));
        let stated = self.types.iter().map(|(name, stated)| (name, stated.clone()));
        met.chain(stated).filter(|(name, _)| !self.omitted.contains(*name)).collect()
    }

    fn check_new(&self, name: &str, new_before: usize) -> Result<(), String> {
        if name.len() > MAX_NAME_BYTES {
            return Err(format!("the name of a field is over the limit of {MAX_NAME_BYTES} bytes"));
        }
        if self.learned.len() + new_before >= MAX_COLUMNS {
            return Err(format!(
                "its fields would take the table past the limit of {MAX_COLUMNS} columns; put \
                 fields whose names vary into an object, or list the sink's `columns`"
            ));
        }
        Ok(())
    }
}

fn read_names(setting: &Setting, omitted: &BTreeSet<String>) -> Result<Learned, JobError> {
    let mut names = Learned::default();
    for item in setting.one_or_more() {
        let name = item.text()?;
        if names.get(name).is_some() {
            return Err(item.error("this column is listed twice"));
        }
        if !omitted.contains(name) {
            names.add(name, Seen::default);
        }
    }
    if !(1..=MAX_COLUMNS).contains(&names.len()) {
        return Err(setting.error(format!(
            "expected from 1 to {MAX_COLUMNS} names, besides those in `partition_by`"
        )));
    }
    Ok(names)
}

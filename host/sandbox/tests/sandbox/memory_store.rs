//! A state store of plain maps, with tiny pages so that every read takes several.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rillgate_model::key::Key;
use rillgate_model::state::{Clock, Lookup, Page, Picked, ReadError, StateStore};
use rillgate_model::{Blobs, Failure};

const PAGE_ROWS: usize = 2;
const BROADCAST_STATE: usize = 3;

/// A state's index and a key.
pub(crate) type Place = (usize, String);

/// All that is stored. No list or map is kept empty.
#[derive(Debug, Default, Clone, PartialEq)]
pub(crate) struct Contents {
    pub(crate) values: BTreeMap<Place, String>,
    pub(crate) lists: BTreeMap<Place, Vec<String>>,
    pub(crate) entries: BTreeMap<(Place, String), String>,
    /// Whether it follows event time, the key and the time.
    pub(crate) timers: BTreeSet<(bool, String, i64)>,
}

#[derive(Default)]
pub(crate) struct MemoryStore {
    pub(crate) contents: Contents,
    pub(crate) now: i64,
    /// How long each read of values takes.
    pub(crate) delay: Duration,
    /// What reads and writes of values fail with.
    pub(crate) outage: Option<Failure>,
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap()
}

fn place(state: usize, key: Key) -> Place {
    (state, if state == BROADCAST_STATE { String::new() } else { text(key.bytes) })
}

fn places(state: usize, keys: Picked) -> impl Iterator<Item = Place> {
    keys.iter().map(move |key| place(state, key))
}

fn texts(blobs: &Blobs) -> impl Iterator<Item = String> {
    blobs.iter().map(text)
}

fn gather<'a>(
    values: impl Iterator<Item = Option<&'a String>>,
    max_bytes: usize,
) -> Result<Lookup, ReadError> {
    let mut lookup = Lookup::default();
    for value in values {
        lookup.push(value.map(String::as_bytes));
        if lookup.values.data().len() > max_bytes {
            return Err(ReadError::TooLarge);
        }
    }
    Ok(lookup)
}

impl StateStore for MemoryStore {
    fn set_now(&mut self, now: i64) {
        self.now = now;
    }

    fn get_values(&mut self, state: usize, keys: Picked, most: usize) -> Result<Lookup, ReadError> {
        self.outage.clone().map_or(Ok(()), Err)?;
        std::thread::sleep(self.delay);
        gather(places(state, keys).map(|place| self.contents.values.get(&place)), most)
    }

    fn put_values(&mut self, state: usize, keys: Picked, values: &Blobs) -> Result<(), Failure> {
        self.outage.clone().map_or(Ok(()), Err)?;
        self.contents.values.extend(places(state, keys).zip(texts(values)));
        Ok(())
    }

    fn append_items(&mut self, state: usize, keys: Picked, items: &Blobs) -> Result<(), Failure> {
        for (place, item) in places(state, keys).zip(texts(items)) {
            self.contents.lists.entry(place).or_default().push(item);
        }
        Ok(())
    }

    fn get_entries(
        &mut self,
        state: usize,
        keys: Picked,
        names: &Blobs,
        most: usize,
    ) -> Result<Lookup, ReadError> {
        let wanted = places(state, keys).zip(texts(names));
        gather(wanted.map(|entry| self.contents.entries.get(&entry)), most)
    }

    fn put_entries(
        &mut self,
        state: usize,
        keys: Picked,
        names: &Blobs,
        values: &Blobs,
    ) -> Result<(), Failure> {
        self.contents.entries.extend(places(state, keys).zip(texts(names)).zip(texts(values)));
        Ok(())
    }

    fn remove_entries(&mut self, state: usize, keys: Picked, names: &Blobs) -> Result<(), Failure> {
        for entry in places(state, keys).zip(texts(names)) {
            self.contents.entries.remove(&entry);
        }
        Ok(())
    }

    fn read_page(&mut self, state: usize, key: Key, after: Option<&[u8]>) -> Result<Page, Failure> {
        let place = place(state, key);
        let skipped = after.map_or(0, |after| text(after).parse().unwrap());
        let items = self.contents.lists.get(&place).into_iter().flatten().map(|item| (None, item));
        let entries = self.contents.entries.iter().filter(|((owner, _), _)| *owner == place);
        let mut rows =
            items.chain(entries.map(|((_, name), value)| (Some(name), value))).skip(skipped);

        let mut page = Page::default();
        for (name, value) in rows.by_ref().take(PAGE_ROWS) {
            name.inspect(|name| page.names.push(name.as_bytes()));
            page.values.push(value.as_bytes());
        }
        page.next = rows.next().map(|_| (skipped + PAGE_ROWS).to_string().into_bytes());
        Ok(page)
    }

    fn clear(&mut self, state: usize, keys: Picked) -> Result<(), Failure> {
        for place in places(state, keys) {
            self.contents.values.remove(&place);
            self.contents.lists.remove(&place);
            self.contents.entries.retain(|(owner, _), _| *owner != place);
        }
        Ok(())
    }

    fn set_timers(&mut self, clock: Clock, keys: Picked, times: &[i64]) -> Result<(), Failure> {
        for (key, &time) in keys.iter().zip(times) {
            self.contents.timers.insert((clock == Clock::Event, text(key.bytes), time));
        }
        Ok(())
    }

    fn delete_timers(&mut self, clock: Clock, keys: Picked, times: &[i64]) -> Result<(), Failure> {
        for (key, &time) in keys.iter().zip(times) {
            self.contents.timers.remove(&(clock == Clock::Event, text(key.bytes), time));
        }
        Ok(())
    }
}

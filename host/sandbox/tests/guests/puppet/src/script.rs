//! The commands of a well-behaved operator. A read emits what it saw.

use std::sync::atomic::Ordering::Relaxed;

use crate::bindings::exports::rillgate::operator::handler::{Batch, Failure};
use crate::bindings::rillgate::operator::state::{self, Lookup};
use crate::bindings::rillgate::operator::types::Clock;
use crate::bindings::rillgate::operator::{output, telemetry, timers};
use crate::{CALLS, blobs, mischief, number, texts};

pub(crate) const VALUE: u32 = 0;
pub(crate) const LIST: u32 = 1;
pub(crate) const MAP: u32 = 2;
const RULES: u32 = 3;

/// The record, timer or value whose script runs.
#[derive(Default)]
pub(crate) struct Row<'a> {
    pub(crate) index: u32,
    pub(crate) rows: u32,
    pub(crate) key: u32,
    pub(crate) time: i64,
    pub(crate) batch: Option<&'a Batch>,
}

impl Row<'_> {
    pub(crate) fn run(&self, script: &str) -> Result<(), Failure> {
        script
            .split(';')
            .try_for_each(|command| self.obey(&command.split_whitespace().collect::<Vec<_>>()))
    }

    pub(crate) fn emit(&self, text: &str) {
        output::emit(0, &blobs(&[text]), &[self.time]);
    }

    fn obey(&self, words: &[&str]) -> Result<(), Failure> {
        let key = [self.key];
        let failure = |row| Err(Failure { message: "told to fail".to_owned(), row });
        match *words {
            [] | ["pass", ..] => {}
            ["fail"] => return failure(Some(self.index)),
            ["fail-blindly"] => return failure(None),
            ["fail-naming", "last"] => return failure(Some(self.rows - 1)),
            ["fail-naming", row] => return failure(Some(number(row) as u32)),

            ["emit", text] => self.emit(text),
            ["side", text] => output::emit(1, &blobs(&[text]), &[self.time]),
            ["forward"] => output::forward(0, &[self.index]),
            ["count", name] => telemetry::count(name, 1),
            ["timer", time] => timers::set_timers(Clock::Event, &key, &[number(time) as i64]),
            ["untimer", time] => timers::delete_timers(Clock::Event, &key, &[number(time) as i64]),
            ["alarm", time] => timers::set_timers(Clock::Processing, &key, &[number(time) as i64]),

            ["put", value] => state::put_values(VALUE, &key, &blobs(&[value])),
            ["get"] => self.emit_found(&state::get_values(VALUE, &key)),
            ["get-keys", count] => {
                let keys: Vec<u32> = (0..number(count) as u32).collect();
                self.emit_found(&state::get_values(VALUE, &keys));
            }
            ["append", ref items @ ..] => {
                state::append_items(LIST, &vec![self.key; items.len()], &blobs(items));
            }
            ["set", map, name, value] => {
                let (state, key) = self.place(map);
                state::put_entries(state, &[key], &blobs(&[name]), &blobs(&[value]));
            }
            ["remove", map, name] => {
                let (state, key) = self.place(map);
                state::remove_entries(state, &[key], &blobs(&[name]));
            }
            ["entries", map, ref names @ ..] => {
                let (state, key) = self.place(map);
                self.emit_found(&state::get_entries(state, &vec![key; names.len()], &blobs(names)));
            }
            ["clear", name] => {
                let (state, key) = self.place(name);
                state::clear(state, &[key]);
            }
            ["show", name] => self.show(name),
            ["mark-all"] => self.each_page(MAP, self.key, |name, value| {
                state::put_entries(MAP, &key, &blobs(&[name]), &blobs(&[format!("{value}!")]));
            }),

            ["calls"] => self.emit(&CALLS.load(Relaxed).to_string()),
            ["rows"] => self.emit(&self.rows.to_string()),
            ["input"] => self.emit(&self.input().expect("a batch")),
            _ => mischief::obey(self, words),
        }
        Ok(())
    }

    fn place(&self, name: &str) -> (u32, u32) {
        match name {
            "value" => (VALUE, self.key),
            "list" => (LIST, self.key),
            "map" => (MAP, self.key),
            _ => (RULES, 0),
        }
    }

    fn emit_found(&self, lookup: &Lookup) {
        let answers = lookup.found.iter().zip(texts(&lookup.values));
        let shown: Vec<_> =
            answers.map(|(&found, text)| if found == 1 { text } else { "-" }).collect();
        self.emit(&shown.join(","));
    }

    /// Emits a whole list, or a whole map sorted by name.
    fn show(&self, name: &str) {
        let (state, key) = self.place(name);
        let mut all = Vec::new();
        self.each_page(state, key, |name, value| {
            all.push(if state == LIST { value.to_owned() } else { format!("{name}={value}") });
        });
        if state != LIST {
            all.sort();
        }
        self.emit(&all.join(","));
    }

    fn each_page(&self, state: u32, key: u32, mut visit: impl FnMut(&str, &str)) {
        let mut after = None;
        loop {
            let page = state::read_page(state, key, after.as_deref());
            let mut names = texts(&page.names);
            texts(&page.values).for_each(|value| visit(names.next().unwrap_or_default(), value));
            let Some(next) = page.next else { return };
            after = Some(next);
        }
    }

    /// All that the batch says of this row. Its one declared field must be a string.
    fn input(&self) -> Option<String> {
        let Batch { input, keys, fields, watermark, now, .. } = self.batch?;
        let key = texts(keys).nth(self.key as usize)?;
        let cell = fields.cells[self.index as usize];
        let field = &fields.text[(cell >> 32) as usize..][..cell as u32 as usize];
        Some(format!("{input} {key} {} {watermark} {now}", field.escape_ascii()))
    }
}

//! One output of a stage, and the edges that leave it.

use rillgate_model::fields::Extractor;
use rillgate_model::{Failure, Parsed, Projection, Records};

use super::exchange::Exchange;
use super::stage::Stage;
use crate::monitor::FieldWatcher;

pub(super) struct Outlet {
    pub(super) name: String,
    /// Reads what all routes need, in one pass.
    pub(super) extractor: Extractor,
    pub(super) routes: Vec<Route>,
}

/// One edge.
pub(super) struct Route {
    pub(super) projection: Projection,
    pub(super) watcher: FieldWatcher,
    pub(super) target: Target,
}

pub(super) enum Target {
    Chained { stage: Box<Stage>, input: usize },
    Exchange(Exchange),
}

impl Outlet {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), extractor: Extractor::default(), routes: Vec::new() }
    }

    pub(super) fn emit(&mut self, records: Records) -> Result<(), Failure> {
        let parsed = Parsed::new(records, &self.extractor, false);
        self.send(&parsed, &parsed.all_rows())
    }

    /// Sends some rows of records that this outlet's extractor has read.
    pub(super) fn send(&mut self, parsed: &Parsed, rows: &[u32]) -> Result<(), Failure> {
        if rows.is_empty() {
            return Ok(());
        }
        for Route { projection, watcher, target } in &mut self.routes {
            watcher.observe(&parsed.records, &parsed.fields, rows);
            match target {
                Target::Exchange(exchange) => exchange.send(projection, parsed, rows),
                Target::Chained { stage, input } => {
                    let batch = projection.whole(parsed, rows);
                    let mut done = 0;
                    while done < batch.len() {
                        done = stage.process(*input, &batch, done)?;
                    }
                }
            }
        }
        Ok(())
    }
}

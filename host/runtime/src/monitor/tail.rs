//! The last few records of each output of a node, sampled at a rate that costs nothing.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rillgate_model::Records;
use rillgate_model::time::{NO_TIME, format_time};
use serde::Serialize;
use utoipa::ToSchema;

/// So many records of one output are kept, and so many may pass at once.
const KEPT: u32 = 20;
const RECORD_INTERVAL: Duration = Duration::from_millis(50);
const MAX_SHOWN_BYTES: usize = 4 << 10;

/// What a sink's sample is called, as it has no main output.
pub(super) const WRITTEN: &str = "written";

/// One record of a node's output.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Sampled {
    /// Counts the node's sampled records, from 1.
    #[serde(skip)]
    pub number: u64,
    /// The output's name.
    pub output: String,
    /// Its event time.
    pub time: Option<String>,
    /// Its bytes as text.
    pub value: String,
    /// Whether it was longer than 4 KiB.
    pub truncated: bool,
}

/// All subtasks of a node share one.
pub(crate) struct Tail(Mutex<Outputs>);

struct Outputs {
    outputs: Vec<Output>,
    last_number: u64,
}

struct Output {
    name: String,
    /// When the records so far would have been through, had each waited its interval.
    paid_until: Instant,
    kept: VecDeque<Sampled>,
}

impl Tail {
    pub(super) fn new(names: &[&str]) -> Self {
        let outputs = names.iter().map(|&name| Output {
            name: name.to_owned(),
            paid_until: Instant::now(),
            kept: VecDeque::new(),
        });
        Self(Mutex::new(Outputs { outputs: outputs.collect(), last_number: 0 }))
    }

    /// Keeps as many of `rows` as the rate allows. `hide` takes secrets out of a text.
    pub(super) fn offer(
        &self,
        output: &str,
        records: &Records,
        rows: impl Iterator<Item = usize>,
        hide: impl Fn(&str) -> String,
    ) {
        let now = Instant::now();
        let Outputs { outputs, last_number } = &mut *self.0.lock();
        let Some(output) = outputs.iter_mut().find(|known| known.name == output) else { return };
        for row in rows {
            let paid_until = output.paid_until.max(now) + RECORD_INTERVAL;
            if paid_until > now + KEPT * RECORD_INTERVAL {
                break;
            }
            output.paid_until = paid_until;
            *last_number += 1;
            if output.kept.len() == KEPT as usize {
                output.kept.pop_front();
            }
            // The margin lets a secret that straddles the cut be found.
            let bytes = records.value(row);
            let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * MAX_SHOWN_BYTES)]);
            let text = hide(&text);
            output.kept.push_back(Sampled {
                number: *last_number,
                output: output.name.clone(),
                time: Some(records.times()[row]).filter(|&time| time != NO_TIME).map(format_time),
                value: text[..text.floor_char_boundary(MAX_SHOWN_BYTES)].to_owned(),
                truncated: text.len().max(bytes.len()) > MAX_SHOWN_BYTES,
            });
        }
    }

    pub(super) fn after(&self, number: u64) -> Vec<Sampled> {
        let all = self.0.lock();
        let kept = all.outputs.iter().flat_map(|output| &output.kept);
        let mut newer: Vec<_> = kept.filter(|record| record.number > number).cloned().collect();
        newer.sort_by_key(|record| record.number);
        newer
    }
}

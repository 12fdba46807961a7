//! What becomes of a record that a node cannot handle.

use crate::job::{Job, Secrets};
use crate::{Failure, MAX_RECORD_BYTES, Records, RecordsBuilder, dead_letter};

/// How much of a record an error message quotes.
const QUOTED_CHARS: usize = 200;

/// A node's `on_error`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum ErrorPolicy {
    /// The job fails.
    #[default]
    Fail,
    /// The record is counted and left out.
    Skip,
    /// The record is counted and sent to the node's `errors` output.
    DeadLetter,
}

/// A record, or a timer, that a node could not handle.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reject {
    /// What went wrong.
    pub cause: String,
    /// Where the record was read, if known.
    pub position: Option<String>,
    /// The whole record; for a timer, a JSON object that names it.
    pub value: Vec<u8>,
    /// The record's event time.
    pub time: i64,
}

impl Reject {
    /// Rejects one of `records`.
    pub fn row(records: &Records, row: usize, cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            position: records.position(row),
            value: records.value(row).to_vec(),
            time: records.times()[row],
        }
    }

    /// The place, the cause and the start of the record.
    fn explain(&self) -> String {
        let start = &self.value[..self.value.len().min(4 * QUOTED_CHARS)];
        let text = String::from_utf8_lossy(start);
        let printable = text.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
        let quoted: String = printable.take(QUOTED_CHARS).collect();
        let more = if text.chars().nth(QUOTED_CHARS).is_some() { "…" } else { "" };
        let place = self.position.as_ref().map(|position| format!("{position}: "));
        format!("{}{}\nrecord: {quoted}{more}", place.unwrap_or_default(), self.cause)
    }
}

/// Applies one node's [`ErrorPolicy`], and holds what it set aside until that is taken.
#[derive(Debug)]
pub struct Rejects {
    node: String,
    policy: ErrorPolicy,
    secrets: Secrets,
    letters: Vec<Records>,
    open_letters: RecordsBuilder,
    count: u64,
    first: Option<String>,
}

impl Rejects {
    /// Rejects of the node named `node`.
    pub fn new(node: &str, policy: ErrorPolicy) -> Self {
        Self {
            node: node.to_owned(),
            policy,
            secrets: Secrets::default(),
            letters: Vec::new(),
            open_letters: RecordsBuilder::default(),
            count: 0,
            first: None,
        }
    }

    /// Keeps the secrets of `job` out of the causes, which dead letters store.
    pub fn hiding_secrets_of(self, job: &Job) -> Self {
        Self { secrets: job.secrets.clone(), ..self }
    }

    /// Sets a record aside, or fails if the policy says so.
    pub fn add(&mut self, mut reject: Reject) -> Result<(), Failure> {
        reject.cause = self.secrets.redact(&reject.cause);
        match self.policy {
            ErrorPolicy::Fail => {
                return Err(Failure::permanent(format!(
                    "{}\nTo go on without such records, set `on_error` of `{}` to \"skip\" or \
                     \"dead-letter\".",
                    reject.explain(),
                    self.node
                )));
            }
            ErrorPolicy::Skip => {}
            ErrorPolicy::DeadLetter => {
                let letters = dead_letter::write(&reject, &self.node).map_err(|error| {
                    Failure::permanent(format!("cannot write a dead letter: {error}"))
                })?;
                letters.iter().for_each(|letter| self.open_letters.push(letter, reject.time));
                if self.open_letters.value_bytes() > MAX_RECORD_BYTES {
                    self.letters.push(self.open_letters.take());
                }
            }
        }
        self.count += 1;
        self.first.get_or_insert_with(|| reject.explain());
        Ok(())
    }

    /// Takes the number of records set aside since the last call, and the first one's story.
    pub fn take_count(&mut self) -> Option<(u64, String)> {
        self.first.take().map(|first| (std::mem::take(&mut self.count), first))
    }

    /// Takes the dead letters written since the last call.
    pub fn take_letters(&mut self) -> Vec<Records> {
        if !self.open_letters.is_empty() {
            self.letters.push(self.open_letters.take());
        }
        std::mem::take(&mut self.letters)
    }
}

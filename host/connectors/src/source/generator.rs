//! Made-up records, for trials and benchmarks.
//!
//! Record `n` depends on nothing but `n` and the settings. Of `s` splits, split `i` holds the
//! records `i`, `i + s`, `i + 2s` and so on, so all splits advance through time together.

use std::sync::Arc;

use rillgate_model::job::Node;
use rillgate_model::settings::{JobError, Setting};
use rillgate_model::time::NO_TIME;
use rillgate_model::{Failure, Place, Records};
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Needs, Progress, Read, Source, Split, SplitReader};
use crate::Unfit;
use crate::counterpart::Input;

const KEYS: [&str; 7] = ["count", "splits", "keys", "start", "step", "seed", "padding"];
const MAX_SPLITS: i64 = 4096;
const MAX_PADDING: u64 = 8 << 20;
const BATCH_BYTES: usize = 1 << 20;
/// Room for a record without its padding.
const RECORD_BYTES: usize = 80;
/// 2025-01-01T00:00:00Z.
const DEFAULT_START: i64 = 1_735_689_600_000;

#[derive(Debug, Clone)]
struct Generator {
    count: Option<u64>,
    splits: Option<u64>,
    keys: u64,
    start: i64,
    step: i64,
    seed: u64,
    /// All that follows a record's time.
    ending: Arc<str>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Position {
    next: u64,
    stride: std::num::NonZeroU64,
}

pub(super) fn source(node: &Node) -> Result<Box<dyn Source>, JobError> {
    let table = node.connector_settings(&KEYS)?;
    let number = |key, range| table.read(key, |value| value.integer(range).map(|n| n as u64));
    let ending = match table.read("padding", |size| size.size(0..=MAX_PADDING))? {
        None | Some(0) => "}".to_owned(),
        Some(bytes) => format!(r#","padding":"{}"}}"#, "x".repeat(bytes as usize)),
    };
    Ok(Box::new(Generator {
        count: number("count", 0..=i64::MAX)?,
        splits: number("splits", 1..=MAX_SPLITS)?,
        keys: number("keys", 1..=i64::MAX)?.unwrap_or(1000),
        start: table.read("start", read_start)?.unwrap_or(DEFAULT_START),
        step: table.read("step", read_step)?.unwrap_or(1),
        seed: number("seed", 0..=i64::MAX)?.unwrap_or(0),
        ending: ending.into(),
    }))
}

fn read_start(setting: &Setting) -> Result<i64, JobError> {
    if setting.is_number() {
        return setting.integer(0..=i64::MAX);
    }
    setting.text()?.parse().map(jiff::Timestamp::as_millisecond).map_err(|_| {
        setting.error("expected a time such as \"2025-01-01T00:00:00Z\", or epoch milliseconds")
    })
}

fn read_step(setting: &Setting) -> Result<i64, JobError> {
    if setting.is_number() {
        return setting.integer(0..=i64::MAX);
    }
    let step = setting.duration()?;
    if !step.subsec_nanos().is_multiple_of(1_000_000) {
        return Err(setting.error("expected a whole number of milliseconds"));
    }
    Ok(step.as_millis() as i64)
}

impl Generator {
    fn end(&self) -> u64 {
        self.count.unwrap_or(i64::MAX as u64)
    }

    fn read(self: &Arc<Self>, numbers: Vec<u64>) -> Read {
        let mut buffer = Vec::with_capacity(numbers.len() * (RECORD_BYTES + self.ending.len()));
        let write = |&n| {
            let start = buffer.len() as u32;
            self.write(n, &mut buffer);
            start..buffer.len() as u32
        };
        let spans = numbers.iter().map(write).collect();
        let records = Records::new(buffer.into(), spans, vec![NO_TIME; numbers.len()]);
        Read::Records(records.read_at(self.clone(), numbers))
    }

    fn write(&self, n: u64, out: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        let value = xxh3_64_with_seed(&n.to_le_bytes(), self.seed) >> 33;
        let time = self.start.saturating_add(self.step.saturating_mul(n as i64));
        out.extend_from_slice(br#"{"id":"#);
        out.extend_from_slice(digits.format(n).as_bytes());
        out.extend_from_slice(br#","key":"#);
        out.extend_from_slice(digits.format(n % self.keys).as_bytes());
        out.extend_from_slice(br#","value":"#);
        out.extend_from_slice(digits.format(value).as_bytes());
        out.extend_from_slice(br#","ts":"#);
        out.extend_from_slice(digits.format(time).as_bytes());
        out.extend_from_slice(self.ending.as_bytes());
    }
}

impl Source for Generator {
    fn is_bounded(&self) -> bool {
        self.count.is_some()
    }

    fn is_json(&self) -> bool {
        true
    }

    fn counterpart(&self) -> Option<Input> {
        let generator = Arc::new(self.clone());
        let record = move |n| if n < generator.end() { generator.read(vec![n]) } else { Read::End };
        Some(Input::Generator { count: self.count, record: Box::new(record) })
    }

    fn check(&self, _: &Needs) -> Result<(), Unfit> {
        Ok(())
    }

    fn splits(&self, needs: &Needs, restored: Vec<Split>) -> Result<Vec<Split>, Failure> {
        if !restored.is_empty() {
            restored.iter().try_for_each(|split| split.decode::<Position>().map(drop))?;
            return Ok(restored);
        }
        let count = self.splits.unwrap_or(needs.parallelism as u64);
        let stride = count.try_into().unwrap_or(std::num::NonZeroU64::MIN);
        let split =
            |next: u64| Split { id: next.to_string(), position: json!(Position { next, stride }) };
        Ok((0..stride.get()).map(split).collect())
    }

    fn progress(&self, split: &Split) -> Option<Progress> {
        let Position { next, stride } = split.decode().ok()?;
        let done = next / stride;
        Some(Progress {
            done,
            total: done + self.count?.saturating_sub(next).div_ceil(stride.get()),
        })
    }

    fn open(&self, split: &Split, _: &Needs) -> Result<Box<dyn SplitReader>, Failure> {
        Ok(Box::new(Reader { generator: Arc::new(self.clone()), position: split.decode()? }))
    }
}

impl Place for Generator {
    fn describe(&self, ordinal: u64) -> String {
        format!("generated record {ordinal}")
    }
}

struct Reader {
    generator: Arc<Generator>,
    position: Position,
}

impl SplitReader for Reader {
    fn read(&mut self, max_records: usize) -> Result<Read, Failure> {
        let Self { generator, position: Position { next, stride } } = self;
        let record_bytes = RECORD_BYTES + generator.ending.len();
        let left = generator.end().saturating_sub(*next).div_ceil(stride.get());
        let count = left.min(max_records.min(BATCH_BYTES / record_bytes).max(1) as u64);
        if count == 0 {
            return Ok(Read::End);
        }
        let numbers: Vec<u64> = (0..count).map(|row| *next + row * stride.get()).collect();
        *next = next.saturating_add(count * stride.get());
        Ok(generator.read(numbers))
    }

    fn position(&self) -> serde_json::Value {
        json!(self.position)
    }
}

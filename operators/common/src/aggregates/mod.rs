//! The aggregates of one node, as a single aggregate of the SDK with a compact stored form.

mod accumulator;
mod call;
mod columns;
mod distinct;
mod extreme;
mod number;
mod ordered;
mod score;
mod sum;

use std::fmt::Display;
use std::sync::Once;

use rillgate_sdk::binary::Reader;
use rillgate_sdk::window::Aggregate;
use rillgate_sdk::{Codec, Context, Error, Field, FieldId, InputSetup, Level, Result};

pub use self::accumulator::Accumulator;
use self::call::Call;
pub use self::columns::Columns;
pub use self::score::Score;

/// The distinct calls, each with its field. They are sorted, so that stored state still fits after
/// the aggregates are renamed or reordered.
#[derive(Clone)]
pub struct Aggregates(Vec<(Call, Option<FieldId>)>);

impl Aggregates {
    fn new<'a>(calls: impl Iterator<Item = &'a Call>, input: &mut InputSetup) -> Self {
        let mut calls: Vec<&Call> = calls.collect();
        calls.sort();
        calls.dedup();
        let with_field = |call: &Call| (call.clone(), call.field.as_ref().map(|f| input.field(f)));
        Self(calls.into_iter().map(with_field).collect())
    }

    /// Where the accumulator of one of the calls is.
    fn position(&self, call: &Call) -> usize {
        self.0.partition_point(|(other, _)| other < call)
    }

    /// Whether the order in which records arrive can show in a result.
    pub fn depend_on_order(&self) -> bool {
        self.0.iter().any(|(call, _)| call.function.depends_on_order())
    }
}

impl Aggregate for Aggregates {
    type Input = ();
    type Accumulator = Vec<Accumulator>;
    type Output = Vec<Accumulator>;

    fn create(&self) -> Vec<Accumulator> {
        self.0.iter().map(|(call, _)| Accumulator::new(call.function)).collect()
    }

    fn add(&self, cx: &Context, accumulators: &mut Vec<Accumulator>, (): ()) -> Result<()> {
        // Records without a time are all equally old, so they go by arrival.
        let time = cx.time_if_any().unwrap_or(0);
        for ((call, field), accumulator) in self.0.iter().zip(accumulators) {
            // `count()` counts a constant, as in SQL.
            match field.map_or(Ok(Field::Int(1)), |field| cx.field(field))? {
                Field::Absent | Field::Null => {}
                value => {
                    if let (Field::String(text), Accumulator::Min(_) | Accumulator::Max(_)) =
                        (value, &*accumulator)
                    {
                        warn_once_if_numeric(cx, call, text);
                    }
                    let added = accumulator.add(time, value);
                    added.map_err(|error| error.context(format_args!("cannot compute {call}")))?;
                }
            }
        }
        Ok(())
    }

    fn merge(&self, accumulators: &mut Vec<Accumulator>, others: Vec<Accumulator>) {
        accumulators.iter_mut().zip(others).for_each(|(into, other)| into.merge(other));
    }

    fn result(&self, accumulators: Vec<Accumulator>) -> Vec<Accumulator> {
        accumulators
    }
}

impl Codec<Vec<Accumulator>> for Aggregates {
    fn encoding(&self) -> String {
        let calls: Vec<String> = self.0.iter().map(|(call, _)| call.to_string()).collect();
        format!("aggregates 1; {}", calls.join(", "))
    }

    fn encode(&self, accumulators: &Vec<Accumulator>, out: &mut Vec<u8>) -> Result<()> {
        accumulators.iter().for_each(|accumulator| accumulator.encode(out));
        Ok(())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Vec<Accumulator>> {
        let mut reader = Reader::new(bytes);
        let mut accumulators = Vec::with_capacity(self.0.len());
        for (call, _) in &self.0 {
            accumulators.push(Accumulator::decode(call.function, &mut reader)?);
        }
        Ok(accumulators)
    }
}

/// As text, "93" is greater than "120", which is rarely what was meant.
fn warn_once_if_numeric(cx: &Context, what: impl Display, text: &str) {
    static WARNED: Once = Once::new();
    if !WARNED.is_completed() && text.parse().is_ok_and(f64::is_finite) {
        WARNED.call_once(|| {
            cx.log(Level::Warn, format_args!(
                "{what} compares the text {text:?} letter by letter; if it comes from CSV and is a \
                 number, list it in the source's `types` as \"int\" or \"float\""
            ));
        });
    }
}

/// Appends the JSON of a field's value.
fn write_field(value: Field, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Field::Absent | Field::Null => out.extend_from_slice(b"null"),
        Field::Bool(value) => serde_json::to_writer(out, &value)?,
        Field::Int(value) => serde_json::to_writer(out, &value)?,
        Field::Float(value) => serde_json::to_writer(out, &value)?,
        Field::String(value) => serde_json::to_writer(out, value)?,
        Field::Json(json) => out.extend_from_slice(json.as_bytes()),
    }
    Ok(())
}

#[cold]
fn wrong_type(value: Field, expected: &str) -> Error {
    const SHOWN_CHARS: usize = 80;
    let mut json = Vec::new();
    if let Err(error) = write_field(value, &mut json) {
        return error;
    }
    let json = String::from_utf8_lossy(&json);
    let shown = match json.char_indices().nth(SHOWN_CHARS) {
        Some((cut, _)) => format!("{}...", &json[..cut]),
        None => json.into_owned(),
    };
    Error::new(match value {
        Field::String(_) => format!(
            "the field is the text {shown}, not {expected}; if it comes from CSV, list it in the \
             source's `types` as \"int\" or \"float\""
        ),
        _ => format!("the field is {shown}, not {expected}"),
    })
}

//! The two inputs: how the job must connect them, and what is read from each record.

use std::borrow::Cow;

use rillgate_sdk::{Context, Error, FieldId, InputSetup, Result, Setup};
use serde_json::value::RawValue;

use crate::config::Kind;
use crate::side::{Side, Sides};
use crate::{JoinOperator, key};

/// Two such records fit in one result, so that a record fails as it arrives and no timer does.
const MAX_RECORD_BYTES: usize = 8_000_000;

/// The record at hand.
pub(crate) struct Arrival<'a> {
    pub(crate) side: Side,
    /// None if any of its fields is null, as such a key matches nothing.
    pub(crate) key: Option<Cow<'a, [u8]>>,
    pub(crate) record: Vec<u8>,
}

pub(crate) struct Inputs(Sides<KeySource>);

enum KeySource {
    /// The job's `key`, which has this many fields.
    Job(usize),
    Config(Vec<FieldId>),
}

impl KeySource {
    fn field_count(&self) -> usize {
        match self {
            Self::Job(count) => *count,
            Self::Config(fields) => fields.len(),
        }
    }
}

impl Inputs {
    pub(crate) fn declare(setup: &mut Setup<JoinOperator>, kind: &Kind) -> Result<Self> {
        let left = declare(setup.input().named(Side::Left.name()), Side::Left, kind)?;
        let mut right = setup
            .add_input(Side::Right.name(), |join, cx, record| join.add(cx, Side::Right, record));
        let right = declare(&mut right, Side::Right, kind)?;
        if let (Some(left), Some(right)) = (&left, &right) {
            refuse_unequal_keys(left, right)?;
        }
        let [left, right] = [left, right].map(|source| source.unwrap_or(KeySource::Job(0)));
        Ok(Self(Sides { left, right }))
    }

    pub(crate) fn read<'a>(
        &self,
        cx: &'a Context,
        side: Side,
        record: Vec<u8>,
    ) -> Result<Arrival<'a>> {
        if record.len() > MAX_RECORD_BYTES {
            let size = record.len();
            return Err(Error::new(format!(
                "the record has {size} bytes, and a join takes at most {MAX_RECORD_BYTES}"
            )));
        }
        // The host has checked any record from which it read a field.
        if self.0[side].field_count() == 0 {
            serde_json::from_slice::<&RawValue>(&record)
                .map_err(|error| Error::from(error).context("the record is not JSON"))?;
        }
        let key = match &self.0[side] {
            KeySource::Job(field_count) => key::of_job(cx, *field_count)?.map(Cow::Borrowed),
            KeySource::Config(fields) => key::of_fields(cx, fields)?.map(Cow::Owned),
        };
        if key.is_none() {
            cx.count("null_keys", 1);
        }
        Ok(Arrival { side, key, record })
    }
}

/// Gives none for an input that is misnamed or lacks its key. The host refuses that job, and unlike
/// the operator it can point at the input's line.
fn declare(input: &mut InputSetup, side: Side, kind: &Kind) -> Result<Option<KeySource>> {
    check_broadcast(input, side, kind)?;
    let any_order = match kind {
        Kind::Streams(_) => true,
        // Of a table's rows with one key and time, the last counts.
        Kind::AsOf => side == Side::Left,
        // Results leave in the order of `left`, on which a later node may depend.
        Kind::Latest | Kind::LatestBroadcast(_) => false,
    };
    if any_order {
        input.any_order();
    }
    if let Kind::LatestBroadcast(keys) = kind {
        let fields = keys[side].iter().map(|field| input.field(field)).collect();
        return Ok(Some(KeySource::Config(fields)));
    }
    let Some(fields) = input.key_fields() else { return Ok(None) };
    if !input.is_timed() && !matches!(kind, Kind::Latest) {
        return Err(Error::new(format!(
            "this join needs event time, but the input `{}` has none; give each source that feeds \
             it a `time`, such as `time = {{ field = \"timestamp\" }}`",
            side.name()
        ))
        .at_setting([kind.setting()]));
    }
    Ok(Some(KeySource::Job(fields.len())))
}

fn check_broadcast(input: &InputSetup, side: Side, kind: &Kind) -> Result<()> {
    let (setting, message) = match (side, kind, input.is_broadcast()) {
        (Side::Right, Kind::LatestBroadcast(_), false) => (
            "right_key",
            "`right_key` needs an input named `right` with `broadcast = true`; for a keyed table, \
             remove `left_key` and `right_key` and give each input a `key`",
        ),
        (Side::Right, Kind::LatestBroadcast(_), true) | (_, _, false) => return Ok(()),
        (Side::Right, Kind::Latest, true) => (
            "table",
            "a join with a broadcast table needs the fields to compare in `config`, such as \
             left_key = \"dest\" and right_key = \"code\"",
        ),
        (_, _, true) => (
            kind.setting(),
            "only the input `right` may be broadcast, and only with table = \"latest\"; give this \
             join's inputs a `key` each",
        ),
    };
    Err(Error::new(message).at_setting([setting]))
}

fn refuse_unequal_keys(left: &KeySource, right: &KeySource) -> Result<()> {
    let (left_count, right_count) = (left.field_count(), right.field_count());
    if left_count == right_count {
        return Ok(());
    }
    let error = Error::new(format!(
        "the keys of `left` and `right` would never match, as they have {left_count} and \
         {right_count} fields; list as many on each side, in the same order"
    ));
    Err(match right {
        KeySource::Job(_) => error,
        KeySource::Config(_) => error.at_setting(["right_key"]),
    })
}

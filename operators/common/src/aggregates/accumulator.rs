//! What one aggregate keeps of its records. It never sees a null.

use std::cmp::Ordering::{Greater, Less};

use rillgate_sdk::binary::{Reader, put_u64};
use rillgate_sdk::{Field, Result};

use super::call::Function;
use super::distinct::Distinct;
use super::extreme::Extreme;
use super::ordered::{Collection, Pick};
use super::sum::Sum;

/// The state of one aggregate.
pub enum Accumulator {
    Count(u64),
    Sum(Sum),
    Min(Extreme),
    Max(Extreme),
    Avg(Sum),
    CountDistinct(Distinct),
    First(Pick),
    Last(Pick),
    Collect(Collection),
}

impl Accumulator {
    pub(super) fn new(function: Function) -> Self {
        match function {
            Function::Count => Self::Count(0),
            Function::Sum => Self::Sum(Sum::default()),
            Function::Min => Self::Min(Extreme::None),
            Function::Max => Self::Max(Extreme::None),
            Function::Avg => Self::Avg(Sum::default()),
            Function::CountDistinct => Self::CountDistinct(Distinct::default()),
            Function::First => Self::First(Pick::default()),
            Function::Last => Self::Last(Pick::default()),
            Function::Collect => Self::Collect(Collection::default()),
        }
    }

    pub(super) fn add(&mut self, time: i64, value: Field) -> Result<()> {
        match self {
            Self::Count(count) => {
                *count += 1;
                Ok(())
            }
            Self::Sum(sum) | Self::Avg(sum) => sum.add(value),
            Self::Min(min) => min.add(value, Less),
            Self::Max(max) => max.add(value, Greater),
            Self::CountDistinct(distinct) => distinct.add(value),
            Self::First(first) => first.add(time, value, Pick::FIRST),
            Self::Last(last) => last.add(time, value, Pick::LAST),
            Self::Collect(collection) => collection.add(time, value),
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        match (self, other) {
            (Self::Count(count), Self::Count(other)) => *count += other,
            (Self::Sum(sum), Self::Sum(other)) | (Self::Avg(sum), Self::Avg(other)) => {
                sum.merge(&other);
            }
            (Self::Min(min), Self::Min(other)) => min.merge(other, Less),
            (Self::Max(max), Self::Max(other)) => max.merge(other, Greater),
            (Self::CountDistinct(distinct), Self::CountDistinct(other)) => distinct.merge(other),
            (Self::First(first), Self::First(other)) => first.merge(other, Pick::FIRST),
            (Self::Last(last), Self::Last(other)) => last.merge(other, Pick::LAST),
            (Self::Collect(collection), Self::Collect(other)) => collection.merge(other),
            _ => unreachable!("the accumulators at one position are of one function"),
        }
    }

    /// Appends the result.
    pub(crate) fn write_json(&mut self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Count(count) => serde_json::to_writer(out, count)?,
            Self::Sum(sum) => serde_json::to_writer(out, &sum.total())?,
            Self::Avg(sum) => serde_json::to_writer(out, &sum.mean())?,
            Self::Min(extreme) | Self::Max(extreme) => serde_json::to_writer(out, extreme)?,
            Self::CountDistinct(distinct) => serde_json::to_writer(out, &distinct.count())?,
            Self::First(pick) | Self::Last(pick) => pick.write_json(out),
            Self::Collect(collection) => collection.write_json(out),
        }
        Ok(())
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Count(count) => put_u64(out, *count),
            Self::Sum(sum) | Self::Avg(sum) => sum.encode(out),
            Self::Min(extreme) | Self::Max(extreme) => extreme.encode(out),
            Self::CountDistinct(distinct) => distinct.encode(out),
            Self::First(pick) | Self::Last(pick) => pick.encode(out),
            Self::Collect(collection) => collection.encode(out),
        }
    }

    pub(super) fn decode(function: Function, reader: &mut Reader) -> Result<Self> {
        Ok(match function {
            Function::Count => Self::Count(reader.u64()?),
            Function::Sum => Self::Sum(Sum::decode(reader)?),
            Function::Min => Self::Min(Extreme::decode(reader)?),
            Function::Max => Self::Max(Extreme::decode(reader)?),
            Function::Avg => Self::Avg(Sum::decode(reader)?),
            Function::CountDistinct => Self::CountDistinct(Distinct::decode(reader)?),
            Function::First => Self::First(Pick::decode(reader)?),
            Function::Last => Self::Last(Pick::decode(reader)?),
            Function::Collect => Self::Collect(Collection::decode(reader)?),
        })
    }
}

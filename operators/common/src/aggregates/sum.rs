//! `sum` and `avg`: integers are added exactly, and floats with their rounding errors kept.

use rillgate_sdk::binary::{Reader, put_f64, put_u64};
use rillgate_sdk::{Field, Result};

use super::number::{Number, put_i128, read_i128};
use super::wrong_type;

#[derive(Default)]
pub struct Sum {
    count: u64,
    integers: i128,
    /// None while all the values were integers.
    floats: Option<Compensated>,
}

/// A sum of floats, and what rounding has taken from it (Neumaier's summation).
#[derive(Clone, Copy, Default)]
struct Compensated {
    sum: f64,
    lost: f64,
}

impl Compensated {
    fn add(&mut self, value: f64) {
        let (large, small) =
            if self.sum.abs() >= value.abs() { (self.sum, value) } else { (value, self.sum) };
        self.sum = large + small;
        self.lost += (large - self.sum) + small;
    }

    fn add_integer(&mut self, value: i128) {
        let rounded = value as f64;
        self.add(rounded);
        self.add((value - rounded as i128) as f64);
    }
}

impl Sum {
    pub(super) fn add(&mut self, value: Field) -> Result<()> {
        match Number::of(value).ok_or_else(|| wrong_type(value, "a number"))? {
            Number::Int(integer) => self.add_integer(integer),
            Number::Float(float) => self.floats.get_or_insert_default().add(float),
        }
        self.count += 1;
        Ok(())
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.add_integer(other.integers);
        if let Some(other) = other.floats {
            let floats = self.floats.get_or_insert_default();
            floats.add(other.sum);
            floats.lost += other.lost;
        }
    }

    pub(super) fn total(&self) -> Option<Number> {
        (self.count > 0).then(|| match self.floats {
            None => Number::Int(self.integers),
            Some(_) => Number::Float(self.as_float()),
        })
    }

    pub(super) fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.as_float() / self.count as f64)
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        put_u64(out, self.count << 1 | u64::from(self.floats.is_some()));
        put_i128(out, self.integers);
        if let Some(floats) = self.floats {
            put_f64(out, floats.sum);
            put_f64(out, floats.lost);
        }
    }

    pub(super) fn decode(reader: &mut Reader) -> Result<Self> {
        let (head, integers) = (reader.u64()?, read_i128(reader)?);
        let floats = match head & 1 {
            0 => None,
            _ => Some(Compensated { sum: reader.f64()?, lost: reader.f64()? }),
        };
        Ok(Self { count: head >> 1, integers, floats })
    }

    fn add_integer(&mut self, integer: i128) {
        match self.integers.checked_add(integer) {
            Some(sum) => self.integers = sum,
            None => self.floats.get_or_insert_default().add_integer(integer),
        }
    }

    fn as_float(&self) -> f64 {
        let mut total = self.floats.unwrap_or_default();
        total.add_integer(self.integers);
        total.sum + total.lost
    }
}

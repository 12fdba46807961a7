//! A short cut for the commonest state values: integers, and structs of them.
//!
//! A value is decoded and encoded for nearly every record of a job with many keys, and there
//! `serde_json`'s generality is dear. This reads and writes the same bytes, so it is no part of the
//! stored format. It gives up at anything else, which is then left to `serde_json`.

mod digits;
mod read;
mod write;

use std::fmt::{self, Display};

pub(super) use self::read::read;
pub(super) use self::write::write;

#[derive(Debug)]
struct NotFlat;

impl Display for NotFlat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the value is not made of integers")
    }
}

impl std::error::Error for NotFlat {}

impl serde::de::Error for NotFlat {
    fn custom<T: Display>(_: T) -> Self {
        Self
    }
}

impl serde::ser::Error for NotFlat {
    fn custom<T: Display>(_: T) -> Self {
        Self
    }
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};

    #[derive(Debug, PartialEq, Deserialize, Serialize)]
    struct Totals {
        count: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        least: Option<i8>,
        inner: Option<Inner>,
    }

    #[derive(Debug, PartialEq, Deserialize, Serialize)]
    struct Inner {
        sum: i64,
    }

    #[test]
    fn agrees_with_serde_json_or_gives_up() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut damaged_but_read = 0;
        for _ in 0..5000 {
            let totals = Totals {
                count: rng.u64(..) >> rng.u32(0..64),
                least: rng.bool().then(|| rng.i8(..)),
                inner: rng.bool().then(|| Inner { sum: rng.i64(..) >> rng.u32(0..64) }),
            };
            let mut json = Vec::new();
            assert!(super::write(&totals, &mut json));
            assert_eq!(json, serde_json::to_vec(&totals).unwrap());
            assert_eq!(super::read(&json), Some(totals));

            let position = rng.usize(..json.len());
            let replaced = position..position + rng.usize(0..2);
            json.splice(replaced, rng.choice(*b"09-.e,:{}\"\\ ").filter(|_| rng.u8(..4) > 0));
            if let Some(totals) = super::read::<Totals>(&json) {
                assert_eq!(serde_json::from_slice::<Totals>(&json).unwrap(), totals);
                damaged_but_read += 1;
            }
        }
        assert!(damaged_but_read > 100);
    }

    #[test]
    fn a_member_may_be_missing_if_it_is_optional() {
        let totals = Totals { count: 7, least: None, inner: None };
        assert_eq!(super::read(br#"{"count":7}"#), Some(totals));
        assert_eq!(super::read::<Totals>(br#"{"least":7}"#), None);
    }

    #[test]
    fn giving_up_leaves_no_bytes() {
        #[derive(Serialize)]
        struct Quoted {
            count: u8,
            #[serde(rename = "\"")]
            quote: u8,
        }
        let mut out = b"kept".to_vec();
        assert!(!super::write(&Quoted { count: 1, quote: 2 }, &mut out));
        assert!(!super::write(&Some(1.5), &mut out));
        assert_eq!(out, b"kept");
    }
}

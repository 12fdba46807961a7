//! Reading a record from declared fields gives what `serde_json` gives from the whole of it.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::marker::PhantomData;

use rillgate_sdk::testing::{Harness, Record, Wiring};
use rillgate_sdk::{Bytes, Context, Field, FieldId, Input, Operator, Result, Setup, Text, Unread};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::texts;

/// Emits the `Debug` form of each record.
struct Show<T>(PhantomData<T>);

impl<T: Input + Debug> Operator for Show<T> {
    type Input = T;

    fn open(_: &mut Setup<Self>) -> Result<Self> {
        Ok(Self(PhantomData))
    }

    fn process(&self, cx: &Context, record: T) -> Result<()> {
        cx.emit_bytes(format!("{record:?}").as_bytes())
    }
}

fn read<T: Input + Debug>(record: impl Into<Vec<u8>>) -> Result<String> {
    let mut show = Harness::<Show<T>>::open("{}", [Wiring::new()])?;
    show.send(&[Record::new(0, record)])?;
    Ok(texts(show.take("main")).remove(0))
}

#[rustfmt::skip]
const VALUES: &[&str] = &[
    "null", "true", "false", "0", "1", "-1", "255", "256", "-129", "9007199254740993",
    "9223372036854775807", "-9223372036854775808", "9223372036854775808", "18446744073709551616",
    "-170141183460469231731687303715884105728", "1.0", "1.50", "-2.5e3", "1e300", "1e999",
    "1.00000005960464477539062500001", r#""""#, r#""x""#, r#""7""#, r#""Red""#, r#""Named""#,
    r#""a\n\u00e9\ud83d\ude00""#, "[]", "[1, 2]", r#"[1,"x"]"#, "{}", r#"{"n":3}"#,
    r#"{"n":-3}"#, r#"{"Named":"x"}"#, r#"{"Red":null}"#,
];

fn assert_same<T: DeserializeOwned + Debug + 'static>(record: &str) -> bool {
    let expected = serde_json::from_str::<T>(record).map(|value| format!("{value:?}")).ok();
    let name = std::any::type_name::<T>();
    assert_eq!(read::<T>(record).ok(), expected, "{record} as {name}");
    expected.is_some()
}

/// Declares types that are only deserialized and shown.
macro_rules! shown {
    ($($item:item)*) => {$(
        #[derive(Debug, Deserialize)]
        #[allow(dead_code, reason = "read through Debug")]
        $item
    )*};
}

shown! {
    struct One<T> { a: T }
    struct Inner { n: u8 }
    struct Id(u64);
    struct Nothing;
    enum Colour { Red, Named(String) }
    #[serde(untagged)]
    enum Either { Int(i8), Big(u64), Text(String), Inner(Inner) }
    struct Mixed {
        #[serde(alias = "b")]
        a: Value,
        #[serde(default)]
        c: f64,
        #[serde(rename = "d")]
        renamed: Option<Either>,
        #[serde(skip)]
        e: u8,
    }
    #[serde(deny_unknown_fields)]
    struct Strict { a: Option<Value>, b: Option<Value> }
    struct Flat { a: Option<i64>, #[serde(flatten)] rest: BTreeMap<String, Value> }
    struct Dotted { #[serde(rename = "a.n")] n: Option<Value> }
    struct Empty {}
}

#[test]
fn every_type_of_field_reads_every_value_alike() {
    macro_rules! check {
        ($($type:ty),*) => {$(
            assert_same::<One<$type>>("{}");
            let record = |value: &str| format!(r#"{{"z":[],"a":{value}}}"#);
            let read = VALUES.iter().filter(|value| assert_same::<One<$type>>(&record(value)));
            assert!(read.count() > 0, "no value fits {}", stringify!($type));
        )*};
    }
    check!(bool, u8, i8, u32, i64, u64, i128, u128, f32, f64, char, String, (), Nothing, Id);
    check!(Option<i64>, Option<f32>, Option<Option<String>>, Vec<u8>, (u8, String), Inner, Colour);
    check!(Either, Value, Box<RawValue>, Option<Box<RawValue>>, BTreeMap<String, i8>);
    check!(std::ffi::CString, serde::de::IgnoredAny);
}

#[test]
fn random_records_read_alike() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut accepted = [0; 6];
    for _ in 0..1500 {
        let mut names = ["a", "b", "c", "d", "e", "a.n"];
        rng.shuffle(&mut names);
        let members: Vec<String> = (names[..rng.usize(0..5)].iter())
            .map(|name| format!(r#""{name}":{}"#, rng.choice(VALUES).unwrap()))
            .collect();
        let record = format!("{{{}}}", members.join(","));
        let checks = [
            assert_same::<Mixed>,
            assert_same::<Strict>,
            assert_same::<Flat>,
            assert_same::<Dotted>,
            assert_same::<Empty>,
            assert_same::<Value>,
        ];
        for (check, accepted) in checks.iter().zip(&mut accepted) {
            *accepted += usize::from(check(&record));
        }
    }
    assert!(accepted.iter().all(|&count| count > 100), "{accepted:?}");
}

#[test]
fn a_plain_struct_is_read_from_declared_fields() {
    // Only the host's extraction lets the later of two members win.
    assert_eq!(read::<One<u8>>(r#"{"a":1,"a":2}"#).unwrap(), "One { a: 2 }");
    assert!(read::<Mixed>(r#"{"a":1,"a":2}"#).is_ok());
    assert!(read::<Strict>(r#"{"a":1,"a":2}"#).is_err());
}

#[test]
fn an_error_names_the_field() {
    let message = |outcome: Result<String>| outcome.unwrap_err().to_string();
    assert_eq!(
        message(read::<One<u8>>(r#"{"a":256}"#)),
        "cannot read the field `a`: invalid value: integer `256`, expected u8"
    );
    assert_eq!(
        message(read::<One<Inner>>(r#"{"a":{"n":"x"}}"#)),
        "cannot read the field `a.n`: invalid type: string \"x\", expected u8"
    );
    assert_eq!(
        message(read::<One<f32>>(r#"{"a":true}"#)),
        "cannot read the field `a`: invalid type: boolean `true`, expected f32"
    );
    assert_eq!(message(read::<One<u8>>("{}")), "cannot read the record: missing field `a`");
    assert!(message(read::<Value>("{oops")).starts_with("cannot read the record: key must be"));
}

#[test]
fn records_need_not_be_json() {
    assert_eq!(read::<Bytes>([0xff, 0]).unwrap(), "Bytes([255, 0])");
    assert_eq!(read::<Text>("a b").unwrap(), "Text(\"a b\")");
    assert!(read::<Text>([0xff]).unwrap_err().to_string().contains("as text"));
    assert_eq!(read::<Unread>([0xff]).unwrap(), "Unread");
}

#[test]
fn fields_can_be_declared_beside_those_of_a_struct() {
    struct Pick(FieldId);

    impl Operator for Pick {
        type Input = One<u8>;

        fn open(setup: &mut Setup<Self>) -> Result<Self> {
            Ok(Self(setup.input().field("card.id")))
        }

        fn process(&self, cx: &Context, record: One<u8>) -> Result<()> {
            cx.emit(&(record.a, cx.field(self.0)? == Field::String("x")))
        }
    }

    let mut pick = Harness::<Pick>::open("{}", [Wiring::new()]).unwrap();
    let records = [r#"{"a":1,"card":{"id":"x"}}"#, r#"{"a":2}"#].map(|json| Record::new(0, json));
    pick.send(&records).unwrap();
    assert_eq!(texts(pick.take("main")), ["[1,true]", "[2,false]"]);
}

//! State that outlives a change of its type.

use rillgate_sdk::testing::{Harness, Record};
use rillgate_sdk::{Context, Operator, Result, Setup, Unread, ValueState};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{keyed, refusal, texts};

#[derive(Deserialize, Serialize)]
struct Euros {
    euros: u64,
}

#[derive(Deserialize, Serialize)]
struct Noted {
    euros: u64,
    note: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Spelled {
    euros: String,
}

#[derive(Deserialize, Serialize)]
struct Cents {
    cents: u64,
}

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    version: u32,
    from: Option<u32>,
    #[serde(default)]
    twice: bool,
}

/// Emits the stored value, or stores 7 euros if there is none.
struct Balance<T>(ValueState<T>);

impl<T: Serialize + DeserializeOwned + 'static> Operator for Balance<T> {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let config: Config = setup.config()?;
        if config.twice {
            setup.state::<T>("balance").list();
        }
        let mut state = setup.state("balance").version(config.version);
        if let Some(from) = config.from {
            state = state.migrate_from(from, |old: Euros| {
                Ok(serde_json::from_value(serde_json::json!({"cents": old.euros * 100}))?)
            });
        }
        Ok(Self(state.value()))
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        match self.0.take(cx)? {
            Some(balance) => cx.emit(&balance),
            None => self.0.set(cx, serde_json::from_str(r#"{"euros":7}"#)?),
        }
    }
}

fn upgraded<T: Serialize + DeserializeOwned + 'static>(config: &str) -> Result<String> {
    let mut old = keyed::<Balance<Euros>>("{}");
    old.send(&[Record::new(0, "{}")])?;
    let mut new: Harness<Balance<T>> = old.upgrade(config)?;
    new.send(&[Record::new(0, "{}")])?;
    Ok(texts(new.take("main")).remove(0))
}

#[test]
fn an_added_optional_field_needs_no_version() {
    assert_eq!(upgraded::<Noted>("{}").unwrap(), r#"{"euros":7,"note":null}"#);
}

#[test]
fn a_migration_rewrites_stored_values() {
    assert_eq!(upgraded::<Cents>(r#"{"version":1,"from":0}"#).unwrap(), r#"{"cents":700}"#);
}

#[test]
fn state_that_would_be_misread_is_refused() {
    let cases = [
        (upgraded::<Cents>("{}"), "does not fit"),
        (upgraded::<Spelled>("{}"), "cannot read version 0 of `balance`: invalid type"),
        (upgraded::<Cents>(r#"{"version":2,"from":1}"#), "`migrate_from(0, ...)`"),
    ];
    for (outcome, message) in cases {
        let error = outcome.unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn contradictory_declarations_are_refused() {
    for (config, message) in [(r#"{"from":0}"#, "must be greater"), (r#"{"twice":true}"#, "twice")]
    {
        let error = refusal::<Balance<Cents>>(config);
        assert!(error.to_string().contains(message), "{error}");
    }
}

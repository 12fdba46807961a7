//! Typed configuration, and the setting that each mistake points at.

use std::collections::BTreeMap;

use rillgate_sdk::testing::{Harness, Wiring};
use rillgate_sdk::{Context, Level, Operator, Result, Setup, Unread};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::refusal;

#[derive(Deserialize, Serialize)]
struct Config {
    threshold: u8,
    #[serde(default)]
    rules: Vec<Rule>,
    #[serde(default)]
    by_code: BTreeMap<u16, Action>,
    extra: Option<Value>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    action: Action,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Block,
    Delay { seconds: f64 },
}

/// Logs its configuration, unless it takes none.
struct Configured<const READS: bool>;

impl<const READS: bool> Operator for Configured<READS> {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        if READS {
            setup.log(Level::Info, serde_json::to_string(&setup.config::<Config>()?)?);
        }
        Ok(Self)
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        cx.forward()
    }
}

#[test]
fn nested_settings_are_read() {
    let config = json!({
        "threshold": 3,
        "rules": [{"action": "block"}, {"action": {"delay": {"seconds": 1.5}}}],
        "by_code": {"404": "block"},
        "extra": {"any": [null]},
    })
    .to_string();
    let harness = Harness::<Configured<true>>::open(&config, [Wiring::new()]).unwrap();
    assert_eq!(harness.logs(), [config]);
}

#[test]
fn each_mistake_points_at_its_setting() {
    let cases = [
        (json!({"treshold": 1}), "treshold", "did you mean `threshold`?"),
        (json!({"threshold": 300}), "threshold", "expected u8"),
        (json!({}), "", "the setting `threshold` is missing"),
        (json!({"rules": [{"acton": "block"}]}), "rules.0.acton", "did you mean `action`?"),
        (json!({"rules": [{"action": "blok"}]}), "rules.0.action", "did you mean `block`?"),
        (json!({"rules": [{"action": 1}]}), "rules.0.action", "1 is not one of `block`, `delay`"),
        (
            json!({"rules": [{"action": {"delay": {"second": 1}}}]}),
            "rules.0.action.delay.second",
            "did you mean `seconds`?",
        ),
    ];
    for (config, path, message) in cases {
        let error = refusal::<Configured<true>>(&config.to_string());
        assert_eq!(error.setting().join("."), path, "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn settings_that_nothing_reads_are_refused() {
    let error = refusal::<Configured<false>>(r#"{"size":1}"#);
    assert_eq!(error.setting(), ["size"]);
    assert!(error.to_string().contains("takes no settings"), "{error}");
}

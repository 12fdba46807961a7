//! Mistakes in the configuration.

use rillgate_sdk::testing::Wiring;
use serde_json::{Value, json};

use crate::Jq;

fn assert_refused(config: &Value, path: &str, message: &str) {
    let error = Jq::open(&config.to_string(), [Wiring::new()]).err().unwrap();
    assert_eq!(error.setting().join("."), path, "{error}");
    assert!(error.to_string().contains(message), "{error}");
}

#[test]
fn a_bad_expression_is_refused_with_its_position() {
    let cases = [
        ("", "column 1 (its end): expected term"),
        (".a >", "column 5 (its end): expected term"),
        (".a && .b", "column 4 (`&& .b`)"),
        ("(.a", "column 4 (its end): expected closing parenthesis"),
        (
            "\"é\" | lenght",
            "column 7 (`lenght`): there is no function `lenght`; did you mean `length`",
        ),
        (
            ".a\n| price",
            "line 2, column 3 (`price`): there is no function `price`; a field is .price",
        ),
        ("sub(\"a\", \"b\")", "there is no `sub/1`"),
        (".a == $b", "column 7 (`$b`): there is no variable `$b`"),
        ("now", "there is no function `now`"),
        ("include \"x\"; .", "nothing can be imported"),
        ("import \"x\" as $x; $x", "nothing can be imported"),
        ("[.a | test(\"(\")]", "column 12 (`\"(\")]`): invalid regex"),
        ("gsub(\"a\"; .b; \"q\")", "invalid regex flag"),
    ];
    for (code, message) in cases {
        assert_refused(&json!({"where": code}), "where", message);
        assert_refused(&json!({"to": code}), "to", message);
        assert_refused(&json!({"routes": {"a": ".a", "b": code}}), "routes.b", message);
    }
}

#[test]
fn each_mistake_points_at_its_setting() {
    let cases = [
        (json!({}), "", "`where` is missing"),
        (json!({"were": "."}), "were", "did you mean `where`?"),
        (json!({"where": true}), "where", "expected a string"),
        (json!({"to": ".", "where": "."}), "where", "unknown setting"),
        (json!({"routes": {}}), "routes", "needs an output"),
        (json!({"routes": {"a": 1}}), "routes.a", "jq in quotes"),
        (json!({"routes": {"errors": "."}}), "routes.errors", "reserved"),
        (json!({"routes": {"a.b": "."}}), "routes.a.b", "cannot name an output"),
        (json!({"routes": {"a": "."}, "match": "al"}), "match", "did you mean `all`?"),
    ];
    for (config, path, message) in cases {
        assert_refused(&config, path, message);
    }
}

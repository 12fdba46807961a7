//! Where records go.

use serde_json::json;

use crate::{open, records};

const HUGE: &str = r#"{"n": 500}"#;
const BIG: &str = r#"{"n": 50}"#;
const SMALL: &str = r#"{"n": 5}"#;

#[test]
fn a_record_takes_the_first_route_as_written_or_else_the_main_output() {
    let mut route = open(&json!({"routes": {"huge": ".n > 99", "big": ".n > 9"}}));
    route.send(&records(&[BIG, SMALL, HUGE])).unwrap();
    assert_eq!(route.take("huge"), records(&[HUGE]));
    assert_eq!(route.take("big"), records(&[BIG]));
    assert_eq!(route.take("main"), records(&[SMALL]));
}

#[test]
fn a_record_may_take_all_routes_that_match() {
    let routes = json!({"huge": ".n > 99", "big": "any(. > 9)"});
    let mut route = open(&json!({"routes": routes, "match": "all"}));
    route.send(&records(&[BIG, SMALL, HUGE])).unwrap();
    assert_eq!(route.take("huge"), records(&[HUGE]));
    assert_eq!(route.take("big"), records(&[BIG, HUGE]));
    assert_eq!(route.take("main"), records(&[SMALL]));
}

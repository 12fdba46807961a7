//! Side outputs, and named, broadcast and preloaded inputs.

use std::fs;

use serde_json::json;

use super::rig::{Cluster, MODES, package};
use crate::engine::fixtures::{ids, lines, pairs, with_witness};
use crate::support::{Project, python, repository};

/// The prices come slowly, so the orders would overtake them if they did not wait.
const SHOP: &str = r#"
name = "shop"
parallelism = 3
checkpoints = { dir = "checkpoints", interval = "100ms" }

[sources]
orders = { type = "file", path = "orders" }
prices = { type = "file", path = "prices.jsonl", rate = 100 }
numbers = { type = "generator", count = 101 }

[operators]
split = { use = "./witness.wasm", input = ["orders", "numbers"], config.role = "split" }
relay = { use = "./witness.wasm", input = "split.odd", config.role = "pass", round_robin = true }
unread = { use = "./witness.wasm", input = "numbers", config.role = "split" }

[operators.look-up]
use = "./witness.wasm"
config.role = "look-up"
inputs = { orders = "orders", prices = { from = "prices", broadcast = true, preload = true } }

[operators.join]
use = "./witness.wasm"
config.role = "join"
inputs.prices = { from = "prices", key = "item", preload = true }
inputs.orders = { from = "orders", key = "item" }

[sinks]
all = { type = "file", input = ["split", "relay"], path = "out/all" }
even = { type = "discard", input = "unread" }
looked-up = { type = "file", input = "look-up", path = "out/looked-up" }
joined = { type = "file", input = "join", path = "out/joined" }
"#;

#[test]
fn every_kind_of_edge_delivers_each_record_once() {
    let project = with_witness(SHOP);
    for file in 101..104 {
        let order = |id| json!({ "id": id, "item": id % 40 });
        project.write(&format!("orders/{file}.jsonl"), lines((file..3000).step_by(3).map(order)));
    }
    let price = |item| json!({ "item": item, "price": 100 + item });
    project.write("prices.jsonl", lines((0..40).map(price)));
    package(&project, &[]).exits(0);

    for mode in MODES {
        let counts = Cluster::shared().submit(&project, &mode).finishes();
        let expected = json!({
            "split.counters.odd": 1500, "unread.counters.odd": 50, "unread.unread": 50,
        });
        assert_eq!(json!(counts), expected);
        assert_eq!(ids(&project, "out/all"), Vec::from_iter(0..3000));
        let priced = Vec::from_iter((101..3000).map(|id| (id, 100 + id % 40)));
        assert!(pairs(&project, "out/looked-up") == priced, "{mode:?}");
        assert!(pairs(&project, "out/joined") == priced, "{mode:?}");
        fs::remove_dir_all(project.path("out")).unwrap();
    }
}

#[test]
fn a_year_of_flights_joined_with_its_weather_equals_duckdb() {
    const CHECK: &str = "examples/flights-weather/check.py";
    let job = fs::read_to_string(repository("examples/flights-weather/job.toml")).unwrap();
    let project = Project::new(&job);
    python(CHECK, &[&"data", &project.path("")]);
    package(&project, &["parallelism=2", "sources.flights.path=flights.csv"]).exits(0);

    let counts = Cluster::shared().submit(&project, &[]).finishes();
    assert_eq!(counts["with_weather.counters.unmatched_left"], 1556);

    let [flights, weather, out] =
        ["flights.csv", "weather.csv", "data/out"].map(|name| project.path(name));
    python(CHECK, &[&"output", &flights, &weather, &out]);
}

#[test]
fn timers_of_the_wall_clock_fire_while_no_record_comes() {
    let project = with_witness(
        r#"
name = "reminders"
checkpoints = { dir = "checkpoints", interval = "200ms" }
sources.slow = { type = "generator", keys = 3, rate = 1 }
operators.remind = { use = "./witness.wasm", input = "slow", key = "key", config.role = "remind-by-clock" }
sinks.out = { type = "file", input = "remind", path = "out" }
"#,
    );
    package(&project, &[]).exits(0);
    let job = Cluster::shared().submit(&project, &[]);
    job.wait_for("timers fire", || project.committed("out").lines().count() >= 3);
    for reminder in project.committed("out").records() {
        assert!(reminder["fired"].as_i64().unwrap() >= reminder["due"].as_i64().unwrap());
    }
}

//! Side outputs, and named, broadcast and preloaded inputs.

use std::fs;

use serde_json::{Value, json};

use super::rig::{Cluster, FlinkJob, MODES, package};
use crate::engine::fixtures::{ids, lines, pairs, with_witness};
use crate::engine::time::{OUTLASTED, assert_totals_came_once_and_on_time};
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

fn write_prices(project: &Project) {
    let price = |item| json!({ "item": item, "price": 100 + item });
    project.write("prices.jsonl", lines((0..40).map(price)));
}

#[test]
fn every_kind_of_edge_delivers_each_record_once() {
    let project = with_witness(SHOP);
    for file in 101..104 {
        let order = |id| json!({ "id": id, "item": id % 40 });
        project.write(&format!("orders/{file}.jsonl"), lines((file..3000).step_by(3).map(order)));
    }
    write_prices(&project);
    package(&project, &[]).exits(0);

    for mode in MODES {
        let counts = Cluster::shared().submit_in_mode(&project, mode).finishes();
        let expected = json!({
            "split.counters.odd": 1500, "unread.counters.odd": 50, "unread.unread": 50,
        });
        assert_eq!(json!(counts), expected);
        assert_eq!(ids(&project, "out/all"), Vec::from_iter(0..3000));
        let priced = Vec::from_iter((101..3000).map(|id| (id, 100 + id % 40)));
        assert!(pairs(&project, "out/looked-up") == priced, "{mode}");
        assert!(pairs(&project, "out/joined") == priced, "{mode}");
        fs::remove_dir_all(project.path("out")).unwrap();
    }
}

/// An order's time is its id. One table has no event time, and the other's ends early.
const ENDLESS_SHOP: &str = r#"
name = "endless-shop"
parallelism = 2
checkpoints = { dir = "checkpoints", interval = "300ms" }
sinks.out = { type = "file", input = "takings", path = "out" }

[sources]
numbers = { type = "generator", keys = 40, rate = 300, start = 0, time = { field = "ts", format = "millis", max_delay = "0s" } }
untimed = { type = "file", path = "prices.jsonl" }
timed = { type = "file", path = "prices.jsonl", time = { field = "item", format = "millis" } }

[operators]
orders = { use = "map", input = "numbers", config.to = "{id, item: .key}", parallelism = 1 }
priced = { use = "map", input = ["look-up", "join"], config.to = "{price: .[1]}" }

[operators.look-up]
use = "./witness.wasm"
config.role = "look-up"
inputs = { orders = "orders", prices = { from = "untimed", broadcast = true, preload = true } }

[operators.join]
use = "./witness.wasm"
config.role = "join"
inputs.prices = { from = "timed", key = "item", preload = true }
inputs.orders = { from = "orders", key = "item" }

[operators.takings]
use = "window"
input = "priced"
key = []
config = { size = "40ms", bounds = "millis", aggregates = { orders = "count()", total = "sum(price)" } }
"#;

#[test]
fn tables_that_have_ended_neither_stop_nor_end_the_time_of_an_endless_job() {
    let (cluster, project) = (Cluster::shared(), with_witness(ENDLESS_SHOP));
    write_prices(&project);
    package(&project, &[]).exits(0);
    let windows = || project.committed("out").records();
    let work_and_stop = |job: FlinkJob, drains| {
        let before = windows().len();
        job.wait_for("windows close", || windows().len() > before + 10);
        job.stop(&project.path("savepoints"), drains)
    };
    let savepoint = work_and_stop(cluster.submit(&project), false);
    work_and_stop(cluster.resume(&project, &savepoint, Some(3)), true);

    let row =
        |it: &Value| ["window_start", "orders", "total"].map(|name| it[name].as_i64().unwrap());
    let mut found = Vec::from_iter(windows().iter().map(row));
    found.sort_unstable();
    // The last one was cut short.
    found.pop();
    let total = 2 * (100..140).sum::<i64>();
    assert_eq!(found, Vec::from_iter((0..found.len() as i64).map(|n| [40 * n, 80, total])));
}

#[test]
fn timers_for_the_end_wait_for_an_input_without_time() {
    let project = Project::new(OUTLASTED);
    package(&project, &[]).exits(0);
    assert_eq!(Cluster::shared().submit(&project).finishes(), [].into());
    assert_totals_came_once_and_on_time(&project);
}

#[test]
fn a_year_of_flights_joined_with_its_weather_equals_duckdb() {
    const CHECK: &str = "examples/flights-weather/check.py";
    let job = fs::read_to_string(repository("examples/flights-weather/job.toml")).unwrap();
    let project = Project::new(&job);
    python(CHECK, &[&"data", &project.path("")]);
    package(&project, &["parallelism=2", "sources.flights.path=flights.csv"]).exits(0);

    let counts = Cluster::shared().submit(&project).finishes();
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
    let job = Cluster::shared().submit(&project);
    job.wait_for("timers fire", || project.committed("out").lines().count() >= 3);
    for reminder in project.committed("out").records() {
        assert!(reminder["fired"].as_i64().unwrap() >= reminder["due"].as_i64().unwrap());
    }
}

//! A job's graph and figures, and what they say is wrong with it.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::rig::{
    Books, Definition, each, list, node, number, real, text, with_ledger, with_witness,
};
use crate::support::{Server, wait_until};

#[test]
fn the_graph_is_the_jobs_and_the_counts_are_the_inputs() {
    let server = with_witness();
    let commands = (0..10).map(|id| (id == 4).then_some("fail"));
    let job = Definition::obeying(&server, "job", commands)
        .with("operators.witness.config.role", "split")
        .with("operators.witness.on_error", "skip")
        .with("operators.witness.round_robin", true)
        .with("operators.witness.parallelism", 2)
        .with("sinks.out.parallelism", 2);
    server.deploy(&job.toml());
    let job = server.wait_for_status("job", "finished");

    let totals = ["records_in", "records_out", "errors", "late"].map(|count| number(&job[count]));
    assert_eq!(totals, [10, 4, 1, 0]);
    assert_eq!(job["share_read"], 1.0);
    assert_eq!(each(&job["nodes"], "role"), ["source", "operator", "sink"]);
    assert_eq!(each(&job["nodes"], "kind"), ["file", "witness", "file"]);
    assert_eq!(each(&job["nodes"], "parallelism"), [1, 2, 2]);
    assert_eq!(each(&job["edges"], "from"), ["orders", "witness"]);
    assert_eq!(each(&job["edges"], "to"), ["witness", "out"]);
    assert_eq!(each(&job["edges"], "transport"), ["round_robin", "chained"]);
    let witness = node(&job, "witness");
    assert_eq!(["records_in", "errors", "unread"].map(|count| number(&witness[count])), [10, 1, 5]);
    assert_eq!(
        [&witness["counters"], &witness["has_state"]],
        [&json!({ "odd": 5 }), &json!(false)]
    );
    assert!(text(&witness["first_error"]).contains("told to fail"), "{witness}");
    assert_eq!(node(&job, "out")["outputs"], json!(["written", "errors"]));

    let summary = server.read("/jobs")["jobs"][0].take();
    for (member, value) in summary.as_object().unwrap() {
        assert!(member == "last_checkpoint" || job[member] == *value, "{member}");
    }
}

#[test]
fn the_slow_operator_is_the_bottleneck_behind_a_channel_and_within_a_chain() {
    let server = with_witness();
    for (name, is_chained) in [("apart", false), ("chained", true)] {
        let relay =
            |input| json!({ "use": "witness", "input": input, "config": { "role": "pass" } });
        let mut job = Definition::obeying(&server, name, vec![Some("nap 20"); 50_000])
            .with("operators.before", relay("orders"))
            .with("operators.witness.input", "before")
            .with("operators.after", relay("witness"))
            .with("sinks.out.input", "after");
        if !is_chained {
            job = job.with("operators.witness.key", "id").with("operators.witness.parallelism", 2);
        }
        server.deploy(&job.toml());
    }
    server.deploy(&Definition::trickle("calm").toml());

    for name in ["apart", "chained"] {
        let job = server.poll("it has a bottleneck", &format!("/jobs/{name}"), |job| {
            list(&job["throughput"]).len() > 3 && !job["bottleneck"].is_null()
        });
        assert_eq!(job["bottleneck"]["node"], "witness", "{job}");
        assert!(text(&job["bottleneck"]["explanation"]).contains("witness"));
        assert!(real(&node(&job, "witness")["busy"]) > 0.5, "{job}");
        assert!(real(&node(&job, "after")["busy"]) < 0.5, "{job}");
    }
    server.poll("the source waits", "/jobs/apart", |job| real(&job["backpressure"]) > 0.5);
    let calm = server.job("calm");
    assert!(calm["bottleneck"].is_null() && real(&calm["backpressure"]) < 0.5, "{calm}");
}

#[test]
fn a_hot_key_shows_as_skew_and_rates_follow_the_source() {
    let server = with_ledger();
    let books = Books::new(&server, "hot").with("sources.numbers.keys", 1);
    server.deploy(&books.with("sources.numbers.rate", 200).definition.toml());
    let job = server.poll("its rates settle", "/jobs/hot", |job| {
        let source = node(job, "numbers");
        (180.0..220.0).contains(&real(&job["records_in_per_second"]))
            && real(&source["skew"]) < 1.1
            && !list(&job["throughput"]).is_empty()
    });

    let ledger = node(&job, "ledger");
    assert!((real(&ledger["skew"]) - 2.0).abs() < 1e-6, "{ledger}");
    assert!(each(&ledger["subtasks"], "records_in").contains(&json!(0)));
    assert_eq!(ledger["has_state"], true);
    let keyed = &job["edges"][0];
    assert_eq!([&keyed["transport"], &keyed["key"]], [&json!("keyed"), &json!(["key"])]);
    assert_eq!([&job["share_read"], &node(&job, "numbers")["lag"]], [&Value::Null; 2]);
}

#[test]
fn the_split_that_is_furthest_behind_holds_the_watermark() {
    let server = Server::start();
    let mut size = 0;
    // Neither the first nor the last of the sources or of their splits.
    for (file, year) in [("a/1", 2020), ("b/1", 2015), ("b/2", 2001), ("b/3", 2010), ("c/1", 2021)]
    {
        let lines = format!("{{\"at\":\"{year}-01-01T00:00:10Z\"}}\n").repeat(20_000);
        size = lines.len() as u64;
        server.write(&format!("{file}.jsonl"), lines);
    }
    let source = |folder, parallelism| {
        json!({
            "type": "file", "path": server.path(folder), "rate": 60, "parallelism": parallelism,
            "time": { "field": "at", "max_delay": "5s" },
        })
    };
    let window = json!({
        "use": "window", "input": ["a", "b", "c"],
        "config": { "size": "1h", "aggregates": { "records": "count()" } },
    });
    let job = Definition::trickle("job")
        .with("sources", json!({ "a": source("a", 1), "b": source("b", 3), "c": source("c", 1) }))
        .with("operators.hourly", window)
        .with("sinks.out.input", "hourly");
    server.deploy(&job.toml());

    let job = server.poll("it has watermarks", "/jobs/job", |job| {
        each(&job["nodes"], "watermark").iter().all(Value::is_string)
            && real(&node(job, "b")["lag"]["share_read"]) > 0.0
    });
    let holder = &job["watermark_holder"];
    assert_eq!(holder["node"], "b", "{holder}");
    for naming in [&holder["split"], &holder["explanation"], &node(&job, "b")["held_by"]] {
        assert!(text(naming).contains("2.jsonl"), "{naming}");
    }
    assert_eq!(node(&job, "hourly")["held_by"], "b");
    let expected: Timestamp = "2001-01-01T00:00:05Z".parse().unwrap();
    let watermark: Timestamp = text(&job["watermark"]).parse().unwrap();
    assert!((expected.as_millisecond() - watermark.as_millisecond()).abs() <= 1, "{watermark}");
    let lag = (Timestamp::now().as_millisecond() - expected.as_millisecond()) as f64;
    assert!((real(&job["watermark_lag_ms"]) - lag).abs() < 300_000.0);

    let lag = &node(&job, "b")["lag"];
    assert_eq!(lag["unit"], "bytes");
    assert!((size..3 * size).contains(&number(&lag["unread"])), "{lag}");
    let share = 1.0 - real(&lag["unread"]) / (3 * size) as f64;
    assert!((real(&lag["share_read"]) - share).abs() < 1e-3, "{lag}");
}

#[test]
fn a_slow_checkpoint_blames_the_node_that_kept_its_barrier_waiting() {
    let server = with_witness();
    let commands = [Some("nap 1500"); 200];
    let job = Definition::obeying(&server, "job", commands)
        .with("checkpoints", json!({ "interval": "1h", "mode": "aligned" }))
        .with("operators.witness.key", "id")
        .with("operators.witness.parallelism", 2)
        .with("sources.orders.rate", 1);
    server.deploy(&job.toml());
    server.poll("it reads", "/jobs/job", |job| number(&job["records_in"]) > 0);

    let mut detail = Value::Null;
    wait_until("a checkpoint has to wait", || {
        detail = server.post("/jobs/job/checkpoints").is(201).json();
        let delays = each(&node(&detail, "witness")["subtasks"], "start_delay_ms");
        let longest = delays.iter().map(real).fold(0.0, f64::max);
        longest > 500.0 && longest > 0.8 * real(&detail["duration_ms"])
    });
    assert!(text(&detail["explanation"]).contains("`witness`"), "{}", detail["explanation"]);
}

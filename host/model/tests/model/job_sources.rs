//! Where settings come from: TOML, JSON, `--set` and the environment.

use std::time::Duration;

use rillgate_model::settings::MAX_JOB_BYTES;
use serde_json::json;

use crate::assert_has;
use crate::job_rig::{SMALL, read, refusal};

const SMALL_JSON: &str = r#"{
  "name": "small",
  "sources": {"in": {"type": "file"}},
  "sinks": {"out": {"type": "discard", "input": "op"}},
  "operators": {"op": {"use": "window",
                       "input": "in"}}
}"#;

#[test]
fn toml_and_json_give_the_same_job_also_as_windows_editors_save_them() {
    let expected: serde_json::Value = serde_json::from_str(SMALL_JSON).unwrap();
    for text in [SMALL, SMALL_JSON] {
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            assert_eq!(read(&text, &[]).unwrap().definition.to_json(), expected);
        }
    }
}

#[test]
fn config_keeps_its_types_and_its_order() {
    let text =
        format!("{SMALL}config = {{ z = 0x10, y = 1_0.5, x = [true, 2024-01-31], w.v = '' }}");
    let job = read(&text, &[]).unwrap();
    let config = job.nodes[1].settings.member("config").unwrap().to_json().to_string();
    assert_eq!(config, r#"{"z":16,"y":10.5,"x":[true,"2024-01-31"],"w":{"v":""}}"#);
}

#[test]
fn an_unknown_key_gets_its_line_and_the_nearest_key() {
    for (text, line, key, nearest) in [
        (format!("\nparalelism = 2\n{SMALL}"), 2, "paralelism", "parallelism"),
        (format!("{SMALL}[checkpoint]"), 10, "checkpoint", "checkpoints"),
        (format!("{SMALL}[checkpoints]\n\nInterval = '1s'"), 12, "Interval", "interval"),
        (format!("{SMALL}on-error = 'skip'"), 10, "on-error", "on_error"),
        (format!("{SMALL}limits = {{ memroy = '1GiB' }}"), 10, "memroy", "memory"),
        (SMALL.replace("input = \"op", "inptu = \"op"), 6, "inptu", "input"),
        (SMALL_JSON.replace("\"input\": \"in", "\"imput\": \"in"), 6, "imput", "input"),
    ] {
        let expected = format!("job:{line}: unknown key `{key}` (did you mean `{nearest}`?)");
        assert_eq!(refusal(&text, &[]), expected);
    }
    assert_has(refusal(SMALL, &["state.zzz=1"]), "expected one of `memory`, `dir`");
}

#[test]
fn a_connector_checks_its_own_keys_with_those_of_its_role() {
    let job = read(SMALL, &["sources.in.rate=5", "sources.in.pth=x"]).unwrap();
    assert!(job.nodes[0].connector_settings(&["pth"]).is_ok());
    let error = job.nodes[0].connector_settings(&["path"]).unwrap_err();
    assert_eq!(error.to_string(), "--set:1: unknown key `pth` (did you mean `path`?)");
}

#[test]
fn broken_syntax_gets_its_line() {
    for (text, message) in [
        (format!("{SMALL}key = origin"), "job:10: this is not valid TOML"),
        (format!("{SMALL}use = 'again'"), "job:10: this is not valid TOML: duplicate key"),
        (format!("{SMALL}key = \"C:\\Users\""), "forward slashes"),
        (SMALL_JSON.replace("\"small\",", "\"small\""), "job:3: this is not valid JSON"),
        (SMALL_JSON.replace("sinks", "name"), "job:4: `name` is given twice"),
        (format!("{SMALL_JSON}\n}}"), "job:8: this is not valid JSON"),
        (String::new(), "job:1: `name` is missing"),
    ] {
        assert_has(refusal(&text, &[]), message);
    }
}

#[test]
fn a_damaged_job_is_read_or_refused_at_a_place_within_its_text() {
    let mut rng = fastrand::Rng::with_seed(1);
    let damage: Vec<char> = "é\"'[]{}=.,:\\\n0".chars().collect();
    let mut refused = 0;
    for round in 0..3_000 {
        let mut letters: Vec<char> = [SMALL, SMALL_JSON][round % 2].chars().collect();
        let at = rng.usize(..letters.len());
        match rng.choice(&damage).filter(|_| rng.u8(..5) > 0) {
            Some(&letter) => letters[at] = letter,
            None => letters.truncate(at),
        }
        let text = String::from_iter(letters);
        if let Err(error) = read(&text, &[]) {
            assert!(text.get(error.spot.unwrap().span).is_some(), "{text}");
            refused += 1;
        }
    }
    assert!(refused > 2_000, "{refused}");
}

#[test]
fn a_job_has_limits_of_size_and_depth() {
    let padded = |size: usize| format!("{SMALL}{}", "#".repeat(size - SMALL.len()));
    assert!(read(&padded(MAX_JOB_BYTES), &[]).is_ok());
    assert_has(refusal(&padded(MAX_JOB_BYTES + 1), &[]), "limit of 1 MiB");

    let dotted = |steps| vec!["a"; steps].join(".");
    let tables =
        |count| format!("{}1{}", format!("{{{}=", dotted(70)).repeat(count), "}".repeat(count));
    assert!(read(&format!("{SMALL}config.{} = 1", dotted(61)), &[]).is_ok());
    for text in [
        format!("{SMALL}config.{} = 1", dotted(62)),
        format!("{SMALL}config = {}", tables(70)),
        format!("{{\"a\":{}", "[".repeat(100_000)),
    ] {
        assert_has(refusal(&text, &[]), "limit of 64 levels");
    }
    let flag = format!("operators.op.config.{}={{b.c=1}}", dotted(60));
    assert_has(refusal(SMALL, &[&flag]), "limit of 64 levels");
    for deep in [format!("a = {}", "[".repeat(100_000)), format!("{} = 1", dotted(100_000))] {
        assert_has(refusal(&deep, &[]), "not valid TOML");
    }
}

#[test]
fn set_takes_toml_or_plain_text_and_the_last_one_counts() {
    for (value, expected) in [
        ("5", json!(5)),
        ("'5'", json!("5")),
        ("true", json!(true)),
        ("5s", json!("5s")),
        ("a=b c", json!("a=b c")),
        ("s3://bucket/x#1", json!("s3://bucket/x#1")),
        ("2024/out", json!("2024/out")),
        ("007", json!("007")),
        ("10#2", json!("10#2")),
        ("2024-01-31 09:30:00", json!("2024-01-31 09:30:00")),
        ("[ab]*.csv", json!("[ab]*.csv")),
        ("", json!("")),
        ("['a', 1.5]", json!(["a", 1.5])),
        ("{ a = 1 }", json!({"a": 1})),
    ] {
        let flags = ["operators.op.config.x.old=0", &format!("operators.op.config.x={value}")];
        let definition = read(SMALL, &flags).unwrap().definition.to_json();
        assert_eq!(definition["operators"]["op"]["config"]["x"], expected, "{value}");
    }
}

#[test]
fn a_bad_set_is_blamed_on_its_own_text() {
    for (flag, blamed, message) in [
        ("parallelism", "parallelism", "expected path.in.job=value"),
        ("checkpoints.intervall=1s", "intervall", "did you mean `interval`?"),
        ("name.first=x", "first", "no table"),
        ("checkpoints={retain=-1}", "-1", "whole number"),
    ] {
        let error = read(SMALL, &[flag]).unwrap_err();
        assert_has(error.to_string(), message);
        assert_eq!(&flag[error.spot.unwrap().span], blamed);
    }
}

#[test]
fn a_path_is_relative_to_the_text_that_gave_it() {
    let text = format!("{SMALL}[state]\ndir = 'work'");
    let dir = |flags| read(&text, flags).unwrap().state.dir.unwrap();
    assert_eq!(dir(&[]).to_str(), Some("/jobs/work"));
    assert_eq!(dir(&["state.dir=work"]).to_str(), Some("/current/work"));
    assert_eq!(dir(&["state.dir=/work"]).to_str(), Some("/work"));
}

#[test]
fn a_secret_is_used_but_never_stored_or_shown() {
    let text = format!("{SMALL}config.keys = [{{ env = 'SHORT' }}, {{ env = 'LONG' }}]");
    let job = read(&text, &["checkpoints.interval={env='PAUSE'}"]).unwrap();
    assert_eq!(job.checkpoints.interval, Duration::from_secs(7));
    let keys =
        |definition: serde_json::Value| definition["operators"]["op"]["config"]["keys"].clone();
    let used = keys(job.definition.to_json());
    assert_eq!(used, json!(["hunter2", "hunter2-\"xyzzy\""]));
    assert_eq!(keys(job.definition.to_public_json()), json!([{"env": "SHORT"}, {"env": "LONG"}]));
    assert!(!format!("{job:?}").contains("hunter2"));
    assert_eq!(job.redact("as hunter2-\"xyzzy\", hunter2"), "as [secret], [secret]");
    assert_eq!(job.redact(&used.to_string()), r#"["[secret]","[secret]"]"#);
}

#[test]
fn no_refusal_shows_a_secret() {
    for key in [
        "name",
        "parallelism",
        "checkpoints.mode",
        "checkpoints.interval",
        "state.memory",
        "sinks.out.input",
        "sources.in.time.zone",
    ] {
        let refusal = refusal(SMALL, &[&format!("{key}={{env='LONG'}}")]);
        assert!(!refusal.contains("hunter2") && !refusal.contains("xyzzy"), "{refusal}");
    }
    let unset = refusal(&format!("{SMALL}key = {{ env = 'UNSET' }}"), &[]);
    assert_eq!(unset, "job:10: the environment variable UNSET is not set");
}

//! The generator source.

use std::collections::HashSet;

use rillgate_connectors::{Needs, Progress};
use serde_json::Value;

use crate::support::*;

fn generate(settings: &str) -> Vec<Value> {
    let items = read_all(&*Project::new().try_source("generator", settings).unwrap(), &needs(&[]));
    let mut values: Vec<Value> =
        texts(&items).iter().map(|text| serde_json::from_str(text).unwrap()).collect();
    values.sort_by_key(|value| value["id"].as_u64());
    values
}

#[test]
fn records_follow_the_settings() {
    let values =
        generate("count = 50\nkeys = 7\nstart = 1970-01-01T00:01:00Z\nstep = '2s'\npadding = 3");
    assert_eq!(values.len(), 50);
    for (value, n) in values.iter().zip(0..) {
        assert_eq!([&value["id"], &value["key"], &value["ts"]], [n, n % 7, 60_000 + n * 2000]);
        assert_eq!(value["padding"], "xxx");
    }
    assert_eq!(values.iter().map(|v| v["value"].as_u64()).collect::<HashSet<_>>().len(), 50);
}

#[test]
fn records_depend_on_the_seed_and_not_on_the_splits() {
    assert_eq!(generate("count = 10\nsplits = 1"), generate("count = 10\nsplits = 13"));
    assert_ne!(generate("count = 10"), generate("count = 10\nseed = 1"));
}

#[test]
fn a_rescaled_job_keeps_its_splits_and_goes_on() {
    let source = Project::new().try_source("generator", "count = 11").unwrap();
    let mut splits = source.splits(&needs(&[]), Vec::new()).unwrap();
    let mut items = Vec::new();
    let mut reader = source.open(&splits[0], &needs(&[])).unwrap();
    step(&mut *reader, 4, &mut items);
    splits[0].position = reader.position();
    assert_eq!(source.progress(&splits[0]), Some(Progress { done: 4, total: 6 }));

    let wider = Needs { parallelism: 5, ..needs(&[]) };
    let mut splits = source.splits(&wider, splits).unwrap();
    items.extend(drain(&*source, &mut splits, &wider));
    assert_eq!(items, read_all(&*source, &needs(&[])));
    assert_eq!(source.progress(&splits[1]), Some(Progress { done: 5, total: 5 }));
}

#[test]
fn without_a_count_it_is_endless() {
    let source = Project::new().try_source("generator", "").unwrap();
    let splits = source.splits(&needs(&[]), Vec::new()).unwrap();
    assert!(!source.is_bounded());
    assert_eq!(source.progress(&splits[0]), None);
    assert!(step(&mut *source.open(&splits[0], &needs(&[])).unwrap(), usize::MAX, &mut Vec::new()));
}

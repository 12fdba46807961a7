//! Each block of TOML is a job, a part of one, or a test case.

use rillgate_model::settings::Document;
use rillgate_project::cases::Case;
use serde_json::{Value, json};

use super::{blocks, pages};
use crate::support::{Project, load_job, read_job};

const SECTIONS: [&str; 3] = ["sources", "operators", "sinks"];

fn nodes<'a>(job: &'a Value, section: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    job[section].as_object().into_iter().flatten()
}

/// The names of the nodes that `node` reads.
fn upstream(node: &Value) -> Vec<&str> {
    let named = nodes(node, "inputs").map(|(_, input)| input.get("from").unwrap_or(input));
    let all = named.chain([&node["input"]]).filter_map(Value::as_str);
    all.filter_map(|output| output.split('.').next()).collect()
}

/// Adds what a part leaves out: a name, the nodes that it reads, and a sink.
fn complete(part: &Value) -> Value {
    let mut job = json!({ "name": "part", "sources": {}, "operators": {}, "sinks": {} });
    job.as_object_mut().unwrap().extend(part.as_object().unwrap().clone());
    let source =
        json!({ "type": "generator", "count": 1, "time": { "field": "ts", "max_delay": "0s" } });
    job["sources"]["any"] = source.clone();
    for (name, node) in SECTIONS[1..].iter().flat_map(|section| nodes(part, section)) {
        let is_missing = |name: &&str| SECTIONS.iter().all(|section| part[section][name].is_null());
        for missing in upstream(node).into_iter().filter(is_missing) {
            job["sources"][missing] = source.clone();
        }
        if upstream(node).is_empty() {
            job["operators"][name]["input"] = "any".into();
        }
    }
    let read = SECTIONS[..2].iter().flat_map(|section| nodes(&job, section));
    let all = Vec::from_iter(read.map(|(name, _)| name.clone()));
    job["sinks"]["all"] = json!({ "type": "discard", "input": all });
    job
}

#[test]
fn each_block_of_toml_is_taken() {
    let mut taken = 0;
    for page in pages() {
        let mut before = Value::Null;
        for block in blocks(&page, "toml") {
            let part: Value = toml::from_str(&block).unwrap();
            let outcome = if part["steps"].is_array() {
                Case::read(Document::decode(&page, block.as_bytes(), "".into()).unwrap()).map(drop)
            } else {
                take_job(&part, &before)
            };
            outcome.unwrap_or_else(|error| panic!("{page}: {error}\n{block}"));
            (before, taken) = (part, taken + 1);
        }
    }
    assert!(taken >= 15, "{taken}");
}

/// A part may add settings to a source of the block `before` it.
fn take_job(part: &Value, before: &Value) -> Result<(), rillgate_model::settings::JobError> {
    let (mut job, project) = (complete(part), Project::empty());
    for (name, _) in nodes(part, "sources").filter(|(_, source)| source["type"].is_null()) {
        let earlier = before["sources"][name].as_object().unwrap().clone();
        job["sources"][name].as_object_mut().unwrap().extend(earlier);
    }
    // Such an operator is the reader's own, so there is no component to open.
    let own = Vec::from_iter(nodes(part, "operators").filter(|(_, node)| node["use"].is_null()));
    own.iter().for_each(|(name, _)| job["operators"][name]["use"] = "./own.wasm".into());
    project.write("job.json", job.to_string());
    project.write("ca.pem", "");
    if own.is_empty() {
        load_job(&project, "job.json")
    } else {
        read_job(&project, "job.json").map(drop)
    }
}

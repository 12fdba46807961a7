//! A client that was generated from a release's OpenAPI document must keep working.

use serde_json::Value;

use super::Release;
use crate::support::Server;

/// They only explain.
const PROSE: [&str; 5] = ["description", "summary", "example", "examples", "info"];

/// The first place where `new` lacks something of `old`. Objects and lists may have grown.
fn lost(old: &Value, new: &Value, at: &str) -> Option<String> {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old.iter().find_map(|(name, old)| {
            let at = format!("{at}/{name}");
            new.get(name).map_or(Some(format!("{at} is gone")), |new| lost(old, new, &at))
        }),
        (Value::Array(old), Value::Array(new)) => {
            let gone = old.iter().find(|old| new.iter().all(|new| lost(old, new, at).is_some()))?;
            Some(format!("{at} has lost {gone}"))
        }
        _ => (old != new).then(|| format!("{at} was {old} and is {new}")),
    }
}

#[track_caller]
pub(super) fn assert_within(old: &Value, new: &Value) {
    assert_eq!(lost(old, new, ""), None);
}

fn without_prose(value: &Value, holds_names: bool) -> Value {
    match value {
        Value::Object(members) => {
            let kept = members.iter().filter(|(name, _)| holds_names || !PROSE.contains(&&***name));
            let strip = |(name, member): (&String, _)| {
                (name.clone(), without_prose(member, name == "properties" && !holds_names))
            };
            kept.map(strip).collect()
        }
        Value::Array(items) => items.iter().map(|item| without_prose(item, false)).collect(),
        plain => plain.clone(),
    }
}

/// What a client must send: parameters, a body, and that body's members.
fn demands(document: &Value, operation: &Value) -> Vec<Value> {
    let parameters = operation["parameters"].as_array().into_iter().flatten();
    let required = parameters.filter(|parameter| parameter["required"] == true);
    let mut demands = Vec::from_iter(required.map(|parameter| parameter["name"].clone()));
    let body = &operation["requestBody"];
    demands.extend((body["required"] == true).then(|| "a body".into()));
    let schema = &body["content"]["application/json"]["schema"];
    for choice in schema["oneOf"].as_array().into_iter().flatten().chain([schema]) {
        let named = choice["$ref"].as_str().and_then(|name| document.pointer(&name[1..]));
        demands
            .extend(named.unwrap_or(choice)["required"].as_array().into_iter().flatten().cloned());
    }
    demands
}

#[test]
fn its_document_is_still_honoured() {
    let new = Server::start().read("/openapi.json");
    for release in Release::all() {
        let old: Value = release.read("openapi.json").parse().unwrap();
        assert_within(&without_prose(&old, false), &new);
        for (path, methods) in old["paths"].as_object().unwrap() {
            for (method, operation) in methods.as_object().unwrap() {
                let known = demands(&old, operation);
                for demand in demands(&new, &new["paths"][path][method]) {
                    assert!(known.contains(&demand), "{method} {path} now demands {demand}");
                }
            }
        }
    }
}

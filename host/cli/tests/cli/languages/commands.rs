//! Seeded commands for the conformance operator, and its replies by `sdk/conformance/README.md`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

const KEYS: u64 = 12;
const NAMES: [&str; 3] = ["a", "é", "\"quoted\""];

/// No watermark reaches these timers before the end of input.
const FAR_FUTURE: i64 = 4_000_000_000_000;

pub(super) fn rules() -> Vec<Value> {
    NAMES.iter().zip(1..).map(|(name, n)| json!({ "name": name, "n": n })).collect()
}

pub(super) fn generate(count: i64) -> Vec<Value> {
    const OPS: [&str; 16] = [
        "add",
        "add",
        "get",
        "deposit",
        "push",
        "items",
        "clear_items",
        "put",
        "remove",
        "entries",
        "rule",
        "timer",
        "untimer",
        "remember",
        "recall",
        "fail",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    let command = |t| {
        let (op, name) = (OPS[random.usize(..OPS.len())], NAMES[random.usize(..NAMES.len())]);
        // Totals are even, and so never the unlucky 13.
        let (n, text) = match op {
            "timer" | "untimer" => (FAR_FUTURE + random.i64(0..4), "event"),
            _ => (2 * random.i64(1..1 << 48), name),
        };
        json!({ "op": op, "k": random.u64(..KEYS), "t": t, "n": n, "name": name, "text": text })
    };
    (0..count).map(command).collect()
}

#[derive(Default)]
struct Kept {
    total: Option<i64>,
    cents: i64,
    recent: Option<i64>,
    items: Vec<String>,
    tags: BTreeMap<String, i64>,
    timers: BTreeSet<i64>,
}

/// Each key's replies are in order.
pub(super) fn replies(commands: &[Value]) -> Vec<Value> {
    let mut keys: BTreeMap<u64, Kept> = BTreeMap::new();
    let mut replies = Vec::new();
    for command in commands {
        let value = keys.entry(command["k"].as_u64().unwrap()).or_default().obey(command);
        replies.extend(
            value.map(|value| json!({ "op": command["op"], "key": command["k"], "value": value })),
        );
    }
    for (key, kept) in keys {
        replies.extend(kept.timers.iter().map(|time| {
            let value = json!({ "clock": "event", "time": time, "total": kept.total });
            json!({ "op": "fired", "key": key, "value": value })
        }));
    }
    replies
}

impl Kept {
    fn obey(&mut self, command: &Value) -> Option<Value> {
        let (n, name) = (command["n"].as_i64().unwrap(), command["name"].as_str().unwrap());
        match command["op"].as_str().unwrap() {
            "add" => return Some(json!(self.total.insert(self.total.unwrap_or(0) + n))),
            "get" => return Some(json!(self.total)),
            "recall" => return Some(json!(self.recent)),
            "items" => return Some(json!(self.items)),
            "entries" => return Some(json!(self.tags)),
            "rule" => return Some(json!(NAMES.iter().position(|known| *known == name)? + 1)),
            "deposit" => {
                self.cents += 100 * n;
                return Some(json!({ "cents": self.cents }));
            }
            "remember" => self.recent = Some(n),
            "push" => self.items.push(name.to_owned()),
            "clear_items" => self.items.clear(),
            "put" => _ = self.tags.insert(name.to_owned(), n),
            "remove" => _ = self.tags.remove(name),
            "timer" => _ = self.timers.insert(n),
            "untimer" => _ = self.timers.remove(&n),
            "fail" => {}
            other => panic!("no model of `{other}`"),
        }
        None
    }
}

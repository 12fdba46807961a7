//! However a file is cut, batched and reopened, it gives the records that were put into it.

use fastrand::Rng;
use rillgate_connectors::Split;
use serde_json::{Map, Value, json};

use crate::support::*;

const SEEDS: u64 = 40;
const ENDINGS: [&str; 3] = ["\n", "\r\n", "\r"];

/// Mostly short, and sometimes longer than a reader's first block.
fn text(rng: &mut Rng, alphabet: &str) -> String {
    let alphabet: Vec<char> = alphabet.chars().collect();
    let length = if rng.u8(..150) == 0 { rng.usize(..9000) } else { rng.usize(..30) };
    (0..length).map(|_| alphabet[rng.usize(..alphabet.len())]).collect()
}

fn encode(rng: &mut Rng, content: &str) -> Vec<u8> {
    let text = match rng.u8(..6) {
        0 => utf16(content, u16::to_le_bytes),
        1 => format!("\u{feff}{content}").into(),
        _ => content.into(),
    };
    // Two members, which may meet within a character.
    let (front, back) = text.split_at(rng.usize(..=text.len()));
    match ["gzip", "zstd"].get(rng.usize(..8)) {
        Some(kind) => [packed(kind, front), packed(kind, back)].concat(),
        None => text,
    }
}

/// Reads the splits in a random order and in random batches, and often stores and restores them.
fn read_fitfully(rng: &mut Rng, name: &str, content: &str, settings: &str) -> Vec<Item> {
    let project = Project::with(name, encode(rng, content));
    let split_size = 16 + rng.usize(..=content.len()) / rng.usize(1..40);
    let source = project.source(&format!("path = '{name}'\nsplit_size = {split_size}\n{settings}"));
    let needs = needs(&[]);
    let mut splits = source.splits(&needs, Vec::new()).unwrap();
    let mut items = vec![Vec::new(); splits.len()];
    let mut unfinished: Vec<usize> = (0..splits.len()).collect();
    while let Some(&index) = rng.choice(&unfinished) {
        let mut reader = source.open(&splits[index], &needs).unwrap();
        if !(0..rng.u8(..12)).all(|_| step(&mut *reader, rng.usize(1..40), &mut items[index])) {
            unfinished.retain(|&other| other != index);
        }
        splits[index].position = reader.position();
        if rng.u8(..20) == 0 {
            let stored = serde_json::to_string(&splits).unwrap();
            let restored: Vec<Split> = serde_json::from_str(&stored).unwrap();
            splits = source.splits(&needs, restored).unwrap();
        }
    }
    items.concat()
}

#[test]
fn lines_equal_those_of_a_naive_reader() {
    for seed in 0..3 * SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let count = if seed % 2 == 0 { rng.usize(..12) } else { rng.usize(..600) };
        let mut content = String::from("{}\n");
        for _ in 0..count {
            content += &text(rng, "ab é{");
            content += ENDINGS[rng.usize(..3)];
        }
        content += &text(rng, "a\r\n");
        let unix = content.replace("\r\n", "\n").replace('\r', "\n");
        let numbered = || unix.split_terminator('\n').zip(1..);

        let all: Vec<_> = numbered().map(|(text, line)| record(line, text)).collect();
        assert!(read_fitfully(rng, "a.txt", &content, "") == all, "seed {seed}");
        let filled = numbered().filter(|(text, _)| !text.trim().is_empty());
        let filled: Vec<_> = filled.map(|(text, line)| record(line, text)).collect();
        assert!(read_fitfully(rng, "a.jsonl", &content, "") == filled, "seed {seed}");
    }
}

#[test]
fn csv_equals_what_the_csv_crate_wrote() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let delimiter = b",;\t|"[rng.usize(..4)];
        let mut content = ["id", "a", "b"].join(&char::from(delimiter).to_string()) + "\n";
        let (mut expected, mut line) = (Vec::new(), 2);
        for _ in 0..rng.usize(..400) {
            let (id, a, b) = (rng.i64(..), text(rng, "ab é,;\t|\"\n\\"), text(rng, "xy 0"));
            let is_bad = rng.u8(..20) == 0;
            let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
            let id_cell = if is_bad { "?".to_owned() } else { id.to_string() };
            writer.write_record([&id_cell, &a, &b]).unwrap();
            let row = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            expected.push(match is_bad {
                true => Item::Reject(line, String::new()),
                false => record(line, &json!({ "id": id, "a": a, "b": b }).to_string()),
            });
            line += row.matches('\n').count() as u64;
            content += &row;
        }
        let content = content.replace('\n', ENDINGS[rng.usize(..3)]);
        let mut items = read_fitfully(rng, "a.csv", &content, "types = { id = 'int' }");
        for item in &mut items {
            if let Item::Reject(_, cause) = item {
                cause.clear();
            }
        }
        assert!(items == expected, "seed {seed}");
    }
}

fn object(rng: &mut Rng, depth: u8) -> Value {
    let member = |_| {
        let value = match rng.u8(..if depth == 0 { 2 } else { 4 }) {
            0 => json!(rng.i64(..)),
            1 => json!(text(rng, "a é\"\\{}[],:\n")),
            2 => object(rng, depth - 1),
            _ => json!([object(rng, depth - 1), null, object(rng, depth - 1)]),
        };
        (text(rng, "k \""), value)
    };
    Value::Object((0..=depth).map(member).collect::<Map<_, _>>())
}

#[test]
fn pretty_json_equals_what_serde_wrote() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let (open, between, close) = if rng.bool() { ("[\n", ",\n", "]") } else { ("", "\n", "") };
        let mut content = open.to_owned();
        let (mut expected, mut line) = (Vec::new(), 1 + open.lines().count() as u64);
        for index in 0..rng.usize(..60) {
            let value = object(rng, 2);
            let pretty = format!("{value:#}");
            expected.push(record(line, &value.to_string()));
            line += pretty.lines().count() as u64;
            content += if index == 0 { "" } else { between };
            content += &pretty;
        }
        let content = (content + close).replace('\n', ENDINGS[rng.usize(..3)]);
        assert!(read_fitfully(rng, "a.json", &content, "") == expected, "seed {seed}");
    }
}

#[test]
fn garbage_reads_the_same_at_any_pace() {
    for seed in 0..10 * SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let (name, start, alphabet) = match rng.bool() {
            true => ("a.csv", "a,b\n", "a1é.,,\"\" \n\r"),
            false => ("a.json", "", "[]{}\"\\,:1 \n\r"),
        };
        let content = start.to_owned() + &text(rng, alphabet) + &text(rng, alphabet);
        let settings = if name == "a.csv" { "types = { b = 'float' }" } else { "" };
        let steady = read_file(name, &content, settings);
        assert_eq!(read_fitfully(rng, name, &content, settings), steady, "seed {seed}");
    }
}

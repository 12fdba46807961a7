//! A snapshot's metadata and its records in flight.
//!
//! Each four bytes of the input are one change to a real checkpoint. Its checksums are then made to
//! match, so that the change reaches what lies behind them, and a job is run from it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use lz4_flex::frame::{FrameDecoder, FrameEncoder};
use rillgate_connectors::Confinement;
use rillgate_runtime::{Address, Run, RunOptions, StartFrom, inspect};
use serde_json::{Value, json};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::rig::{Unheard, load, repository};

/// Some nodes of the job that took the checkpoint.
const JOB: &str = r#"
name = "engine"
checkpoints.dir = "memory"
restart.strategy = "none"
sources.numbers = { type = "generator", count = 0, time = { field = "ts", format = "millis" } }
sources.events = { type = "file", path = "events.jsonl" }
sources.rates = { type = "file", path = "rates.csv" }
sources.quotes = { type = "file", path = "quotes.parquet" }
operators.ledger = { use = "./ledger.wasm", input = "numbers", key = "key" }
sinks.lines = { type = "file", path = "lines", input = ["ledger", "quotes"] }
sinks.table = { type = "file", path = "table", input = "rates", format = "csv" }
sinks.rest = { type = "discard", input = "events" }
"#;

const MAX_CHANGES: usize = 6;

/// The job's folder, without the files of other nodes.
struct Original {
    files: Vec<(PathBuf, Vec<u8>)>,
    checkpoint: PathBuf,
    content: Value,
}

static ORIGINAL: LazyLock<Original> = LazyLock::new(|| {
    let archive = File::open(repository("releases/0.1/stored.tar.zst")).unwrap();
    let mut archive = tar::Archive::new(zstd::Decoder::new(archive).unwrap());
    let mut files = Vec::new();
    for mut entry in archive.entries().unwrap().map(Result::unwrap) {
        let (path, mut bytes) = (entry.path().unwrap().into_owned(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        let within = path.strip_prefix("common").or(path.strip_prefix("crashed"));
        files.extend(within.map(|within| (within.to_owned(), bytes)));
    }
    let (path, metadata) = files.iter().rfind(|(path, _)| path.ends_with("metadata.json")).unwrap();
    let checkpoint = path.parent().unwrap().to_owned();
    let mut content = serde_json::from_slice::<Value>(metadata).unwrap()["content"].take();
    content["body"]["job"]["definition"] = Value::Null;
    let nodes = content["body"]["nodes"].as_array_mut().unwrap();
    nodes.retain(|node| JOB.contains(&format!(".{} = ", node["name"].as_str().unwrap())));
    for sink in nodes.iter_mut().filter(|node| node["kind"] == "file sink") {
        sink["in_flight"] = Value::Null;
    }
    let body = content["body"].to_string();
    content["files"]
        .as_array_mut()
        .unwrap()
        .retain(|file| body.contains(&file["path"].to_string()));
    let is_needed = |file: &Path| body.contains(&format!("data/{}\"", file.display()));
    files.retain(|(path, _)| path.strip_prefix("checkpoints/data").map_or(true, is_needed));
    Original { files, checkpoint, content }
});

pub(crate) fn fuzz(input: &[u8]) -> bool {
    let Original { files, checkpoint, content } = &*ORIGINAL;
    let (root, private) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let folder = root.path().join("job");
    for (path, bytes) in files {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), bytes).unwrap();
    }
    let (mut content, mut torn) = (content.clone(), Vec::new());
    for &[kind, high, low, what] in input.as_chunks().0.iter().take(MAX_CHANGES) {
        let at = usize::from(u16::from_be_bytes([high, low]));
        match kind % 16 {
            0 => torn.push((at, what)),
            1..=3 => change_in_flight(&folder.join("checkpoints"), &mut content, at, what),
            _ => change_member(&mut content, at, what),
        }
    }
    let checksum = checksum(content.to_string().as_bytes());
    let mut metadata =
        json!({ "format": 1, "checksum": checksum, "content": content }).to_string().into_bytes();
    torn.into_iter().for_each(|(at, byte)| overwrite(&mut metadata, at, byte));
    fs::write(folder.join(checkpoint).join("metadata.json"), metadata).unwrap();

    let address = Address::Folder(folder.join(checkpoint));
    if inspect(&address).is_err() {
        return false;
    }
    // A changed path must not lead the job out of its folder.
    let within = Confinement::new(&[Address::Folder(root.path().into())], private.path()).unwrap();
    let options = RunOptions { start: StartFrom::Snapshot(address), ..RunOptions::default() };
    let run = Run::new(load(JOB, &folder, within).unwrap(), options, Arc::new(Unheard));
    let failure = run.execute().1.err().map(|error| error.to_string());
    assert!(!failure.as_ref().is_some_and(|why| why.contains("a bug")), "{failure:?}");
    failure.is_none()
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

fn overwrite(bytes: &mut [u8], at: usize, byte: u8) {
    bytes[at % bytes.len()] = byte;
}

/// The pointers of `value` and of all within it.
fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    for (name, member) in value.as_object().into_iter().flatten() {
        pointers(member, format!("{own}/{name}"), all);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        pointers(item, format!("{own}/{index}"), all);
    }
    all.push(own);
}

fn change_member(content: &mut Value, at: usize, what: u8) {
    let mut all = Vec::new();
    pointers(content, String::new(), &mut all);
    let Some(member) = content.pointer_mut(&all[at % all.len()]) else { return };
    let numbers =
        json!([0, 1, 2, -1, 255, 65_535, u32::MAX, 1_u64 << 32, i64::MIN, i64::MAX, u64::MAX]);
    let texts = json!(["", "x", "..", "../x", "é\0", "ledger", "numbers", "MANIFEST-1", "data/x"]);
    let others = json!([null, true, false, 1.5, [], {}]);
    let pick = |choices: &Value| {
        choices.as_array().map(|all| all[usize::from(what / 8) % all.len()].clone())
    };
    match (what % 8, &mut *member) {
        (0..=3, Value::Number(_)) => *member = pick(&numbers).unwrap(),
        (4..=6, Value::Number(number)) => {
            *member = json!(number.as_i64().unwrap_or(0).saturating_add(i64::from(what / 8) - 16));
        }
        (0..=6, Value::String(_)) => *member = pick(&texts).unwrap(),
        (0..=2, Value::Array(items)) => items.extend(items.first().cloned()),
        (3..=4, Value::Array(items)) => drop(items.pop()),
        (5..=6, Value::Array(items)) => items.reverse(),
        _ => *member = pick(&others).unwrap(),
    }
}

fn change_in_flight(location: &Path, content: &mut Value, at: usize, byte: u8) {
    let nodes = content["body"]["nodes"].as_array().into_iter().flatten();
    let Some(old) = nodes.map(|node| &node["in_flight"]["file"]).find(|file| file.is_object())
    else {
        return;
    };
    let (path, mut plain) = (location.join(old["path"].as_str().unwrap_or_default()), Vec::new());
    let read = File::open(&path).and_then(|file| FrameDecoder::new(file).read_to_end(&mut plain));
    if !read.is_ok_and(|length| length > 0) {
        return;
    }
    overwrite(&mut plain, at, byte);
    let mut packer = FrameEncoder::new(Vec::new());
    packer.write_all(&plain).unwrap();
    let packed = packer.finish().unwrap();
    let new = json!({ "path": old["path"], "bytes": packed.len(), "checksum": checksum(&packed) });
    *content = content.to_string().replace(&old.to_string(), &new.to_string()).parse().unwrap();
    fs::write(path, packed).unwrap();
}

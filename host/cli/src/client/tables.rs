//! A server's answers, for people.

use std::time::Duration;

use bytesize::ByteSize;
use comfy_table::{Table, presets};
use indicatif::{HumanCount, HumanDuration};
use serde_json::Value;

/// A heading, and how to fill its cell.
type Column = (&'static str, fn(&Value) -> String);

const NOTHING: &str = "-";

pub(super) fn status_line(job: &Value) -> String {
    let (name, status) = (text(&job["name"]), text(&job["status"]));
    format!("`{name}`: {status}, revision {}, parallelism {}", job["revision"], job["parallelism"])
}

/// With the failure that it is due to.
pub(super) fn status(job: &Value) -> String {
    let (line, failure) = (status_line(job), lines(&job["last_failure"]["message"]));
    match job["status"].as_str() {
        Some("restarting") => format!("{line}\n{failure}"),
        Some("failed") => {
            format!("{line}\n{failure}\n`rillgate start {}` tries again", text(&job["name"]))
        }
        _ => line,
    }
}

pub(super) fn jobs(list: &Value) -> String {
    let columns: [Column; 8] = [
        ("NAME", |job| text(&job["name"])),
        ("STATUS", |job| text(&job["status"])),
        ("REVISION", |job| text(&job["revision"])),
        ("IN/S", |job| count(&job["records_in_per_second"])),
        ("IN", |job| count(&job["records_in"])),
        ("OUT", |job| count(&job["records_out"])),
        ("LAST CHECKPOINT", |job| age(&job["last_checkpoint"]["age_ms"])),
        ("RESTARTS", |job| count(&job["restarts"])),
    ];
    table(items(&list["jobs"]), &columns)
}

pub(super) fn job(job: &Value) -> String {
    let columns: [Column; 11] = [
        ("NODE", |node| text(&node["name"])),
        ("KIND", |node| text(&node["kind"])),
        ("SUBTASKS", |node| count(&node["parallelism"])),
        ("IN/S", |node| count(&node["records_in_per_second"])),
        ("IN", |node| count(&node["records_in"])),
        ("OUT", |node| count(&node["records_out"])),
        ("LATE", |node| count(&node["late"])),
        ("FAILED", |node| count(&node["errors"])),
        ("BUSY", |node| format!("{:.0}%", 100.0 * node["busy"].as_f64().unwrap_or(0.0))),
        ("UNREAD", |node| lag(&node["lag"])),
        ("WATERMARK", |node| text(&node["watermark"])),
    ];
    let findings = ["bottleneck", "watermark_holder"].map(|name| &job[name]["explanation"]);
    let findings = findings.into_iter().filter(|finding| finding.is_string()).map(text);
    let parts = [status(job), table(items(&job["nodes"]), &columns)].into_iter().chain(findings);
    Vec::from_iter(parts).join("\n")
}

pub(super) fn history(page: &Value) -> String {
    let columns: [Column; 9] = [
        ("ID", |entry| text(&entry["id"])),
        ("STATUS", |entry| text(&entry["status"])),
        ("KIND", |entry| text(&entry["kind"])),
        ("TRIGGERED", |entry| text(&entry["triggered_at"])),
        ("DURATION", |entry| millis(&entry["duration_ms"])),
        ("STATE", |entry| size(&entry["state_bytes"])),
        ("UPLOADED", |entry| size(&entry["uploaded_bytes"])),
        ("IN FLIGHT", |entry| size(&entry["in_flight_bytes"])),
        ("FAILURE", |entry| text(&entry["failure"])),
    ];
    let [completed, failed, restored] =
        ["completed", "failed", "restored"].map(|name| count(&page["counts"][name]));
    let [p50, p99] = ["p50", "p99"].map(|name| millis(&page["summary"]["duration_ms"][name]));
    format!(
        "{}\n{completed} completed (p50 {p50}, p99 {p99}), {failed} failed, {restored} restored",
        table(items(&page["history"]), &columns)
    )
}

pub(super) fn checkpoint(detail: &Value) -> String {
    let columns: [Column; 8] = [
        ("NODE", |subtask| text(&subtask["node"])),
        ("SUBTASK", |subtask| text(&subtask["subtask"])),
        ("START DELAY", |subtask| millis(&subtask["start_delay_ms"])),
        ("ALIGNMENT", |subtask| millis(&subtask["alignment_ms"])),
        ("SYNC", |subtask| millis(&subtask["sync_ms"])),
        ("ASYNC", |subtask| millis(&subtask["async_ms"])),
        ("STATE", |subtask| size(&subtask["state_bytes"])),
        ("IN FLIGHT", |subtask| size(&subtask["in_flight_bytes"])),
    ];
    let mut subtasks = Vec::new();
    for node in items(&detail["nodes"]) {
        for mut subtask in items(&node["subtasks"]).cloned() {
            subtask["node"] = node["name"].clone();
            subtasks.push(subtask);
        }
    }
    format!("{}\n{}", table(subtasks.iter(), &columns), text(&detail["explanation"]))
}

pub(super) fn operators(list: &Value) -> String {
    let columns: [Column; 5] = [
        ("NAME", |operator| text(&operator["name"])),
        ("VERSION", |operator| text(&operator["versions"][0]["version"])),
        ("SIZE", |operator| size(&operator["versions"][0]["bytes"])),
        ("UPLOADED", |operator| text(&operator["versions"][0]["uploaded_at"])),
        ("USED BY", |operator| Vec::from_iter(items(&operator["used_by"]).map(text)).join(", ")),
    ];
    table(items(&list["operators"]), &columns)
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Text that cannot steer a terminal. Its line breaks stay.
pub(super) fn lines(value: &Value) -> String {
    let harmless = |c: char| match c.is_control() && c != '\n' {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    match value {
        Value::Null => NOTHING.to_owned(),
        Value::String(text) => text.chars().map(harmless).collect(),
        other => other.to_string(),
    }
}

/// The same, on one line.
pub(super) fn text(value: &Value) -> String {
    lines(value).replace('\n', " ")
}

fn table<'a>(rows: impl Iterator<Item = &'a Value>, columns: &[Column]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(columns.iter().map(|(heading, _)| heading));
    table.add_rows(rows.map(|row| Vec::from_iter(columns.iter().map(|(_, cell)| cell(row)))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

fn number(value: &Value, words: impl Fn(f64) -> String) -> String {
    value.as_f64().map_or(NOTHING.to_owned(), words)
}

fn count(value: &Value) -> String {
    number(value, |n| HumanCount(n.round() as u64).to_string())
}

fn size(value: &Value) -> String {
    number(value, |bytes| ByteSize(bytes as u64).to_string())
}

fn lag(lag: &Value) -> String {
    if lag["unit"] == "bytes" { size(&lag["unread"]) } else { count(&lag["unread"]) }
}

fn millis(value: &Value) -> String {
    number(value, |ms| format!("{ms:.1} ms"))
}

fn age(value: &Value) -> String {
    number(value, |ms| format!("{} ago", HumanDuration(Duration::from_millis(ms as u64))))
}

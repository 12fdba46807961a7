//! The lines that end a run.

use indicatif::HumanCount;
use rillgate_model::ErrorPolicy;
use rillgate_model::job::{Job, LATE_OUTPUT};
use rillgate_runtime::{CheckpointEntry, CheckpointStatus, Counts, NodeReport, Report, Status};

/// A number with its noun, such as `1 record` or `1,200 records`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

pub(crate) fn lines(job: &Job, report: &Report) -> Vec<String> {
    let mut lines = vec![headline(job, report)];
    for (node, figures) in job.nodes.iter().zip(&report.nodes) {
        lines.extend(
            remarks(figures, node.on_error).map(|remark| format!("  {}: {remark}", node.title())),
        );
    }
    let (run, all) = (report.totals, report.since_start);
    if all != run && report.status != Status::Failed {
        lines.push(format!(
            "  since its first start: {} in, {} out, {} late, {} failed",
            HumanCount(all.records_in),
            HumanCount(all.records_out),
            HumanCount(all.late),
            HumanCount(all.errors)
        ));
    }
    let latest = entries(report).rfind(|entry| entry.status == CheckpointStatus::Completed);
    if report.status != Status::Finished
        && let Some(path) = latest.and_then(|entry| entry.path.as_ref())
        && !path.starts_with("memory/")
    {
        lines.push(format!("  its latest checkpoint is {path}"));
    }
    lines
}

fn entries(report: &Report) -> impl DoubleEndedIterator<Item = &CheckpointEntry> {
    report.checkpoints.iter().map(|detail| &detail.entry)
}

fn headline(job: &Job, report: &Report) -> String {
    let ended = match report.status {
        Status::Finished => "finished",
        Status::Stopped => "stopped",
        Status::Failed => "failed",
    };
    let with = |status| entries(report).filter(|entry| entry.status == status).count() as u64;
    let failed = with(CheckpointStatus::Failed);
    let mut parts = vec![format!("{} in", count(report.totals.records_in, "record"))];
    // What the sinks of a failed job wrote is not what they committed.
    if report.status != Status::Failed {
        parts.push(format!("{} out", HumanCount(report.totals.records_out)));
    }
    parts.push(count(with(CheckpointStatus::Completed), "checkpoint"));
    parts.extend((failed > 0).then(|| count(failed, "failed checkpoint")));
    parts.extend((report.restarts > 0).then(|| count(report.restarts.into(), "restart")));
    format!(
        "`{}` {ended} after {:.2} s: {}",
        job.name,
        report.duration_ms / 1000.0,
        parts.join(", ")
    )
}

/// What became of the records that did not take the usual way.
fn remarks(node: &NodeReport, on_error: ErrorPolicy) -> impl Iterator<Item = String> {
    let Counts { late, errors, unread, counters, .. } = &node.counts;
    let fate =
        if on_error == ErrorPolicy::DeadLetter { "sent to the output `errors`" } else { "skipped" };
    let remarks = [
        (*late, format!("{}, sent to the output `{LATE_OUTPUT}`", count(*late, "late record"))),
        (*errors, format!("{}, {fate}", count(*errors, "failed record"))),
        (*unread, format!("{} sent to an output that no node reads", count(*unread, "record"))),
    ];
    let counters = counters.iter().map(|(name, &n)| (n, format!("{name} = {}", HumanCount(n))));
    remarks.into_iter().chain(counters).filter(|(number, _)| *number > 0).map(|(_, remark)| remark)
}

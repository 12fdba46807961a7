//! Says in plain words what holds a job, its watermark or one of its checkpoints back.

use rillgate_model::time::{NO_TIME, format_time};

use super::CheckpointKind;
use super::figures::{Bottleneck, NodeStatus, WatermarkHolder};
use super::survey::Survey;
use super::{CheckpointDetail, CheckpointStatus, SubtaskFigures};

/// A task this busy has nothing to spare.
const SATURATED: f64 = 0.8;
/// A subtask that waits this much for room downstream is held back.
const HELD_BACK: f64 = 0.2;
const SKEWED: f64 = 1.5;

/// The node that does most of the work of the busiest task.
pub(super) fn bottleneck(survey: &Survey, nodes: &[NodeStatus]) -> Option<Bottleneck> {
    let subtasks = nodes.iter().enumerate().flat_map(|(index, node)| {
        node.subtasks.iter().map(move |s| (survey.task_busy(index, s.subtask), s, node))
    });
    let (task_busy, subtask, node) =
        subtasks.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.busy.total_cmp(&b.1.busy)))?;
    let is_source = |node: &&NodeStatus| node.role == "source";
    let held_back = nodes.iter().filter(is_source).find(|source| source.backpressure >= HELD_BACK);
    if task_busy < SATURATED && held_back.is_none() {
        return None;
    }
    let mut explanation = format!(
        "`{}` limits the job: it works {:.0}% of the time",
        node.name,
        subtask.busy * 100.0
    );
    if let Some(source) = held_back.filter(|source| source.name != node.name) {
        explanation += &format!(", and `{}` waits for it", source.name);
    }
    if node.skew >= SKEWED {
        let incoming = |number: &usize| node.subtasks[*number].rates.records_in_per_second;
        let fullest =
            (0..node.subtasks.len()).max_by(|a, b| incoming(a).total_cmp(&incoming(b)))?;
        explanation += &format!(
            "; its subtask {fullest} gets {:.1} times its share of the records",
            node.skew
        );
    }
    Some(Bottleneck { node: node.name.clone(), explanation: explanation + "." })
}

pub(super) fn watermark_holder(survey: &Survey) -> Option<WatermarkHolder> {
    let program = survey.earlier.map(|_| survey.program)?;
    let holding =
        program.sources().filter_map(|(node, source)| Some((node, source, survey.slowest(node)?)));
    let (node, source, standing) = holding.min_by_key(|(.., standing)| standing.watermark)?;
    let node = program.node(node).name.clone();
    let split = program.job.redact(standing.slowest_split.as_ref()?);
    let explanation = if !source.settings.watermark_moves() {
        format!("`{node}` has no `time.max_delay`, so the watermark waits for its input to end.")
    } else if standing.watermark == NO_TIME {
        format!("The watermark waits for the first record of the split `{split}` of `{node}`.")
    } else {
        let time = format_time(standing.watermark);
        format!(
            "The split `{split}` of `{node}` is furthest behind, and holds the watermark at {time}."
        )
    };
    Some(WatermarkHolder { node, split, explanation })
}

/// Past this, a barrier that waited is worth a word of advice.
const SLOW_BARRIER_MS: f64 = 1500.0;

/// Names the longest step of the subtask that finished last, or of the coordinator after it.
pub(super) fn explain_checkpoint(
    CheckpointDetail { entry, nodes, .. }: &CheckpointDetail,
) -> String {
    let steps = |s: &SubtaskFigures| [s.start_delay_ms, s.alignment_ms, s.sync_ms, s.async_ms];
    let total = |subtask: &SubtaskFigures| steps(subtask).iter().sum::<f64>();
    let subtasks = nodes.iter().flat_map(|node| node.subtasks.iter().map(move |s| (node, s)));
    // Chained subtasks share their times, and the first of equals is the head of its chain.
    let last =
        subtasks.reduce(|last, next| if total(next.1) > total(last.1) { next } else { last });
    let Some((node, subtask)) = last.filter(|_| entry.status == CheckpointStatus::Completed) else {
        return match &entry.failure {
            Some(failure) => format!("It failed after {}: {failure}", time(entry.duration_ms)),
            None => "It is still in progress.".to_owned(),
        };
    };
    let who = format!("subtask {} of `{}`", subtask.subtask, node.name);
    let [start_delay, alignment, sync, upload] = steps(subtask);
    let causes = [
        (start_delay, format!("its barrier waited behind records or a call on the way to {who}")),
        (alignment, format!("{who} waited for the barriers of its slower inputs")),
        (sync, format!("{who} paused to close its output and freeze its state")),
        (upload, format!("{who} wrote and stored its state")),
        (
            entry.duration_ms - total(subtask),
            "the output, the records in flight and the metadata were made durable".to_owned(),
        ),
    ];
    let longest = causes.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let (spent, cause) = longest.unwrap_or_default();
    let could_overtake = entry.kind == CheckpointKind::Checkpoint && !entry.unaligned;
    let remedy = match could_overtake && start_delay + alignment > SLOW_BARRIER_MS {
        true => " Under `checkpoints.mode = \"unaligned\"`, barriers overtake waiting records.",
        false => "",
    };
    format!("Of its {}, {} went by while {cause}.{remedy}", time(entry.duration_ms), time(spent))
}

fn time(ms: f64) -> String {
    match ms {
        ..10.0 => format!("{ms:.1} ms"),
        ..1000.0 => format!("{ms:.0} ms"),
        _ => format!("{:.1} s", ms / 1000.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CheckpointEntry, NodeFigures};

    fn explained(duration_ms: f64, nodes: &[(&str, [f64; 4])]) -> String {
        let node =
            |&(name, [start_delay_ms, alignment_ms, sync_ms, async_ms]): &(&str, [f64; 4])| {
                let none = SubtaskFigures::default();
                let slow = SubtaskFigures {
                    subtask: 1,
                    start_delay_ms,
                    alignment_ms,
                    sync_ms,
                    async_ms,
                    ..SubtaskFigures::default()
                };
                NodeFigures {
                    name: name.to_owned(),
                    subtasks: vec![none, slow],
                    ..Default::default()
                }
            };
        let mut entry = CheckpointEntry::triggered(1, CheckpointKind::Checkpoint);
        (entry.status, entry.duration_ms) = (CheckpointStatus::Completed, duration_ms);
        let nodes = nodes.iter().map(node).collect();
        explain_checkpoint(&CheckpointDetail { entry, explanation: String::new(), nodes })
    }

    #[test]
    fn the_longest_step_of_the_last_subtask_is_named() {
        assert_eq!(
            explained(2100.0, &[("a", [1.0, 0.0, 0.1, 900.0]), ("b", [500.0, 1500.0, 1.0, 20.0])]),
            "Of its 2.1 s, 1.5 s went by while subtask 1 of `b` waited for the barriers of its \
             slower inputs. Under `checkpoints.mode = \"unaligned\"`, barriers overtake waiting \
             records."
        );
        assert_eq!(
            explained(950.0, &[("a", [1.0, 0.0, 0.1, 900.0]), ("b", [500.0, 0.0, 1.0, 20.0])]),
            "Of its 950 ms, 900 ms went by while subtask 1 of `a` wrote and stored its state."
        );
    }

    #[test]
    fn a_chain_is_named_by_its_head() {
        let times = [800.0, 0.0, 1.0, 0.0];
        assert!(explained(810.0, &[("head", times), ("chained", times)]).ends_with("of `head`."));
    }

    #[test]
    fn the_time_after_the_last_subtask_is_the_coordinators() {
        let sentence = explained(9.0, &[("a", [1.0, 0.0, 0.5, 0.0])]);
        assert!(
            sentence.starts_with("Of its 9.0 ms, 7.5 ms went by while the output"),
            "{sentence}"
        );
    }
}

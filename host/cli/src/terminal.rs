//! What a person sees while a command runs. All of it goes to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use rillgate_runtime::{Control, Level, Observer, Progress};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::fmt::format::debug_fn;
use tracing_subscriber::prelude::*;

const REDRAW: Duration = Duration::from_millis(200);
const BAR_STEPS: u64 = 1000;

/// Writes a line. A job goes on if nobody reads its log any more.
pub(crate) fn say(line: impl Display) {
    writeln!(io::stderr().lock(), "{line}").ok();
}

/// The storage warns through `tracing`, as does a connector on a thread of its own.
pub(crate) fn show_library_warnings() {
    let lines = tracing_subscriber::fmt().with_max_level(tracing::Level::WARN);
    let bare = lines.without_time().with_target(false).with_level(false);
    bare.fmt_fields(debug_fn(|line, _, message| write!(line, "warning: {message:?}")))
        .with_writer(io::stderr)
        .finish()
        // The server of a `run` would repeat the job's log, which lacks what goes wrong in requests.
        .with(filter_fn(|event| {
            let target = event.target();
            !target.starts_with("rillgate_server") || target.ends_with("::sources")
        }))
        .init();
}

/// A job's log, above a line of progress.
pub(crate) struct Terminal {
    bar: ProgressBar,
    least_level: Level,
}

impl Terminal {
    pub(crate) fn new(verbose: bool) -> Arc<Self> {
        let least_level = if verbose { Level::Debug } else { Level::Info };
        Arc::new(Self { bar: ProgressBar::hidden(), least_level })
    }

    pub(crate) fn say(&self, line: impl Display) {
        self.bar.suspend(|| say(line));
    }

    /// Shows progress until [`Self::end_progress`], if standard error is a terminal.
    pub(crate) fn show_progress(&self, control: Control, is_bounded: bool) {
        let bar = self.bar.clone();
        let template =
            if is_bounded { "{bar:24} {percent}% {wide_msg}" } else { "{spinner} {wide_msg}" };
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style()));
        bar.set_length(BAR_STEPS);
        bar.set_draw_target(ProgressDrawTarget::stderr());
        thread::spawn(move || {
            while !bar.is_hidden() && !bar.is_finished() {
                let progress = control.progress();
                bar.set_position((progress.share_read.unwrap_or(0.0) * BAR_STEPS as f64) as u64);
                bar.set_message(describe(&progress, bar.elapsed()));
                thread::sleep(REDRAW);
            }
        });
    }

    pub(crate) fn end_progress(&self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Terminal {
    fn log(&self, level: Level, node: Option<&str>, message: &str) {
        let label = match level {
            _ if level < self.least_level => return,
            Level::Debug | Level::Info => "",
            Level::Warn => "warning: ",
            Level::Error => "error: ",
        };
        match node {
            Some(node) => self.say(format_args!("[{node}] {label}{message}")),
            None => self.say(format_args!("{label}{message}")),
        }
    }
}

fn describe(Progress { totals, checkpoint, .. }: &Progress, elapsed: Duration) -> String {
    let rate = (totals.records_in as f64 / elapsed.as_secs_f64().max(1.0)) as u64;
    let mut parts = vec![
        format!("{} in ({}/s)", HumanCount(totals.records_in), HumanCount(rate)),
        format!("{} out", HumanCount(totals.records_out)),
    ];
    parts.extend((totals.late > 0).then(|| format!("{} late", HumanCount(totals.late))));
    parts.extend((totals.errors > 0).then(|| format!("{} failed", HumanCount(totals.errors))));
    parts.extend(checkpoint.map(|id| format!("checkpoint {id}")));
    parts.join(", ")
}

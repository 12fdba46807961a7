//! Shows an error with the line that it blames, and gives the exit status for it.

use std::process::ExitCode;

use miette::{GraphicalReportHandler, LabeledSpan, MietteDiagnostic, NamedSource, Report};
use rillgate_model::settings::{JobError, Spot};
use rillgate_runtime::RunError;

/// A longer line would fill the screen, and miette panics past column 65,535.
const MAX_QUOTED_LINE: usize = 500;

pub(crate) fn exit_code(error: &RunError) -> ExitCode {
    ExitCode::from(match error {
        RunError::Failed(_) => 1,
        RunError::Refused(_) => 2,
    })
}

pub(crate) fn render(error: &RunError) -> String {
    let report = match error {
        RunError::Failed(failure) => Report::msg(failure.to_string()),
        RunError::Refused(error) => with_source(error),
    };
    // Whole lines keep paths and commands fit to copy.
    let handler = GraphicalReportHandler::new().with_wrap_lines(false);
    let mut text = String::new();
    match handler.render_report(&mut text, report.as_ref()) {
        Ok(()) => text.trim_end().to_owned(),
        Err(_) => error.to_string(),
    }
}

fn with_source(error: &JobError) -> Report {
    let mut diagnostic = MietteDiagnostic::new(&error.message);
    diagnostic.help.clone_from(&error.help);
    let Some(spot) = &error.spot else { return Report::new(diagnostic) };
    if !is_quotable(spot) {
        diagnostic.message = format!("{}:{}: {}", spot.document.name, spot.line(), error.message);
        return Report::new(diagnostic);
    }
    let label = LabeledSpan::new_primary_with_span(None, spot.span.clone());
    let source = NamedSource::new(&spot.document.name, spot.document.text.clone());
    Report::new(diagnostic.with_label(label)).with_source_code(source)
}

/// Whether the lines of `spot`, and one to either side, are fit for a terminal.
fn is_quotable(spot: &Spot) -> bool {
    let last = Spot { span: spot.span.end..spot.span.end, ..spot.clone() }.line();
    let mut quoted = spot.document.text.lines().take(last + 1).skip(spot.line().saturating_sub(2));
    let is_plain = |line: &str| !line.contains(|c: char| c.is_control() && c != '\t');
    quoted.all(|line| line.len() <= MAX_QUOTED_LINE && is_plain(line))
}

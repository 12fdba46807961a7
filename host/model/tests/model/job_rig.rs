//! Reads jobs as the command line does.

use std::path::Path;

use rillgate_model::job::Job;
use rillgate_model::settings::{Document, JobError, Setting};

/// Nine lines, which end within the operator's table.
pub(crate) const SMALL: &str = r#"name = "small"
[sources.in]
type = "file"
[sinks.out]
type = "discard"
input = "op"
[operators.op]
use = "window"
input = "in"
"#;

pub(crate) fn read(text: &str, flags: &[&str]) -> Result<Job, JobError> {
    let document = Document { name: "job".into(), text: text.into(), folder: "/jobs".into() };
    let mut definition = Setting::parse(document)?;
    flags.iter().try_for_each(|flag| definition.apply_override(flag, Path::new("/current")))?;
    Job::read(definition, |variable| {
        let known = [("SHORT", "hunter2"), ("LONG", "hunter2-\"xyzzy\""), ("PAUSE", "7s")];
        known.iter().find(|(name, _)| *name == variable).map(|(_, text)| (*text).to_owned())
    })
}

#[track_caller]
pub(crate) fn refusal(text: &str, flags: &[&str]) -> String {
    read(text, flags).map(|job| job.name).expect_err("the job is bad").to_string()
}

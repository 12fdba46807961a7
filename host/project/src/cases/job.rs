//! The job that a case stands for: one source per input, the operator, and a sink.
//!
//! Its settings keep their places in the case, so a mistake is found and shown as in any job.

use rillgate_model::job::Job;
use rillgate_model::settings::{JobError, Setting};
use rillgate_runtime::{Compiler, Program, Surroundings};

/// What the only input is called if the case does not name it.
const PLAIN_INPUT: &str = "input";

/// The case's inputs, the default one first.
pub(super) fn input_names(case: &Setting) -> Result<Vec<String>, JobError> {
    let Some(inputs) = case.member("inputs") else { return Ok(vec![PLAIN_INPUT.to_owned()]) };
    Ok(inputs.open_table()?.entries().map(|(name, ..)| name.to_owned()).collect())
}

/// The source that feeds an input.
pub(super) fn source_name(input: &str) -> String {
    format!("to-{input}")
}

/// The program of `case`, with `config` in place of the case's own if that is given.
pub(super) fn load(
    case: &Setting,
    config: Option<&Setting>,
    component: &str,
    compiler: &Compiler,
) -> Result<Program, JobError> {
    let here = case.spot();
    let copied = |from: &Setting, key: &'static str| Some((key, from.member(key)?.clone()));
    let mut operator = vec![("use", here.text(component))];
    operator.extend(config.map(|config| ("config", config.clone())).or(copied(case, "config")));
    operator.extend(["limits", "key"].into_iter().filter_map(|key| copied(case, key)));

    let mut sources = Vec::new();
    if let Some(inputs) = case.member("inputs") {
        let mut wired = Vec::new();
        for (name, spot, input) in inputs.open_table()?.entries() {
            let time = input.table(&["key", "broadcast", "time"])?.get("time");
            sources.push((source_name(name), source(case, time.or(case.member("time")))));
            let wiring = ["key", "broadcast"].into_iter().filter_map(|key| copied(input, key));
            wired.push((name, spot.table(wiring.chain([("from", spot.text(source_name(name)))]))));
        }
        operator.push(("inputs", inputs.spot().table(wired)));
    } else {
        sources.push((source_name(PLAIN_INPUT), source(case, case.member("time"))));
        operator.push(("input", here.text(source_name(PLAIN_INPUT))));
    }

    let sources = sources.iter().map(|(name, source)| (name.as_str(), source.clone()));
    let sink = here.table([("type", here.text("discard")), ("input", here.text("tested"))]);
    let definition = here.table([
        ("name", here.text("case")),
        ("parallelism", here.integer(1)),
        ("sources", here.table(sources)),
        ("operators", here.table([("tested", here.table(operator))])),
        ("sinks", here.table([("out", sink)])),
    ]);
    let job = Job::read(definition, |name| std::env::var(name).ok())?;
    Program::load(job, &Surroundings::open(compiler))
}

/// It is never read: the steps give the records.
fn source(case: &Setting, time: Option<&Setting>) -> Setting {
    let time = time.filter(|time| time.flag() != Ok(false)).map(|time| match time.is_table() {
        true => time.clone(),
        false => time.spot().table([("field", time.clone())]),
    });
    let here = case.spot();
    let members = [("type", here.text("generator")), ("count", here.integer(0))];
    here.table(members.into_iter().chain(time.map(|time| ("time", time))))
}

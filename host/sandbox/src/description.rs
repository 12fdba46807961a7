//! Checks what an operator says of itself, before anything relies on it.

use std::collections::HashSet;

use rillgate_model::Description;
use rillgate_model::fields::check_path;
use rillgate_model::state::StateDescription;

const MAX_INPUTS: usize = 64;
const MAX_OUTPUTS: usize = 256;
const MAX_STATES: usize = 256;
const MAX_FIELDS: usize = 1024;
const MAX_NAME_BYTES: usize = 64;
const MAX_FIELD_BYTES: usize = 1024;
/// An encoding may spell out a whole configuration, as that of `window` lists every aggregate.
const MAX_ENCODING_BYTES: usize = 64 << 10;

/// Finds the first mistake in a description.
pub(crate) fn check(description: &Description) -> Result<(), String> {
    let Description { inputs, outputs, states } = description;
    if inputs.is_empty() || outputs.is_empty() {
        return Err("it needs at least one input and one output".to_owned());
    }
    check_names("input", inputs.iter().map(|input| &input.name), MAX_INPUTS)?;
    check_names("output", outputs.iter(), MAX_OUTPUTS)?;
    check_names("state", states.iter().map(|state| &state.name), MAX_STATES)?;
    if outputs.iter().any(|output| output == "errors") {
        return Err("the output name `errors` is kept for dead letters".to_owned());
    }
    for input in inputs {
        check_fields(&input.fields)
            .and_then(|()| input.fields.iter().try_for_each(|path| check_path(path)))
            .map_err(|mistake| format!("input `{}`: {mistake}", input.name))?;
    }
    states.iter().try_for_each(|state| {
        check_state(state).map_err(|mistake| format!("state `{}`: {mistake}", state.name))
    })
}

fn check_names<'a>(
    what: &str,
    names: impl ExactSizeIterator<Item = &'a String>,
    most: usize,
) -> Result<(), String> {
    if names.len() > most {
        return Err(format!("it has {} {what}s, and the limit is {most}", names.len()));
    }
    let mut seen = HashSet::new();
    for name in names {
        let plain = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
        if !plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(format!(
                "{what} names have 1 to {MAX_NAME_BYTES} letters, digits, `_` or `-`, unlike `{name}`"
            ));
        }
        if !seen.insert(name) {
            return Err(format!("two {what}s are named `{name}`"));
        }
    }
    Ok(())
}

fn check_fields(fields: &[String]) -> Result<(), String> {
    if fields.len() > MAX_FIELDS {
        return Err(format!("it has {} fields, and the limit is {MAX_FIELDS}", fields.len()));
    }
    fields.iter().try_for_each(|field| check_length("a field", field, MAX_FIELD_BYTES))
}

fn check_state(state: &StateDescription) -> Result<(), String> {
    if state.time_to_live_ms.is_some_and(|ms| ms == 0 || i64::try_from(ms).is_err()) {
        return Err("its time to live must be above 0 and fit an `s64`".to_owned());
    }
    check_length("the encoding", &state.encoding, MAX_ENCODING_BYTES)?;
    check_fields(&state.fields)
}

fn check_length(what: &str, text: &str, most: usize) -> Result<(), String> {
    if text.len() > most {
        return Err(format!("{what} has {} bytes, and the limit is {most}", text.len()));
    }
    Ok(())
}

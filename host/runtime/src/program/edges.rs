//! The edges into a node: what the job connects, checked against what the node declares.

use rillgate_model::job::{Input, Node, Spread, Upstream};
use rillgate_model::settings::JobError;
use rillgate_model::state::StateKind;
use rillgate_model::{Edge, InputDescription};

use super::{Behavior, LoadedOperator, Program};

pub(super) fn connect(program: &Program, to: usize) -> Result<Vec<Edge>, JobError> {
    let node = program.node(to);
    let mut edges = Vec::new();
    for (position, wired) in node.inputs.iter().enumerate() {
        let (input, declared, spread) = match program.operator(to) {
            Some(operator) => operator_input(node, operator, position)?,
            None => (0, sink_input(), wired.spread.clone()),
        };
        for upstream in &wired.from {
            let from = program.index_of(upstream);
            edges.push(Edge {
                from,
                output: find_output(program, from, upstream)?,
                to,
                input,
                declared: declared.clone(),
                spread: spread.clone(),
                timed: program.is_timed(from),
                preload: wired.preload,
            });
        }
    }
    if let Some(operator) = program.operator(to) {
        let inputs = operator.description.inputs.iter().enumerate();
        let mut unconnected = inputs.filter(|(input, _)| !edges.iter().any(|e| e.input == *input));
        if let Some((_, InputDescription { name, .. })) = unconnected.next() {
            return Err(node
                .spot
                .error(format!("nothing feeds the input `{name}` of {}", node.title()))
                .help(format!("connect each input under [operators.{}.inputs]", node.name)));
        }
    }
    Ok(edges)
}

fn sink_input() -> InputDescription {
    InputDescription {
        name: "input".to_owned(),
        fields: Vec::new(),
        whole_records: true,
        any_order: false,
        key_optional: false,
    }
}

fn operator_input(
    node: &Node,
    operator: &LoadedOperator,
    position: usize,
) -> Result<(usize, InputDescription, Spread), JobError> {
    let Input { name, spread, spot, .. } = &node.inputs[position];
    let description = &operator.description;
    let input = description.input_for(&operator.setup.inputs[position]).ok_or_else(|| {
        let name = name.as_deref().unwrap_or_default();
        spot.error(format!("{} has no input `{name}`", node.title()))
            .suggest(name, description.inputs.iter().map(|input| input.name.as_str()))
    })?;
    let declared = description.inputs[input].clone();
    let keyed_state = description.states.iter().find(|state| state.kind != StateKind::Broadcast);
    let spread = match (spread, keyed_state) {
        (Spread::Any | Spread::RoundRobin, Some(_)) if declared.key_optional => {
            Spread::Keyed(Vec::new())
        }
        (Spread::Any | Spread::RoundRobin, Some(state)) => {
            let title = node.title();
            return Err(spot
                .error(format!(
                    "{title} keeps `{}` per key, but this input has no `key`",
                    state.name
                ))
                .help("name the field, as in key = \"user\"; key = [] gives all records one key"));
        }
        _ => spread.clone(),
    };
    Ok((input, declared, spread))
}

fn find_output(program: &Program, from: usize, upstream: &Upstream) -> Result<usize, JobError> {
    let title = program.node(from).title();
    let Some(wanted) = &upstream.output else {
        return match program.behaviors[from] {
            Behavior::Sink(_) => Err(upstream.spot.error(format!("{title} has no main output"))),
            _ => Ok(0),
        };
    };
    let outputs = program.outputs(from);
    outputs.iter().position(|name| name == wanted).ok_or_else(|| {
        upstream
            .spot
            .error(format!("{title} has no output `{wanted}`"))
            .suggest(wanted, outputs.clone())
    })
}

//! Checks that a job's nodes form an acyclic graph, and puts them in the order of the flow.

use super::{ERRORS_OUTPUT, MAX_NODES, Node, Role, Upstream};
use crate::ErrorPolicy;
use crate::settings::{JobError, Setting};

pub(super) fn read_nodes(job: &Setting) -> Result<Vec<Node>, JobError> {
    let mut nodes: Vec<Node> = Vec::new();
    for section in ["sources", "operators", "sinks"] {
        let Some(table) = job.member(section) else { continue };
        for (name, spot, settings) in table.open_table()?.entries() {
            if let Some(twin) = nodes.iter().find(|node| node.name == name) {
                return Err(spot.error(format!("this name is taken by {}", twin.title())));
            }
            if nodes.len() == MAX_NODES {
                return Err(spot.error(format!("a job has at most {MAX_NODES} nodes")));
            }
            nodes.push(Node::read(section, name, spot, settings)?);
        }
    }
    if !nodes.iter().any(|node| matches!(node.role, Role::Source(_))) {
        return Err(job.error("the job has no source").help("add a table [sources.NAME]"));
    }
    if !nodes.iter().any(|node| matches!(node.role, Role::Sink)) {
        return Err(job.error("the job has no sink").help("add a table [sinks.NAME]"));
    }
    check_names(&nodes)?;
    let nodes = in_flow_order(nodes)?;
    nodes.iter().try_for_each(|node| check_readers(node, &nodes))?;
    Ok(nodes)
}

fn upstreams(node: &Node) -> impl Iterator<Item = &Upstream> {
    node.inputs.iter().flat_map(|input| &input.from)
}

fn check_names(nodes: &[Node]) -> Result<(), JobError> {
    let names = || nodes.iter().map(|node| node.name.as_str());
    match nodes.iter().flat_map(upstreams).find(|from| !names().any(|name| name == from.node)) {
        Some(Upstream { node, spot, .. }) => {
            Err(spot.error(format!("there is no node `{node}`")).suggest(node, names()))
        }
        None => Ok(()),
    }
}

fn check_readers(node: &Node, nodes: &[Node]) -> Result<(), JobError> {
    let name = &node.name;
    let readers = || nodes.iter().flat_map(upstreams).filter(|from| &from.node == name);
    let reads_errors = |from: &Upstream| from.output.as_deref() == Some(ERRORS_OUTPUT);
    if node.on_error == ErrorPolicy::DeadLetter && !readers().any(reads_errors) {
        let spot = node.settings.member("on_error").map_or(&node.spot, Setting::spot);
        return Err(spot
            .error(format!("nothing reads the dead letters of {}", node.title()))
            .help(format!("add a sink with input = \"{name}.{ERRORS_OUTPUT}\"")));
    }
    if !matches!(node.role, Role::Sink) && readers().next().is_none() {
        return Err(node
            .spot
            .error(format!("nothing reads {}", node.title()))
            .help(format!("give another node input = \"{name}\"; a `discard` sink will do")));
    }
    Ok(())
}

fn in_flow_order(mut waiting: Vec<Node>) -> Result<Vec<Node>, JobError> {
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let waits_for = |node: &Node| {
            upstreams(node).find_map(|from| waiting.iter().position(|n| n.name == from.node))
        };
        if let Some(ready) = waiting.iter().position(|node| waits_for(node).is_none()) {
            ordered.push(waiting.remove(ready));
            continue;
        }
        // Every node waits for another, so walking upstream for long enough ends inside a cycle.
        let step = |index: usize| waits_for(&waiting[index]).unwrap_or(index);
        let node = &waiting[(0..waiting.len()).fold(0, |index, _| step(index))];
        return Err(node
            .spot
            .error(format!("{} feeds itself, and a job has no cycles", node.title())));
    }
    Ok(ordered)
}

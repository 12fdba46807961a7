//! Whether a snapshot fits a changed job. Each refusal names the way out.

use rillgate_model::job::{Node, Spread};
use rillgate_model::settings::JobError;
use rillgate_model::state::StateDescription;
use rillgate_model::state_fit::{conflict, lost_key};

use super::Match;
use crate::Program;
use crate::snapshot::{Manifest, StoredEdge, StoredNode};

pub(super) fn match_nodes(
    program: &Program,
    manifest: &Manifest,
    dropped: &[String],
) -> Result<Vec<Option<Match>>, JobError> {
    let mut matches: Vec<Option<Match>> = program.job.nodes.iter().map(|_| None).collect();
    for (index, stored) in manifest.nodes.iter().enumerate() {
        if dropped.contains(&stored.name) {
            continue;
        }
        let Some(heir) = heir_of(program, manifest, &stored.name)? else {
            if let Some(what) = holdings(stored) {
                let name = &stored.name;
                return Err(JobError::new(format!(
                    "it holds {what} of `{name}`, which the job lacks"
                ))
                .help(format!(
                    "give the node that takes its place renamed_from = \"{name}\", or discard \
                         them with --drop-state {name}"
                )));
            }
            continue;
        };
        let prefix = format!("{}.", stored.name);
        let singly = dropped.iter().filter_map(|name| name.strip_prefix(&prefix));
        let dropped_states: Vec<String> = singly.map(str::to_owned).collect();
        let fit = Fit { program, manifest, stored, heir };
        if holdings(stored).is_some() {
            fit.check_node()?;
        }
        fit.check_states(&dropped_states)?;
        matches[heir] =
            Some(Match { stored: index, edges: fit.in_flight_edges()?, dropped_states });
    }
    Ok(matches)
}

/// The node that takes over a stored one. `renamed_from` counts only until a snapshot has the new
/// name, so it may stay in the job file.
fn heir_of(program: &Program, manifest: &Manifest, name: &str) -> Result<Option<usize>, JobError> {
    let nodes = &program.job.nodes;
    let is_new = |node: &Node| manifest.nodes.iter().all(|stored| stored.name != node.name);
    let claims = |node: &Node| node.renamed_from.as_deref() == Some(name) && is_new(node);
    let mut claimants = nodes.iter().enumerate().filter(|(_, node)| claims(node));
    match (claimants.next(), claimants.next()) {
        (_, Some((_, second))) => {
            Err(second.spot.error(format!("two nodes are renamed from `{name}`")))
        }
        (Some((index, _)), None) => Ok(Some(index)),
        (None, None) => Ok(nodes.iter().position(|node| node.name == name)),
    }
}

/// What would be lost with a stored node, if anything.
fn holdings(stored: &StoredNode) -> Option<&'static str> {
    [
        (!stored.state.is_empty(), "the state and timers"),
        (!stored.splits.is_empty(), "the read positions"),
        (!stored.commits.is_empty(), "the pending commits"),
        (stored.in_flight.is_some(), "records in flight"),
    ]
    .into_iter()
    .find_map(|(held, what)| held.then_some(what))
}

fn stored_states(stored: &StoredNode) -> impl Iterator<Item = &StateDescription> {
    stored.state.first().into_iter().flat_map(|handle| handle.states())
}

pub(super) fn check_dropped(manifest: &Manifest, dropped: &[String]) -> Result<(), JobError> {
    let mut valid = Vec::new();
    for stored in &manifest.nodes {
        valid.push(stored.name.clone());
        valid.extend(stored_states(stored).map(|state| format!("{}.{}", stored.name, state.name)));
    }
    match dropped.iter().find(|name| !valid.contains(name)) {
        Some(name) => {
            Err(JobError::new(format!("the snapshot has no `{name}` for --drop-state to drop"))
                .suggest(name, valid.iter().map(String::as_str)))
        }
        None => Ok(()),
    }
}

/// A stored node and the node that takes it over.
struct Fit<'a> {
    program: &'a Program,
    manifest: &'a Manifest,
    stored: &'a StoredNode,
    heir: usize,
}

impl Fit<'_> {
    /// A refusal that `remedy` or dropping `what` gets past.
    fn refuse(&self, why: String, remedy: &str, what: &str) -> JobError {
        let node = self.program.node(self.heir);
        node.spot
            .error(format!("{} {why}", node.title()))
            .help(format!("{remedy}, or discard what is stored with --drop-state {what}"))
    }

    fn check_node(&self) -> Result<(), JobError> {
        let (stored, today) = (self.stored, StoredNode::empty(self.program, self.heir));
        let undo = |why: String| Err(self.refuse(why, "undo the change", &stored.name));
        if stored.kind != today.kind {
            return undo(format!("was of the kind \"{}\"", stored.kind));
        }
        if stored.state.is_empty() {
            return Ok(());
        }
        if let Some(key) = lost_key(&stored.keys, &today.keys) {
            return undo(format!("has state under the key {key:?}, and now has another key"));
        }
        if !self.program.has_state(self.heir) {
            return undo("has stored state, and now keeps none".to_owned());
        }
        let groups = self.manifest.job.key_groups;
        if self.program.job.key_groups.is_some_and(|now| now != groups) {
            return undo(format!("has state in {groups} key groups, and `key_groups` has changed"));
        }
        Ok(())
    }

    fn check_states(&self, dropped: &[String]) -> Result<(), JobError> {
        let operator = self.program.operator(self.heir);
        let declared = operator.map(|operator| &operator.description.states);
        for old in stored_states(self.stored).filter(|state| !dropped.contains(&state.name)) {
            let new = declared.into_iter().flatten().find(|state| state.name == old.name);
            if let Some((why, remedy)) = conflict(old, new) {
                let why = format!("has the stored state `{}`, {why}", old.name);
                if operator.is_some_and(|operator| operator.is_stock) {
                    // Its states go together, and a user cannot give it a migration.
                    return Err(self.refuse(why, "undo the change", &self.stored.name));
                }
                let what = format!(
                    "{0}, or keep the node's timers and other states with --drop-state {0}.{1}",
                    self.stored.name, old.name
                );
                return Err(self.refuse(why, remedy, &what));
            }
        }
        Ok(())
    }

    fn in_flight_edges(&self) -> Result<Vec<usize>, JobError> {
        let stored_edges = self.stored.in_flight.iter().flat_map(|in_flight| &in_flight.edges);
        stored_edges.map(|stored| self.find_edge(stored)).collect()
    }

    fn find_edge(&self, stored: &StoredEdge) -> Result<usize, JobError> {
        let sender = heir_of(self.program, self.manifest, &stored.from)?;
        let single_input = self.program.node(self.heir).inputs.len() == 1;
        let same = self.program.edges_into(self.heir).find(|(_, edge)| {
            let today = StoredEdge::of(self.program, edge);
            Some(edge.from) == sender
                && edge.spread != Spread::Broadcast
                && (today.output == stored.output && today.key == stored.key)
                && (today.input == stored.input || single_input)
        });
        same.map(|(number, _)| number).ok_or_else(|| {
            let from = &stored.from;
            self.refuse(
                format!(
                    "has records in flight from `{from}`, whose edge is gone or has another key"
                ),
                "run the unchanged job and stop it, which leaves nothing in flight",
                &self.stored.name,
            )
        })
    }
}

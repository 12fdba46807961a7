//! A job in Flink's terms. `Layout.java` reads this, and builds the graph from it.

mod connectors;
mod kafka;
mod options;

use rillgate_model::Edge;
use rillgate_model::job::{Job, Node, Role, Spread};
use rillgate_model::settings::{JobError, Spot};
use rillgate_storage::Address;
use serde::Serialize;

use self::connectors::{SinkLayout, SourceLayout};
use self::options::Options;
use crate::{Plan, RolePlan};

/// All that the Java side needs to know of a job. It holds the text of secrets.
#[derive(Serialize)]
pub struct Layout {
    name: String,
    parallelism: Option<usize>,
    options: Options,
    nodes: Vec<NodeLayout>,
    edges: Vec<EdgeLayout>,
}

#[derive(Serialize)]
struct NodeLayout {
    index: usize,
    name: String,
    /// The name under which snapshots hold its state.
    uid: String,
    parallelism: Option<usize>,
    /// Whether all that feeds it has an end.
    bounded: bool,
    /// Whether its watermark follows a source without an end.
    endless_time: bool,
    /// A source that feeds it, and that Flink may call idle.
    #[serde(skip)]
    idler: Option<usize>,
    source: Option<SourceLayout>,
    component: Option<String>,
    sink: Option<SinkLayout>,
}

#[derive(Serialize)]
struct EdgeLayout {
    index: usize,
    from: usize,
    to: usize,
    input: usize,
    spread: &'static str,
    preload: bool,
    /// When it stops counting for its receiver's watermark.
    aside: &'static str,
}

impl Layout {
    /// Whether the job needs Flink's Kafka connector, which a distribution lacks.
    pub fn uses_kafka(&self) -> bool {
        self.nodes.iter().any(|node| {
            node.source.as_ref().is_some_and(SourceLayout::is_kafka)
                || node.sink.as_ref().is_some_and(SinkLayout::is_kafka)
        })
    }
}

/// Maps a job to Flink, or refuses the first setting that has no counterpart there.
pub fn lay_out(job: &Job, plan: &Plan) -> Result<Layout, JobError> {
    let mut nodes: Vec<NodeLayout> = Vec::new();
    for (index, node) in job.nodes.iter().enumerate() {
        let senders = || plan.edges_into(index).map(|edge| &nodes[edge.from]);
        let mut layout = NodeLayout {
            index,
            name: node.name.clone(),
            uid: uid(node).to_owned(),
            parallelism: node.parallelism,
            bounded: senders().all(|sender| sender.bounded),
            endless_time: senders().any(|sender| sender.endless_time),
            idler: senders().find_map(|sender| sender.idler),
            source: None,
            component: None,
            sink: None,
        };
        match (&node.role, &plan.nodes[index].role) {
            (Role::Source(settings), _) => {
                let source = plan.source(job, index)?;
                layout.bounded = source.is_bounded();
                layout.endless_time = settings.time.is_some() && !source.is_bounded();
                let reading = SourceLayout::new(node, settings, &*source)?;
                layout.idler = reading.may_idle().then_some(index);
                layout.source = Some(reading);
            }
            (_, RolePlan::Operator { component, .. }) => {
                check_idleness(job, plan, &layout, &nodes)?;
                layout.component = Some(component.clone());
            }
            _ => layout.sink = Some(SinkLayout::new(job, node, &*plan.sink(job, index)?)?),
        }
        if let Some(twin) = nodes.iter().find(|other| other.uid == layout.uid) {
            return Err(refusal(
                &node.spot,
                &format!("sharing a former name with `{}`", twin.name),
            )
            .help("remove `renamed_from`, as the state of `rillgate run` does not carry over"));
        }
        nodes.push(layout);
    }
    let edge = |(index, edge)| EdgeLayout::new(index, edge, plan, &nodes);
    Ok(Layout {
        name: job.name.clone(),
        parallelism: job.parallelism,
        options: Options::of(job)?,
        edges: plan.edges.iter().enumerate().map(edge).collect(),
        nodes,
    })
}

/// Once all of an operator's live inputs are idle, Flink would take the watermark of one that has
/// ended.
fn check_idleness(
    job: &Job,
    plan: &Plan,
    operator: &NodeLayout,
    earlier: &[NodeLayout],
) -> Result<(), JobError> {
    let Some(idler) = operator.idler else { return Ok(()) };
    let ends = |edge: &Edge| {
        let sender = &earlier[edge.from];
        sender.bounded || edge.timed && !sender.endless_time
    };
    if !plan.edges_into(operator.index).any(ends) {
        return Ok(());
    }
    let what = format!("`time.idle`, as `{}` also has an input that ends,", operator.name);
    Err(connectors::refuse(&job.nodes[idler], "time", &what)
        .help("remove `idle`, or send that input through Kafka too"))
}

impl EdgeLayout {
    fn new(index: usize, edge: &Edge, plan: &Plan, nodes: &[NodeLayout]) -> Self {
        let siblings = || plan.edges_into(edge.to);
        let spread = match edge.spread {
            Spread::Keyed(_) => "keyed",
            Spread::Broadcast => "broadcast",
            // The subtasks of a keyed node must all hear the same watermarks.
            Spread::Any if siblings().all(|sibling| sibling.key().is_none()) => "any",
            Spread::Any | Spread::RoundRobin => "round_robin",
        };
        let aside = if !edge.timed && siblings().any(|sibling| sibling.timed) {
            "always"
        } else if nodes[edge.to].endless_time && !nodes[edge.from].endless_time {
            "once_ended"
        } else {
            "never"
        };
        let Edge { from, to, input, preload, .. } = *edge;
        Self { index, from, to, input, spread, preload, aside }
    }
}

fn uid(node: &Node) -> &str {
    node.renamed_from.as_ref().unwrap_or(&node.name)
}

fn refusal(spot: &Spot, what: &str) -> JobError {
    spot.error(format!("{what} has no counterpart on Flink"))
}

/// A folder or a prefix, as Flink names it.
fn uri(place: &Address) -> String {
    match place {
        Address::Folder(folder) => format!("file://{}", folder.display()),
        _ => place.to_string(),
    }
}

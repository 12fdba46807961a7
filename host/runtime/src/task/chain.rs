//! Builds a task's chain of stages.

use rillgate_connectors::Spooler;
use rillgate_model::job::LATE_OUTPUT;
use rillgate_model::time::NO_TIME;
use rillgate_model::{Failure, Projection, Rejects};

use super::Context;
use super::exchange::Exchange;
use super::outlet::{Outlet, Route, Target};
use super::stage::{Stage, Work};
use crate::program::Behavior;
use crate::topology::Transport;

/// The stage for one subtask of `node`, with all that is chained to it.
pub(super) fn build(context: &Context, node: usize, subtask: usize) -> Result<Stage, Failure> {
    let program = &context.program;
    let settings = program.node(node);
    let outputs = program.outputs(node);
    let work =
        start_work(context, node, subtask).map_err(|failure| failure.within(settings.title()))?;
    let mut outlets: Vec<Outlet> = outputs.iter().map(|name| Outlet::new(name)).collect();
    for (number, edge) in program.edges_from(node) {
        let outlet = &mut outlets[edge.output];
        let projection = Projection::new(edge, &mut outlet.extractor);
        let target = match context.topology.transports[number] {
            Transport::Chained => Target::Chained {
                stage: Box::new(build(context, edge.to, subtask)?),
                input: edge.input,
            },
            transport => Target::Exchange(Exchange::new(
                transport,
                context.topology.key_groups,
                context.mailboxes.clone(),
                context.topology.receivers(program, number, subtask),
                subtask,
            )),
        };
        let watcher = context.monitor.watch_fields(number, projection.columns());
        outlet.routes.push(Route { projection, watcher, target });
    }
    Ok(Stage {
        node,
        title: settings.title(),
        work,
        rejects: Rejects::new(&settings.name, settings.on_error).hiding_secrets_of(&program.job),
        outlets,
        late_output: outputs.iter().position(|&name| name == LATE_OUTPUT),
        meter: context.monitor.meter(node, subtask),
        watermark: NO_TIME,
    })
}

fn start_work(context: &Context, node: usize, subtask: usize) -> Result<Work, Failure> {
    Ok(match &context.program.behaviors[node] {
        Behavior::Source(_) => Work::Source,
        Behavior::Sink(sink) => {
            let name = &context.program.node(node).name;
            let spooler =
                Spooler::new(context.work_folder.path().into(), context.backlog.counter());
            Work::Sink(context.signature.writer(sink.as_ref(), name, subtask, spooler)?)
        }
        Behavior::Operator(operator) => {
            let has_state = context.program.has_state(node);
            let state = has_state.then(|| context.open_state(node, subtask)).transpose()?;
            let log = context.journal.of_node(node);
            let started =
                operator.code.component.start(operator.setup.clone(), operator.limits, state, log);
            let mut started = started.map_err(|error| Failure::permanent(error.message))?;
            started.interrupt_by(context.flags.interrupt.clone());
            Work::Operator(Box::new(started))
        }
    })
}

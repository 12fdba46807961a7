//! Packages a job as a jar for Apache Flink.
//!
//! The binary embeds the runner's classes and its native library, so this needs no JDK.

mod jar;
mod runner;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use rillgate_flink::{Definition, NodePlan, Plan, RolePlan, lay_out};
use rillgate_model::Failure;
use rillgate_model::settings::JobError;
use rillgate_runtime::{Outline, Program, RunError};

/// What a jar holds of one job.
pub struct Package<'a> {
    /// The job, without its secrets.
    pub plan: Plan,
    /// By their places in the jar.
    pub components: BTreeMap<String, &'a [u8]>,
    uses_kafka: bool,
}

impl<'a> Package<'a> {
    /// Refuses a program that Flink cannot run. Its `--set` `flags` were given in `flag_folder`.
    pub fn new(
        program: &'a Program,
        flags: &[String],
        flag_folder: &Path,
    ) -> Result<Self, JobError> {
        let (job, mut components) = (program.job(), BTreeMap::new());
        let node_plan = |node| NodePlan {
            outputs: program.outputs(node).into_iter().map(str::to_owned).collect(),
            role: match program.outline(node) {
                Outline::Source(needs) => {
                    RolePlan::Source { fields: needs.fields, any_order: needs.any_order }
                }
                Outline::Operator { code, inputs } => {
                    let component = format!("rillgate/components/{}.wasm", digest(code.bytes()));
                    components.insert(component.clone(), code.bytes());
                    RolePlan::Operator { component, inputs: inputs.to_vec() }
                }
                Outline::Sink { text_input } => RolePlan::Sink { text_input },
            },
        };
        let plan = Plan {
            definition: Definition::new(job, flags, flag_folder.to_owned()),
            nodes: (0..job.nodes.len()).map(node_plan).collect(),
            edges: program.edges().to_vec(),
        };
        let uses_kafka = lay_out(job, &plan)?.uses_kafka();
        Ok(Self { plan, components, uses_kafka })
    }

    /// Writes the jar whole or not at all, and returns its size.
    pub fn write(&self, path: &Path) -> Result<u64, RunError> {
        let mut entries = runner::entries(self.uses_kafka)?;
        let plan = serde_json::to_vec(&self.plan)
            .map_err(|error| JobError::new(format!("the job cannot be packaged: {error}")))?;
        entries.push(("rillgate/plan.json".to_owned(), plan.into()));
        let component = |(name, &bytes): (&String, &&'a [u8])| (name.clone(), Cow::from(bytes));
        entries.extend(self.components.iter().map(component));
        let cannot = |error| Failure::io(format_args!("cannot write {}", path.display()), &error);
        Ok(jar::write(path, &entries).map_err(cannot)?)
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes))
}

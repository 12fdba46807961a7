//! What an operator learns and declares while it opens.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::imports::Imports;
use crate::input::Plan;
use crate::state::{DeclaredState, Json};
use crate::wit::{self, Description, InputDescription, Wiring};
use crate::{
    Codec, Context, Error, FieldId, Input, Level, Operator, Output, Result, StateBuilder, config,
};

type HandleBatch<O> = Box<dyn Fn(&O, &Context) -> Result<()>>;

pub(crate) struct DeclaredInput<O> {
    pub(crate) description: InputDescription,
    pub(crate) broadcast: bool,
    pub(crate) handle_batch: HandleBatch<O>,
}

/// The node that the operator `O` is being opened for.
pub struct Setup<O> {
    imports: Rc<dyn Imports>,
    node: String,
    config: serde_json::Value,
    config_was_read: Cell<bool>,
    pub(crate) wirings: Vec<Wiring>,
    pub(crate) inputs: Vec<DeclaredInput<O>>,
    outputs: Vec<String>,
    pub(crate) states: Vec<DeclaredState>,
}

impl<O: Operator> Setup<O> {
    /// The node's name in the job.
    pub fn node(&self) -> &str {
        &self.node
    }

    /// The node's `config` table. A key that `T` does not know is an error.
    pub fn config<T: DeserializeOwned>(&self) -> Result<T> {
        self.config_was_read.set(true);
        config::read(&self.config)
    }

    /// Begins to declare a state whose values are stored as JSON. It is found again by its name.
    pub fn state<T>(&mut self, name: &str) -> StateBuilder<'_, T>
    where
        T: Serialize + DeserializeOwned + 'static,
    {
        self.state_with_codec(name, Json)
    }

    /// Begins to declare a state whose values have a layout of their own.
    pub fn state_with_codec<T: 'static>(
        &mut self,
        name: &str,
        codec: impl Codec<T>,
    ) -> StateBuilder<'_, T> {
        StateBuilder::new(&mut self.states, name, Rc::new(codec))
    }

    /// Declares a side output, which a job reads as `node.name`. Records sent to one named `late`
    /// are counted as late.
    pub fn output(&mut self, name: &str) -> Output {
        Output(position_or_push(&mut self.outputs, name))
    }

    /// The first input, whose records go to [`Operator::process`]. It is named `input` at first.
    pub fn input(&mut self) -> InputSetup<'_> {
        self.input_setup(0)
    }

    /// Declares a further input, whose records go to `handle`: a method like `process`.
    pub fn add_input<T: Input>(
        &mut self,
        name: &str,
        handle: impl Fn(&O, &Context, T) -> Result<()> + 'static,
    ) -> InputSetup<'_> {
        let plan = T::plan();
        let fields = match plan {
            Plan::Fields(names) => names.iter().map(|&name| name.to_owned()).collect(),
            Plan::WholeRecords => Vec::new(),
        };
        self.inputs.push(DeclaredInput {
            description: InputDescription {
                name: name.to_owned(),
                fields,
                whole_records: matches!(plan, Plan::WholeRecords),
                any_order: false,
                key_optional: false,
            },
            broadcast: false,
            handle_batch: Box::new(move |operator, cx| {
                cx.for_each_row(|| handle(operator, cx, T::read(plan, cx)?))
            }),
        });
        self.input_setup(self.inputs.len() - 1)
    }

    /// Writes to the job's log.
    pub fn log(&self, level: Level, message: impl Display) {
        self.imports.log(level.to_wit(), &message.to_string());
    }

    pub(crate) fn new(imports: Rc<dyn Imports>, given: wit::Setup) -> Result<Self> {
        let mut setup = Self {
            imports,
            node: given.node,
            config: serde_json::from_str(&given.config)?,
            config_was_read: Cell::new(false),
            wirings: given.inputs,
            inputs: Vec::new(),
            outputs: vec!["main".to_owned()],
            states: Vec::new(),
        };
        setup.add_input("input", O::process);
        Ok(setup)
    }

    fn input_setup(&mut self, index: usize) -> InputSetup<'_> {
        let description = &mut self.inputs[index].description;
        InputSetup { index, description, wirings: &self.wirings }
    }

    /// Checks and completes the declarations.
    pub(crate) fn describe(&mut self) -> Result<Description> {
        if !self.config_was_read.get()
            && let Some(key) = self.config.as_object().and_then(|table| table.keys().next())
        {
            let message = format!("unknown setting `{key}`; this operator takes no settings");
            return Err(Error::new(message).at_setting([key]));
        }
        for index in 0..self.inputs.len() {
            self.inputs[index].broadcast = self.input_setup(index).is_broadcast();
        }
        refuse_repeats("input", self.inputs.iter().map(|input| &input.description.name))?;
        refuse_repeats("state", self.states.iter().map(|state| &state.description.name))?;
        self.states.iter().try_for_each(DeclaredState::check)?;
        Ok(Description {
            inputs: self.inputs.iter().map(|input| input.description.clone()).collect(),
            outputs: self.outputs.clone(),
            states: self.states.iter().map(|state| state.description.clone()).collect(),
        })
    }
}

/// One input: what the operator declares about it, and how the job connects it.
pub struct InputSetup<'a> {
    index: usize,
    description: &'a mut InputDescription,
    wirings: &'a [Wiring],
}

impl<'a> InputSetup<'a> {
    /// Sets the name under which a job's `inputs` table connects it.
    pub fn named(&mut self, name: &str) -> &mut Self {
        name.clone_into(&mut self.description.name);
        self
    }

    /// Promises that results do not depend on the order of a key's records, so that several
    /// subtasks may read one file at once.
    pub fn any_order(&mut self) -> &mut Self {
        self.description.any_order = true;
        self
    }

    /// Accepts a job that gives no `key`. All records then share one.
    pub fn key_optional(&mut self) -> &mut Self {
        self.description.key_optional = true;
        self
    }

    /// Declares a field whose name is known only now, for [`Context::field`] to read. A dot steps
    /// into a nested object.
    pub fn field(&mut self, path: &str) -> FieldId {
        let index = position_or_push(&mut self.description.fields, path);
        FieldId { input: self.index as u32, index }
    }

    /// Asks for whole records whatever the input's type, for [`Context::record`] to read.
    pub fn whole_records(&mut self) -> &mut Self {
        self.description.whole_records = true;
        self
    }

    /// The fields of the key that the job gives, if any.
    pub fn key_fields(&self) -> Option<&'a [String]> {
        self.wiring()?.key.as_deref()
    }

    /// Whether all its records have event time.
    pub fn is_timed(&self) -> bool {
        self.wiring().is_some_and(|wiring| wiring.timed)
    }

    /// Whether every subtask gets all its records.
    pub fn is_broadcast(&self) -> bool {
        self.wiring().is_some_and(|wiring| wiring.broadcast)
    }

    fn wiring(&self) -> Option<&'a Wiring> {
        self.wirings.iter().find(|wiring| match &wiring.name {
            Some(name) => *name == self.description.name,
            None => self.index == 0,
        })
    }
}

fn position_or_push(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

fn refuse_repeats<'a>(what: &str, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = BTreeSet::new();
    match names.find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::new(format!("the operator declares the {what} `{name}` twice"))),
        None => Ok(()),
    }
}

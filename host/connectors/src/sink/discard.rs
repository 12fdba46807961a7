//! A sink that writes nothing, for trials and benchmarks.

use rillgate_model::job::Node;
use rillgate_model::settings::JobError;
use rillgate_model::{Failure, Records, Reject};

use super::{Commit, Seat, Sink, SinkWriter};
use crate::counterpart::{Destination, Output, Shape, Take};

struct Discard;

pub(super) fn sink(node: &Node, _text_input: bool) -> Result<Box<dyn Sink>, JobError> {
    node.connector_settings(&[])?;
    Ok(Box::new(Discard))
}

impl Sink for Discard {
    fn counterpart(&self) -> Output {
        Output { destination: Destination::Discard, shape: Box::new(Self) }
    }

    fn writer(&self, _: Seat) -> Result<Box<dyn SinkWriter>, Failure> {
        Ok(Box::new(Self))
    }
}

impl Shape for Discard {
    fn shape(&mut self, _: &Records, _: Take) -> Result<Vec<Reject>, Failure> {
        Ok(Vec::new())
    }
}

impl SinkWriter for Discard {
    fn write(&mut self, _: &Records) -> Result<Vec<Reject>, Failure> {
        Ok(Vec::new())
    }

    fn flush(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    fn prepare(&mut self) -> Result<Option<Commit>, Failure> {
        Ok(None)
    }
}

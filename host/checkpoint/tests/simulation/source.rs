//! One subtask of a source.

use rillgate_checkpoint::Valve;
use rillgate_model::time::END_OF_TIME;

use crate::job::Job;
use crate::record::Record;
use crate::world::World;

pub(crate) struct Reader {
    /// Each a split's number, and how many of its records were read.
    pub(crate) positions: Vec<(usize, usize)>,
    /// Its inputs are the splits.
    pub(crate) valve: Valve,
    /// Indexes into `positions`.
    open: Vec<usize>,
}

impl Reader {
    pub(crate) fn new(job: &Job, positions: Vec<(usize, usize)>) -> Self {
        let mut valve = Valve::new(positions.len());
        for (index, &(split, position)) in positions.iter().enumerate() {
            valve.advance(index, job.splits[split].watermarks[position]);
        }
        Self { open: (0..positions.len()).collect(), positions, valve }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.open.is_empty()
    }

    /// Up to `most` records of any split. None, if that has ended or is silent.
    pub(crate) fn read(&mut self, most: usize, world: &mut World) -> Vec<Record> {
        let index = self.open[world.rng.usize(..self.open.len())];
        let (number, position) = &mut self.positions[index];
        let split = &world.job.splits[*number];
        let unread = &split.records[*position..];
        if split.may_idle && world.rng.bool() {
            self.valve.set_idle(index);
            return Vec::new();
        }
        if unread.is_empty() {
            self.valve.advance(index, END_OF_TIME);
            self.open.retain(|&open| open != index);
            return Vec::new();
        }
        let records = unread[..most.min(unread.len())].to_vec();
        *position += records.len();
        self.valve.advance(index, split.watermarks[*position]);
        records
    }
}

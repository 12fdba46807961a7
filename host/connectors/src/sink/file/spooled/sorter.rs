//! Groups records by partition in bounded memory, so that one file at a time is open.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use rillgate_model::Failure;

use crate::sink::file::cannot;

pub(super) struct Sorter<'a> {
    scratch: &'a Path,
    groups: BTreeMap<String, Group>,
    /// The size of the records in memory, and the size at which they move to `spill`.
    held: usize,
    budget: usize,
    spill: Option<File>,
}

/// One partition's records, each with its length in front.
#[derive(Default)]
struct Group {
    spilled: Vec<Range<u64>>,
    held: Vec<u8>,
}

impl<'a> Sorter<'a> {
    pub(super) fn new(scratch: &'a Path, budget: usize) -> Self {
        Self { scratch, groups: BTreeMap::new(), held: 0, budget, spill: None }
    }

    pub(super) fn add(&mut self, partition: &str, record: &[u8]) -> Result<(), Failure> {
        let group = match self.groups.get_mut(partition) {
            Some(group) => group,
            None => self.groups.entry(partition.to_owned()).or_default(),
        };
        group.held.extend((record.len() as u32).to_le_bytes());
        group.held.extend_from_slice(record);
        self.held += size_of::<u32>() + record.len();
        if self.held < self.budget {
            return Ok(());
        }
        self.spill().map_err(cannot("write a file in", self.scratch))
    }

    /// Visits the partitions in the order of their paths, and their records as they were added.
    pub(super) fn drain(
        mut self,
        mut visit: impl FnMut(&str, &[u8]) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        for (partition, Group { spilled, held }) in std::mem::take(&mut self.groups) {
            let spilled = spilled.into_iter().map(|range| self.read(range));
            for records in spilled.chain([Ok(held)]) {
                let records = records.map_err(cannot("read a file in", self.scratch))?;
                let mut rest = &records[..];
                while let Some((length, after)) = rest.split_first_chunk() {
                    let record;
                    (record, rest) = after.split_at(u32::from_le_bytes(*length) as usize);
                    visit(&partition, record)?;
                }
            }
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.spill {
            Some(file) => file,
            None => self.spill.insert(tempfile::tempfile_in(self.scratch)?),
        };
        let mut end = file.stream_position()?;
        for group in self.groups.values_mut().filter(|group| !group.held.is_empty()) {
            let records = std::mem::take(&mut group.held);
            file.write_all(&records)?;
            group.spilled.push(end..end + records.len() as u64);
            end += records.len() as u64;
        }
        self.held = 0;
        Ok(())
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut records = vec![0; (range.end - range.start) as usize];
        if let Some(mut file) = self.spill.as_ref() {
            file.seek(SeekFrom::Start(range.start))?;
            file.read_exact(&mut records)?;
        }
        Ok(records)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_budget_gives_a_stable_sort() {
        let (scratch, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        for budget in [1, 100, 5000, usize::MAX] {
            let record = |_| (random.u8(..30).to_string(), vec![random.u8(..); random.usize(..40)]);
            let mut records = Vec::from_iter((0..2000).map(record));
            let (mut sorter, mut sorted) = (Sorter::new(scratch.path(), budget), Vec::new());
            for (partition, record) in &records {
                sorter.add(partition, record).unwrap();
                assert!(
                    sorter.groups.values().map(|group| group.held.len()).sum::<usize>() < budget
                );
            }
            let keep = |partition: &str, record: &[u8]| {
                sorted.push((partition.to_owned(), record.to_vec()));
                Ok(())
            };
            sorter.drain(keep).unwrap();
            records.sort_by(|a, b| a.0.cmp(&b.0));
            assert_eq!(sorted, records);
        }
    }
}

//! `follow = true`, with the tests in the place of the runtime.

mod growth;
mod lingering;
mod rotation;
mod simulation;

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use rillgate_connectors::{Source, Split};
use rillgate_model::Failure;

use crate::support::*;

/// More surveys than any change takes to be understood.
const SURVEYS: usize = 8;

/// A job that follows, and all that it has read.
struct Job {
    source: Box<dyn Source>,
    /// Each with whether it has ended.
    splits: Vec<(Split, bool)>,
    items: Vec<Item>,
}

impl Job {
    fn start(project: &Project, settings: &str) -> Self {
        // So short that readers hardly linger.
        Self::polling(project, "1ms", settings)
    }

    fn polling(project: &Project, interval: &str, settings: &str) -> Self {
        let source =
            project.source(&format!("follow = true\npoll_interval = '{interval}'\n{settings}"));
        source.check(&needs(&[])).unwrap();
        let mut job = Self { source, splits: Vec::new(), items: Vec::new() };
        job.restore(Vec::new());
        job
    }

    fn snapshot(&self) -> Vec<Split> {
        let splits = Vec::from_iter(self.splits.iter().map(|(split, _)| split));
        serde_json::from_str(&serde_json::to_string(&splits).unwrap()).unwrap()
    }

    fn restore(&mut self, snapshot: Vec<Split>) {
        let splits = self.source.splits(&needs(&[]), snapshot).unwrap();
        self.splits = splits.into_iter().map(|split| (split, false)).collect();
    }

    fn survey(&mut self) {
        let found = self.source.discover(&needs(&[])).unwrap();
        let is_replaced = |id: &String| found.splits.iter().any(|split| split.id == *id);
        self.splits.retain(|(split, has_ended)| {
            let leaves = found.gone.contains(&split.id) || is_replaced(&split.id);
            assert!(*has_ended || !leaves, "{} is still being read", split.id);
            !leaves
        });
        self.splits.extend(found.splits.into_iter().map(|split| (split, false)));
    }

    /// Reads the splits in their order, `steps` times in all, and closes their readers.
    fn read(&mut self, mut steps: usize, batch: usize) -> Result<(), Failure> {
        for (split, has_ended) in self.splits.iter_mut().filter(|(_, has_ended)| !has_ended) {
            let mut reader = self.source.open(split, &needs(&[]))?;
            while steps > 0 && !*has_ended {
                *has_ended = !try_step(&mut *reader, batch, &mut self.items)?;
                steps -= 1;
            }
            split.position = reader.position();
        }
        Ok(())
    }

    /// What it reads until it has caught up.
    fn news(&mut self) -> Vec<Item> {
        for _ in 0..SURVEYS {
            self.survey();
            self.read(usize::MAX, 100).unwrap();
        }
        std::mem::take(&mut self.items)
    }

    #[track_caller]
    fn reads(&mut self, expected: &[&str]) {
        assert_eq!(texts(&self.news()), expected);
    }

    /// The splits that hold the watermark back.
    fn holders(&self) -> Vec<&str> {
        let holding = self.splits.iter().filter(|(split, _)| self.source.holds_back(split));
        holding.map(|(split, _)| split.id.as_str()).collect()
    }
}

fn copy_and_truncate(project: &Project, name: &str, copy: &str) {
    project.write(copy, fs::read(project.path(name)).unwrap());
    project.write(name, "");
}

fn compress(project: &Project, name: &str) {
    project.write(&format!("{name}.gz"), packed("gzip", fs::read(project.path(name)).unwrap()));
}

fn remove(project: &Project, name: &str) {
    fs::remove_file(project.path(name)).unwrap();
}

fn set_modified(project: &Project, name: &str, time: SystemTime) {
    File::open(project.path(name)).unwrap().set_modified(time).unwrap();
}

/// File systems stamp files with a clock that lags a few milliseconds.
fn make_recent(project: &Project, name: &str) {
    set_modified(project, name, SystemTime::now());
}

fn make_old(project: &Project, name: &str) {
    set_modified(project, name, SystemTime::now() - Duration::from_secs(3600));
}

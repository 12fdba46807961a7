//! However writing, rotation, surveys, reading and crashes interleave, each line is read once.

use fastrand::Rng;

use super::*;

/// A program's log, and a rotation that takes one step at a time.
struct Log<'a> {
    project: &'a Project,
    lines: usize,
    /// What is left to write of the last line.
    unwritten: Vec<u8>,
    /// By age: whether the rotated file is compressed.
    rotated: Vec<bool>,
    /// What the rotation has yet to do.
    pending: Option<Step>,
}

enum Step {
    Truncate,
    RemoveUncompressed,
}

impl Log<'_> {
    fn write(&mut self, most: usize) {
        // What is written between a copy and its truncation is lost to any reader.
        if matches!(self.pending, Some(Step::Truncate)) {
            return;
        }
        if self.unwritten.is_empty() {
            self.unwritten = format!("line {}\n", self.lines).into();
            self.lines += 1;
        }
        let part = Vec::from_iter(self.unwritten.drain(..most.min(self.unwritten.len())));
        self.project.append("app.log", part);
        make_recent(self.project, "app.log");
    }

    fn rotate(&mut self, rng: &mut Rng) {
        let project = self.project;
        match self.pending.take() {
            Some(Step::Truncate) => project.write("app.log", ""),
            Some(Step::RemoveUncompressed) => remove(project, "app.log.1"),
            None if self.rotated.first() == Some(&false) && rng.bool() => {
                compress(project, "app.log.1");
                make_recent(project, "app.log.1.gz");
                (self.rotated[0], self.pending) = (true, Some(Step::RemoveUncompressed));
            }
            None => {
                self.write(usize::MAX);
                for (index, &is_packed) in self.rotated.iter().enumerate().rev() {
                    let name = |n| format!("app.log.{n}{}", if is_packed { ".gz" } else { "" });
                    project.rename(&name(index + 1), &name(index + 2));
                }
                self.rotated.insert(0, false);
                if rng.bool() {
                    project.rename("app.log", "app.log.1");
                    project.write("app.log", "");
                } else {
                    project.write("app.log.1", fs::read(project.path("app.log")).unwrap());
                    make_recent(project, "app.log.1");
                    self.pending = Some(Step::Truncate);
                }
            }
        }
    }
}

#[test]
fn each_line_is_read_once() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let project = &Project::with("app.log", "");
        let path = if rng.bool() { "app.log" } else { "app.log*" };
        let mut job = Job::start(project, &format!("path = '{path}'\nordered = {}", rng.bool()));
        let mut log =
            Log { project, lines: 0, unwritten: Vec::new(), rotated: Vec::new(), pending: None };
        let mut checkpoint = (job.snapshot(), 0);
        for _ in 0..120 {
            match rng.u8(..20) {
                0..6 => log.write(rng.usize(1..20)),
                6..8 => log.rotate(rng),
                8..13 => job.survey(),
                13..17 => job.read(rng.usize(1..8), rng.usize(1..4)).unwrap(),
                17..19 => checkpoint = (job.snapshot(), job.items.len()),
                _ => {
                    job.items.truncate(checkpoint.1);
                    job.restore(checkpoint.0.clone());
                }
            }
        }
        if log.pending.is_some() {
            log.rotate(rng);
        }
        log.write(usize::MAX);
        let items = [job.news(), job.news()].concat();
        let numbers = items.iter().map(|item| match item {
            Item::Record(_, text) => text.strip_prefix("line ")?.parse().ok(),
            Item::Reject(..) => None,
        });
        let mut numbers = Vec::from_iter(numbers);
        numbers.sort();
        assert!(numbers == Vec::from_iter((0..log.lines).map(Some)), "seed {seed}: {items:?}");
    }
}

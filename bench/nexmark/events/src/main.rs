//! Writes Nexmark's events as JSON lines into the folders `person`, `auction` and `bid`.
//!
//! The generator has its default settings: 10,000 events per second of event time, in order, and of
//! each 50 one is a person, 3 are auctions and 46 are bids.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use nexmark::EventGenerator;
use nexmark::config::NexmarkConfig;
use nexmark::event::Event;
use serde::Serialize;

/// The default is the wall clock, which would make each run's events differ.
const FIRST_TIME: u64 = 1_700_000_000_000;
/// One for each subtask of a source.
const FILES: usize = 2;

/// The events of one kind, dealt to its files in turn so that all advance in time together.
struct Stream {
    files: Vec<BufWriter<File>>,
    written: usize,
}

impl Stream {
    fn create(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let create = |n| File::create(folder.join(format!("{n}.jsonl"))).map(BufWriter::new);
        Ok(Self { files: (0..FILES).map(create).collect::<io::Result<_>>()?, written: 0 })
    }

    fn write(&mut self, event: &impl Serialize) -> io::Result<()> {
        let file = &mut self.files[self.written % FILES];
        self.written += 1;
        serde_json::to_writer(&mut *file, event)?;
        file.write_all(b"\n")
    }

    fn finish(mut self) -> io::Result<()> {
        self.files.iter_mut().try_for_each(Write::flush)
    }
}

fn write_events(count: usize, folder: &Path) -> io::Result<()> {
    let mut people = Stream::create(&folder.join("person"))?;
    let mut auctions = Stream::create(&folder.join("auction"))?;
    let mut bids = Stream::create(&folder.join("bid"))?;
    let config = NexmarkConfig { base_time: FIRST_TIME, ..NexmarkConfig::default() };
    for event in EventGenerator::new(config).take(count) {
        match event {
            Event::Person(person) => people.write(&person)?,
            Event::Auction(auction) => auctions.write(&auction)?,
            Event::Bid(bid) => bids.write(&bid)?,
        }
    }
    [people, auctions, bids].into_iter().try_for_each(Stream::finish)
}

fn run(arguments: &[String]) -> Result<(), String> {
    let [count, folder] = arguments else {
        return Err("usage: nexmark-events COUNT FOLDER".to_owned());
    };
    let count = count.parse().map_err(|_| format!("`{count}` is not a number of events"))?;
    write_events(count, Path::new(folder))
        .map_err(|error| format!("cannot write into {folder}: {error}"))
}

fn main() -> ExitCode {
    match run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

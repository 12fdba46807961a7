//! Appends records to a file on a fixed schedule, and times a job's answers on standard input.
//!
//! A record's latency runs from when it was due, so a stall of the job, or of this program, counts
//! against every record that it holds up. Answers are parsed only after the run.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use clap::Parser;
use serde::{Deserialize, Serialize};

/// The sleep between two writes.
const TICK: Duration = Duration::from_micros(200);
/// How long the job may take to start, and to give its last answer.
const PATIENCE: Duration = Duration::from_secs(120);

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Prints the latencies of a job that follows INPUT and answers each record with its `id`
#[derive(Parser)]
struct Arguments {
    /// The file to append to
    input: PathBuf,
    /// The file to keep the answers in
    answers: PathBuf,
    /// How many records to write, after record 0, whose answer starts the clock
    #[arg(long)]
    records: NonZeroU32,
    /// Records per second
    #[arg(long)]
    rate: NonZeroU32,
    /// A record's `key` is its `id` modulo this
    #[arg(long)]
    keys: NonZeroU32,
}

#[derive(Deserialize)]
struct Answer {
    id: u32,
}

/// Lines, and when each came.
struct Arrivals {
    text: Vec<u8>,
    times: Vec<Instant>,
}

#[derive(Serialize)]
struct Spread {
    median_ms: f64,
    p99_ms: f64,
    p999_ms: f64,
    most_ms: f64,
}

impl Spread {
    fn of(mut delays: Vec<Duration>) -> Self {
        delays.sort_unstable();
        let at = |permille: usize| {
            1000.0 * delays[(delays.len() * permille).div_ceil(1000) - 1].as_secs_f64()
        };
        Self { median_ms: at(500), p99_ms: at(990), p999_ms: at(999), most_ms: at(1000) }
    }
}

impl Arguments {
    fn due(&self, start: Instant, id: u32) -> Instant {
        start + Duration::from_secs(id.into()) / self.rate.get()
    }

    fn write_record(&self, id: u32, out: &mut impl Write) -> io::Result<()> {
        out.write_all(format!("{{\"id\":{id},\"key\":{}}}\n", id % self.keys).as_bytes())
    }

    /// Writes whatever is due at each tick. Returns how late each record was in the file.
    fn feed(&self, file: &mut File, start: Instant) -> io::Result<Vec<Duration>> {
        let mut delays = Vec::with_capacity(self.records.get() as usize);
        let (mut ids, mut text) = ((1..=self.records.get()).peekable(), Vec::new());
        while let Some(&first) = ids.peek() {
            thread::sleep(TICK);
            let (now, mut end) = (Instant::now(), first);
            while let Some(id) = ids.next_if(|&id| self.due(start, id) <= now) {
                self.write_record(id, &mut text)?;
                end = id + 1;
            }
            file.write_all(&text)?;
            text.clear();
            let written = Instant::now();
            delays.extend((first..end).map(|id| written - self.due(start, id)));
        }
        Ok(delays)
    }
}

fn receive(lines: usize) -> io::Result<Arrivals> {
    // With room for all, as growing would stall this thread.
    let (mut text, mut times) = (Vec::with_capacity(lines * 64), Vec::with_capacity(lines));
    let mut input = io::stdin().lock();
    while times.len() < lines {
        let piece = input.fill_buf()?;
        let (now, length) = (Instant::now(), piece.len());
        if length == 0 {
            return Err(io::Error::other(format!("the job ended after {} answers", times.len())));
        }
        times.extend(memchr::memchr_iter(b'\n', piece).map(|_| now));
        text.extend_from_slice(piece);
        input.consume(length);
    }
    Ok(Arrivals { text, times })
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let records = arguments.records.get() as usize;
    let (sender, received) = mpsc::channel();
    thread::spawn(move || {
        [1, records].into_iter().try_for_each(|lines| sender.send(receive(lines)))
    });
    let wait = || received.recv_timeout(PATIENCE).map_err(|_| "the job still owes answers");

    let mut file = File::options().append(true).open(&arguments.input)?;
    arguments.write_record(0, &mut file)?;
    let first = wait()??;
    let start = Instant::now();
    let written = arguments.feed(&mut file, start)?;
    let Arrivals { text, times } = wait()??;

    let mut answered = Vec::with_capacity(records);
    for (line, arrived) in text.split(|&byte| byte == b'\n').zip(times) {
        let Answer { id } = serde_json::from_slice(line)?;
        let latency = arrived.checked_duration_since(arguments.due(start, id));
        answered.push(latency.ok_or_else(|| format!("record {id} was answered before its time"))?);
    }
    fs::write(&arguments.answers, [first.text, text].concat())?;
    let (written, answered) = (Spread::of(written), Spread::of(answered));
    println!("{}", serde_json::json!({ "written": written, "answered": answered }));
    Ok(())
}

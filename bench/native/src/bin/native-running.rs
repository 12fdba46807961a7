//! `running` as a plain program, with the host's parser and allocator but no sandbox or checkpoints.
//!
//! There is one thread per file of bids. Each parses its file and owns a share of the bidders. It
//! sends the others their bids in batches, and takes in its own between two reads.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use clap::Parser;
use hashbrown::HashMap;
use rillgate_model::Records;
use rillgate_model::fields::{Extractor, Field};
use rillgate_model::time::NO_TIME;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Small enough that the parser finds it in the processor's cache.
const READ_BYTES: usize = 128 << 10;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Writes each bidder's count and sum of prices at every tenth bid
#[derive(Parser)]
struct Arguments {
    /// A folder with files of JSON lines
    bids: PathBuf,
    /// The folder to write to
    out: PathBuf,
}

#[derive(Clone, Copy)]
struct Bid {
    bidder: i64,
    price: i64,
}

#[derive(Default)]
struct Totals {
    count: i64,
    sum: i64,
}

/// One thread's share of the bidders.
struct Share {
    totals: HashMap<i64, Totals>,
    out: BufWriter<File>,
}

impl Share {
    fn add(&mut self, bids: Vec<Bid>) -> io::Result<()> {
        for Bid { bidder, price } in bids {
            let Totals { count, sum } = self.totals.entry(bidder).or_default();
            *count += 1;
            *sum += price;
            if *count % 10 == 0 {
                let members =
                    [("{\"bidder\":", bidder), (",\"count\":", *count), (",\"sum\":", *sum)];
                for (name, number) in members {
                    self.out.write_all(name.as_bytes())?;
                    self.out.write_all(itoa::Buffer::new().format(number).as_bytes())?;
                }
                self.out.write_all(b"}\n")?;
            }
        }
        Ok(())
    }
}

/// A file, read in runs of whole lines.
struct Lines {
    file: File,
    /// The start of a line whose end has not been read.
    rest: Vec<u8>,
}

impl Lines {
    fn read(&mut self) -> Result<Option<Records>> {
        let mut buffer = Vec::with_capacity(self.rest.len() + READ_BYTES);
        buffer.append(&mut self.rest);
        if (&self.file).take(READ_BYTES as u64).read_to_end(&mut buffer)? == 0 {
            return if buffer.is_empty() { Ok(None) } else { Err("a line has no end".into()) };
        }
        let (mut spans, mut start) = (Vec::with_capacity(buffer.len() / 64), 0);
        for end in memchr::memchr_iter(b'\n', &buffer) {
            spans.push(start as u32..end as u32);
            start = end + 1;
        }
        self.rest.extend_from_slice(&buffer[start..]);
        let times = vec![NO_TIME; spans.len()];
        Ok(Some(Records::new(buffer.into(), spans, times)))
    }
}

fn work(
    bids: &Path,
    out: &Path,
    inbox: Receiver<Vec<Bid>>,
    owners: Vec<Sender<Vec<Bid>>>,
) -> Result<()> {
    let mut lines = Lines { file: File::open(bids)?, rest: Vec::new() };
    let out = BufWriter::with_capacity(READ_BYTES, File::create(out)?);
    let mut share = Share { totals: HashMap::new(), out };
    let mut extractor = Extractor::default();
    let columns = ["bidder", "price"].map(|name| extractor.add(name));

    while let Some(records) = lines.read()? {
        let (fields, unreadable) = extractor.extract(&records);
        if let Some(first) = unreadable.first() {
            return Err(format!("a bid in {}: {}", bids.display(), first.cause).into());
        }
        let mut batches: Vec<_> =
            owners.iter().map(|_| Vec::with_capacity(records.len())).collect();
        for row in 0..records.len() {
            let [Field::Int(bidder), Field::Int(price)] = columns.map(|at| fields.get(row, at))
            else {
                return Err(format!("a bid in {} has no bidder or price", bids.display()).into());
            };
            batches[owner(bidder, owners.len())].push(Bid { bidder, price });
        }
        owners.iter().zip(batches).try_for_each(|(owner, batch)| owner.send(batch))?;
        inbox.try_iter().try_for_each(|batch| share.add(batch))?;
    }
    // The inbox ends once every thread has let go of its senders.
    drop(owners);
    inbox.iter().try_for_each(|batch| share.add(batch))?;
    Ok(share.out.flush()?)
}

fn owner(bidder: i64, threads: usize) -> usize {
    let hash = (bidder as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    ((hash * threads as u64) >> 32) as usize
}

fn main() -> Result<()> {
    let Arguments { bids, out } = Arguments::parse();
    let files = fs::read_dir(bids)?.collect::<io::Result<Vec<_>>>()?;
    fs::create_dir_all(&out)?;
    let (owners, inboxes): (Vec<_>, Vec<_>) = files.iter().map(|_| mpsc::channel()).unzip();
    let mut threads = Vec::new();
    for (file, inbox) in files.into_iter().zip(inboxes) {
        let (out, owners) = (out.join(file.file_name()), owners.clone());
        threads.push(thread::spawn(move || work(&file.path(), &out, inbox, owners)));
    }
    drop(owners);
    threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| "a thread panicked")?)
}

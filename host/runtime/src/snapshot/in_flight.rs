//! The file that holds one node's records in flight.
//!
//! It is one LZ4 frame of little-endian entries. Each starts with a tag and a `u32` subtask:
//! tag 0 goes on with an `i64` watermark; tag 1 with a `u32` edge and a `u32` count of records, each
//! an `i64` time, a `u32` length and that many bytes. Keys and fields are not stored, so that a
//! changed job extracts its own.

use std::io::{self, Read, Write};

use lz4_flex::frame::{FrameDecoder, FrameEncoder};
use rillgate_checkpoint::Replay;
use rillgate_model::{Records, RecordsBuilder};

const WATERMARK: u8 = 0;
const BATCH: u8 = 1;

/// Encodes steps, each with its subtask, in their order.
pub(crate) fn encode<'a>(
    steps: impl Iterator<Item = (usize, Replay<&'a Records>)>,
) -> io::Result<Vec<u8>> {
    let mut out = FrameEncoder::new(Vec::new());
    let number = |n: usize| (n as u32).to_le_bytes();
    for (subtask, step) in steps {
        out.write_all(&[if matches!(step, Replay::Batch { .. }) { BATCH } else { WATERMARK }])?;
        out.write_all(&number(subtask))?;
        match step {
            Replay::Watermark(watermark) => out.write_all(&watermark.to_le_bytes())?,
            Replay::Batch { edge, batch } => {
                out.write_all(&number(edge))?;
                out.write_all(&number(batch.len()))?;
                for (value, time) in batch.values().zip(batch.times()) {
                    out.write_all(&time.to_le_bytes())?;
                    out.write_all(&number(value.len()))?;
                    out.write_all(value)?;
                }
            }
        }
    }
    Ok(out.finish()?)
}

/// The steps of each of `subtasks`, whose batches belong to one of `edges`.
pub(crate) fn decode(
    file: &[u8],
    subtasks: usize,
    edges: usize,
) -> io::Result<Vec<Vec<Replay<Records>>>> {
    let mut plain = Vec::new();
    FrameDecoder::new(file).read_to_end(&mut plain)?;
    let mut rest = plain.as_slice();
    let mut lanes = vec![Vec::new(); subtasks];
    while !rest.is_empty() {
        let [tag] = take(&mut rest)?;
        let subtask = take_index(&mut rest, subtasks)?;
        lanes[subtask].push(match tag {
            WATERMARK => Replay::Watermark(i64::from_le_bytes(take(&mut rest)?)),
            BATCH => {
                let edge = take_index(&mut rest, edges)?;
                let mut records = RecordsBuilder::default();
                for _ in 0..u32::from_le_bytes(take(&mut rest)?) {
                    let time = i64::from_le_bytes(take(&mut rest)?);
                    let length = u32::from_le_bytes(take(&mut rest)?) as usize;
                    records
                        .push(rest.split_off(..length).ok_or(io::ErrorKind::UnexpectedEof)?, time);
                }
                Replay::Batch { edge, batch: records.take() }
            }
            _ => return Err(io::ErrorKind::InvalidData.into()),
        });
    }
    Ok(lanes)
}

fn take<const N: usize>(rest: &mut &[u8]) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    rest.read_exact(&mut bytes).map(|()| bytes)
}

fn take_index(rest: &mut &[u8], count: usize) -> io::Result<usize> {
    let index = u32::from_le_bytes(take(rest)?) as usize;
    if index < count { Ok(index) } else { Err(io::ErrorKind::InvalidData.into()) }
}

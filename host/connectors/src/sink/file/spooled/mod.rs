//! Output that waits in the checkpoints, and becomes files when it is committed.
//!
//! A Parquet file or an S3 object cannot be cut back to where a checkpoint left it. So a writer only
//! checks records and spools them. A commit makes the files from the spools alone, which say how,
//! so that a repeated commit gives each name the same records. A receipt beside the output says
//! which spools are done with.

mod bucket;
mod files;
mod folder;
mod publisher;
mod receipt;
mod roll;
mod sorter;
mod stored;
mod target;
mod writer;

pub(super) use self::publisher::Publisher;
pub(super) use self::roll::Roll;
pub(super) use self::stored::{Recipe, Waiting};
pub(super) use self::writer::SpoolWriter;

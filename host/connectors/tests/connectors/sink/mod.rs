//! The file sink.

mod files;
mod recovery;

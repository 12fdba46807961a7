//! The file sink.

mod csv;
mod files;
mod parquet;
mod partitions;
mod recovery;
mod rolling;
mod settings;
mod spooled_recovery;
mod written;

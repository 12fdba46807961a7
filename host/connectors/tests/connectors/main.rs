//! Sources and sinks, made from job files and run on real folders.

#![allow(clippy::unwrap_used)]

mod changed_files;
mod csv_cells;
mod csv_layouts;
mod file_sink;
mod generator;
mod json_and_lines;
mod paths;
mod properties;
mod sink_recovery;
mod support;

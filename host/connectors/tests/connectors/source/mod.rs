//! The file source and the generator.

mod changed_files;
mod compressed;
mod csv_cells;
mod csv_layouts;
mod follow;
mod generator;
mod json_and_lines;
mod ordinary_forms;
mod parquet;
mod paths;
mod properties;

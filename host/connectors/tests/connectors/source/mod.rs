//! The file source and the generator.

mod changed_files;
mod csv_cells;
mod csv_layouts;
mod generator;
mod json_and_lines;
mod paths;
mod properties;

//! Write Rillgate operators in Rust.

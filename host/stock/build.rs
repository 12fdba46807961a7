//! Builds each operator of `operators/` and writes the table that embeds the components.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The folder whose crate the operators share, and which is no operator.
const LIBRARY: &str = "common";

fn main() {
    if let Err(error) = build_all() {
        println!("cargo::error=cannot build the stock operators: {error}");
    }
}

fn build_all() -> Result<(), Box<dyn Error>> {
    let root = Path::new("../..");
    for source in ["wit", "sdk/rust/src", "sdk/rust/Cargo.toml", "operators", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    let mut folders = Vec::new();
    for entry in fs::read_dir(root.join("operators"))? {
        folders.push(entry?.path());
    }
    folders.retain(|folder| folder.join("Cargo.toml").is_file() && !folder.ends_with(LIBRARY));
    folders.sort();

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut rows = String::new();
    for folder in folders {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let component = rillgate_builder::build_rust(&folder, None)?.component;
        let file = out.join(format!("{name}.wasm"));
        fs::write(&file, component)?;
        writeln!(rows, "({name:?}, include_bytes!({file:?})),")?;
    }
    Ok(fs::write(out.join("components.rs"), format!("&[{rows}]"))?)
}

//! Builds each operator of `operators/` and writes the table that embeds the components.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The folder whose crate the operators share, and which is no operator.
const LIBRARY: &str = "common";

/// The one component that serves several names.
const JQ: &str = "jq";
const JQ_NAMES: [&str; 3] = ["filter", "map", "route"];
/// As in `operators/jq/src/name.rs`.
const NAME_PLATE: &[u8] = b"<the stock operator's name> ";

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
        let (names, name_plate) = match &*name {
            JQ => (JQ_NAMES.to_vec(), Some(find_name_plate(&component)?)),
            only => (vec![only], None),
        };
        let file = out.join(format!("{name}.wasm"));
        fs::write(&file, component)?;
        writeln!(
            rows,
            "Embedded {{ names: &{names:?}, name_plate: {name_plate:?}, \
             bytes: include_bytes!({file:?}) }},"
        )?;
    }
    Ok(fs::write(out.join("components.rs"), format!("&[{rows}]"))?)
}

fn find_name_plate(component: &[u8]) -> Result<usize, &'static str> {
    let mut places = (0..component.len()).filter(|&at| component[at..].starts_with(NAME_PLATE));
    match (places.next(), places.next()) {
        (Some(only), None) => Ok(only),
        _ => Err("the jq component must hold its name plate exactly once"),
    }
}

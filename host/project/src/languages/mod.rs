//! The languages, each with the recipe that makes a component of its projects.

mod c;
mod go;
mod js;
mod python;

use std::fs;
use std::path::Path;

use crate::{Project, ProjectError};

/// A language that has an SDK.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Rust.
    Rust,
    /// Python.
    Python,
    /// TypeScript or JavaScript.
    Js,
    /// Go.
    Go,
    /// C.
    C,
}

const MANIFESTS: [(&str, Language); 4] = [
    ("Cargo.toml", Language::Rust),
    ("pyproject.toml", Language::Python),
    ("package.json", Language::Js),
    ("go.mod", Language::Go),
];

impl Language {
    /// Its name after `--lang`, and that of its SDK's folder.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Js => "js",
            Self::Go => "go",
            Self::C => "c",
        }
    }

    /// Those of its source files.
    pub(crate) fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Rust => &["rs"],
            Self::Python => &["py"],
            Self::Js => &["ts", "js", "mts", "mjs"],
            Self::Go => &["go"],
            Self::C => &["c", "h"],
        }
    }

    /// The language of the project in `dir`.
    pub(crate) fn of(dir: &Path) -> Result<Self, ProjectError> {
        let found: Vec<_> = MANIFESTS.iter().filter(|(name, _)| dir.join(name).is_file()).collect();
        let has_c = |folder: &Path| {
            let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
            entries.any(|entry| entry.path().extension() == Some("c".as_ref()))
        };
        let why = match found[..] {
            [(_, language)] => return Ok(*language),
            [] if has_c(dir) || has_c(&dir.join("src")) => return Ok(Self::C),
            [] => "holds no operator: it has no Cargo.toml, pyproject.toml, package.json, go.mod \
                   or .c file. `rillgate new` starts one"
                .to_owned(),
            [(one, _), (other, _), ..] => {
                format!("has both {one} and {other}; give the operator a folder of its own")
            }
        };
        Err(ProjectError::Refused(format!("{} {why}", dir.display())))
    }

    /// Returns the component's name and its bytes.
    pub(crate) fn build(self, project: &Project) -> Result<(String, Vec<u8>), ProjectError> {
        let recipe = match self {
            Self::Rust => return build_rust(project),
            Self::Python => python::build,
            Self::Js => js::build,
            Self::Go => go::build,
            Self::C => c::build,
        };
        project.unpack()?;
        Ok((project.name(), recipe(project)?))
    }
}

fn build_rust(project: &Project) -> Result<(String, Vec<u8>), ProjectError> {
    // A package may have the SDK from anywhere else.
    let manifest = fs::read_to_string(project.dir.join("Cargo.toml"));
    if manifest.is_ok_and(|text| text.contains(".rillgate/sdk")) {
        project.unpack()?;
    }
    let built = rillgate_builder::build_rust(&project.dir, None)?;
    Ok((built.name, built.component))
}

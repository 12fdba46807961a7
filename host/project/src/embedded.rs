//! The SDKs and the templates, as the binary holds them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::{Language, ProjectError};

pub(crate) const WIT: &str = include_str!("../../../wit/operator.wit");

/// Contents by relative path.
pub(crate) type Files = BTreeMap<String, Cow<'static, [u8]>>;

#[derive(rust_embed::Embed)]
#[folder = "../../sdk"]
#[exclude = "conformance/*"]
#[exclude = "{c,go,js,python,rust}/{conformance,tests}/*"]
#[exclude = "rust/wit/*"]
#[exclude = "*/{node_modules,__pycache__,.mypy_cache,.ruff_cache,.rillgate,target}/*"]
#[exclude = "*.wasm"]
struct Sdks;

pub(crate) fn sdk(language: Language) -> Files {
    let mut files = under(language.word());
    files.retain(|path, _| !path.starts_with("template/"));
    if language == Language::Rust {
        files.extend(wit().into_iter().map(|(name, text)| (format!("wit/{name}"), text)));
    }
    files
}

pub(crate) fn wit() -> Files {
    [("operator.wit".to_owned(), WIT.as_bytes().into())].into()
}

/// What all languages share, and the language's own files.
pub(crate) fn template(language: Language) -> Files {
    under("template").into_iter().chain(under(&format!("{}/template", language.word()))).collect()
}

fn under(folder: &str) -> Files {
    let file = |path: Cow<str>| {
        let within = path.strip_prefix(folder)?.strip_prefix('/')?;
        Some((within.to_owned(), Sdks::get(&path)?.data))
    };
    Sdks::iter().filter_map(file).collect()
}

/// Makes `folder` hold `files`. If it does already it is left alone, so that builds stay quick.
pub(crate) fn unpack(files: &Files, folder: &Path) -> Result<(), ProjectError> {
    let is_there = |(path, bytes): (&String, &Cow<[u8]>)| {
        fs::read(folder.join(path)).is_ok_and(|found| found == **bytes)
    };
    let (list, names) = (folder.join(".files"), Vec::from_iter(files.keys().cloned()).join("\n"));
    if files.iter().all(is_there) && fs::read_to_string(&list).is_ok_and(|known| known == names) {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder).map_err(ProjectError::cannot("replace", folder))?;
    }
    files.iter().try_for_each(|(path, bytes)| write(&folder.join(path), bytes))?;
    write(&list, names.as_bytes())
}

/// Writes a file, and makes its folder.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), ProjectError> {
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.map_err(ProjectError::cannot("write", path))
}

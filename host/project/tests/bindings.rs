//! The committed Go and C bindings are what the generators make of `wit/` today.
//!
//! `RILLGATE_UPDATE=1` rewrites them.

#![allow(clippy::unwrap_used, reason = "a panic in a helper fails its test, as it should")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wit_bindgen_core::wit_parser::Resolve;
use wit_bindgen_core::{Files, WorldGenerator};

/// Text by path within the bindings' folder.
type Sources = BTreeMap<PathBuf, String>;

#[test]
fn the_go_bindings_are_fresh() {
    // Without it, the generator leaves its output unformatted in silence.
    Command::new("gofmt").output().expect("this test needs Go's `gofmt` on PATH");
    let options = wit_bindgen_go::Opts {
        pkg_name: Some("rillgate/internal/bindings".to_owned()),
        export_pkg_name: Some("rillgate/internal".to_owned()),
        ..Default::default()
    };
    assert_fresh("sdk/go/internal/bindings", &generate(options.build()));
}

#[test]
fn the_go_sdk_requires_the_support_package_that_the_bindings_expect() {
    let manifest = fs::read_to_string(repository().join("sdk/go/go.mod")).unwrap();
    let expected = wit_bindgen_go::remote_pkg_version();
    assert!(manifest.contains(&expected), "sdk/go/go.mod must require {expected}");
}

#[test]
fn the_c_bindings_are_fresh() {
    assert_fresh("sdk/c/bindings", &generate(wit_bindgen_c::Opts::default().build()));
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn generate(mut generator: Box<dyn WorldGenerator>) -> Sources {
    let mut resolve = Resolve::default();
    let (package, _) = resolve.push_dir(repository().join("wit")).unwrap();
    let world = resolve.select_world(&[package], Some("operator")).unwrap();
    let mut files = Files::default();
    generator.generate(&mut resolve, world, &mut files).unwrap();
    // The object file holds only the world, which a build embeds by itself.
    let sources =
        files.iter().filter(|(name, _)| Path::new(name).extension() != Some("o".as_ref()));
    sources.map(|(name, text)| (name.into(), String::from_utf8(text.to_vec()).unwrap())).collect()
}

fn assert_fresh(folder: &str, generated: &Sources) {
    let root = repository().join(folder);
    if env::var_os("RILLGATE_UPDATE").is_some_and(|value| value == "1") {
        rewrite(&root, generated);
    }
    let committed = read(&root, Path::new(""));
    let mut paths = generated.keys().chain(committed.keys());
    let stale = paths.find(|&path| generated.get(path) != committed.get(path));
    assert_eq!(stale, None, "{folder} is stale; run this test with RILLGATE_UPDATE=1");
}

fn rewrite(root: &Path, sources: &Sources) {
    if root.exists() {
        fs::remove_dir_all(root).unwrap();
    }
    for (path, text) in sources {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn read(root: &Path, within: &Path) -> Sources {
    let mut sources = Sources::new();
    for entry in fs::read_dir(root.join(within)).unwrap().map(Result::unwrap) {
        let path = within.join(entry.file_name());
        if entry.path().is_dir() {
            sources.extend(read(root, &path));
        } else {
            sources.insert(path, fs::read_to_string(entry.path()).unwrap());
        }
    }
    sources
}

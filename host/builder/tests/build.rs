//! Builds small packages with the real Cargo.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::process::Command;

use rillgate_builder::{BuildError, build_rust};
use tempfile::TempDir;

const MANIFEST: &str = r#"
[package]
name = "tiny-guest"
edition = "2024"

[profile.release]
debug = true

[workspace]
"#;

fn package(source: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(folder.path().join("Cargo.toml"), MANIFEST).unwrap();
    fs::write(folder.path().join("src/lib.rs"), source).unwrap();
    folder
}

fn build(source: &str) -> Result<rillgate_builder::Built, BuildError> {
    let folder = package(source);
    build_rust(folder.path(), Some(&folder.path().join("out")))
}

#[test]
fn a_library_becomes_a_component_with_names_but_no_debug_information() {
    let built = build(
        r#"
        #[cfg(not(target_feature = "simd128"))]
        compile_error!("no SIMD");
        #[inline(never)]
        fn telltale(n: u32) -> u32 { std::hint::black_box(n) + 1 }
        #[unsafe(no_mangle)]
        pub extern "C" fn entry(n: u32) -> u32 { telltale(n) }
        "#,
    )
    .unwrap();
    let holds = |text: &str| built.component.windows(text.len()).any(|at| at == text.as_bytes());
    assert_eq!(built.name, "tiny-guest");
    assert!(built.component.starts_with(b"\0asm\x0d\0\x01\0"));
    assert!(holds("telltale"));
    assert!(!holds(".debug_"));
}

#[test]
fn each_kind_of_bad_package_is_named() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(build_rust(folder.path(), None), Err(BuildError::NoPackage(_))));
    assert!(matches!(build_rust(&folder.path().join("gone"), None), Err(BuildError::Read { .. })));

    let foreign = r#"
        #[link(wasm_import_module = "javascript")]
        unsafe extern "C" { safe fn alert(); }
        #[unsafe(no_mangle)]
        pub extern "C" fn entry() { alert() }
    "#;
    let error = build(foreign).unwrap_err();
    assert!(matches!(error, BuildError::Wrap { .. }) && error.to_string().contains("javascript"));
}

/// Runs the test below in a process of its own, and returns its standard error.
fn broken_build_with(variables: &[(&str, &str)]) -> String {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "a_broken_build_fails", "--nocapture"])
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_broken_build_fails() {
    let error = build("pub fn f() -> u32 { \"text\" }").unwrap_err();
    assert!(matches!(error, BuildError::Compile(_)), "{error}");
}

#[test]
fn compiler_errors_are_shown_whatever_an_outer_build_has_set() {
    let shown = broken_build_with(&[
        ("RUSTC_WORKSPACE_WRAPPER", "/no/such/clippy"),
        ("CARGO_ENCODED_RUSTFLAGS", "--no-such-flag"),
    ]);
    assert!(shown.contains("mismatched types") && shown.contains("src/lib.rs:1"), "{shown}");
}

#[test]
fn a_missing_cargo_is_named_with_the_way_to_get_it() {
    let shown = broken_build_with(&[("CARGO", "/no/such/cargo")]);
    assert!(shown.contains("cannot run `cargo`") && shown.contains("rustup"), "{shown}");
}

#[cfg(unix)]
#[test]
fn a_missing_target_is_named_with_the_way_to_get_it() {
    // A compiler whose system root is empty has no target at all.
    let folder = tempfile::tempdir().unwrap();
    let rustc = folder.path().join("rustc");
    let script = format!("#!/bin/sh\nexec rustc --sysroot '{}' \"$@\"\n", folder.path().display());
    fs::write(&rustc, script).unwrap();
    fs::set_permissions(&rustc, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let shown = broken_build_with(&[("RUSTC", rustc.to_str().unwrap())]);
    assert!(shown.contains("`rustup target add wasm32-unknown-unknown`"), "{shown}");
}

//! The case files of the stock operators and of single SDKs, through `rillgate test`.

use std::fs;
use std::path::Path;

use super::toolchain::built;
use crate::support::{Project, repository};

/// `cases` is a file or a folder of the repository, and each of its cases must run and pass.
pub(super) fn pass(component: impl AsRef<Path>, cases: &str) {
    let cases = repository(cases);
    let count = fs::read_dir(&cases).map_or(1, |files| {
        let paths = files.map(|file| file.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|it| it == "toml")).count()
    });
    let [component, cases] = [component.as_ref(), &cases].map(|path| path.to_str().unwrap());
    let ended = Project::empty().rillgate(&["test", "--component", component, "--cases", cases]);
    assert!(ended.status.success(), "{}{}", ended.stdout, ended.stderr);
    assert!(ended.stdout.contains(&format!("{count} case")), "{}", ended.stdout);
}

#[test]
fn of_the_stock_operators() {
    for name in ["aggregate", "dedupe", "join", "top", "window"] {
        pass(name, &format!("operators/{name}/tests"));
    }
}

#[test]
fn of_the_stock_operators_with_expressions() {
    for name in ["filter", "map", "route"] {
        pass(name, &format!("operators/jq/tests/{name}.toml"));
    }
}

#[test]
fn of_the_c_sdk() {
    pass(built("sdk/c/tests"), "sdk/c/tests/tests");
}

#[test]
fn of_the_sdk_in_plain_javascript() {
    pass(built("sdk/js/tests"), "sdk/js/tests/tests");
}

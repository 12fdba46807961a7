//! `rillgate new`, `build`, `test` and `run`, as a new user meets them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::toolchain::with_compilers;
use crate::manual::blocks;
use crate::support::{Process, Project};

pub(super) fn from_nothing(language: &str) {
    let home = Project::empty();
    home.rillgate(&["new", "my projects/user-totals", "--lang", language]).exits(0);
    let folder = home.path("my projects/user-totals");
    let wrong = "key = 'user'\n[[steps]]\nsend = [{ user = 'ann', amount = 1 }]\n\
                 expect = [{ user = 'ann', total = 2 }]";
    fs::write(folder.join("tests/wrong.toml"), wrong).unwrap();
    let ended = with_compilers(&folder, &["test"]);
    let shown = &ended.exits(1).stdout;
    for part in ["1 case passed", "1 failed", "wrong.toml", "\"total\":2", "\"total\":1"] {
        assert!(shown.contains(part), "it did not say {part}:\n{shown}");
    }

    let ended = with_compilers(&folder, &["run", "job.toml", "--set", "parallelism=1"]);
    let totals: Vec<Value> = ended.exits(0).stdout.lines().map(|it| it.parse().unwrap()).collect();
    let total = |user, total| json!({ "user": user, "total": total });
    assert_eq!(totals, [total("ann", 5), total("bob", 2), total("ann", 8)]);

    build_the_manuals_operator(&folder, language);
}

/// The page of each SDK opens with a whole one.
fn build_the_manuals_operator(project: &Path, language: &str) {
    let (fence, file) = match language {
        "rust" => ("rust", "src/lib.rs"),
        "python" => ("python", "app.py"),
        "js" => ("ts", "src/index.ts"),
        "go" => ("go", "main.go"),
        _ => ("c", "user_totals.c"),
    };
    assert!(project.join(file).exists(), "{file}");
    fs::write(project.join(file), &blocks(&format!("docs/{language}-sdk.md"), fence)[0]).unwrap();
    with_compilers(project, &["build"]).exits(0);
}

#[test]
fn a_missing_compiler_is_named_with_the_way_to_get_it() {
    let ways = [
        ("rust", "rustup"),
        ("python", "python.org"),
        ("js", "nodejs.org"),
        ("go", "go.dev"),
        ("c", "zig"),
    ];
    for (language, way) in ways {
        let home = Project::empty();
        home.rillgate(&["new", "totals", "--lang", language]).exits(0);
        let mut command = home.command(&["build", "totals"]);
        command.env("PATH", home.path("nothing")).env("XDG_CACHE_HOME", home.path("cache"));
        Process::spawn(command).wait().exits(1).says(&[way]);
    }
}

#[test]
fn a_new_project_overwrites_nothing() {
    let home = Project::empty();
    home.write("totals/job.toml", "mine");
    home.rillgate(&["new", "totals", "--lang", "go"]).exits(2).says(&["job.toml exists already"]);
    assert_eq!(fs::read_dir(home.path("totals")).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(home.path("totals/job.toml")).unwrap(), "mine");
}

#[test]
fn a_mistake_in_python_is_shown_without_the_frames_of_the_tools() {
    let home = Project::empty();
    home.rillgate(&["new", "totals", "--lang", "python"]).exits(0);
    home.write("totals/app.py", "\nimport requests\n");
    let ended = with_compilers(&home.path("totals"), &["build"]);
    ended.exits(1).says(&["No module named 'requests'", "app.py:2", "`dependencies`"]);
    assert!(!ended.stderr.contains("Traceback"), "{}", ended.stderr);
}

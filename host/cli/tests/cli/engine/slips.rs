//! The slips that new users make at the command line.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::server::rig::witness;
use crate::support::Project;

const JOB: &str = r#"
name = "slips"
sources.in = { type = "generator", count = 3 }
operators.it = { use = "./it.wasm", input = "in", config.role = "pass" }
sinks.out = { type = "file", input = "it", path = "out" }
"#;

fn project() -> Project {
    let project = Project::new(JOB);
    project.write("pyproject.toml", "");
    project.write("app.py", "");
    project.write("it.wasm", fs::read(witness()).unwrap());
    project
}

#[test]
fn a_forgotten_build_gets_a_warning() {
    let project = project();
    assert!(!project.rillgate(&["check", "."]).exits(0).stderr.contains("warning"));
    let later = SystemTime::now() + Duration::from_secs(5);
    File::open(project.path("app.py")).unwrap().set_modified(later).unwrap();
    project.run(&[]).exits(0).says(&["app.py has changed since the last build", "rillgate build"]);
}

#[test]
fn a_setting_that_would_be_misread_is_refused() {
    let project = project();
    for (setting, why) in [
        ("sinks.out.path=~/out", "write the whole path"),
        ("checkpoints.dir=~", "write the whole path"),
        ("sinks.out.path=out.CSV", "add format = \"csv\""),
        ("operators.it={ use = 'filter', input = 'in', config.to = '.' }", "`where` is missing"),
    ] {
        project.run(&["--set", setting]).exits(2).says(&[why]);
    }
}

#[test]
fn a_file_in_place_of_an_operators_folder_is_named() {
    let project = project();
    project.write("tests/case.toml", "");
    project.write("empty/notes.txt", "");
    for (arguments, why) in [
        (["build", "app.py"], "name the operator's folder"),
        (["test", "app.py"], "name the operator's folder"),
        (["test", "tests/case.toml"], "--cases"),
        (["test", "empty"], "holds no operator"),
    ] {
        project.rillgate(&arguments).exits(2).says(&[why]);
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::empty();
    project.write("script", &project.rillgate(&["completions", "bash"]).exits(0).stdout);
    let complete = "source ./script; COMP_WORDS=(rillgate run --fre); COMP_CWORD=2; \
                    _rillgate rillgate --fre run; echo ${COMPREPLY[*]}";
    let mut bash = std::process::Command::new("bash");
    let offered = bash.args(["-c", complete]).current_dir(project.path("")).output().unwrap();
    assert_eq!(offered.stdout, b"--fresh\n");
}

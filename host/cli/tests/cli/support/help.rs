//! What the program says of its own commands.

use std::collections::BTreeSet;

use super::Project;

/// Such as `flink package` and `run --fresh`.
pub(crate) fn commands_and_flags() -> BTreeSet<String> {
    let (project, mut found) = (Project::empty(), BTreeSet::new());
    let mut commands = vec![String::new()];
    while let Some(command) = commands.pop() {
        let arguments = Vec::from_iter(command.split_whitespace().chain(["-h"]));
        let help = project.rillgate(&arguments).exits(0).stdout.clone();
        let section = |title| {
            let lines = help.lines().skip_while(move |line| *line != title).skip(1);
            lines.take_while(|line| !line.is_empty()).map(str::split_whitespace)
        };
        let within = |word: &str| format!("{command} {word}").trim().to_owned();
        let names = section("Commands:").filter_map(|mut words| words.next());
        commands.extend(names.filter(|name| *name != "help").map(within));
        let flags =
            section("Options:").flat_map(|words| words.take_while(|it| it.starts_with('-')));
        let flags = flags.filter_map(|flag| flag.split([',', '[']).next());
        found.extend(flags.filter(|flag| !["-h", "--help"].contains(flag)).map(within));
        found.extend((!command.is_empty()).then_some(command));
    }
    found
}

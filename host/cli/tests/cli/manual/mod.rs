//! The manual against the program: its job files load, its commands run, and it names all there is.

mod commands;
mod jobs;
mod reference;

use std::fs;

use crate::support::repository;

/// The README, the pages of `docs`, and the READMEs of the examples and the benchmarks.
fn pages() -> Vec<String> {
    let names = |folder: &str| {
        let entries = fs::read_dir(repository(folder)).unwrap().map(Result::unwrap);
        Vec::from_iter(entries.map(|entry| format!("{folder}/{}", entry.file_name().display())))
    };
    let others = ["README.md", "bench/README.md"].map(str::to_owned);
    let examples = names("examples").into_iter().flat_map(|it| [format!("{it}/README.md"), it]);
    let all = names("docs").into_iter().chain(examples).chain(others);
    all.filter(|page| page.ends_with(".md") && repository(page).is_file()).collect()
}

fn text(page: &str) -> String {
    fs::read_to_string(repository(page)).unwrap()
}

/// A page's fenced blocks in one language.
pub(crate) fn blocks(page: &str, language: &str) -> Vec<String> {
    let (text, fence) = (text(page), format!("{language}\n"));
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(&fence)).map(str::to_owned).collect()
}

//! `rillgate new`

use std::path::PathBuf;
use std::process::ExitCode;

use rillgate_project::Language;
use rillgate_runtime::RunError;

/// Starts an operator's project: its code, a test case, sample input and a job
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The project's folder, which gives it its name
    dir: PathBuf,

    /// The operator's language; js is TypeScript or JavaScript
    #[arg(long, ignore_case = true)]
    lang: Lang,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Lang {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(aliases = ["ts", "typescript", "javascript"])]
    Js,
    #[value(alias = "golang")]
    Go,
    C,
}

pub(crate) fn execute(Arguments { dir, lang }: &Arguments) -> Result<ExitCode, RunError> {
    let language = match lang {
        Lang::Rust => Language::Rust,
        Lang::Python => Language::Python,
        Lang::Js => Language::Js,
        Lang::Go => Language::Go,
        Lang::C => Language::C,
    };
    rillgate_project::create(dir, language).map_err(super::build::explain)?;
    super::print(format!(
        "Started {}. In that folder, try:\n  rillgate test\n  rillgate run job.toml",
        dir.display()
    ))
}

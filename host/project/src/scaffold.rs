//! Starts a project from its language's template.

use std::path::Path;

use crate::{Language, Project, ProjectError, embedded};

/// Writes an operator with a test case, sample input and a job into `dir`, which may exist but
/// must hold none of those files.
pub fn create(dir: &Path, language: Language) -> Result<(), ProjectError> {
    let absolute = dir.canonicalize().or_else(|_| std::path::absolute(dir));
    let absolute = absolute.map_err(ProjectError::cannot("make", dir))?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    // Every ecosystem takes such a name for a package.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if !name.starts_with(|c: char| c.is_ascii_alphabetic())
        || !name.chars().all(is_plain)
        || name.len() > 64
    {
        return Err(ProjectError::Refused(format!(
            "`{name}` cannot name a project: give the folder a name of up to 64 ASCII letters, \
             digits, `-` or `_` that starts with a letter"
        )));
    }
    let fill = |text: &str| {
        let marked = text.replace("my_operator", "\0");
        marked.replace("my-operator", &name).replace('\0', &name.replace('-', "_"))
    };
    let files = embedded::template(language).into_iter().map(|(path, bytes)| {
        // Under their own names, these would act on the repository that holds the templates.
        let path =
            if path == "gitignore" { ".gitignore" } else { path.trim_end_matches(".template") };
        (dir.join(fill(path)), fill(&String::from_utf8_lossy(&bytes)))
    });
    let files: Vec<_> = files.collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        let path = path.display();
        return Err(ProjectError::Refused(format!("{path} exists already; name a new folder")));
    }
    files.iter().try_for_each(|(path, text)| embedded::write(path, text.as_bytes()))?;
    // So that an editor finds the SDK before the first build.
    Project { cache: absolute.clone(), dir: absolute, language }.unpack()
}

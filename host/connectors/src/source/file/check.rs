//! What would keep a source's files from being read, judged by their names and their starts.

use rillgate_model::Failure;
use rillgate_model::settings::JobError;

use super::{FileSource, follow, hive};
use crate::format::Format;
use crate::format::csv::{Csv, CsvSettings, Given, Unclear};
use crate::format::parquet::Footer;
use crate::warnings::warn;
use crate::{Needs, Unfit};

/// Each object costs requests, so only the first few are opened.
const CHECKED_OBJECTS: usize = 10;

pub(super) fn check(source: &FileSource, needs: &Needs) -> Result<(), Unfit> {
    let location = &source.files.location;
    let listed = location.list().map_err(|failure| blame(source, failure.into()))?;
    if listed.is_empty() && source.follower.is_some() {
        warn(format_args!("{}; waiting for files", location.explain_none()));
        return Ok(());
    }
    if listed.is_empty() {
        return Err(blame(source, Failure::permanent(location.explain_none()).into()));
    }
    let check = |(index, name): (usize, &str)| {
        if location.is_local() || index < CHECKED_OBJECTS {
            check_file(source, name, needs)?;
        }
        Ok(source.files.format_of(name)?)
    };
    let names = || listed.iter().map(|file| file.name.as_str());
    let formats: Result<Vec<Format>, Unclear> = names().enumerate().map(check).collect();
    let formats = formats.map_err(|unclear| blame(source, unclear))?;

    if !formats.contains(&Format::Csv) {
        let is_parquet = formats.contains(&Format::Parquet);
        let keys = CsvSettings::KEYS.into_iter().filter(|&key| !(is_parquet && key == "types"));
        refuse_unused(source, keys, "CSV")?;
        let is_level = |typed: &str| {
            names()
                .any(|name| hive::levels(&source.files, name).iter().any(|(key, _)| key == typed))
        };
        if let Some(typed) = source.files.csv.typed_names().find(|typed| !is_level(typed)) {
            let failure = Failure::permanent(format!(
                "no folder is named like `{typed}=value`, and the columns of Parquet files have \
                 their own types"
            ));
            return Err(blame(source, Unclear { failure, typed_column: Some(typed.to_owned()) }));
        }
    }
    if !formats.contains(&Format::Json) {
        refuse_unused(source, ["layout"], "JSON")?;
    }
    Ok(())
}

fn check_file(source: &FileSource, name: &str, needs: &Needs) -> Result<(), Unclear> {
    let (files, follows) = (&source.files, source.follower.is_some());
    let Some(input) = files.location.open(name)? else { return Ok(()) };
    let format = files.format_of(name);
    if follows && format.as_ref().is_ok_and(|&format| follow::may_be_unfinished(format, &input)) {
        return Ok(());
    }
    match format {
        Ok(Format::Bytes) => {}
        Ok(Format::Parquet) => {
            Footer::read(&input)?;
            hive::members(files, name)?;
        }
        // A file that is no text is better named for what it is than for its unknown format.
        _ => {
            let may_grow = follows && follow::may_grow(&input);
            let mut text = files.text(input)?;
            if may_grow {
                text.allow_growth();
            }
            if format? == Format::Csv && !Csv::is_undecided(&mut text, &files.csv)? {
                let added = &hive::members(files, name)?;
                let given = Given { settings: &files.csv, fields: &needs.fields, added };
                Csv::new(&mut text, given, None)?;
            }
        }
    }
    Ok(())
}

/// A setting that no file has a use for was probably meant to do something.
fn refuse_unused<'a>(
    source: &FileSource,
    keys: impl IntoIterator<Item = &'a str>,
    format: &str,
) -> Result<(), JobError> {
    let given = keys.into_iter().find_map(|key| Some((key, source.settings.member(key)?)));
    let Some((key, setting)) = given else { return Ok(()) };
    let error = setting.error(format!("`{key}` is for {format}, and no file is read so"));
    Err(error.help("remove it, or set `format`"))
}

fn blame(source: &FileSource, Unclear { failure, typed_column }: Unclear) -> Unfit {
    if failure.is_outage() {
        return failure.into();
    }
    let settings = &source.settings;
    let typed = typed_column.and_then(|name| settings.member("types")?.member(&name));
    typed.or(settings.member("path")).unwrap_or(settings).error(failure.to_string()).into()
}

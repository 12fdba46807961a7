//! `partition_by`: the folders that a record belongs in, named as Hive names them.

use std::collections::BTreeSet;
use std::fmt::Write;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use percent_encoding::percent_encode_byte;
use rillgate_model::fields::{Extractor, Field, Fields, check_path};
use rillgate_model::settings::{JobError, Setting};

/// Readers take this for null, however it is escaped.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The limit of common file systems.
const MAX_FOLDER_BYTES: usize = 255;

/// Leaves room for a prefix and a file's name in the 1,024 bytes of an S3 key.
const MAX_PATH_BYTES: usize = 640;

const TIME_UNITS: [(&str, &str); 5] =
    [("date", "%Y-%m-%d"), ("year", "%Y"), ("month", "%-m"), ("day", "%-d"), ("hour", "%-H")];

#[derive(Debug, Clone, Default)]
pub(super) struct Partitioning {
    levels: Vec<Level>,
    extractor: Extractor,
}

/// One level of folders.
#[derive(Debug, Clone)]
struct Level {
    name: String,
    origin: Origin,
    /// The column of a field that readers would take this level for, though it is not that field.
    namesake: Option<usize>,
}

#[derive(Debug, Clone)]
enum Origin {
    Field { column: usize },
    Time { pattern: &'static str, zone: TimeZone },
}

impl Partitioning {
    pub(super) fn read(setting: &Setting) -> Result<Self, JobError> {
        let mut partitioning = Self::default();
        for item in setting.one_or_more() {
            let level = Level::read(item, &mut partitioning.extractor)?;
            if partitioning.levels.iter().any(|known| known.name.eq_ignore_ascii_case(&level.name))
            {
                let error = item.error("another level of folders has this name");
                return Err(error.help("give one of them a `name`"));
            }
            partitioning.levels.push(level);
        }
        Ok(partitioning)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    /// The names under which readers show the levels as columns.
    pub(super) fn names(&self) -> BTreeSet<String> {
        self.levels.iter().map(|level| level.name.clone()).collect()
    }

    /// Reads all that [`Self::write_path`] needs.
    pub(super) fn extractor(&self) -> &Extractor {
        &self.extractor
    }

    /// The extractor's columns that name folders.
    pub(super) fn field_columns(&self) -> impl Iterator<Item = usize> {
        self.levels.iter().filter_map(|level| match level.origin {
            Origin::Field { column } => Some(column),
            Origin::Time { .. } => None,
        })
    }

    /// Such a path as a record may get.
    pub(super) fn typical_path(&self) -> String {
        self.levels.iter().map(|level| format!("{}=0/", level.name)).collect()
    }

    /// Sets `path` to the folders of one record, each with a `/` after it.
    pub(super) fn write_path(
        &self,
        fields: &Fields,
        row: usize,
        time: i64,
        path: &mut String,
    ) -> Result<(), String> {
        path.clear();
        for Level { name, origin, namesake } in &self.levels {
            let start = path.len();
            path.extend([name, "="]);
            match origin {
                &Origin::Field { column } => {
                    let field = fields.get(row, column);
                    write_value(field, path).map_err(|why| {
                        let name = &self.extractor.paths()[column];
                        format!("its field `{name}` holds {field}, which can name no folder: {why}")
                    })?;
                }
                Origin::Time { pattern, zone } => {
                    let time = Timestamp::from_millisecond(time).map_err(|_| NO_EVENT_TIME)?;
                    write!(path, "{}", zone.to_datetime(time).strftime(pattern)).ok();
                }
            }
            if path.len() - start > MAX_FOLDER_BYTES || path.len() >= MAX_PATH_BYTES {
                return Err(format!(
                    "its value for `{name}` is too long for a folder: once escaped, a folder's name \
                     may take {MAX_FOLDER_BYTES} bytes, and all together {MAX_PATH_BYTES}"
                ));
            }
            let hidden = namesake.map(|column| fields.get(row, column));
            if hidden.is_some_and(|field| differs(field, &path[start + name.len() + 1..])) {
                return Err(format!(
                    "its field `{name}` differs from its folder `{}`, which readers would show in \
                     its place; give that entry of `partition_by` another `name`",
                    &path[start..]
                ));
            }
            path.push('/');
        }
        Ok(())
    }
}

const NO_EVENT_TIME: &str =
    "it has no event time, which the sink's `partition_by` needs; give its source a `time`";

impl Level {
    fn read(setting: &Setting, extractor: &mut Extractor) -> Result<Self, JobError> {
        let table = setting.is_table().then(|| setting.table(&["field", "time", "zone", "name"]));
        let table = table.transpose()?;
        let get = |key| table.and_then(|table| table.get(key));
        let field = if table.is_some() { get("field") } else { Some(setting) };
        let (default_name, origin) = match (field, get("time"), get("zone")) {
            (Some(field), None, None) => {
                check_path(field.text()?).map_err(|cause| field.error(cause))?;
                (field.text()?, Origin::Field { column: extractor.add(field.text()?) })
            }
            (None, Some(unit), zone) => {
                let (word, pattern) = unit.choice(&TIME_UNITS.map(|unit| (unit.0, unit)))?;
                (word, Origin::Time { pattern, zone: zone.map_or(Ok(TimeZone::UTC), read_zone)? })
            }
            _ => return Err(setting.error("expected either a `field`, or a `time` and its `zone`")),
        };
        let name = get("name").map_or(Ok(default_name), Setting::text)?;
        // Readers pass over a folder that starts with `.` or `_`.
        if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_plain) {
            return Err(setting
                .error("a folder's name starts with a letter or a digit, and may also hold `_-.`")
                .help("name it yourself, as in { field = \"_my field\", name = \"mine\" }"));
        }
        let column = extractor.add(name);
        let is_the_field = matches!(origin, Origin::Field { column: own } if own == column);
        Ok(Self { name: name.to_owned(), origin, namesake: (!is_the_field).then_some(column) })
    }
}

fn read_zone(setting: &Setting) -> Result<TimeZone, JobError> {
    let name = setting.text()?;
    let zone = TimeZone::get(name).or_else(|_| DateTimeParser::new().parse_time_zone(name));
    zone.map_err(|_| {
        setting.error("expected a time zone such as \"America/New_York\" or \"+01:00\"")
    })
}

fn differs(field: Field, value: &str) -> bool {
    let mut own = String::new();
    field != Field::Absent && (write_value(field, &mut own).is_err() || own != value)
}

fn write_value(field: Field, path: &mut String) -> Result<(), &'static str> {
    match field {
        Field::Absent | Field::Null => path.push_str(NULL),
        Field::Json([b'[' | b'{', ..]) => return Err("it is a list or an object"),
        Field::Text(text) if text == NULL.as_bytes() => return Err("readers take it for null"),
        Field::Text(text) | Field::Json(text) => escape(&String::from_utf8_lossy(text), path),
        Field::Bool(_) | Field::Int(_) | Field::Float(_) => _ = write!(path, "{field}"),
    }
    Ok(())
}

fn escape(text: &str, path: &mut String) {
    // Some readers take this word for null too, unless it is escaped.
    let is_null_word = text.eq_ignore_ascii_case("null");
    // Whatever is cut off here would be too long anyway.
    for c in text.chars().take(MAX_FOLDER_BYTES) {
        if is_plain(c) && !is_null_word {
            path.push(c);
        } else {
            path.extend(c.encode_utf8(&mut [0; 4]).bytes().map(percent_encode_byte));
        }
    }
}

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

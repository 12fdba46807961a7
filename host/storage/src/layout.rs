//! The names in a location. Collection deletes only names that parse here.

/// The folder of data files, in a location and in a savepoint.
pub(crate) const DATA: &str = "data";
/// The folder of log entries.
pub(crate) const LOG: &str = "log";
/// The file whose lock marks a folder's owner.
pub(crate) const LOCK: &str = "lock";
/// The file that describes a snapshot.
pub(crate) const METADATA: &str = "metadata.json";
/// What ends the name of a file that is being created in a folder.
pub(crate) const UNFINISHED: &str = ".tmp";

/// How many characters of the caller's name for a file are kept.
const MAX_LABEL: usize = 80;

pub(crate) fn checkpoint_folder(id: u64) -> String {
    format!("chk-{id}")
}

pub(crate) fn checkpoint_metadata(id: u64) -> String {
    format!("{}/{METADATA}", checkpoint_folder(id))
}

pub(crate) fn parse_checkpoint_folder(name: &str) -> Option<u64> {
    number(name.strip_prefix("chk-")?).filter(|&id| checkpoint_folder(id) == name)
}

/// Padded, so that the order of names is the order of slots.
pub(crate) fn log_entry(slot: u64) -> String {
    format!("{LOG}/{slot:020}.json")
}

pub(crate) fn parse_log_entry(name: &str) -> Option<u64> {
    number(name.strip_suffix(".json").filter(|digits| digits.len() == 20)?)
}

/// Who stored a data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub(crate) attempt: u64,
    pub(crate) checkpoint: u64,
}

impl Origin {
    /// The path of a checkpoint's file. The numbers make it unique; `label` is only for people.
    pub(crate) fn data_file(self, index: u64, label: &str) -> String {
        let label: String =
            label.chars().take(MAX_LABEL).map(|c| if is_plain(c) { c } else { '_' }).collect();
        format!("{DATA}/a{}-c{}-{index}-{label}", self.attempt, self.checkpoint)
    }

    /// Reads the name of a file in [`DATA`].
    pub(crate) fn parse(name: &str) -> Option<Origin> {
        let mut parts = name.splitn(4, '-');
        let attempt = number(parts.next()?.strip_prefix('a')?)?;
        let checkpoint = number(parts.next()?.strip_prefix('c')?)?;
        number(parts.next()?)?;
        parts.next()?.chars().all(is_plain).then_some(Origin { attempt, checkpoint })
    }
}

/// The name in [`DATA`] that `path` points at. Any other path, such as one that is absolute or
/// climbs with `..`, has none.
pub(crate) fn data_name(path: &str) -> Option<&str> {
    path.strip_prefix(DATA)?.strip_prefix('/').filter(|name| Origin::parse(name).is_some())
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-')
}

/// Plain digits, far enough from the greatest `u64` to count on from.
fn number(digits: &str) -> Option<u64> {
    let plain = digits.bytes().all(|byte| byte.is_ascii_digit());
    digits.parse().ok().filter(|&number| plain && number < 1 << 62)
}

//! The steps by which files in an output folder become durable and visible.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rillgate_model::Failure;

use super::Pending;
use super::receipts::Receipts;
use crate::sink::file::part::{Hidden, Part};
use crate::sink::file::{cannot, if_found};

/// How much of a file is searched at a time for its last line break.
const TAIL_BYTES: u64 = 64 << 10;

/// What has become of a pending commit's file in one folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Hidden,
    /// It may have been taken away since.
    Published,
    Unknown,
}

#[derive(Clone, Copy)]
pub(crate) struct Folder<'a>(pub(crate) &'a Path);

impl Folder<'_> {
    pub(crate) fn create(self) -> Result<(), Failure> {
        let missing = self.0.ancestors().take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(self.0).map_err(cannot("create the folder", self.0))?;
        self.0.ancestors().skip(1).take(missing).try_for_each(|parent| Folder(parent).sync())
    }

    pub(crate) fn sync(self) -> Result<(), Failure> {
        let folder = File::open(Path::new(".").join(self.0));
        folder.and_then(|folder| folder.sync_all()).map_err(cannot("sync", self.0))
    }

    /// Syncs a file. One that is gone was synced before it was published or taken away.
    pub(super) fn sync_file(self, name: &str) -> Result<(), Failure> {
        let path = self.0.join(name);
        let synced = File::open(&path).and_then(|file| file.sync_data());
        if_found(synced).map(drop).map_err(cannot("sync", &path))
    }

    pub(crate) fn remove(self, name: &str) -> Result<(), Failure> {
        let path = self.0.join(name);
        if_found(fs::remove_file(&path)).map(drop).map_err(cannot("remove", &path))
    }

    fn size(self, name: &str) -> Result<Option<u64>, Failure> {
        let path = self.0.join(name);
        if_found(fs::metadata(&path).map(|file| file.len())).map_err(cannot("read", &path))
    }

    pub(super) fn fate(self, pending: &Pending) -> Result<Fate, Failure> {
        let Pending { file: part, size, .. } = pending;
        let hidden = part.hidden(Hidden::Pending);
        match self.size(&hidden)? {
            Some(found) if found == *size => Ok(Fate::Hidden),
            Some(found) => Err(Failure::permanent(format!(
                "{} has {found} bytes, but {size} were written to it; put the whole file back, \
                 or start again from an earlier checkpoint or with --fresh",
                self.0.join(hidden).display()
            ))),
            None if self.size(&part.to_string())?.is_some() => Ok(Fate::Published),
            None if Receipts::load(self.0, &part.owner)?.cover(part) => Ok(Fate::Published),
            None => Ok(Fate::Unknown),
        }
    }

    /// Gives hidden parts their names, in order.
    pub(super) fn publish(self, parts: &[Part]) -> Result<(), Failure> {
        if parts.is_empty() {
            return Ok(());
        }
        let mut by_owner: BTreeMap<&str, Vec<&Part>> = BTreeMap::new();
        for part in parts {
            if self.size(&part.to_string())?.is_some() {
                return Err(Failure::permanent(format!(
                    "{} exists, and is never replaced; move it away, or remove {} if that holds \
                     the same records",
                    self.0.join(part.to_string()).display(),
                    part.hidden(Hidden::Pending)
                )));
            }
            by_owner.entry(&part.owner).or_default().push(part);
        }
        // The note comes first, as a file may be taken away the moment that it is visible.
        for (owner, parts) in by_owner {
            let mut receipts = Receipts::load(self.0, owner)?;
            parts.into_iter().for_each(|part| receipts.add(part));
            receipts.save()?;
        }
        for part in parts {
            let path = self.0.join(part.to_string());
            fs::rename(self.0.join(part.hidden(Hidden::Pending)), &path)
                .map_err(cannot("publish", &path))?;
        }
        self.sync()
    }

    /// Settles the hidden files of the attempts of `owner` before `attempt`.
    pub(super) fn clear_leftovers(self, owner: &str, attempt: u64) -> Result<(), Failure> {
        let names = fs::read_dir(self.0).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
        });
        let mut names = names.map_err(cannot("read", self.0))?;
        names.sort();
        let receipts = Receipts::load(self.0, owner)?;
        let mut half_published = Vec::new();
        for name in names.iter().filter_map(|name| name.to_str()) {
            let own = |ending| {
                Part::parse_hidden(name, ending)
                    .filter(|part| part.owner == owner && part.attempt < attempt)
            };
            if let Some(part) = own(Hidden::Pending) {
                // The note says that it is published, so that must come true.
                if receipts.cover(&part) {
                    half_published.push(part);
                } else {
                    self.remove(name)?;
                }
            } else if let Some(part) = own(Hidden::Open) {
                let path = self.0.join(part.to_string());
                if_found(cut_half_line(&path)).map_err(cannot("repair", &path))?;
                self.remove(name)?;
            }
        }
        self.publish(&half_published)
    }
}

/// Cuts off what follows a file's last line break, and removes the file if that is all.
pub(super) fn cut_half_line(path: &Path) -> io::Result<()> {
    let mut file = OpenOptions::new().read(true).write(true).open(path)?;
    let mut end = file.metadata()?.len();
    while end > 0 {
        let start = end.saturating_sub(TAIL_BYTES);
        let mut tail = vec![0; (end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut tail)?;
        if let Some(at) = memchr::memrchr(b'\n', &tail) {
            return file.set_len(start + at as u64 + 1).and_then(|()| file.sync_data());
        }
        end = start;
    }
    fs::remove_file(path)
}

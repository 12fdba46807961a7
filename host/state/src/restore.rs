//! Builds a back end's database from a snapshot, at any parallelism.

use std::fs;
use std::path::Path;

use rillgate_model::Failure;
use rillgate_model::key::{Key, KeyGroups};
use rillgate_storage::Snapshot;

use crate::catalog::Catalog;
use crate::database::{Database, Family, Scan};
use crate::folder::Folder;
use crate::handle::{Files, StateHandle};
use crate::loader::Loader;
use crate::memory::Memory;
use crate::row::{BROADCAST_GROUP, Prefix, Space, read_timer};

/// What a back end starts from.
#[derive(Clone, Copy)]
pub struct Restore<'a> {
    /// Holds the files.
    pub snapshot: &'a Snapshot,
    /// Those of all old subtasks of the node, in order.
    pub handles: &'a [StateHandle],
    /// Whether new checkpoints may list the snapshot's files, as `Attempt::owns` tells.
    pub reuse_files: bool,
}

/// Opens the database in `dir`. Also returns the stored files that checkpoints may reuse.
pub(crate) fn open_database(
    dir: &Path,
    subtask: usize,
    catalog: &Catalog,
    memory: &Memory,
    restore: Option<Restore>,
) -> Result<(Database, Files), Failure> {
    let home = dir.join("db");
    let Some(restore) = restore.filter(|restore| !restore.handles.is_empty()) else {
        return Ok((Database::open(&home, memory)?, Files::new()));
    };
    let owned = &catalog.handle().owned;
    // The old subtask whose broadcast state this one inherits.
    let parent = subtask % restore.handles.len();

    let handle = &restore.handles[parent];
    let keeps_all = !handle.has_unlisted_rows && handle.states.len() == catalog.restored().len();
    if handle.owned == *owned && keeps_all {
        download(restore.snapshot, handle, &home)?;
        let reusable = if restore.reuse_files { handle.files.clone() } else { Files::new() };
        return Ok((Database::open(&home, memory)?, reusable));
    }

    let database = Database::open(&home, memory)?;
    for (index, handle) in restore.handles.iter().enumerate() {
        let overlaps = handle.owned.start.max(owned.start) < handle.owned.end.min(owned.end);
        let inherits = index == parent && catalog.restores_broadcast_state();
        if !overlaps && !inherits {
            continue;
        }
        let scratch = Folder::claim(dir.join("old"));
        download(restore.snapshot, handle, scratch.path())?;
        let old = Database::open_read_only(scratch.path(), memory)?;
        let copy = Transfer { from: &old, to: &database, catalog };
        if overlaps {
            copy.keyed_state()?;
            copy.timers()?;
        }
        if inherits {
            copy.broadcast_state()?;
        }
    }
    Ok((database, Files::new()))
}

fn download(snapshot: &Snapshot, handle: &StateHandle, to: &Path) -> Result<(), Failure> {
    let is_plain = |name: &String| Path::new(name).file_name() == Some(name.as_ref());
    let manifest = handle.files.keys().find(|name| name.starts_with("MANIFEST-"));
    let Some(manifest) = manifest.filter(|_| handle.files.keys().all(is_plain)) else {
        return Err(Failure::permanent(format!(
            "{} is damaged: the files that it lists for a state are not those of a database",
            snapshot.address()
        )));
    };
    fs::create_dir(to)
        .and_then(|()| fs::write(to.join("CURRENT"), format!("{manifest}\n")))
        .map_err(|error| Failure::io(format_args!("cannot write to {}", to.display()), &error))?;
    let mut files = handle.files.iter();
    files
        .try_for_each(|(name, file)| snapshot.download(file, &to.join(name)).map_err(Failure::from))
}

/// Takes from an old subtask's database what belongs to this one.
struct Transfer<'a> {
    from: &'a Database,
    to: &'a Database,
    catalog: &'a Catalog,
}

impl Transfer<'_> {
    fn keyed_state(&self) -> Result<(), Failure> {
        let owned = &self.catalog.handle().owned;
        let [start, end] = [owned.start, owned.end].map(|group| (group as u16).to_be_bytes());
        self.state(self.from.scan(Family::State, start..end))
    }

    fn broadcast_state(&self) -> Result<(), Failure> {
        self.state(self.from.scan(Family::State, BROADCAST_GROUP.to_be_bytes()..))
    }

    fn state(&self, scan: Scan) -> Result<(), Failure> {
        let mut is_kept = vec![false; usize::from(Space::MAX_STATE_ID) + 1];
        self.catalog.restored().iter().for_each(|&id| is_kept[usize::from(id)] = true);
        self.rows(Family::State, scan, |prefix, _| is_kept[usize::from(prefix.space().state_id())])
    }

    fn timers(&self) -> Result<(), Failure> {
        let handle = self.catalog.handle();
        self.rows(Family::Timers, self.from.scan(Family::Timers, ..), |_, timer| {
            let key = Key::new(read_timer(timer).1);
            handle.owned.contains(&KeyGroups(handle.key_groups).group_of(key.hash))
        })
    }

    fn rows(
        &self,
        family: Family,
        mut scan: Scan,
        wanted: impl Fn(Prefix, &[u8]) -> bool,
    ) -> Result<(), Failure> {
        let mut loader = Loader::new(self.to, family);
        while let Some((key, value)) = scan.current()? {
            let (prefix, bytes) = Prefix::split(key);
            if wanted(prefix, bytes) {
                loader.add(key, Some(value))?;
            }
            scan.rows.next();
        }
        loader.finish()
    }
}

//! The folders and S3 prefixes that a job may reach.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, iter};

use rillgate_model::Failure;
use rillgate_storage::Address;

const NOT_ALLOWED: &str =
    "is not within any --allow-path of this server; give `rillgate serve` one that holds it";

/// Keeps a job's files within some folders. The default allows every path.
///
/// A path is judged by where it leads when it is checked, so check it again before each use.
#[derive(Debug, Clone, Default)]
pub struct Confinement(Option<Arc<Bounds>>);

/// All without links.
#[derive(Debug)]
struct Bounds {
    allowed: Vec<PathBuf>,
    private: PathBuf,
    on_s3: Vec<Address>,
}

impl Confinement {
    /// Allows what is within `places`, except for the `private` folder. All folders must exist.
    pub fn new(places: &[Address], private: &Path) -> io::Result<Self> {
        let (mut allowed, mut on_s3) = (Vec::new(), Vec::new());
        for place in places {
            match place {
                Address::Folder(folder) => allowed.push(folder.canonicalize()?),
                _ => on_s3.push(place.clone()),
            }
        }
        Ok(Self(Some(Arc::new(Bounds { allowed, private: private.canonicalize()?, on_s3 }))))
    }

    /// Checks a place that is read or written as a whole.
    pub fn check_place(&self, place: &Address) -> Result<(), Failure> {
        let covers = |allowed: &Address| match (allowed, place) {
            (Address::S3 { bucket, prefix }, Address::S3 { bucket: wanted, prefix: within }) => {
                bucket == wanted && Path::new(within).starts_with(prefix)
            }
            _ => false,
        };
        match place {
            Address::Folder(folder) => self.check_tree(folder),
            _ if self.0.as_ref().is_none_or(|bounds| bounds.on_s3.iter().any(covers)) => Ok(()),
            _ => Err(Failure::permanent(format!("{place} {NOT_ALLOWED}"))),
        }
    }

    /// Checks a file or a folder, which need not exist.
    pub fn check(&self, path: &Path) -> Result<(), Failure> {
        self.0.as_ref().map_or(Ok(()), |bounds| bounds.admit(path).map(drop))
    }

    /// Checks a folder with all that is in it.
    pub fn check_tree(&self, folder: &Path) -> Result<(), Failure> {
        let Some(bounds) = &self.0 else { return Ok(()) };
        let real = bounds.admit(folder)?;
        if bounds.private.starts_with(&real) {
            return Err(refusal(folder, "holds the server's own data; name a folder beside it"));
        }
        let mut folders = vec![real];
        while let Some(folder) = folders.pop() {
            // What cannot be read here cannot be read by the job either.
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => folders.push(entry.path()),
                    Ok(kind) if kind.is_symlink() && !bounds.admit(&entry.path())?.is_file() => {
                        return Err(refusal(&entry.path(), "is a link to no file; remove it"));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

impl Bounds {
    /// Where `path` leads. The refusals do not tell what exists outside.
    fn admit(&self, path: &Path) -> Result<PathBuf, Failure> {
        if path.is_relative() {
            return Err(refusal(path, "is relative, and a job on a server needs absolute paths"));
        }
        match resolve(path).filter(|real| self.allowed.iter().any(|root| real.starts_with(root))) {
            Some(real) if real.starts_with(&self.private) => {
                Err(refusal(path, "is within the server's own data, which no job may reach"))
            }
            Some(real) => Ok(real),
            None => Err(refusal(path, NOT_ALLOWED)),
        }
    }
}

/// `path` without links and `..`. None if it leads through a broken link, or back out of a folder
/// that is yet to be made.
fn resolve(path: &Path) -> Option<PathBuf> {
    let known = path.ancestors().find(|part| part.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(known).ok()?.components();
    let is_plain = rest.clone().all(|step| matches!(step, Component::Normal(_)));
    let real = known.canonicalize().ok().filter(|_| is_plain)?;
    Some(iter::once(real.as_os_str()).chain(rest.map(Component::as_os_str)).collect())
}

fn refusal(path: &Path, why: &str) -> Failure {
    Failure::permanent(format!("{} {why}", path.display()))
}

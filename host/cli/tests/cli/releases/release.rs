//! A release's folder: its job files, its documents, and an archive of what it stored.

use std::fs::{self, File};
use std::io::Read;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use crate::recovery::rig::{Rig, files_in};
use crate::support::{Project, repository};

const ARCHIVE: &str = "stored.tar.zst";

/// The part of the archive that all jobs share: their input and their components.
pub(super) const COMMON: &str = "common";

/// What a start makes anew.
const NOT_STORED: [&str; 3] = ["compiled", "work", "lock"];

pub(super) struct Release {
    pub(super) name: String,
}

impl Release {
    pub(super) fn all() -> Vec<Self> {
        let folders = fs::read_dir(repository("releases")).unwrap().map(Result::unwrap);
        let all = folders.map(|folder| Self { name: folder.file_name().into_string().unwrap() });
        let all = Vec::from_iter(all);
        assert!(!all.is_empty());
        all
    }

    pub(super) fn path(&self, file: &str) -> PathBuf {
        repository("releases").join(&self.name).join(file)
    }

    pub(super) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub(super) fn job(&self, file: &str) -> String {
        self.read(&format!("jobs/{file}"))
    }

    /// A new folder with `job` as its `job.toml`, and with one `part` of the archive.
    pub(super) fn rig(&self, job: &str, part: &str) -> Rig {
        let project = Project::new(&self.job(job));
        self.unpack(&[COMMON, part], &project);
        Rig::of(project)
    }

    pub(super) fn unpack(&self, parts: &[&str], into: &Project) {
        let file = File::open(self.path(ARCHIVE)).unwrap();
        let mut archive = tar::Archive::new(zstd::Decoder::new(file).unwrap());
        for mut entry in archive.entries().unwrap().map(Result::unwrap) {
            let path = entry.path().unwrap().into_owned();
            if let Some(within) = parts.iter().find_map(|part| path.strip_prefix(part).ok()) {
                let mut contents = Vec::new();
                entry.read_to_end(&mut contents).unwrap();
                into.write(within.to_str().unwrap(), contents);
            }
        }
    }
}

/// A release whose fixtures are being made.
pub(super) struct Recording {
    release: Release,
    /// Becomes the archive.
    parts: Project,
}

impl Deref for Recording {
    type Target = Release;

    fn deref(&self) -> &Release {
        &self.release
    }
}

impl Recording {
    pub(super) fn begin(name: &str) -> Self {
        let release = Release { name: name.to_owned() };
        assert!(!release.path(ARCHIVE).exists(), "a release's fixtures are never made again");
        Self { release, parts: Project::empty() }
    }

    /// A new folder with `job` as its `job.toml`, and with the common part.
    pub(super) fn rig(&self, job: &str) -> Rig {
        let project = Project::new(&self.job(job));
        copy(&self.parts.path(COMMON), &project, "");
        Rig::of(project)
    }

    /// Adds these files or folders of `project` to a part of the archive.
    pub(super) fn keep(&mut self, part: &str, project: &Project, names: &[&str]) {
        for name in names {
            copy(&project.path(name), &self.parts, &format!("{part}/{name}"));
        }
    }

    pub(super) fn add(&mut self, part: &str, name: &str, contents: impl AsRef<[u8]>) {
        self.parts.write(&format!("{part}/{name}"), contents);
    }

    pub(super) fn finish(self) {
        let mut packer = zstd::Encoder::new(File::create(self.path(ARCHIVE)).unwrap(), 19).unwrap();
        // Several snapshots hold the same components.
        packer.window_log(25).and_then(|()| packer.long_distance_matching(true)).unwrap();
        let (root, mut archive) = (self.parts.path(""), tar::Builder::new(packer.auto_finish()));
        archive.mode(tar::HeaderMode::Deterministic);
        for file in files_in(&root).keys() {
            archive.append_path_with_name(file, file.strip_prefix(&root).unwrap()).unwrap();
        }
        archive.finish().unwrap();
    }
}

fn copy(from: &Path, into: &Project, to: &str) {
    if from.is_file() {
        return into.write(to, fs::read(from).unwrap());
    }
    for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
        if !NOT_STORED.iter().any(|passing| name == *passing) {
            copy(&from.join(&name), into, Path::new(to).join(name).to_str().unwrap());
        }
    }
}

/// The lines of a file in `project`.
pub(super) fn lines_of(project: &Project, file: &str) -> Vec<String> {
    fs::read_to_string(project.path(file)).unwrap().lines().map(str::to_owned).collect()
}

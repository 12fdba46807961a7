//! The files that are there at one time: those that `path` names, and what rotation has put
//! beside them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use rillgate_model::Failure;

use super::Followed;
use crate::format::Input;
use crate::source::file::files::Files;
use crate::source::file::location::Listed;
use crate::source::file::names::Families;

pub(super) struct Survey {
    pub(super) families: Families,
    /// The first `listed` are those that `path` names.
    files: Vec<Listed>,
    listed: usize,
    by_name: HashMap<String, usize>,
    by_identity: HashMap<u64, usize>,
    by_family: HashMap<String, Vec<usize>>,
}

impl Survey {
    pub(super) fn take(source: &Files, known: &[&Followed]) -> Result<Self, Failure> {
        let mut files = source.location.list()?;
        let listed = files.len();
        let origins = known.iter().map(|followed| &followed.trail.origin);
        let families = Families::new(files.iter().map(|file| &file.name).chain(origins).cloned());
        let neighbours = neighbours(source, &files, known, &families)?;
        files.extend(neighbours);

        let (mut by_name, mut by_identity) = (HashMap::new(), HashMap::new());
        let mut by_family = HashMap::<String, Vec<usize>>::new();
        for (index, Listed { name, facts }) in files.iter().enumerate() {
            by_name.insert(name.clone(), index);
            by_identity.entry(facts.identity).or_insert(index);
            by_family.entry(families.head(name).to_owned()).or_default().push(index);
        }
        Ok(Self { families, files, listed, by_name, by_identity, by_family })
    }

    /// Each with whether `path` names it.
    pub(super) fn files(&self) -> impl Iterator<Item = (&Listed, bool)> {
        self.files.iter().enumerate().map(|(index, file)| (file, index < self.listed))
    }

    pub(super) fn lists_nothing(&self) -> bool {
        self.listed == 0
    }

    pub(super) fn named(&self, name: &str) -> Option<&Listed> {
        self.by_name.get(name).map(|&index| &self.files[index])
    }

    /// The file itself, under its last name or another.
    pub(super) fn find(&self, Followed { position, trail }: &Followed) -> Option<&Listed> {
        let in_place = self.named(&position.file).filter(|f| f.facts.identity == trail.identity);
        in_place.or_else(|| self.by_identity.get(&trail.identity).map(|&index| &self.files[index]))
    }

    pub(super) fn family_of(&self, name: &str) -> impl Iterator<Item = &Listed> {
        let members = self.by_family.get(self.families.head(name));
        members.into_iter().flatten().map(|&index| &self.files[index])
    }
}

/// The unlisted files that a known one may have become.
fn neighbours(
    source: &Files,
    listed: &[Listed],
    known: &[&Followed],
    families: &Families,
) -> Result<Vec<Listed>, Failure> {
    let names: HashSet<&str> = listed.iter().map(|file| file.name.as_str()).collect();
    let identities: HashSet<u64> = listed.iter().map(|file| file.facts.identity).collect();
    let (mut folders, mut left) = (BTreeSet::new(), HashSet::new());
    for Followed { position, trail } in known {
        let folder = Path::new(&position.file).parent().unwrap_or(Path::new(""));
        folders.insert(folder);
        left.extend((!identities.contains(&trail.identity)).then_some(folder));
    }
    let mut found = Vec::new();
    for folder in folders {
        // A file that has left the listing may have any name.
        let wants_all = left.contains(folder);
        let is_wanted =
            |name: &str| !names.contains(name) && (wants_all || families.head(name) != name);
        found.extend(source.location.neighbours(folder, is_wanted)?);
    }
    Ok(found)
}

/// None if the name has passed to another file since the survey.
pub(super) fn reopen(source: &Files, file: &Listed) -> Result<Option<Input>, Failure> {
    let input = source.location.open(&file.name)?;
    Ok(input.filter(|input| input.facts().identity == file.facts.identity))
}

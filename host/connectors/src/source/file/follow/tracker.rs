//! All followed files, and which of the files in a survey are new.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use rillgate_model::Failure;

use super::entry::Entry;
use super::survey::{Survey, reopen};
use super::{Followed, PATIENCE, Rules};
use crate::format::Format;
use crate::format::name::unpacked;
use crate::source::file::location::Listed;
use crate::source::file::position::Fit;
use crate::warnings::warn;
use crate::{Discovered, Split};

/// How much of their starts two files must share for one to count as a copy of the other.
const COMPARED_BYTES: usize = 64 << 10;

/// Nothing but a pause tells that a file which is one record is whole.
const WHOLE_AFTER: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Tracker {
    /// By the id of their split.
    entries: BTreeMap<String, Entry>,
    /// The identities of the copies that the job has been told of.
    reported_copies: HashSet<u64>,
}

impl Tracker {
    /// The splits that an attempt begins with.
    pub(super) fn restore(
        &mut self,
        rules: &Rules,
        restored: Vec<(String, Followed)>,
    ) -> Result<Vec<Split>, Failure> {
        let entry = |(id, followed): (String, _)| (id.clone(), Entry::restored(id, followed));
        self.entries = restored.into_iter().map(entry).collect();
        let (survey, _) = self.update(rules, Instant::now())?;
        let all = Vec::from_iter(self.entries.keys().cloned());
        Ok(self.hand_out(&survey, &all))
    }

    /// What has changed, now that the readers of some splits have `ended`.
    pub(super) fn look(
        &mut self,
        rules: &Rules,
        ended: Vec<Followed>,
    ) -> Result<Discovered, Failure> {
        let now = Instant::now();
        for followed in ended {
            if let Some(entry) = self.entries.get_mut(&followed.trail.id) {
                entry.park(followed, now);
            }
        }
        let (survey, woken) = self.update(rules, now)?;
        let splits = self.hand_out(&survey, &woken);
        // A folder with nothing in it may be a mount that has dropped, and whose files come back.
        let may_forget = !survey.lists_nothing();
        let gone =
            self.entries.extract_if(.., |_, entry| may_forget && entry.may_be_forgotten(now));
        Ok(Discovered { splits, gone: gone.map(|(id, _)| id).collect() })
    }

    /// Returns the ids of the splits that have something to do.
    fn update(&mut self, rules: &Rules, now: Instant) -> Result<(Survey, Vec<String>), Failure> {
        let known = Vec::from_iter(self.entries.values().map(|entry| &entry.followed));
        let survey = Survey::take(&rules.files, &known)?;
        let queue_of = |name: &str| match rules.is_ordered {
            true => String::new(),
            false => survey.families.head(name).to_owned(),
        };

        // Those with the better right to a file claim it first.
        let mut entries = Vec::from_iter(self.entries.values_mut());
        entries.sort_by_cached_key(|entry| {
            (entry.is_lost(), !entry.is_sure(&survey), survey.find(&entry.followed).is_none())
        });
        let (mut claimed, mut waiting, mut woken) = (HashSet::new(), HashSet::new(), Vec::new());
        for entry in entries {
            let news = entry.update(rules, &survey, &mut claimed, now)?;
            let Followed { position, trail } = &entry.followed;
            if news.is_unsettled {
                waiting.extend([queue_of(&trail.origin), queue_of(&position.file)]);
            }
            woken.extend(news.wakes.then(|| trail.id.clone()));
        }

        let mut new = self.unclaimed(rules, &survey, claimed);
        new.retain(|file| !waiting.contains(&queue_of(&file.name)));
        for file in self.without_copies(rules, &survey, new)? {
            let mut ids = (1..).map(|life| format!("{}/#{life}", file.name));
            let id = ids.find(|id| !self.entries.contains_key(id)).unwrap_or_default();
            let origin = survey.families.rotated_from(&file.name).unwrap_or(&file.name).to_owned();
            self.entries.insert(id.clone(), Entry::new(rules, id.clone(), origin, file));
            woken.push(id);
        }
        Ok((survey, woken))
    }

    /// The files that `path` names, and those that came and were rotated away between two surveys.
    fn unclaimed<'a>(
        &self,
        rules: &Rules,
        survey: &'a Survey,
        mut claimed: HashSet<u64>,
    ) -> Vec<&'a Listed> {
        let mut followed_since = HashMap::<&str, u64>::new();
        for Followed { trail, .. } in self.entries.values().map(|entry| &entry.followed) {
            let since = followed_since.entry(&trail.origin).or_insert(trail.since);
            *since = trail.since.min(*since);
        }
        let is_new = |&(file, is_listed): &(&Listed, bool)| {
            let was_missed = || {
                let head = survey.families.rotated_from(&file.name);
                let since = head.and_then(|head| followed_since.get(head));
                since.is_some_and(|&since| file.facts.modified > since)
            };
            let is_growing = || {
                file.facts.age() < WHOLE_AFTER
                    && rules.files.format_of(&file.name) == Ok(Format::Bytes)
            };
            (is_listed || was_missed()) && claimed.insert(file.facts.identity) && !is_growing()
        };
        survey.files().filter(is_new).map(|(file, _)| file).collect()
    }

    /// Rotation makes a copy, or a compressed one, before it empties or removes the original.
    /// The original's entry moves to the copy after that.
    fn without_copies<'a>(
        &mut self,
        rules: &Rules,
        survey: &Survey,
        new: Vec<&'a Listed>,
    ) -> Result<Vec<&'a Listed>, Failure> {
        let mut by_name = HashMap::new();
        if !new.is_empty() {
            let present = self.entries.values().filter(|entry| !entry.is_lost());
            by_name.extend(present.map(|entry| (entry.followed.position.file.as_str(), entry)));
        }
        let new_names: HashSet<&str> = new.iter().map(|file| file.name.as_str()).collect();
        let mut originals = Vec::new();
        'files: for &file in &new {
            let names = [Some(survey.families.head(&file.name)), unpacked(&file.name)];
            let is_read = |name: &&str| by_name.contains_key(name) || new_names.contains(name);
            let others = names.into_iter().flatten().filter(|&name| name != file.name);
            for other in others.filter(is_read).filter_map(|name| survey.named(name)) {
                if may_be_copy(rules, file, other)? {
                    let is_old = file.facts.age() >= PATIENCE && file.facts.length > 0;
                    if is_old && self.reported_copies.insert(file.facts.identity) {
                        let path = rules.files.location.path_of(&file.name);
                        warn(format_args!(
                            "{} is left out as a copy of {}",
                            path.display(),
                            other.name
                        ));
                    }
                    continue 'files;
                }
                // The original may have been emptied just before the two were compared.
                if let Some(entry) = by_name.get(other.name.as_str()) {
                    let mark = entry.followed.landmark();
                    if entry.fit(rules, mark, other, Fit::Same)? != Some(Fit::Same) {
                        continue 'files;
                    }
                }
            }
            originals.push(file);
        }
        Ok(originals)
    }

    /// In the order in which their files were written.
    fn hand_out(&mut self, survey: &Survey, ids: &[String]) -> Vec<Split> {
        let mut splits = Vec::new();
        for id in ids {
            let Some(entry) = self.entries.get_mut(id) else { continue };
            entry.is_busy = true;
            let rank = survey.families.rank(&entry.followed.position.file);
            splits.push((rank, entry.followed.to_split()));
        }
        splits.sort_by(|(one, _), (other, _)| one.cmp(other));
        splits.into_iter().map(|(_, split)| split).collect()
    }
}

/// Whether the text of `file` is the start of that of `other`, or it is too early to tell.
fn may_be_copy(rules: &Rules, file: &Listed, other: &Listed) -> Result<bool, Failure> {
    if !rules.files.format_of(&other.name).is_ok_and(Format::is_text) {
        return Ok(false);
    }
    let (Some(copy), Some(original)) = (reopen(&rules.files, file)?, reopen(&rules.files, other)?)
    else {
        return Ok(true);
    };
    let start = |input| Ok::<_, Failure>(rules.files.text(input)?.hold(COMPARED_BYTES)?.to_vec());
    match (start(copy), start(original)) {
        (Ok(copy), Ok(original)) => Ok(original.starts_with(&copy)),
        (Err(failure), _) | (_, Err(failure)) if failure.is_outage() => Err(failure),
        // In time, a reader gets to say what is wrong.
        _ => Ok(file.facts.age().min(other.facts.age()) < PATIENCE),
    }
}

//! One followed file: how it is found again, and when its split has more to do.

use std::collections::HashSet;
use std::time::{Duration, Instant, SystemTime};

use rillgate_model::Failure;

use super::survey::{Survey, reopen};
use super::{Followed, PATIENCE, Rules, Trail};
use crate::format::Format;
use crate::format::input::nanos;
use crate::format::name::unpacked;
use crate::source::file::location::Listed;
use crate::source::file::position::{Fit, Mark, Position};
use crate::warnings::warn;

/// A survey can overlook a file that is being renamed, so one miss is no loss.
const MISSES: u8 = 3;

/// How long a program may go on writing to a file that was rotated, and how long a lost file is
/// remembered.
const GRACE: Duration = Duration::from_secs(5);

const GLIMPSED_BYTES: usize = 1 << 10;

pub(super) struct Entry {
    /// Out of date while it is busy.
    pub(super) followed: Followed,
    /// Whether a subtask has its split to read.
    pub(super) is_busy: bool,
    misses: u8,
    quiet_since: Instant,
    has_warned: bool,
}

/// What a survey means for an entry.
#[derive(Debug, Clone, Copy)]
pub(super) struct News {
    /// Its split must go to its subtask again.
    pub(super) wakes: bool,
    /// New files of its family must wait, as they may follow it or be it.
    pub(super) is_unsettled: bool,
}

/// Where a file's text is now.
enum Trace<'a> {
    At(&'a Listed),
    /// A copy that was made before the last records were written, all of which have been read.
    PartlyAt(&'a Listed, Mark),
    /// Files are being renamed.
    Unsure,
    None,
}

impl Entry {
    pub(super) fn new(rules: &Rules, id: String, origin: String, file: &Listed) -> Self {
        let (holds, since) = (holds(rules, &origin), nanos(SystemTime::now()));
        let (identity, glimpse) = (file.facts.identity, glimpse(rules, &origin, file));
        let trail = Trail { id, origin, identity, since, glimpse, holds, ..Trail::default() };
        Self::of(Followed { position: Position::unread(file), trail })
    }

    pub(super) fn restored(id: String, mut followed: Followed) -> Self {
        let Followed { position, trail } = &mut followed;
        if trail.id.is_empty() {
            (trail.id, trail.origin) = (id, position.file.clone());
            trail.since = nanos(SystemTime::now());
        }
        // The file may have been put back.
        trail.loss = None;
        Self::of(followed)
    }

    fn of(followed: Followed) -> Self {
        Self { followed, is_busy: false, misses: 0, quiet_since: Instant::now(), has_warned: false }
    }

    /// Takes the position at which its reader has ended.
    pub(super) fn park(&mut self, followed: Followed, now: Instant) {
        (self.followed, self.is_busy, self.quiet_since) = (followed, false, now);
    }

    pub(super) fn is_lost(&self) -> bool {
        self.misses >= MISSES
    }

    pub(super) fn may_be_forgotten(&self, now: Instant) -> bool {
        self.is_lost() && !self.is_busy && now - self.quiet_since >= GRACE
    }

    /// Whether its file is taken to be its own without a look into it.
    pub(super) fn is_sure(&self, survey: &Survey) -> bool {
        let position = &self.followed.position;
        let is_unchanged = |file: &Listed| file.facts.version() == position.version;
        match self.is_busy {
            true => !self.is_lost(),
            false => position.finished && survey.find(&self.followed).is_some_and(is_unchanged),
        }
    }

    /// Finds its file, and adds that to the `claimed` identities.
    pub(super) fn update(
        &mut self,
        rules: &Rules,
        survey: &Survey,
        claimed: &mut HashSet<u64>,
        now: Instant,
    ) -> Result<News, Failure> {
        if self.is_busy {
            claimed.extend((!self.is_lost()).then_some(self.followed.trail.identity));
            return Ok(News { wakes: false, is_unsettled: true });
        }
        let file = match self.trace(rules, survey, claimed)? {
            Trace::At(file) => file,
            Trace::PartlyAt(file, end) => {
                self.followed.position.mark = Some(end);
                file
            }
            Trace::Unsure => {
                claimed.insert(self.followed.trail.identity);
                return Ok(News { wakes: false, is_unsettled: true });
            }
            Trace::None => return self.miss(rules, survey, now),
        };
        claimed.insert(file.facts.identity);
        self.misses = 0;
        let is_begun = self.followed.is_begun();
        let Followed { position, trail } = &mut self.followed;
        let has_moved = file.name != position.file;
        let is_unsettled = has_moved || !position.finished && position.file != trail.origin;
        let has_changed =
            file.facts.version() != position.version || file.facts.identity != trail.identity;
        if has_changed {
            (position.finished, trail.sealed) = (false, false);
            (trail.holds, self.has_warned) = (holds(rules, &trail.origin), false);
        }
        if !is_begun && !position.finished {
            trail.glimpse = glimpse(rules, &trail.origin, file);
        }
        position.file.clone_from(&file.name);
        position.note(file.facts);
        trail.identity = file.facts.identity;
        let wakes = has_moved || !position.finished || self.rest(rules, now - self.quiet_since);
        Ok(News { wakes, is_unsettled })
    }

    /// Draws the conclusions of a silence, and says whether its subtask must hear of them.
    fn rest(&mut self, rules: &Rules, silence: Duration) -> bool {
        let has_tail = self.followed.unread_bytes() > 0;
        let Followed { position, trail } = &mut self.followed;
        let seals = !trail.sealed && position.file != trail.origin && silence >= GRACE;
        let lets_go = trail.holds && (seals || rules.hold.is_none_or(|hold| silence >= hold));
        trail.sealed |= seals;
        trail.holds &= !lets_go;
        position.finished = !(seals && has_tail);
        let waits_for_ever = trail.holds && rules.hold == Some(Duration::MAX) && !rules.is_ordered;
        if silence >= PATIENCE && (has_tail || waits_for_ever) && !self.has_warned {
            self.has_warned = true;
            let why = match has_tail {
                true => "ends in an unfinished record or header, which waits for its line break",
                false => "is silent, and keeps windows from closing; set `time.idle` or `ordered`",
            };
            warn(format_args!("{} {why}", rules.files.location.path_of(&position.file).display()));
        }
        seals || lets_go
    }

    fn trace<'a>(
        &self,
        rules: &Rules,
        survey: &'a Survey,
        claimed: &HashSet<u64>,
    ) -> Result<Trace<'a>, Failure> {
        let Followed { position, trail } = &self.followed;
        let landmark = self.followed.landmark();
        let is_free = |file: &&Listed| !claimed.contains(&file.facts.identity);
        if let Some(file) = survey.find(&self.followed).filter(is_free) {
            if self.is_sure(survey) {
                return Ok(Trace::At(file));
            }
            // Its reader will say what is wrong with a file that cannot be understood.
            match self.fit(rules, landmark, file, Fit::Same)? {
                Some(Fit::Same) => return Ok(Trace::At(file)),
                None => return Ok(Trace::Unsure),
                Some(_) => {}
            }
        }
        if self.is_lost() {
            return Ok(Trace::None);
        }
        let namesake = survey.named(&position.file).filter(is_free);
        // Nothing repeats if a file is corrected before its first record has been read.
        let corrected = namesake.filter(|Listed { facts, .. }| {
            !self.followed.is_begun()
                && (facts.identity == trail.identity || facts.length >= position.length)
        });
        let otherwise = corrected.map_or(Trace::None, Trace::At);
        if landmark.is_none() {
            return Ok(otherwise);
        }
        let mut copies = Vec::from_iter(survey.family_of(&trail.origin).filter(is_free));
        copies.retain(|file| file.name != position.file);
        copies.sort_by_key(|file| file.facts.modified);
        let mut partial = None;
        for file in namesake.into_iter().chain(copies) {
            match self.fit(rules, landmark, file, Fit::Other)? {
                Some(Fit::Same) => return Ok(Trace::At(file)),
                None => return Ok(Trace::Unsure),
                Some(Fit::Shorter) if file.name != position.file && partial.is_none() => {
                    partial = self.starts_alike(rules, file)?.then_some(file);
                }
                Some(_) => {}
            }
        }
        let Some(file) = partial else { return Ok(otherwise) };
        let Some(input) = reopen(&rules.files, file)? else { return Ok(Trace::Unsure) };
        let mut text = rules.files.text(input)?;
        text.advance_to(u64::MAX)?;
        Ok(Trace::PartlyAt(file, Mark::at(&text, 0, position.mark.and_then(|mark| mark.syntax))))
    }

    /// None if the file has been renamed since the survey.
    pub(super) fn fit(
        &self,
        rules: &Rules,
        mark: Option<Mark>,
        file: &Listed,
        if_unreadable: Fit,
    ) -> Result<Option<Fit>, Failure> {
        let Some(mark) = mark else { return Ok(Some(Fit::Same)) };
        let Some(input) = reopen(&rules.files, file)? else { return Ok(None) };
        match mark.fit(&rules.files, rules.files.format_of(&self.followed.trail.origin)?, &input) {
            Ok(fit) => Ok(Some(fit)),
            Err(_) if input.check_unchanged(0, &[]).is_err() => Ok(None),
            Err(failure) if failure.is_transient() => Err(failure),
            Err(_) => Ok(Some(if_unreadable)),
        }
    }

    fn starts_alike(&self, rules: &Rules, file: &Listed) -> Result<bool, Failure> {
        let first = self.followed.trail.first;
        Ok(first.is_some() && self.fit(rules, first, file, Fit::Other)? == Some(Fit::Same))
    }

    fn miss(&mut self, rules: &Rules, survey: &Survey, now: Instant) -> Result<News, Failure> {
        if self.is_lost() {
            // It has held the watermark for the file that took its place, which is out by now.
            let wakes = now > self.quiet_since && std::mem::take(&mut self.followed.trail.holds);
            return Ok(News { wakes, is_unsettled: false });
        }
        self.misses += 1;
        if !self.is_lost() {
            return Ok(News { wakes: false, is_unsettled: true });
        }
        let (name, unread) = (&self.followed.position.file, self.followed.unread_bytes());
        let namesake = survey.named(name);
        let fate = if namesake.is_some() { "truncated or replaced" } else { "removed" };
        let loss = match namesake {
            Some(file) if self.starts_alike(rules, file)? => Some(
                "the file was truncated or changed in what had been read, but starts as before, \
                 so reading it again would repeat records; put the old file back, or remove it"
                    .to_owned(),
            ),
            _ if unread > 0 => Some(format!(
                "the file was {fate} with {unread} bytes unread, and no copy lies beside it; put \
                 it back"
            )),
            Some(_) => {
                let path = rules.files.location.path_of(name);
                warn(format_args!("{} was {fate}, and is read as a new file", path.display()));
                None
            }
            None => None,
        };
        let was_overwritten = survey.find(&self.followed).is_some();
        let Followed { position, trail } = &mut self.followed;
        if was_overwritten {
            trail.identity = 0;
        }
        position.finished |= loss.is_none();
        trail.loss = loss;
        Ok(News { wakes: true, is_unsettled: true })
    }
}

/// None where files are not rotated, and for a file that has no line yet or cannot be read.
fn glimpse(rules: &Rules, origin: &str, file: &Listed) -> Option<Mark> {
    let files = &rules.files;
    if !files.location.is_local() || !files.format_of(origin).is_ok_and(Format::is_text) {
        return None;
    }
    let mut text = files.text(reopen(files, file).ok()??).ok()?;
    text.allow_growth();
    let start = text.hold(GLIMPSED_BYTES).ok()?;
    // Many files begin with the same few letters.
    let (length, has_line) = (start.len(), start.contains(&b'\n'));
    text.advance(length);
    (has_line || length == GLIMPSED_BYTES).then(|| Mark::at(&text, 0, None))
}

/// Whether a file of this name may be appended to, and the watermark has to wait for that.
fn holds(rules: &Rules, origin: &str) -> bool {
    rules.hold.is_some()
        && rules.files.location.is_local()
        && unpacked(origin).is_none()
        && rules.files.format_of(origin).is_ok_and(Format::is_text)
}

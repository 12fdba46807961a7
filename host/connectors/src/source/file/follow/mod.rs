//! Following files as they come, grow and are rotated.
//!
//! A split is the life of one file, under whatever names it gets. Its [`reader`] ends where the
//! file does, and hands the position back to the [`tracker`]. That takes a [`survey`] of the files
//! at each interval, lets each [`entry`] find its file again, and gives out the splits that have
//! more to read. So a silent file costs no handle and no time on the path of records.

mod entry;
mod reader;
mod survey;
mod tracker;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rillgate_model::Failure;
use rillgate_model::job::{Node, Role};
use rillgate_model::settings::{JobError, Setting, Table};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::reader::FollowReader;
use self::tracker::Tracker;
use super::files::Files;
use super::position::{Mark, Position};
use crate::format::name::is_compressed;
use crate::format::{Compression, Format, Input};
use crate::{Discovered, Needs, Split, SplitReader};

const LOCAL_INTERVAL: Duration = Duration::from_millis(250);
const S3_INTERVAL: Duration = Duration::from_secs(5);

/// How long after its last write a reader watches a file itself, which is much quicker than a
/// survey. The files that follow it by rotation wait meanwhile.
const LINGER: Duration = Duration::from_millis(500);

/// How long after its last write an incomplete file may still be in the making.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Follower {
    rules: Rules,
    interval: Duration,
    tracker: Mutex<Tracker>,
    /// The splits that have ended since the last survey. A reader never waits for the tracker.
    ended: Arc<Mutex<Vec<Followed>>>,
}

/// What the job says about following.
struct Rules {
    files: Arc<Files>,
    is_ordered: bool,
    /// How long a silent file holds the watermark back. None if there is no watermark.
    hold: Option<Duration>,
}

/// The position of a followed file, as a snapshot stores it.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Followed {
    #[serde(flatten)]
    position: Position,
    /// The default if the job did not follow yet.
    #[serde(default)]
    trail: Trail,
}

/// How a file is known again, and what has become of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Trail {
    /// That of its split.
    id: String,
    /// The name under which it was written.
    origin: String,
    identity: u64,
    /// When it was found, in nanoseconds since the epoch.
    since: u64,
    /// A little way into its text, which a survey notes while none of that has been read.
    glimpse: Option<Mark>,
    /// After its first record.
    first: Option<Mark>,
    /// Whether no more is expected, so that its last line needs no ending.
    sealed: bool,
    /// Whether it holds the watermark back at its end.
    holds: bool,
    /// Why records of it are out of reach. Its reader reports that as a bad record.
    loss: Option<String>,
}

impl Followed {
    fn to_split(&self) -> Split {
        Split { id: self.trail.id.clone(), position: json!(self) }
    }

    fn is_begun(&self) -> bool {
        self.position.mark.is_some_and(|mark| mark.offset > 0)
    }

    /// The mark by which its text is told from that of other files.
    fn landmark(&self) -> Option<Mark> {
        if self.is_begun() { self.position.mark } else { self.trail.glimpse }
    }

    fn unread_bytes(&self) -> u64 {
        let Position { length, start, mark, .. } = self.position;
        length.saturating_sub(mark.map_or(start, |mark| mark.file_offset))
    }
}

impl Follower {
    /// None unless the job says `follow = true`.
    pub(super) fn read(
        node: &Node,
        table: Table,
        files: &Arc<Files>,
        is_ordered: bool,
    ) -> Result<Option<Self>, JobError> {
        if table.read("follow", Setting::flag)? != Some(true) {
            return match (table.get("follow"), table.get("poll_interval")) {
                (None, Some(interval)) => Err(interval.error("this needs `follow = true`")),
                _ => Ok(None),
            };
        }
        let usual = if files.location.is_local() { LOCAL_INTERVAL } else { S3_INTERVAL };
        let time = if let Role::Source(source) = &node.role { source.time.as_ref() } else { None };
        let hold = time.map(|time| time.idle.unwrap_or(Duration::MAX));
        Ok(Some(Self {
            rules: Rules { files: files.clone(), is_ordered, hold },
            interval: table.read("poll_interval", Setting::positive_duration)?.unwrap_or(usual),
            tracker: Mutex::default(),
            ended: Arc::default(),
        }))
    }

    pub(super) fn interval(&self) -> Duration {
        self.interval
    }

    pub(super) fn splits(&self, restored: Vec<Split>) -> Result<Vec<Split>, Failure> {
        let (mut splits, mut followed) = (Vec::new(), Vec::new());
        for split in restored {
            match split.decode::<Followed>()? {
                stored if stored.position.end.is_none() => followed.push((split.id, stored)),
                _ => splits.push(split),
            }
        }
        self.ended.lock().clear();
        let mut tracker = self.tracker.lock();
        *tracker = Tracker::default();
        splits.extend(tracker.restore(&self.rules, followed)?);
        Ok(splits)
    }

    pub(super) fn discover(&self) -> Result<Discovered, Failure> {
        let ended = std::mem::take(&mut *self.ended.lock());
        self.tracker.lock().look(&self.rules, ended)
    }

    pub(super) fn holds_back(&self, ended: &Split) -> bool {
        ended.decode::<Followed>().is_ok_and(|followed| followed.trail.holds)
    }

    pub(super) fn open(
        &self,
        split: &Split,
        needs: &Needs,
    ) -> Result<Box<dyn SplitReader>, Failure> {
        let (files, fields) = (self.rules.files.clone(), needs.fields.clone());
        // A split that waits for more would let the next one overtake it.
        let linger = if self.rules.is_ordered {
            Duration::ZERO
        } else {
            LINGER.min(self.interval.saturating_mul(2))
        };
        Ok(Box::new(FollowReader::new(files, fields, linger, split.decode()?, self.ended.clone())))
    }
}

/// Whether a text is of the kind that is appended to a piece at a time.
pub(super) fn may_grow(input: &Input) -> bool {
    input.is_local() && Compression::of(input).is_none()
}

/// Whether a file that makes sense only when it is whole may still be being written.
pub(super) fn may_be_unfinished(format: Format, input: &Input) -> bool {
    let is_packed = Compression::of(input).is_some() || is_compressed(input.path());
    (is_packed || format == Format::Parquet) && input.facts().age() < PATIENCE
}

//! One step of a source's subtask: choose a split, read it, give its records their time.

mod pacing;
mod rests;
mod roster;
mod splits;

use std::sync::Arc;
use std::time::{Duration, Instant};

use pacing::{Drift, Standings, Throttle};
use rillgate_checkpoint::Valve;
use rillgate_connectors::{Discovered, Needs, Read};
use rillgate_model::time::{END_OF_TIME, Stamper};
use rillgate_model::{Failure, Parsed, Records};
use roster::Inbox;
pub(crate) use roster::Roster;
use splits::Splits;

use super::consumer::Announced;
use super::stage::Stage;
use super::{Context, Message, Step};
use crate::clock::wall_clock;
use crate::program::LoadedSource;
use crate::snapshot::StoredSplit;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// What one subtask of a source starts with.
pub(crate) struct SourcePlan {
    splits: Vec<StoredSplit>,
    needs: Needs,
    throttle: Option<Arc<Throttle>>,
    standings: Arc<Standings>,
    /// Only if splits may come while it runs.
    inbox: Option<Arc<Inbox>>,
}

impl SourcePlan {
    /// One plan per share of a source's splits, and their roster if more may come.
    pub(crate) fn for_shares(
        source: &LoadedSource,
        needs: &Needs,
        shares: Vec<Vec<StoredSplit>>,
    ) -> (Vec<Self>, Option<Roster>) {
        let throttle = source.settings.rate.map(|rate| Arc::new(Throttle::new(rate)));
        let standings = Arc::new(Standings::new(shares.len()));
        let discovers = source.connector.discovery_interval().is_some();
        let readers = if source.connector.is_ordered() { &shares[..1] } else { &shares };
        let roster = discovers.then(|| Roster::new(readers, source.settings.watermark_moves()));
        let plan = |(subtask, splits): (usize, _)| Self {
            inbox: roster.as_ref().and_then(|roster| roster.inboxes.get(subtask).cloned()),
            splits,
            needs: needs.clone(),
            throttle: throttle.clone(),
            standings: standings.clone(),
        };
        (shares.into_iter().enumerate().map(plan).collect(), roster)
    }

    pub(crate) fn stays_empty(&self) -> bool {
        self.splits.is_empty() && self.inbox.is_none()
    }
}

pub(super) struct Reader<'a> {
    context: &'a Context,
    splits: Splits<'a>,
    stamper: Stamper,
    /// Its inputs are the splits.
    valve: Valve,
    /// As `valve`, without the splits that have nothing to read. Other subtasks wait only for these.
    backlogged: Valve,
    announced: Announced,
    idle_after: Option<Duration>,
    throttle: Option<Arc<Throttle>>,
    drift: Drift,
    progress_due: Instant,
    inbox: Option<Arc<Inbox>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        context: &'a Context,
        source: &'a LoadedSource,
        plan: SourcePlan,
        subtask: usize,
        head: &mut Stage,
    ) -> Self {
        let splits = Splits::new(source, plan.needs, plan.splits);
        let mut valve = Valve::new(splits.inputs());
        if plan.inbox.is_some() {
            valve = valve.endless();
        }
        for input in 0..splits.inputs() {
            valve.advance(input, splits.watermark(input));
        }
        Self {
            context,
            splits,
            stamper: source.stamper(&mut head.outlets[0].extractor),
            backlogged: valve.clone(),
            valve,
            announced: Announced::new(),
            idle_after: source.settings.time.as_ref().and_then(|time| time.idle),
            throttle: plan.throttle,
            drift: Drift::new(plan.standings, subtask),
            progress_due: Instant::now(),
            inbox: plan.inbox,
        }
    }

    /// Where each split stands. All that was read before has been sent.
    pub(super) fn positions(&self) -> Vec<StoredSplit> {
        self.splits.positions()
    }

    pub(super) fn step(&mut self, head: &mut Stage, most: usize) -> Result<Step, Failure> {
        let now = Instant::now();
        for news in self.inbox.as_deref().map(Inbox::take).unwrap_or_default() {
            self.take_in(news);
        }
        let ended = self.splits.have_ended() && self.inbox.is_none() || self.context.is_draining();
        if ended || now >= self.progress_due {
            self.note_progress(head, now);
        }
        self.drift.publish(if ended { END_OF_TIME } else { self.standing() });
        if ended {
            return Ok(Step::Ended);
        }
        self.announce(head);
        if self.context.backlog.is_news() {
            self.context.report(Message::Backlogged);
        }
        if self.context.backlog.pauses_sources() {
            return Ok(Step::Blocked);
        }
        let throttled = self.throttle.as_ref().and_then(|throttle| throttle.delay(now));
        if let Some(delay) = throttled.or_else(|| self.drift.delay()) {
            return Ok(Step::Wait(delay));
        }
        let Some(split) = self.splits.next(now) else {
            return Ok(Step::Wait(self.splits.rest(now)));
        };
        let most = self.throttle.as_ref().map_or(most, |throttle| most.min(throttle.portion()));

        let read = self.splits.read(split, most, now).map_err(|failure| head.blame(failure))?;
        if matches!(read, Read::Pending | Read::End) {
            self.backlogged.set_idle(self.splits.input(split));
        }
        let count = match read {
            Read::Records(records) => self.send(head, split, records)?,
            Read::Rejected(reject) => head.reject(reject).map(|()| 1)?,
            // Only a read that finds nothing counts as silence, so backpressure idles no split.
            Read::Pending => {
                if self.idle_after.is_some_and(|limit| self.splits.silence(split, now) >= limit) {
                    self.valve.set_idle(self.splits.input(split));
                }
                0
            }
            Read::Delayed => 0,
            Read::End if self.splits.holds_back(split) => 0,
            Read::End if self.inbox.is_some() => {
                self.valve.set_idle(self.splits.input(split));
                0
            }
            Read::End => {
                self.valve.advance(self.splits.input(split), END_OF_TIME);
                0
            }
        };
        head.meter.count(|counts| counts.records_in += count as u64);
        head.pass_on()?;
        self.throttle.iter().for_each(|throttle| throttle.spend(count, now));
        self.drift.note(count, self.valve.watermark());
        Ok(Step::Worked(count))
    }

    /// How far the subtask has got with what there is to read.
    fn standing(&self) -> i64 {
        let slowest = self.backlogged.slowest().map(|input| self.backlogged.watermark_of(input));
        slowest.map_or(END_OF_TIME, |watermark| watermark.max(self.valve.watermark()))
    }

    /// Keeps the lag true while the subtask is held back. Returns when to call it again.
    pub(super) fn watch_lag(&mut self, head: &Stage) -> Duration {
        let now = Instant::now();
        if now >= self.progress_due {
            self.note_progress(head, now);
        }
        self.progress_due - now
    }

    fn note_progress(&mut self, head: &Stage, now: Instant) {
        self.progress_due = now + PROGRESS_INTERVAL;
        let progress = self.splits.progress();
        let slowest = self.valve.slowest().map(|split| self.splits.id(split).to_owned());
        head.meter.note(|standing| {
            (standing.progress, standing.slowest_split) = (progress, slowest);
        });
    }

    fn take_in(&mut self, Discovered { splits, gone }: Discovered) {
        for index in gone.iter().filter_map(|id| self.splits.forget(id)) {
            self.valve.advance(index, END_OF_TIME);
        }
        for split in splits {
            let index = self.splits.admit(split);
            for valve in [&mut self.valve, &mut self.backlogged] {
                valve.reopen(self.splits.input(index), self.splits.watermark(index));
            }
        }
    }

    /// Sends the sound ones of `records` and rejects the others. Returns how many there were.
    fn send(&mut self, head: &mut Stage, split: usize, records: Records) -> Result<usize, Failure> {
        let mut parsed = Parsed::new(records, &head.outlets[0].extractor, self.stamper.validates());
        let stamped = self.stamper.stamp(&mut parsed, self.splits.watermark(split), wall_clock());
        stamped.rejects.into_iter().try_for_each(|reject| head.reject(reject))?;
        let sound = stamped.rows.iter().map(|&row| row as usize);
        head.meter.sample(&head.outlets[0].name, &parsed.records, sound);
        let mut sent = 0;
        for (rows_before, watermark) in stamped.watermarks {
            head.outlets[0].send(&parsed, &stamped.rows[sent..rows_before])?;
            sent = rows_before;
            self.splits.set_watermark(split, watermark);
            self.valve.advance(self.splits.input(split), watermark);
            self.announce(head);
        }
        self.backlogged.advance(self.splits.input(split), self.splits.watermark(split));
        head.meter.count(|counts| counts.records_out += sent as u64);
        Ok(parsed.records.len())
    }

    fn announce(&mut self, head: &mut Stage) {
        self.announced.update(head, self.valve.watermark(), self.valve.is_idle());
    }
}

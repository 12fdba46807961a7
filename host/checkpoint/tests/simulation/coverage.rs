//! Proof that the seeds reach the cases that they are meant to test.

use std::fmt;

/// Each event must happen in at least one of this many seeds.
const RAREST: u64 = 100;

macro_rules! events {
    ($($name:ident),* $(,)?) => {
        #[derive(Debug, Clone, Copy)]
        pub(crate) enum Event { $($name),* }

        const ALL: &[Event] = &[$(Event::$name),*];
    };
}

events![
    FanOut,
    Merge,
    Diamond,
    Preload,
    KeyedEdge,
    RoundRobinEdge,
    ForwardEdge,
    BroadcastEdge,
    Backpressure,
    BatchPutBack,
    BatchesMerged,
    IdleTask,
    LateRecord,
    TimerFiredBeforeTheEnd,
    AlignedCheckpoint,
    UnalignedCheckpoint,
    AutoStayedAligned,
    AutoTurnedUnaligned,
    LooseCheckpoint,
    CheckpointAfterASourceEnded,
    StoredRecordsInFlight,
    StoredWatermarksInFlight,
    SnapshotDuringReplay,
    SnapshotBetweenTimers,
    TimedOut,
    LatePart,
    UploadFailed,
    MetadataFailed,
    DurableThoughFailed,
    TooManyFailures,
    NoticeLost,
    CommitCarriedOver,
    Crashed,
    CommittedAtRestore,
    Stopped,
    StopRetried,
    Drained,
    Savepoint,
    RestoredSavepoint,
    RestoredInAnotherMode,
    ScaledUp,
    ScaledDown,
    ScaledUpWithRecordsInFlight,
    ScaledDownWithRecordsInFlight,
    RestoredDifferingWatermarks,
    JudgedExactlyOnce,
    JudgedOrder,
    RecordsRepeated,
];

/// What happened in one seed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Events {
    happened: u64,
    pub(crate) turns: u64,
}

impl Events {
    pub(crate) fn note(&mut self, event: Event) {
        self.note_if(true, event);
    }

    pub(crate) fn note_if(&mut self, happened: bool, event: Event) {
        self.happened |= u64::from(happened) << event as u32;
    }
}

/// What happened in each seed.
#[derive(Default)]
pub(crate) struct Coverage(Vec<Events>);

impl Coverage {
    pub(crate) fn add(&mut self, events: Events) {
        self.0.push(events);
    }

    pub(crate) fn assert_complete(&self) {
        // A few seeds cannot be expected to hold everything.
        let least = (self.0.len() as u64 / RAREST).saturating_sub(5);
        let rare: Vec<_> = ALL.iter().filter(|&&event| self.seeds_with(event) < least).collect();
        assert!(rare.is_empty(), "in fewer than {least} seeds: {rare:?}");
    }

    fn seeds_with(&self, event: Event) -> u64 {
        self.0.iter().map(|events| events.happened >> event as u32 & 1).sum()
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let turns: u64 = self.0.iter().map(|events| events.turns).sum();
        writeln!(f, "{} seeds, {turns} turns. Seeds in which each event happened:", self.0.len())?;
        ALL.iter().try_for_each(|&event| writeln!(f, "{:>8} {event:?}", self.seeds_with(event)))
    }
}

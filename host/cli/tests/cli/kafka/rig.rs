//! Jobs that read or write topics.

use std::cell::Cell;
use std::ops::{Deref, Range};
use std::thread;
use std::time::Duration;

use rillgate_test_kafka::Isolation::{ReadCommitted, ReadUncommitted};
use rillgate_test_kafka::{Broker, Message, Topic};
use rustix::process::Signal;
use serde_json::json;

use crate::recovery::rig::{Oracle, Rig, assert_same, by_key, ids_of};
use crate::support::Process;

/// The start of a source named `in`.
pub(super) fn source(broker: &Broker, topic: &Topic) -> String {
    format!("[sources.in]\ntype = 'kafka'\nbrokers = '{}'\ntopic = '{topic}'\n", broker.address())
}

/// The start of a sink named `out`.
pub(super) fn sink(broker: &Broker, topic: &Topic, input: &str) -> String {
    let brokers = broker.address();
    format!(
        "[sinks.out]\ntype = 'kafka'\ninput = '{input}'\nbrokers = '{brokers}'\ntopic = '{topic}'\n"
    )
}

pub(super) const TO_FILES: &str = "[sinks.out]\ntype = 'file'\ninput = 'in'\npath = 'out'\n";

/// A job that copies a topic of the shared broker to the folder `out`.
pub(super) fn copier(topic: &Topic, settings: &str) -> Rig {
    Rig::new(&format!("{}{settings}\n{TO_FILES}", source(Broker::shared(), topic)))
}

/// Messages `{"id": …}` for one partition.
pub(super) fn numbered(partition: i32, ids: Range<u64>) -> Vec<Message> {
    ids.map(|id| Message::to(partition, json!({ "id": id }))).collect()
}

/// The ids in the folder `out`, sorted.
pub(super) fn copied(rig: &Rig) -> Vec<u64> {
    ids_of(&rig.committed("out").records())
}

/// From a topic, through the keyed ledger operator, to a topic.
pub(super) struct Pipeline<'a> {
    rig: Rig,
    pub(super) input: Topic<'a>,
    pub(super) output: Topic<'a>,
    fed: Cell<u64>,
}

impl Deref for Pipeline<'_> {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl<'a> Pipeline<'a> {
    /// `settings` go to the sink.
    pub(super) fn new(broker: &'a Broker, settings: &str) -> Self {
        let (input, output) = (broker.topic(4), broker.topic(3));
        let rig = Rig::new(&format!(
            "{}timeout = '5s'\n\
             [operators.ledger]\nuse = LEDGER\ninput = 'in'\nkey = 'key'\n\
             {}message_key = 'key'\ntimeout = '5s'\n{settings}",
            source(broker, &input),
            sink(broker, &output, "ledger"),
        ));
        Self { rig, input, output, fed: Cell::new(0) }
    }

    /// Each key lies in one partition, so its records have one order.
    pub(super) fn feed(&self, count: u64) {
        let ids = self.fed.get()..self.fed.get() + count;
        self.fed.set(ids.end);
        let message = |id| Message::to((id % 4) as i32, json!({ "id": id, "key": id % 16 }));
        self.input.produce(ids.map(message));
    }

    pub(super) fn fed(&self) -> usize {
        self.fed.get() as usize
    }

    /// Grows with each transaction that ends, and is cheap to ask for.
    pub(super) fn settled(&self) -> i64 {
        self.output.ends(ReadCommitted).iter().sum()
    }

    pub(super) fn has_open_transaction(&self) -> bool {
        self.output.ends(ReadUncommitted).iter().sum::<i64>() > self.settled()
    }

    /// Feeds the job until it can be frozen with messages sent and not committed.
    pub(super) fn freeze_mid_commit(&self, process: &mut Process) {
        process.wait_for("it is frozen within a transaction", |process| {
            self.feed(300);
            if !(0..50).any(|_| self.has_open_transaction()) {
                return false;
            }
            process.signal(Signal::STOP);
            // A commit that was on its way ends by itself.
            thread::sleep(Duration::from_millis(300));
            self.has_open_transaction() || {
                process.signal(Signal::CONT);
                false
            }
        });
    }

    /// Waits until a reader sees as many records as were fed.
    pub(super) fn await_output(&self, process: &mut Process) {
        let mut looked_at = None;
        process.wait_for("all output is committed", |_| {
            let settled = self.settled();
            looked_at.replace(settled) != Some(settled)
                && self.output.committed().len() >= self.fed()
        });
    }

    /// Runs the job until its output is there, stops it, and checks that output.
    #[track_caller]
    pub(super) fn finish(&self, flags: &str) {
        let mut process = self.start(flags);
        // With new output, it is past its recovery.
        self.feed(100);
        self.await_output(&mut process);
        process.stop().exits(0);
        self.assert_exact();
    }

    /// Asserts that Kafka's consumer finds each result once, and in its key's order.
    #[track_caller]
    pub(super) fn assert_exact(&self) {
        let found = self.output.committed().iter().map(Message::json).collect();
        assert_same("entries", by_key(found), by_key(Oracle::new(0..self.fed.get()).entries()));
        assert!(!self.has_open_transaction());
    }
}

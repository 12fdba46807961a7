//! What an operator or a sink does with records, and the checks that it can make on the spot.

use rillgate_model::time::{END_OF_TIME, NO_TIME};

use crate::coverage::Event;
use crate::job::{Edge, Role, Spread};
use crate::record::{Id, KEYS, Record};
use crate::world::World;

#[derive(Debug, Clone)]
pub(crate) struct State {
    /// Each a key, and a record that came under it.
    pub(crate) keyed: Vec<(usize, Id)>,
    /// Each a key, and a record whose timer has yet to fire.
    pub(crate) held: Vec<(usize, Record)>,
    /// By key: the greatest watermark that its subtask has snapshotted.
    pub(crate) reached: [i64; KEYS],
    pub(crate) broadcast: Vec<Id>,
    /// Whether no more records may come from `preload` inputs.
    pub(crate) preloaded: bool,
}

impl Default for State {
    fn default() -> Self {
        let (keyed, held, broadcast) = Default::default();
        Self { keyed, held, reached: [NO_TIME; KEYS], broadcast, preloaded: false }
    }
}

impl State {
    /// Takes a record of `edge`, and returns it if it goes on at once.
    pub(crate) fn process(
        &mut self,
        edge: &Edge,
        mut record: Record,
        watermark: i64,
        world: &mut World,
    ) -> Option<Record> {
        assert!(!(edge.preload && self.preloaded), "{record:x?} came after the preload");
        self.preloaded |= !edge.preload;
        let is_late = record.time <= watermark;
        record.came_late |= is_late;
        world.events.note_if(is_late && record.time != NO_TIME, Event::LateRecord);
        assert!(
            !(is_late && record.punctual) || world.may_repeat,
            "watermark {watermark} passed the punctual {record:?}"
        );
        if edge.spread == Spread::Broadcast {
            self.broadcast.push(record.id);
            return None;
        }
        if let Some(key) = edge.field().map(|field| record.keys[field]) {
            let reached = self.reached[key];
            assert!(watermark >= reached, "the watermark of key {key} fell below {reached}");
            self.keyed.push((key, record.id));
            if world.job.nodes[edge.to] == (Role::Operator { holds: true }) && !is_late {
                self.held.push((key, record));
                return None;
            }
        }
        Some(record)
    }

    pub(crate) fn has_due_timer(&self, watermark: i64) -> bool {
        self.held.iter().any(|(_, record)| record.time <= watermark)
    }

    /// Releases up to `most` of the records that the watermark has reached.
    pub(crate) fn fire(&mut self, watermark: i64, most: usize, world: &mut World) -> Vec<Record> {
        world.events.note_if(watermark < END_OF_TIME, Event::TimerFiredBeforeTheEnd);
        // While a task is idle, its receivers do not wait for what it holds.
        let awaited = !world.job.may_idle();
        let due = self.held.extract_if(.., |(_, record)| record.time <= watermark).take(most);
        due.map(|(_, held)| Record { in_order: false, punctual: held.punctual && awaited, ..held })
            .collect()
    }
}

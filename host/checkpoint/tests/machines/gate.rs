use rillgate_checkpoint::{
    Alignment, Barrier, Capacity, ChannelKind, Element, Gate, InFlight, Payload, Replay,
};

use crate::ms;

/// One record per letter.
#[derive(Debug, Clone, PartialEq)]
struct Letters(&'static str);

impl Payload for Letters {
    fn records(&self) -> usize {
        self.0.len()
    }

    fn bytes(&self) -> usize {
        self.0.len()
    }
}

const KEYED: ChannelKind = ChannelKind { edge: 0, overtakable: true, timed: true, preload: false };

fn gate(kinds: &[ChannelKind]) -> Gate<Letters> {
    Gate::new(kinds, Capacity { records: 3, bytes: 100 }, InFlight::default())
}

fn barrier(id: u64, alignment: Alignment) -> Element<Letters> {
    Element::Barrier(Barrier { id, triggered: ms(0), alignment, halts: false })
}

fn take(gate: &mut Gate<Letters>) -> Option<&'static str> {
    assert_eq!(gate.poll(ms(0)), None);
    gate.take().map(|delivery| delivery.batch.0)
}

#[test]
fn an_auto_barrier_waits_until_its_moment_and_then_overtakes() {
    let mut gate = gate(&[KEYED]);
    gate.push(0, Element::Batch(Letters("a")));
    gate.push(0, Element::Watermark(5));
    gate.push(0, barrier(1, Alignment::OvertakeAt(ms(50))));
    gate.push(0, Element::Batch(Letters("b")));
    assert_eq!((gate.poll(ms(49)), gate.deadline(ms(49))), (None, Some(ms(50))));
    let cut = gate.poll(ms(50)).unwrap();
    let overtaken = [Replay::Batch { edge: 0, batch: Letters("a") }, Replay::Watermark(5)];
    assert_eq!((cut.unaligned, &cut.in_flight.replay[..]), (true, &overtaken[..]));
    assert_eq!([take(&mut gate), take(&mut gate)], [Some("a"), Some("b")]);
}

#[test]
fn an_aligned_barrier_blocks_its_channel_and_a_loose_one_does_not() {
    for (alignment, next) in [(Alignment::Aligned, None), (Alignment::Loose, Some("a"))] {
        let mut gate = gate(&[KEYED; 2]);
        gate.push(0, barrier(1, alignment));
        gate.push(0, Element::Batch(Letters("a")));
        assert_eq!(take(&mut gate), next);
    }
}

#[test]
fn an_abort_or_a_newer_barrier_unblocks_and_a_straggler_is_ignored() {
    for by_abort in [true, false] {
        let mut gate = gate(&[KEYED; 2]);
        gate.push(0, barrier(1, Alignment::Aligned));
        gate.push(0, Element::Batch(Letters("a")));
        if by_abort {
            gate.abort(1);
        } else {
            gate.push(1, barrier(2, Alignment::Aligned));
        }
        gate.push(1, barrier(1, Alignment::Aligned));
        assert_eq!([take(&mut gate), take(&mut gate)], [Some("a"), None]);
    }
}

#[test]
fn a_full_channel_has_no_credit_until_a_take_frees_it() {
    let mut gate = gate(&[KEYED; 2]);
    ["ab", "cde", "f"].into_iter().for_each(|text| gate.push(1, Element::Batch(Letters(text))));
    assert_eq!([gate.has_credit(0), gate.has_credit(1)], [true, false]);
    assert_eq!([(); 2].map(|()| gate.take().unwrap().freed), [None, Some(1)]);
}

#[test]
fn an_input_without_time_holds_no_watermark_back() {
    let mut gate = gate(&[KEYED, ChannelKind { timed: false, ..KEYED }]);
    gate.push(0, Element::Watermark(7));
    assert_eq!((gate.poll(ms(0)), gate.watermark()), (None, 7));
}

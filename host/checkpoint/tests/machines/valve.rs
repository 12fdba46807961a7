use rillgate_checkpoint::Valve;
use rillgate_model::time::{END_OF_TIME, NO_TIME};

#[test]
fn the_slowest_input_decides_until_it_ends() {
    let mut valve = Valve::new(2);
    valve.advance(0, 10);
    assert_eq!(valve.watermark(), NO_TIME);
    valve.advance(1, 4);
    assert_eq!(valve.watermark(), 4);
    valve.advance(1, END_OF_TIME);
    assert_eq!(valve.watermark(), 10);
    valve.advance(0, END_OF_TIME);
    assert_eq!((valve.watermark(), valve.is_idle()), (END_OF_TIME, false));
}

#[test]
fn an_idle_input_holds_nothing_back_and_cannot_turn_time_back() {
    let mut valve = Valve::new(2);
    valve.advance(0, 10);
    valve.set_idle(1);
    assert_eq!((valve.watermark(), valve.is_idle()), (10, false));
    valve.advance(1, 3);
    valve.advance(0, 20);
    assert_eq!(valve.watermark(), 10);
}

#[test]
fn the_order_in_which_inputs_fall_idle_does_not_matter() {
    for order in [[0, 1], [1, 0]] {
        let mut valve = Valve::new(2);
        valve.advance(0, 10);
        valve.advance(1, 20);
        order.into_iter().for_each(|input| valve.set_idle(input));
        assert_eq!((valve.watermark(), valve.is_idle()), (20, true));
    }
}

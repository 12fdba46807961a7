use rillgate_sdk::testing::{Harness, Record, Wiring};

use super::{Disruptions, HOUR};

const CANCELLED: &str = "null";

fn open() -> Harness<Disruptions> {
    let config = r#"{"delay_minutes": 60, "troubled_flights": 2, "calm_hours": 3}"#;
    Harness::open(config, [Wiring::new().key(["origin"])]).unwrap()
}

fn flight(origin: &str, hour: i64, delay: &str) -> Record {
    let fields = format!(r#""origin":"{origin}","month":1,"day":1,"hour":{hour}"#);
    Record::new(hour * HOUR, format!(r#"{{{fields},"dep_delay":{delay}}}"#))
}

/// Two cancelled flights in each of these hours.
fn disrupted(hours: &[i64]) -> Vec<Record> {
    hours.iter().flat_map(|&hour| vec![flight("JFK", hour, CANCELLED); 2]).collect()
}

fn lines(operator: &mut Harness<Disruptions>) -> Vec<String> {
    let records = operator.take("main").into_iter();
    records.map(|record| String::from_utf8(record.value).unwrap()).collect()
}

#[test]
fn an_hour_needs_enough_troubled_flights_at_one_airport() {
    let mut operator = open();
    let flights = [("JFK", CANCELLED), ("LGA", "60"), ("JFK", "60"), ("LGA", "59")];
    operator.send(&flights.map(|(origin, delay)| flight(origin, 8, delay))).unwrap();
    operator.finish().unwrap();
    assert_eq!(
        lines(&mut operator),
        [
            "JFK disrupted from Jan 01 08:00 to Jan 01 08:59 local time:   1 flights cancelled,   1 delayed"
        ]
    );
}

#[test]
fn only_a_whole_calm_parts_spells_whatever_the_order_of_arrival() {
    let mut operator = open();
    operator.send(&disrupted(&[15, 8, 11])).unwrap();
    operator.finish().unwrap();
    assert_eq!(
        lines(&mut operator),
        [
            "JFK disrupted from Jan 01 08:00 to Jan 01 11:59 local time:   4 flights cancelled,   0 delayed",
            "JFK disrupted from Jan 01 15:00 to Jan 01 15:59 local time:   2 flights cancelled,   0 delayed",
        ]
    );
}

#[test]
fn a_spell_is_reported_as_soon_as_the_calm_has_passed() {
    let mut operator = open();
    operator.send(&disrupted(&[8])).unwrap();
    operator.advance_watermark(12 * HOUR - 2).unwrap();
    assert_eq!(lines(&mut operator).len(), 0);
    operator.advance_watermark(12 * HOUR - 1).unwrap();
    assert_eq!(lines(&mut operator).len(), 1);
}

#[test]
fn a_troubled_flight_of_a_closed_hour_is_late() {
    let mut operator = open();
    operator.advance_watermark(9 * HOUR - 1).unwrap();
    operator.send(&disrupted(&[8, 9])).unwrap();
    assert_eq!(operator.take("late"), disrupted(&[8]));
}

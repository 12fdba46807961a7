//! Records that follow others of their shape are read by a short cut, which must change nothing.

use fastrand::Rng;
use rillgate_model::fields::Extractor;

use crate::random_json::{self, NAMES};
use crate::records;

/// Values at the edges of the short cut, valid and not.
const VALUES: [&str; 22] = [
    "0",
    "-0",
    "7",
    "-7",
    "01",
    "-",
    "12345678",
    "999999999999999999",
    "-999999999999999999",
    "9223372036854775808",
    "1.5",
    "1e3",
    "2E",
    "\"\"",
    "\"seven77\"",
    "\"eight888\"",
    "\"é\u{7f}\"",
    "\"a\\\"b\"",
    "\"a long text with a\ttab\"",
    "null",
    " true",
    "[1]",
];
const DAMAGE: &[u8] = b"{}[]\",:\\-+.0e/9 \x00\x1f\xff";

fn record(rng: &mut Rng, names: &[String], gap: &str) -> Vec<u8> {
    let members = names.iter().map(|name| match rng.u8(..6) {
        0 => format!("\"{name}\":{gap}{}", VALUES[rng.usize(..VALUES.len())]),
        1 => format!("\"{name}\":{gap}{}", random_json::object(rng, 1)),
        2 | 3 => format!("\"{name}\":{gap}{}", rng.i64(..) >> rng.u32(..64)),
        _ => format!("\"{name}\":{gap}\"{}\"", "x".repeat(rng.usize(..20))),
    });
    let mut text = format!("{{{}}}{gap}", Vec::from_iter(members).join(",")).into_bytes();
    let (at, byte) = (rng.usize(..text.len()), DAMAGE[rng.usize(..DAMAGE.len())]);
    match rng.u8(..20) {
        0 => text.truncate(at),
        1 => text.insert(at + 1, byte),
        2 => text[at] = byte,
        _ => {}
    }
    text
}

#[test]
fn a_record_reads_the_same_among_its_like_as_alone() {
    let mut verdicts = [0; 2];
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let name = |rng: &mut Rng| match rng.u8(..4) {
            0 => "n".repeat(rng.usize(10..16)),
            _ => NAMES[rng.usize(..NAMES.len())].escape_debug().to_string(),
        };
        let names: Vec<String> = (0..rng.usize(..6)).map(|_| name(&mut rng)).collect();
        let gap = if rng.bool() { "" } else { " " };
        let texts: Vec<Vec<u8>> = (0..40).map(|_| record(&mut rng, &names, gap)).collect();
        let mut extractor = Extractor::default();
        for _ in 0..rng.usize(..5) {
            extractor.add(&Vec::from_iter((0..rng.usize(1..3)).map(|_| name(&mut rng))).join("."));
        }

        let (together, unreadable) = extractor.extract(&records(&texts));
        for (row, text) in texts.iter().enumerate() {
            let story = format!("seed {seed}: {}", String::from_utf8_lossy(text));
            let (alone, expected) = extractor.extract(&records(&[text]));
            let cause = unreadable.iter().find(|bad| bad.row == row).map(|bad| &bad.cause);
            assert_eq!(cause, expected.first().map(|bad| &bad.cause), "{story}");
            for column in (0..alone.width()).filter(|_| cause.is_none()) {
                assert_eq!(together.get(row, column), alone.get(0, column), "{story}");
            }
            verdicts[usize::from(cause.is_none())] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 4000), "{verdicts:?}");
}

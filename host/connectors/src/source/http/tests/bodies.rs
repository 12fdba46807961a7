//! Bodies as people send them.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::{MAX_POST_BYTES, Post, Refusal};

fn read(body: impl Into<Vec<u8>>, is_gzipped: bool) -> Result<Vec<String>, Refusal> {
    let records = Post { body: body.into().into(), is_gzipped, key: None }.records()?;
    Ok(records.values().map(|value| String::from_utf8(value.to_vec()).unwrap()).collect())
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

fn random_text(random: &mut fastrand::Rng) -> String {
    let signs = [' ', '"', '\\', '\n', '\r', '[', '}', ',', 'é', '😀', 'a'];
    (0..random.usize(..6)).map(|_| random.choice(signs).unwrap()).collect()
}

fn random_value(random: &mut fastrand::Rng, depth: u32) -> Value {
    let some = 0..random.usize(..4);
    match random.u32(..if depth == 0 { 3 } else { 5 }) {
        0 => json!(random.i64(..)),
        1 => json!(random_text(random)),
        2 => json!(random.bool().then(|| random.bool())),
        3 => some.map(|_| random_value(random, depth - 1)).collect(),
        _ => some.map(|_| (random_text(random), random_value(random, depth - 1))).collect(),
    }
}

#[test]
fn every_ordinary_form_gives_the_records_of_clean_lines() {
    for seed in 0..300 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let records = (0..random.usize(..5)).map(|_| json!({ "it": random_value(random, 3) }));
        let records = Vec::from_iter(records);
        let lines = Vec::from_iter(records.iter().map(Value::to_string));
        let pretty = Vec::from_iter(records.iter().map(|record| format!("{record:#}")));
        let texts = [
            lines.join("\n") + "\n",
            lines.join("\n"),
            lines.join("\r\n\r\n"),
            lines.join("\r"),
            lines.concat(),
            pretty.join("\n"),
            json!(records).to_string(),
            format!(" {:#}\n", json!(records)).replace('\n', "\r\n"),
        ];
        for text in texts {
            let marked = format!("\u{feff}{text}");
            let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert_eq!(read(gzip(text.as_bytes()), true).as_ref(), Ok(&lines), "{text}");
            for body in [text.clone().into_bytes(), marked.into_bytes(), utf16] {
                assert_eq!(read(body, false).as_ref(), Ok(&lines), "{text}");
            }
        }
    }
}

#[test]
fn a_damaged_body_is_read_as_another_parser_reads_it_or_refused() {
    let mut refused = 0;
    for seed in 0..3000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut body = format!("{:#}", json!([random_value(random, 3), 1])).into_bytes();
        let at = random.usize(1..body.len());
        body[at] = *random.choice(b"\"\\{}[,: \n0e\xff").unwrap();
        let expected = serde_json::from_slice::<Vec<Value>>(&body);
        match read(body, false) {
            Ok(lines) => {
                assert!(!lines.concat().contains(['\n', '\r']));
                let found = lines.iter().map(|line| serde_json::from_str::<Value>(line).ok());
                // That parser has no number beyond a float's range.
                if let Some(found) = found.collect::<Option<Vec<_>>>() {
                    assert_eq!(found, expected.unwrap(), "seed {seed}");
                }
            }
            Err(refusal) => {
                assert!(expected.is_err() && refusal.to_string().starts_with("line "), "{refusal}");
                refused += 1;
            }
        }
    }
    assert!((1000..2900).contains(&refused), "{refused}");
}

#[test]
fn numbers_keep_their_digits() {
    let record = r#"{"id": 18446744073709551617, "price": 1.10}"#;
    assert_eq!(read(format!("{record}\n7 \"x\""), false).unwrap(), [record, "7", "\"x\""]);
    assert_eq!(read("[[1,2]]", false).unwrap(), ["[1,2]"]);
}

#[test]
fn a_refusal_names_the_line_on_which_the_record_begins() {
    let cases: [(&[u8], &str, &str); 8] = [
        (b"{}\r\n\r\n{\"a\":1\r\n{}", "line 3: ", "at line 4, column 1"),
        (b"{}\n{\"\xc3\xa9\":x}", "line 2: ", "at line 2, column 6"),
        (b"[\n{},\n{\"a\":NaN}]", "line 3: ", "not valid JSON"),
        (b"[{},\n{}", "line 2: ", "EOF"),
        (b"{}\n2024-12", "line 2: ", "not valid JSON"),
        (b"id,name\n1,a", "line 1: ", "not valid JSON"),
        (b"{}\n{\"a\":\"caf\xe9\"}", "line 2: ", "not UTF-8"),
        (&gzip(b"{}"), "line 1: ", "Content-Encoding: gzip"),
    ];
    for (body, start, part) in cases {
        let Err(Refusal::Unreadable(why)) = read(body, false) else { panic!("{body:?}") };
        assert!(why.starts_with(start) && why.contains(part), "{why}");
    }
    let whole = gzip(b"{}\n{}\n");
    let cut_short = read(&whole[..whole.len() - 1], true).unwrap_err();
    assert!(cut_short.to_string().contains("not valid gzip"), "{cut_short}");
}

#[test]
fn a_body_may_reach_each_limit_and_not_pass_it() {
    let nested = |levels| "{\"a\":".repeat(levels) + "1" + &"}".repeat(levels);
    assert_eq!(read(format!("[{}]", nested(200)), false).unwrap(), [nested(200)]);
    for levels in [201, 100_000] {
        assert!(read(nested(levels), false).unwrap_err().to_string().contains("200 levels"));
    }
    let is_too_large = |outcome| matches!(outcome, Err(Refusal::TooLarge(_)));
    assert_eq!(read("1\n".repeat(1_000_000), false).unwrap().len(), 1_000_000);
    assert!(is_too_large(read("1\n".repeat(1_000_001), false)));
    let megabyte = gzip(&vec![b' '; 1 << 20]);
    assert_eq!(read(megabyte.repeat(MAX_POST_BYTES >> 20), true), Ok(Vec::new()));
    assert!(is_too_large(read(megabyte.repeat(2000), true)));
}

use std::collections::HashMap;

use fastrand::Rng;
use rillgate_model::key::{Key, KeyGroups, Keys, MAX_KEY_BYTES, canonical, write_key};
use serde_json::{Value, json};

use crate::{assert_has, extract, random_json};

fn key_of(record: &str, paths: &[&str]) -> Result<String, String> {
    let (fields, mut key) = (extract(record, paths)?, Vec::new());
    write_key((0..paths.len()).map(|column| fields.get(0, column)), &mut key)?;
    Ok(String::from_utf8(key).expect("a key is UTF-8"))
}

fn key(value: &str) -> Result<String, String> {
    key_of(&format!(r#"{{"k":{value}}}"#), &["k"])
}

/// These texts are in every snapshot. A change here makes stored state unreachable.
#[test]
fn the_stored_encoding_is_fixed() {
    for (spellings, stored) in [
        (&[r#""a""#, r#""\u0061""#][..], r#""a""#),
        (&["1", "1.0", "1e0", "10E-1", "0.1e+1"], "1"),
        (&[r#""1""#], r#""1""#),
        (&["0", "-0", "0.0", "-0.0"], "0"),
        (&["-2.50", "-25e-1"], "-2.5"),
        (&["1e-7"], "0.0000001"),
        (&["1e20", "100000000000000000000"], "100000000000000000000"),
        (&["1152921504606846976.0", "1152921504606846976"], "1152921504606846976"),
        (&["0.30000000000000004", "3.0000000000000004e-1"], "0.30000000000000004"),
        (&["9007199254740993"], "9007199254740993"),
        (&["18446744073709551617"], "18446744073709551617"),
        (&["true"], "true"),
        (&["null"], "null"),
        (&[r#""\n\"\\\/""#, r#""\u000A\u0022\u005c/""#], r#""\u000a\"\\/""#),
        (&[r#""é😀""#, r#""\u00e9\ud83d\ude00""#], r#""é😀""#),
        (&[r#"[ 1.0 , [ ] , { } , "," ]"#], r#"[1,[],{},","]"#),
        (&[r#"{"b":1,"a":2}"#, r#"{"a":0, "\u0062":1.0, "a":2}"#], r#"{"a":2,"b":1}"#),
    ] {
        for spelling in spellings {
            assert_eq!(key(spelling).unwrap(), stored, "{spelling}");
            assert_eq!(canonical(spelling).unwrap(), stored.as_bytes(), "{spelling}");
        }
    }
}

#[test]
fn a_missing_field_is_null_and_any_other_number_of_fields_than_one_is_an_array() {
    let record = r#"{"origin":"JFK","when":{"year":2013.0}}"#;
    assert_eq!(key_of(record, &["gate"]).unwrap(), "null");
    assert_eq!(key_of(record, &["origin", "when.year", "gate"]).unwrap(), r#"["JFK",2013,null]"#);
    assert_eq!(key_of(record, &[]).unwrap(), "[]");
}

/// The hashes are those of `XXH3_64bits` in the C library xxHash 0.8.1.
#[test]
fn the_stored_hash_and_key_group_are_fixed() {
    let long = format!("\"{}\"", "x".repeat(300));
    for (key, hash, of_128, of_1000) in [
        ("null", 0xb785_b6ec_423c_44e1, 66, 522),
        ("1", 0x65cd_2502_8f98_f158, 102, 801),
        (r#""1""#, 0x68bc_2855_128c_c776, 94, 734),
        (r#""a""#, 0x06c8_8f6f_46b0_473b, 100, 783),
        ("[]", 0x8311_5411_0e30_ac6a, 8, 67),
        (r#"["JFK",2013]"#, 0xbacf_c865_b846_aab5, 103, 811),
        (r#""é""#, 0xe4c5_67bf_8657_0ced, 98, 771),
        (&long, 0x33b5_583a_162b_f512, 90, 708),
    ] {
        assert_eq!(Key::new(key.as_bytes()).hash, hash, "{key}");
        assert_eq!([128, 1000].map(|n| KeyGroups(n).group_of(hash)), [of_128, of_1000], "{key}");
    }
}

/// One spelling per value: all numbers are floats without a signed zero, and members are sorted.
fn normal(value: Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64().map(|float| float + 0.0)),
        Value::Array(items) => items.into_iter().map(normal).collect(),
        Value::Object(mut members) => {
            members.sort_keys();
            members.into_iter().map(|(name, value)| (name, normal(value))).collect()
        }
        other => other,
    }
}

#[test]
fn keys_are_equal_exactly_when_their_values_are() {
    let meaning = |json: &str| normal(serde_json::from_str(json).unwrap()).to_string();
    let (mut rng, mut keys, mut repeats) = (Rng::with_seed(1), HashMap::new(), 0);
    for _ in 0..5_000 {
        let text = random_json::value(&mut rng, 2);
        let key = key(&text).unwrap();
        assert_eq!(meaning(&key), meaning(&text), "{text}");
        assert_eq!(canonical(&key).unwrap(), key.as_bytes());
        if let Some(earlier) = keys.insert(meaning(&text), key.clone()) {
            assert_eq!(earlier, key, "{text}");
            repeats += 1;
        }
    }
    assert!(repeats > 1_000 && keys.len() > 1_000, "{repeats} of {}", keys.len());
}

#[test]
fn a_key_has_a_size_limit() {
    let text = |size: usize| format!("\"{}\"", "x".repeat(size - 2));
    assert_eq!(key(&text(MAX_KEY_BYTES)).unwrap().len(), 65_536);
    assert_has(key(&text(MAX_KEY_BYTES + 1)).unwrap_err(), "65537 bytes, and the limit is 65536");
    assert_has(canonical("{").unwrap_err(), "not valid JSON");
}

#[test]
fn an_oversized_key_is_refused_before_its_numbers_are_written_out() {
    let huge = format!("[{}1]", "1e308,".repeat(20_000));
    assert_has(key(&huge).unwrap_err(), "120003 bytes");
}

#[test]
fn the_subtasks_share_all_key_groups_evenly() {
    for (count, parallelism) in [(1, 1), (7, 3), (128, 5), (128, 128), (1000, 7), (32_768, 256)] {
        let (groups, mut next) = (KeyGroups(count), 0);
        for subtask in 0..parallelism {
            let owned = groups.owned_by(subtask, parallelism);
            assert_eq!(owned.start, next);
            assert!(owned.len().abs_diff(count as usize / parallelism) <= 1 && !owned.is_empty());
            assert!(owned.clone().all(|group| groups.owner(group, parallelism) == subtask));
            next = owned.end;
        }
        assert_eq!((next, groups.group_of(u64::MAX)), (count, count - 1));
    }
}

#[test]
fn distinct_keys_are_told_apart_by_their_bytes_even_if_their_hashes_collide() {
    let colliding = |text: &'static str| Key { bytes: text.as_bytes(), hash: 7 };
    let keys: Keys = ["0", "1", "2", "1", "3", "2"].into_iter().map(colliding).collect();
    let (distinct, rows) = keys.distinct(1..6);
    assert_eq!((distinct.bytes().data(), &rows[..]), (&b"123"[..], &[0, 1, 0, 2, 1][..]));
}

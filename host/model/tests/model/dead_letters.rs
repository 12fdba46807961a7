use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rillgate_model::fields::{MAX_NESTING, validate};
use rillgate_model::{ErrorPolicy, MAX_RECORD_BYTES, Reject, Rejects};
use serde_json::{Value, json};

use crate::assert_has;

fn reject(value: impl Into<Vec<u8>>) -> Reject {
    let position = Some("in.jsonl:7".to_owned());
    Reject { cause: "it is bad".to_owned(), position, value: value.into(), time: 5 }
}

/// The letters of one reject, each checked to be a record that any node accepts.
fn letters(reject: Reject) -> Vec<Value> {
    let mut rejects = Rejects::new("score", ErrorPolicy::DeadLetter);
    assert_eq!(rejects.add(reject), Ok(()));
    assert_eq!(rejects.take_count().map(|(count, _)| count), Some(1));
    let mut letters = Vec::new();
    for records in rejects.take_letters() {
        assert!(records.times().iter().all(|&time| time == 5));
        for letter in records.values() {
            assert!(letter.len() <= MAX_RECORD_BYTES, "a letter has {} bytes", letter.len());
            assert_eq!(validate(letter), Ok(()));
            letters.push(serde_json::from_slice(letter).expect("a letter is JSON"));
        }
    }
    letters
}

#[test]
fn a_letter_holds_the_error_the_node_the_position_and_the_whole_record() {
    let deep = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
    for (value, encoding, record) in [
        (br#"{"a": [1]}"#.to_vec(), "json", json!({"a": [1]})),
        (b"{\"a\": \n".to_vec(), "text", json!("{\"a\": \n")),
        (Vec::new(), "text", json!("")),
        (deep(MAX_NESTING).into(), "text", json!(deep(MAX_NESTING))),
        (b"\xff\x00\x01".to_vec(), "base64", json!("/wAB")),
    ] {
        let expected = json!({"error": "it is bad", "node": "score", "position": "in.jsonl:7",
                              "encoding": encoding, "record": record});
        assert_eq!(letters(reject(value)), [expected]);
    }
}

#[test]
fn a_letter_that_would_pass_the_record_limit_comes_in_parts_that_hold_it_all() {
    let largest_json = format!("\"{}\"", "x".repeat(MAX_RECORD_BYTES - 2)).into_bytes();
    // Each of these bytes takes six in a JSON string.
    let controls = vec![1; MAX_RECORD_BYTES / 5];
    let binary = vec![0xff; MAX_RECORD_BYTES * 4 / 5];
    for value in [largest_json, controls, binary] {
        let (letters, mut joined) = (letters(reject(value.clone())), Vec::new());
        for (index, letter) in letters.iter().enumerate() {
            let id = letters[0]["part"]["id"].as_str().unwrap();
            assert_eq!(letter["part"], json!({"id": id, "number": index + 1, "of": letters.len()}));
            assert_eq!([&letter["error"], &letter["encoding"]], ["it is bad", "base64"]);
            STANDARD.decode_vec(letter["record"].as_str().unwrap(), &mut joined).unwrap();
        }
        assert!(joined == value);
    }
}

#[test]
fn a_letter_of_exactly_the_limit_stays_whole() {
    let envelope = letters(reject("x"))[0].to_string().len() - 1;
    let letters = letters(reject("x".repeat(MAX_RECORD_BYTES - envelope)));
    assert!(matches!(&letters[..], [letter] if letter["encoding"] == "text"));
}

#[test]
fn a_huge_error_is_cut_short_and_the_record_is_not() {
    let cause = "é".repeat(MAX_RECORD_BYTES / 2);
    let letters = letters(Reject { cause, ..reject("[1]") });
    assert_eq!((letters.len(), &letters[0]["record"]), (1, &json!([1])));
    assert!(letters[0]["error"].as_str().unwrap().ends_with("éé…"));
}

#[test]
fn skip_counts_and_tells_the_first_story() {
    let mut rejects = Rejects::new("score", ErrorPolicy::Skip);
    ["first", "second"].into_iter().for_each(|value| rejects.add(reject(value)).unwrap());
    assert_eq!(rejects.take_count(), Some((2, "in.jsonl:7: it is bad\nrecord: first".to_owned())));
    assert_eq!((rejects.take_count(), rejects.take_letters().len()), (None, 0));
}

#[test]
fn fail_quotes_the_start_of_the_record_and_names_the_way_out() {
    let value = format!("\x1b{}", "é".repeat(1_000));
    let failure = Rejects::new("score", ErrorPolicy::Fail).add(reject(value)).unwrap_err();
    assert!(!failure.is_transient());
    assert_has(failure.to_string(), &format!("record: \u{fffd}{}…\n", "é".repeat(199)));
    assert_has(failure.to_string(), "set `on_error` of `score`");
}

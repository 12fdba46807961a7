//! Addresses, and the stored format.

use std::path::Path;

use serde_json::json;

use super::site::{Site, assert_says, checkpoints};
use crate::Address;
use crate::envelope::{seal, unseal};

#[test]
fn addresses_parse_and_print() {
    let parse = |text| Address::parse(text, Path::new("/jobs"));
    assert_eq!(parse("memory").unwrap(), Address::Memory { limit: 268_435_456 });
    for (text, shown) in [
        ("checkpoints", "/jobs/checkpoints"),
        ("/var/checkpoints", "/var/checkpoints"),
        ("s3://bucket", "s3://bucket"),
        ("s3://bucket/a/b/", "s3://bucket/a/b"),
    ] {
        assert_eq!(parse(text).unwrap().to_string(), shown);
    }
    for text in ["", "s3://", "s3:///a", "s3://a b/c", "s3://b/a/../c", "s3://b/a//c", "gs://b/a"] {
        assert_says(&parse(text).unwrap_err(), &["is not a folder"]);
    }
}

#[test]
fn checksums_are_xxh3() {
    let attempt = Site::memory().resume();
    // The hash of no bytes in xxHash's published test vectors.
    let file = attempt.write(attempt.next_id().unwrap(), "empty", b"").unwrap();
    assert_eq!(file.checksum, "2d06800538d394c2");
}

#[test]
fn the_docs_show_the_metadata_that_is_written() {
    let site = Site::memory();
    checkpoints(&site.resume(), 1);
    let written = String::from_utf8(site.place.read("chk-1/metadata.json").unwrap()).unwrap();
    assert!(include_str!("../../../../docs/formats.md").contains(&written), "{written}");
}

#[test]
fn no_flipped_bit_or_truncation_passes() {
    let content = json!({ "id": 7, "text": "line\nbreak", "list": [1.5, null] });
    let sealed = seal("file", &content).unwrap();
    let unsealed =
        |bytes: &[u8]| unseal::<serde_json::Value>("file", bytes).map(|(value, _)| value);
    assert_eq!(unsealed(&sealed).unwrap(), content);
    // The last byte is only a line break.
    for index in 0..sealed.len() - 1 {
        assert!(unsealed(&sealed[..index]).unwrap_err().is_unreadable());
        for bit in 0..8 {
            let mut flipped = sealed.clone();
            flipped[index] ^= 1 << bit;
            assert!(unsealed(&flipped).unwrap_err().is_unreadable());
        }
    }
}

#[test]
fn paths_that_leave_the_snapshot_are_refused() {
    let site = Site::folder();
    for path in ["../a1-c1-1-x", "/data/a1-c1-1-x", "data/a1-c1-1-/../../../x", "data/..", ""] {
        let file = json!({ "path": path, "bytes": 0, "checksum": "" });
        let content = json!({ "id": 1, "kind": "savepoint", "files": [file], "body": null });
        site.put("metadata.json", seal("file", &content).unwrap());
        assert_says(&site.open(&site.place.address).unwrap_err(), &["not a data file"]);
    }
}

#[test]
fn a_body_that_could_not_be_read_back_is_refused() {
    let site = Site::memory();
    let attempt = site.resume();
    let deep = (0..200).fold(json!(null), |inner, _| json!([inner]));
    let error = attempt.complete(attempt.next_id().unwrap(), vec![], deep).unwrap_err();
    assert_says(&error, &["would not be readable"]);
    assert_eq!(site.latest_id(), None);
}

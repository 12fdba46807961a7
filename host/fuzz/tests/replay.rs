//! Each target takes its seeds, among them all that fuzzing has found, and random changes of those.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use rillgate_fuzz::TARGETS;

fn replay(name: &str, changes: usize) {
    let target = TARGETS.iter().find(|(known, _)| *known == name).unwrap().1;
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name));
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for file in files.unwrap().map(|file| file.unwrap().path()) {
        let seed = fs::read(&file).unwrap();
        eprintln!("{}", file.display());
        accepted += usize::from(target(&seed));
        for _ in 0..changes {
            let mut input = seed.clone();
            input[random.usize(..seed.len())] = random.u8(..);
            target(&input);
        }
    }
    assert!(accepted > 0, "no seed gets past the first checks");
}

#[test]
fn fields() {
    replay("fields", 1000);
}

#[test]
fn guest() {
    replay("guest", 20);
}

#[test]
fn snapshot() {
    replay("snapshot", 3);
}

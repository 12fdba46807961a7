//! What the log keeps, and what it gives back.

use std::collections::HashMap;
use std::time::Duration;
use std::{fs, thread};

use rillgate_model::Failure;
use rillgate_model::job::Job;
use rillgate_model::settings::{Document, Setting};
use tempfile::TempDir;

use crate::{
    Confinement, Intake, Needs, Post, Read, Receipt, Refusal, Site, Source, Split, SplitReader,
    source, unread_logs,
};

const RETAIN: usize = 2;

/// One attempt of a job whose source has these settings.
struct Attempt {
    source: Box<dyn Source>,
    id: String,
    reader: Box<dyn SplitReader>,
}

impl Attempt {
    fn begin(folder: &TempDir, settings: &str, restored: &[Split]) -> Result<Self, Failure> {
        let text = format!(
            "name = 'job'\nsinks.out = {{ type = 'discard', input = 'it' }}\n\
             [sources.it]\ntype = 'http'\ntoken = {{ env = 'T' }}\n{settings}"
        );
        let document = Document { name: "job.toml".to_owned(), text, folder: "".into() };
        let job = Job::read(Setting::parse(document).unwrap(), |_| Some("token".into())).unwrap();
        let source = source(&job.nodes[0], &Confinement::default()).unwrap();
        let site = Site { job: "job", folder: folder.path(), retain: RETAIN };
        source.intake().unwrap().open(site, restored)?;
        let split = source.splits(&Needs::default(), restored.to_vec())?.remove(0);
        Ok(Self { reader: source.open(&split, &Needs::default())?, id: split.id, source })
    }

    fn intake(&self) -> &Intake {
        self.source.intake().unwrap()
    }

    fn post(&self, body: &str, key: Option<&str>) -> Result<Receipt, Refusal> {
        post(self.intake(), body, key)
    }

    fn read(&mut self, most: usize) -> Vec<String> {
        match self.reader.read(most).unwrap() {
            Read::Records(records) => {
                records.values().map(|value| str::from_utf8(value).unwrap().to_owned()).collect()
            }
            Read::Pending => Vec::new(),
            other => panic!("{other:?}"),
        }
    }

    fn checkpoint(&self) -> Vec<Split> {
        let splits = vec![Split { id: self.id.clone(), position: self.reader.position() }];
        self.source.checkpointed(&splits);
        splits
    }
}

fn post(intake: &Intake, body: &str, key: Option<&str>) -> Result<Receipt, Refusal> {
    let post = Post { body: body.to_owned().into(), is_gzipped: false, key: key.map(Into::into) };
    intake.accept(post, |_| None)
}

#[test]
fn each_retained_checkpoint_replays_exactly_what_was_accepted_after_it() {
    for seed in 0..6 {
        let (random, folder) = (&mut fastrand::Rng::with_seed(seed), TempDir::new().unwrap());
        let begin = |restored: &[Split]| Attempt::begin(&folder, "keep_records = 0", restored);
        let mut attempt = begin(&[]).unwrap();
        let (mut accepted, mut by_key) = (Vec::new(), HashMap::new());
        let (mut read, mut retained) = (0, Vec::new());
        for _ in 0..120 {
            match random.u32(..10) {
                0..4 => {
                    let key = random.u32(..60).to_string();
                    let is_duplicate = by_key.contains_key(&key);
                    let new = (0..random.usize(..4)).map(|n| (accepted.len() + n).to_string());
                    let lines: &Vec<_> = by_key.entry(key.clone()).or_insert(new.collect());
                    let receipt = attempt.post(&lines.join("\n"), Some(&key));
                    assert_eq!(receipt, Ok(Receipt { records: lines.len(), is_duplicate }));
                    accepted.extend(lines.iter().filter(|_| !is_duplicate).cloned());
                }
                4..7 => {
                    let found = attempt.read(random.usize(1..5));
                    assert_eq!(found.is_empty(), read == accepted.len());
                    assert_eq!(found, accepted[read..][..found.len()], "seed {seed}");
                    read += found.len();
                }
                7..9 => {
                    retained.insert(0, (read, attempt.checkpoint()));
                    retained.truncate(RETAIN);
                }
                _ => {
                    retained.drain(..random.usize(..retained.len().max(1)));
                    let (position, splits) = retained.first().cloned().unwrap_or_default();
                    drop(attempt);
                    (attempt, read) = (begin(&splits).unwrap(), position);
                }
            }
            let progress = attempt.intake().progress().unwrap();
            assert_eq!((progress.done, progress.total), (read as u64, accepted.len() as u64));
        }
    }
}

#[test]
fn old_records_go_unless_they_are_kept_and_then_their_snapshot_is_refused() {
    for (keep, is_kept) in [("1MiB", true), ("100KiB", false)] {
        let (folder, settings) = (TempDir::new().unwrap(), format!("keep_records = '{keep}'"));
        let mut attempt = Attempt::begin(&folder, &settings, &[]).unwrap();
        let savepoint = attempt.checkpoint();
        for _ in 0..30 {
            attempt.post(&format!("\"{}\"", "x".repeat(30_000)), None).unwrap();
            assert_eq!(attempt.read(9).len(), 1);
            attempt.checkpoint();
        }
        let file = attempt.intake().file().unwrap();
        drop(attempt);
        assert_eq!(fs::metadata(file).unwrap().len() > 400_000, is_kept);
        match Attempt::begin(&folder, &settings, &savepoint) {
            Ok(mut attempt) => assert!(is_kept && attempt.read(99).len() == 30),
            Err(why) => assert!(!is_kept && why.to_string().contains("`keep_records`"), "{why}"),
        }
    }
}

#[test]
fn a_log_that_is_older_damaged_or_gone_is_never_misread() {
    let folder = TempDir::new().unwrap();
    let file = Attempt::begin(&folder, "", &[]).unwrap().intake().file().unwrap();
    let backup = fs::read(&file).unwrap();
    let mut attempt = Attempt::begin(&folder, "", &[]).unwrap();
    attempt.post("1 2", None).unwrap();
    attempt.read(1);
    let checkpoint = attempt.checkpoint();
    drop(attempt);
    assert_eq!(unread_logs(folder.path()).unwrap()[0].records, 1);

    let refusal = || Attempt::begin(&folder, "", &checkpoint).err().unwrap().to_string();
    fs::write(&file, backup).unwrap();
    assert!(refusal().contains("ends at record 0, and the snapshot has read 1"));
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 2).unwrap();
    assert!(refusal().contains("format version 2"));
    fs::write(&file, [7; 8192]).unwrap();
    assert!(refusal().contains("not a database"));
    fs::remove_file(&file).unwrap();
    Attempt::begin(&folder, "", &[]).unwrap().post("3 4 5", None).unwrap();
    assert!(refusal().contains("--drop-state it"));
}

#[test]
fn a_key_is_forgotten_only_after_its_time() {
    for (keep, is_duplicate) in [("1h", true), ("1ms", false)] {
        let folder = TempDir::new().unwrap();
        let attempt = Attempt::begin(&folder, &format!("keep_keys = '{keep}'"), &[]).unwrap();
        attempt.post("1", Some("key")).unwrap();
        thread::sleep(Duration::from_millis(5));
        attempt.checkpoint();
        assert_eq!(attempt.post("1", Some("key")), Ok(Receipt { records: 1, is_duplicate }));
    }
}

#[test]
fn rivals_for_a_key_take_it_once_and_a_seal_lets_nothing_in_unseen() {
    let folder = TempDir::new().unwrap();
    let mut attempt = Attempt::begin(&folder, "", &[]).unwrap();
    let intake = attempt.intake();
    let client = || {
        let receipts = (0..).map(|n: u32| post(intake, &n.to_string(), Some(&n.to_string())));
        receipts.map_while(Result::ok).filter(|receipt| !receipt.is_duplicate).count()
    };
    let taken: usize = thread::scope(|scope| {
        let clients = [(); 8].map(|()| scope.spawn(client));
        while intake.progress().unwrap().total < 50 {
            thread::sleep(Duration::from_millis(1));
        }
        assert!(!intake.seal());
        clients.into_iter().map(|client| client.join().unwrap()).sum()
    });
    assert_eq!(attempt.post("0", None), Err(Refusal::Closed));
    assert_eq!(attempt.read(usize::MAX), Vec::from_iter((0..taken).map(|n| n.to_string())));
    assert!(attempt.intake().seal());
}

//! Every request that got a 200 is in the output once, however often the process is killed.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::rig::{Client, Definition, copying, origin, run_command, server, witness};
use crate::recovery::rig::was_killed;
use crate::support::{Committed, Process, Project, wait_until};

const KILLS: u64 = 20;
const CLIENTS: u64 = 6;
const USERS: u64 = 7;

/// Numbers each user's records, so that state must be as exact as the output.
fn numbering(job: &Definition) -> Definition {
    let operator = json!({ "use": "witness", "input": "events", "key": "user", "config": { "role": "number" } });
    let job = job.with("operators.numbered", operator).with("sinks.out.input", "numbered");
    job.with("sources.events.keep_records", 0).with("checkpoints.retain", 1)
}

/// Clients that send without pause, to whichever process is up.
#[derive(Default)]
struct Crowd {
    /// None between two processes, as the old port may have become another's.
    client: Mutex<Option<Arc<Client>>>,
    ends: AtomicBool,
    next_id: AtomicU64,
    taken: Mutex<Vec<u64>>,
    /// Sent without a key, and not answered.
    in_doubt: Mutex<Vec<u64>>,
    unanswered: AtomicU64,
}

impl Crowd {
    /// Has `kill_often` deal with the processes. It must leave the last one listening.
    fn during(kill_often: impl FnOnce(&Self)) -> Self {
        struct Ending<'a>(&'a Crowd);
        impl Drop for Ending<'_> {
            fn drop(&mut self) {
                self.0.ends.store(true, SeqCst);
                if thread::panicking() {
                    self.0.turn_to(None);
                }
            }
        }
        let crowd = Self::default();
        thread::scope(|scope| {
            let ending = Ending(&crowd);
            (0..CLIENTS).for_each(|seed| _ = scope.spawn(move || ending.0.send_on(seed)));
            kill_often(&crowd);
        });
        crowd
    }

    fn turn_to(&self, origin: Option<&str>) {
        *self.client.lock().unwrap() = origin.map(|origin| Arc::new(Client::of(origin)));
    }

    /// Lets the process at `origin` take requests for a while.
    fn visit(&self, origin: &str, random: &mut fastrand::Rng) {
        let count = || self.taken.lock().unwrap().len();
        let goal = count() + random.usize(1..60);
        self.turn_to(Some(origin));
        wait_until("requests are taken", || count() >= goal);
        thread::sleep(Duration::from_millis(random.u64(..150)));
    }

    fn send_on(&self, seed: u64) {
        let (mut random, mut sent) = (fastrand::Rng::with_seed(seed), Vec::new());
        while !self.ends.load(SeqCst) {
            let count = random.u64(1..6);
            let first = self.next_id.fetch_add(count, SeqCst);
            let ids = first..first + count;
            let record = |id| format!("{}\n", json!({ "id": id, "user": id % USERS }));
            let body: String = ids.clone().map(record).collect();
            let key = (seed > 0).then(|| first.to_string());
            match self.send(key.as_deref(), &body) {
                Some(_) => self.taken.lock().unwrap().extend(ids),
                None => self.in_doubt.lock().unwrap().extend(ids),
            }
            // As if an answer had been lost, perhaps many kills ago.
            sent.extend(key.map(|key| (key, body)));
            if let Some((key, body)) = random.choice(&sent).filter(|_| random.bool()) {
                assert!(self.send(Some(key), body).is_none_or(|it| it["duplicate"] == true));
            }
        }
    }

    /// The receipt. A request without a key is not sent again once it is in doubt.
    fn send(&self, key: Option<&str>, body: &str) -> Option<Value> {
        loop {
            let client = self.client.lock().unwrap().clone();
            if let Some(client) = client {
                let request = client.request(body.to_owned());
                let request =
                    key.iter().fold(request, |it, &key| it.header("Idempotency-Key", key));
                match request.send().and_then(|answer| Ok((answer.status(), answer.json()?))) {
                    Ok((status, receipt)) if status == 200 => return Some(receipt),
                    Ok((status, problem)) => assert_eq!(status, 503, "{problem}"),
                    Err(_) => {
                        self.unanswered.fetch_add(1, SeqCst);
                        key?;
                    }
                }
            } else if self.ends.load(SeqCst) {
                return None;
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn assert_exact(self, output: &Committed) {
        let (mut counts, mut numbers) = (BTreeMap::new(), vec![Vec::new(); USERS as usize]);
        for line in output.lines() {
            let (id, number): (u64, u64) = serde_json::from_str(line).unwrap();
            *counts.entry(id).or_insert(0) += 1;
            numbers[(id % USERS) as usize].push(number);
        }
        let taken = self.taken.into_inner().unwrap();
        for id in &taken {
            assert_eq!(counts.remove(id), Some(1), "record {id}");
        }
        let in_doubt = self.in_doubt.into_inner().unwrap();
        assert!(
            counts.iter().all(|(id, &count)| count == 1 && in_doubt.contains(id)),
            "{counts:?}"
        );
        for mut numbers in numbers {
            numbers.sort_unstable();
            assert_eq!(numbers, Vec::from_iter(1..=numbers.len() as u64));
        }
        let unanswered = self.unanswered.into_inner();
        println!("{} records taken, {unanswered} requests cut off", taken.len());
        assert!(unanswered >= KILLS / 2, "only {unanswered} requests met a kill");
    }
}

#[test]
fn twenty_kills_of_a_server_lose_and_repeat_nothing() {
    let (mut server, job) = server();
    server.upload("witness", &witness());
    server.deploy(&numbering(&job).toml());
    let random = &mut fastrand::Rng::with_seed(1);
    let crowd = Crowd::during(|crowd| {
        for _ in 0..KILLS {
            crowd.visit(&server.url, random);
            crowd.turn_to(None);
            was_killed(server.kill());
            server.restart();
        }
        crowd.visit(&server.url, random);
    });
    assert!(server.read("/jobs/clicks/checkpoints")["counts"]["restored"].as_u64() > Some(10));
    server.post("/jobs/clicks/stop?drain=true").is(200);
    crowd.assert_exact(&server.committed("out"));
}

#[test]
fn twenty_kills_of_a_run_with_rescales_lose_and_repeat_nothing() {
    let job = numbering(&copying("out".as_ref())).with("operators.numbered.use", witness());
    let project = Project::new(&job.toml());
    let random = &mut fastrand::Rng::with_seed(2);
    let mut last = None;
    let crowd = Crowd::during(|crowd| {
        for round in 0..=KILLS {
            let parallelism = format!("parallelism={}", random.u32(1..4));
            let mode = format!("checkpoints.mode={}", ["aligned", "unaligned"][random.usize(..2)]);
            let flags = ["--drain", "--set", &parallelism, "--set", &mode];
            let mut process = Process::spawn(run_command(&project, &flags));
            crowd.visit(&origin(&mut process), random);
            if round == KILLS {
                last = Some(process);
            } else {
                crowd.turn_to(None);
                was_killed(process.kill());
            }
        }
    });
    last.unwrap().stop().exits(0).says(&["Resuming"]);
    crowd.assert_exact(&project.committed("out"));
}

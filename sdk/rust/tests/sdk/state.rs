//! Random scripts over all the buffers at once, against a model that buffers nothing.

use std::collections::{BTreeMap, BTreeSet};

use rillgate_sdk::testing::Record;
use rillgate_sdk::{
    Clock, Context, Error, ListState, MapState, Operator, Result, Setup, Timer, ValueState,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::keyed;

#[derive(Clone, Copy, Deserialize, Serialize)]
enum Step {
    Get,
    Set,
    Update,
    Take,
    Clear,
    Push,
    ReadList,
    ClearList,
    GetEntry,
    Insert,
    UpdateEntry,
    Remove,
    ReadMap,
    ClearMap,
    SetTimer,
    DeleteTimer,
    Forward,
    Fail,
}

#[rustfmt::skip]
const STEPS: [Step; 17] = {
    use Step::*;
    [Get, Set, Update, Take, Clear, Push, ReadList, ClearList, GetEntry, Insert, UpdateEntry,
     Remove, ReadMap, ClearMap, SetTimer, DeleteTimer, Forward]
};

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Command {
    key: u32,
    step: Step,
    n: i64,
}

struct Script {
    value: ValueState<i64>,
    list: ListState<i64>,
    map: MapState<i64, i64>,
}

impl Operator for Script {
    type Input = Command;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let (value, list) = (setup.state("value").value(), setup.state("list").list());
        Ok(Self { value, list, map: setup.state("map").map() })
    }

    fn process(&self, cx: &Context, Command { step, n, .. }: Command) -> Result<()> {
        cx.count("steps", 1);
        match step {
            Step::Get => cx.emit(&self.value.get(cx)?),
            Step::Set => self.value.set(cx, n),
            Step::Update => self.value.update(cx, |value| *value += n),
            Step::Take => cx.emit(&self.value.take(cx)?),
            Step::Clear => self.value.clear(cx),
            Step::Push => self.list.push(cx, &n),
            Step::ReadList => cx.emit(&self.list.to_vec(cx)?),
            Step::ClearList => self.list.clear(cx),
            Step::GetEntry => cx.emit(&self.map.get(cx, &n)?),
            Step::Insert => self.map.insert(cx, &n, -n),
            Step::UpdateEntry => self.map.update(cx, &n, |value| *value += 1),
            Step::Remove => self.map.remove(cx, &n),
            Step::ReadMap => cx.emit(&self.map.iter(cx)?.collect::<Result<BTreeSet<_>>>()?),
            Step::ClearMap => self.map.clear(cx),
            Step::SetTimer => cx.set_timer(Clock::Event, n),
            Step::DeleteTimer => cx.delete_timer(Clock::Event, n),
            Step::Forward => cx.forward(),
            Step::Fail => Err(Error::new("as asked")),
        }
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        cx.emit(&(timer.time, cx.key::<u32>()?, self.value.get(cx)?))
    }
}

#[derive(Default)]
struct Model {
    values: BTreeMap<u32, i64>,
    lists: BTreeMap<u32, Vec<i64>>,
    maps: BTreeMap<u32, BTreeMap<i64, i64>>,
    timers: BTreeSet<(i64, u32)>,
    output: Vec<Value>,
}

impl Model {
    fn apply(&mut self, command: Command) {
        let Command { key, step, n } = command;
        let (list, map) = (self.lists.entry(key).or_default(), self.maps.entry(key).or_default());
        match step {
            Step::Get => self.output.push(json!(self.values.get(&key))),
            Step::Set => _ = self.values.insert(key, n),
            Step::Update => *self.values.entry(key).or_default() += n,
            Step::Take => self.output.push(json!(self.values.remove(&key))),
            Step::Clear => _ = self.values.remove(&key),
            Step::Push => list.push(n),
            Step::ReadList => self.output.push(json!(list)),
            Step::ClearList => list.clear(),
            Step::GetEntry => self.output.push(json!(map.get(&n))),
            Step::Insert => _ = map.insert(n, -n),
            Step::UpdateEntry => *map.entry(n).or_default() += 1,
            Step::Remove => _ = map.remove(&n),
            Step::ReadMap => self.output.push(json!(Vec::from_iter(map))),
            Step::ClearMap => map.clear(),
            Step::SetTimer => _ = self.timers.insert((n, key)),
            Step::DeleteTimer => _ = self.timers.remove(&(n, key)),
            Step::Forward => self.output.push(json!(command)),
            Step::Fail => unreachable!("a batch that fails is not applied"),
        }
    }
}

fn records(commands: &[Command]) -> Vec<Record> {
    commands.iter().map(|command| Record::new(0, serde_json::to_vec(command).unwrap())).collect()
}

#[test]
fn buffering_changes_nothing_and_a_failed_call_leaves_nothing() {
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        // Each seed favours some steps, so that lists and maps sometimes grow over several pages.
        let steps: Vec<Step> = (0..20).map(|_| rng.choice(STEPS).unwrap()).collect();
        let (keys, largest_batch) = (rng.u32(1..6), rng.usize(1..80));
        let (mut script, mut model, mut applied) = (keyed::<Script>("{}"), Model::default(), 0);
        for _ in 0..20 {
            let mut batch: Vec<Command> = (0..rng.usize(1..=largest_batch))
                .map(|_| (rng.u32(0..keys), *rng.choice(&steps).unwrap(), rng.i64(0..12)))
                .map(|(key, step, n)| Command { key, step, n })
                .collect();
            if rng.u8(0..5) == 0 {
                let row = rng.usize(..batch.len());
                batch[row].step = Step::Fail;
                assert_eq!(script.send(&records(&batch)).unwrap_err().row(), Some(row));
            } else {
                script.send(&records(&batch)).unwrap();
                batch.iter().for_each(|&command| model.apply(command));
                applied += batch.len() as u64;
            }
        }
        script.finish().unwrap();
        let fired =
            model.timers.iter().map(|(time, key)| json!([time, key, model.values.get(key)]));
        model.output.extend(fired);
        let output: Vec<Value> = script.take("main").iter().map(|r| r.parse().unwrap()).collect();
        assert_eq!(output, model.output, "seed {seed}");
        assert_eq!(script.counter("steps"), applied, "seed {seed}");
    }
}

#[test]
fn a_batch_crosses_the_boundary_a_fixed_number_of_times() {
    let mut script = keyed::<Script>("{}");
    let steps = [Step::Update, Step::Get, Step::Push, Step::Insert, Step::SetTimer];
    let batch: Vec<Command> = (0..1000)
        .map(|n| Command { key: n as u32 % 97, step: steps[n % 5], n: n as i64 })
        .collect();
    script.send(&records(&batch)).unwrap();
    // One each: get-values, put-values, emit, append-items, put-entries and set-timers.
    assert_eq!(script.usage().host_calls, 6);
}

#[test]
fn buffers_that_fill_up_in_mid_call_lose_nothing() {
    struct Flood(ListState<String>, MapState<u32, u32>);

    impl Operator for Flood {
        type Input = rillgate_sdk::Unread;

        fn open(setup: &mut Setup<Self>) -> Result<Self> {
            Ok(Self(setup.state("list").list(), setup.state("map").map()))
        }

        fn process(&self, cx: &Context, _: Self::Input) -> Result<()> {
            self.1.clear(cx)?;
            for name in (0..20_000).chain(0..10) {
                self.1.update(cx, &name, |count| *count += 1)?;
            }
            for _ in 0..30 {
                self.0.push(cx, &"x".repeat(100_000))?;
                cx.emit_bytes(&[0; 100_000])?;
            }
            let total = self.1.iter(cx)?.map(|entry| Ok(entry?.1)).sum::<Result<u32>>()?;
            cx.emit(&(total, self.0.to_vec(cx)?.len()))
        }
    }

    let mut flood = keyed::<Flood>("{}");
    flood.send(&[Record::new(0, "{}")]).unwrap();
    let output = flood.take("main");
    assert_eq!((output.len(), &output[30]), (31, &Record::new(0, "[20010,30]")));
}

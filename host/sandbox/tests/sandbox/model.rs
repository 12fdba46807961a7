//! Random scripts with random failures must give what a naive interpreter gives, which runs one row
//! at a time on a copy of everything and keeps the copy if the row succeeds.

use fastrand::Rng;
use rillgate_model::job::Limits;
use rillgate_model::{Batch, Unreadable};

use crate::memory_store::{Contents, Place, text};
use crate::rig::{AT, MAIN, RULES, Rig, keys, unkeyed};

#[derive(Debug, Default, Clone, PartialEq)]
struct World {
    contents: Contents,
    /// Each output's values with their times.
    outputs: [Vec<(String, i64)>; 2],
    counted: u64,
    blamed: Vec<usize>,
}

impl World {
    fn interpret(&mut self, script: &str, key: &str, row: usize) {
        let mut trial = self.clone();
        if script.split(';').all(|command| trial.obey(command, script, key, row as i64)) {
            *self = trial;
        } else {
            self.blamed.push(row);
        }
    }

    /// False if the command fails its row.
    fn obey(&mut self, command: &str, script: &str, key: &str, time: i64) -> bool {
        let place = |name: &str| -> Place {
            let state = ["value", "list", "map", "rules"].iter().position(|known| *known == name);
            (state.unwrap(), if name == "rules" { "" } else { key }.to_owned())
        };
        let entry = |map: &str, name: &str| (place(map), name.to_owned());
        let shown = |value: Option<&String>| value.map_or("-".to_owned(), String::clone);
        let timer = |time: &str| (true, key.to_owned(), time.parse().unwrap());
        let Contents { values, lists, entries, timers } = &mut self.contents;
        let [main, side] = &mut self.outputs;
        let mut emit = |value: String| main.push((value, time));

        match command.split_whitespace().collect::<Vec<_>>()[..] {
            ["emit", value] => emit(value.to_owned()),
            ["forward"] => emit(script.to_owned()),
            ["side", value] => side.push((value.to_owned(), time)),
            ["count", _] => self.counted += 1,
            ["timer", time] => _ = timers.insert(timer(time)),
            ["untimer", time] => _ = timers.remove(&timer(time)),
            ["put", value] => _ = values.insert(place("value"), value.to_owned()),
            ["get"] => emit(shown(values.get(&place("value")))),
            ["append", one, two] => {
                lists.entry(place("list")).or_default().extend([one, two].map(str::to_owned));
            }
            ["set", map, name, value] => _ = entries.insert(entry(map, name), value.to_owned()),
            ["remove", map, name] => _ = entries.remove(&entry(map, name)),
            ["entries", map, one, two] => {
                emit([one, two].map(|name| shown(entries.get(&entry(map, name)))).join(","));
            }
            ["clear", name] => {
                values.remove(&place(name));
                lists.remove(&place(name));
                entries.retain(|(owner, _), _| *owner != place(name));
            }
            ["show", "list"] => {
                emit(lists.get(&place("list")).cloned().unwrap_or_default().join(","))
            }
            ["show", map] => {
                let own = entries.iter().filter(|((owner, _), _)| *owner == place(map));
                let pairs: Vec<_> =
                    own.map(|((_, name), value)| format!("{name}={value}")).collect();
                emit(pairs.join(","));
            }
            _ => return false,
        }
        true
    }
}

fn random_command(rng: &mut Rng, input: usize, failing_percent: u8) -> String {
    let failures =
        ["fail", "fail-blindly", "fail-naming 1", "trap", "misuse output", "forever side x"];
    let keyed = [
        "emit V",
        "forward",
        "side V",
        "count c",
        "timer N",
        "untimer N",
        "put V",
        "get",
        "append V V",
        "show list",
        "set map N V",
        "set map N V",
        "set map N V",
        "remove map N",
        "entries map N N",
        "show map",
        "show rules",
        "entries rules N N",
    ];
    let broadcast = [
        "set rules N V",
        "set rules N V",
        "remove rules N",
        "show rules",
        "entries rules N N",
        "forward",
    ];
    let choices: &[&str] = match (input, rng.u8(..100)) {
        (_, roll) if roll < failing_percent => &failures,
        (MAIN, 94..) => &["clear value", "clear list", "clear map"],
        (MAIN, _) => &keyed,
        (_, 97..) => &["clear rules"],
        _ => &broadcast,
    };
    let words = rng.choice(choices).unwrap().split(' ').map(|word| match word {
        "N" => rng.u8(..7).to_string(),
        "V" => rng.u16(..).to_string(),
        word => word.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}

fn random_batch(rng: &mut Rng, input: usize) -> Batch {
    let rows = rng.usize(1..50);
    let failing_percent = rng.choice([0, 1, 4, 30]).unwrap();
    let mut script = |_| {
        let commands = (0..rng.u8(1..5)).map(|_| random_command(rng, input, failing_percent));
        commands.collect::<Vec<_>>().join("; ")
    };
    let mut batch = unkeyed(&(0..rows).map(&mut script).collect::<Vec<_>>());
    if input == MAIN {
        batch.keys = Some(keys(&(0..rows).map(|_| rng.u8(..3).to_string()).collect::<Vec<_>>()));
    }
    let unreadable = (0..rows).filter(|_| rng.u8(..200) < failing_percent);
    batch.unreadable = unreadable.map(|row| Unreadable { row, cause: "?".to_owned() }).collect();
    batch
}

fn feed(rig: &mut Rig, input: usize, batch: &Batch) -> World {
    let mut world = World::default();
    let mut next = 0;
    while next < batch.len() {
        next = rig.operator.process(input, batch, next, AT, &mut rig.rejects).unwrap();
        for (output, records) in rig.operator.take_output() {
            let times = records.times().iter().copied();
            world.outputs[output].extend(records.values().map(text).zip(times));
        }
    }
    world.counted = rig.operator.take_counters().iter().map(|(_, amount)| amount).sum();
    World { contents: rig.store().contents.clone(), blamed: rig.blamed(), ..world }
}

#[test]
fn random_scripts_equal_the_naive_interpreter() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        // The lower limit makes many good batches overrun and stop early.
        let output = rng.choice([8 << 10, 64 << 10]).unwrap();
        let mut rig = Rig::limited(Limits { output, ..Limits::default() });
        let mut contents = Contents::default();
        for round in 0..8 {
            let input = if rng.u8(..4) == 0 { RULES } else { MAIN };
            let batch = random_batch(&mut rng, input);
            let mut expected = World { contents, ..World::default() };
            for (row, script) in batch.records.values().map(text).enumerate() {
                let key = batch.keys.as_ref().map(|keys| text(keys.get(row).bytes));
                if batch.unreadable.iter().any(|unreadable| unreadable.row == row) {
                    expected.blamed.push(row);
                } else {
                    expected.interpret(&script, &key.unwrap_or_default(), row);
                }
            }
            assert_eq!(feed(&mut rig, input, &batch), expected, "seed {seed}, batch {round}");
            contents = expected.contents;
        }
    }
}

//! What each key of a job means, its default and its limits.

use std::time::Duration;

use rillgate_model::ErrorPolicy;
use rillgate_model::fields::Field;
use rillgate_model::job::{CheckpointMode, Limits, RestartStrategy, Role};

use crate::assert_has;
use crate::job_rig::{SMALL, read, refusal};

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

#[test]
fn the_defaults_are_the_documented_ones() {
    let job = read(SMALL, &[]).unwrap();
    let (c, node) = (&job.checkpoints, &job.nodes[1]);
    assert_eq!((job.parallelism, job.key_groups, job.state.memory), (None, None, 256 << 20));
    assert_eq!([c.interval, c.alignment_timeout, c.timeout, c.min_pause], [5, 1, 600, 0].map(secs));
    assert_eq!((c.mode, c.retain, c.tolerable_failures), (CheckpointMode::Auto, 3, 10));
    let restart =
        RestartStrategy::Exponential { delay: secs(1), max_delay: secs(60), attempts: 10 };
    assert_eq!((job.restart, node.on_error), (restart, ErrorPolicy::Fail));
    let limits =
        Limits { memory: 256 << 20, call: secs(10), output: 64 << 20, state_value: 16 << 20 };
    assert!(matches!(&node.role, Role::Operator(operator) if operator.limits == limits));
}

#[test]
fn each_key_reaches_its_setting() {
    let flags = [
        "parallelism=256",
        "key_groups=32768",
        "state={memory='1.5GiB', dir='scratch'}",
        "checkpoints={interval='1h 30m', alignment_timeout='2s', timeout='1d', min_pause='3S'}",
        "checkpoints.mode=At_Least_Once",
        "checkpoints.retain=9",
        "checkpoints.tolerable_failures=0",
        "checkpoints.memory_limit=2MB",
        "restart={strategy='failure-rate', delay='4s', attempts=2, window='1m'}",
        "operators.op.limits={memory='4GiB', call='5s', output=2048, state_value='1KiB'}",
        "operators.op.on_error=skip",
        "operators.op.parallelism=2",
        "operators.op.renamed_from=old",
        "sources.in.rate=0.5",
        "sources.in.time={field='t', format='%F', zone='+01:00', max_delay='6s', idle='7s'}",
        "sources.in.time.max_ahead=8s",
    ];
    let job = read(SMALL, &flags).unwrap();
    let (c, node) = (&job.checkpoints, &job.nodes[1]);
    assert_eq!((job.parallelism, job.key_groups), (Some(256), Some(32_768)));
    assert_eq!((job.state.memory, &job.state.dir), (3 << 29, &Some("/current/scratch".into())));
    let times = [c.interval, c.alignment_timeout, c.timeout, c.min_pause];
    assert_eq!(times, [5_400, 2, 86_400, 3].map(secs));
    assert_eq!((c.mode, c.retain, c.tolerable_failures), (CheckpointMode::AtLeastOnce, 9, 0));
    assert_eq!(c.memory_limit, Some(2_000_000));
    let restart = RestartStrategy::FailureRate { delay: secs(4), attempts: 2, window: secs(60) };
    assert_eq!((job.restart, node.on_error), (restart, ErrorPolicy::Skip));
    assert_eq!((node.parallelism, node.renamed_from.as_deref()), (Some(2), Some("old")));
    let limits = Limits { memory: 4 << 30, call: secs(5), output: 2048, state_value: 1024 };
    assert!(matches!(&node.role, Role::Operator(operator) if operator.limits == limits));
    let Role::Source(source) = &job.nodes[0].role else { panic!("the source comes first") };
    let time = source.time.as_ref().unwrap();
    assert_eq!([time.max_delay, time.idle, time.max_ahead], [6, 7, 8].map(|n| Some(secs(n))));
    assert_eq!(time.parser.parse(Field::Text(b"1970-01-01")), Ok(-3_600_000));
    assert_eq!(source.rate, Some(0.5));
}

#[test]
fn a_duration_is_the_sum_of_its_terms() {
    for (text, millis) in
        [("'0'", 0), ("1.5s", 1_500), ("1m30s", 90_000), ("2 Days 1 ms", 172_800_001)]
    {
        let job = read(SMALL, &[&format!("checkpoints.min_pause={text}")]).unwrap();
        assert_eq!(job.checkpoints.min_pause, Duration::from_millis(millis), "{text}");
    }
}

#[test]
fn the_default_max_delay_does_not_cut_a_longer_first_delay() {
    let restart =
        RestartStrategy::Exponential { delay: secs(300), max_delay: secs(300), attempts: 10 };
    assert_eq!(read(SMALL, &["restart.delay=5m"]).unwrap().restart, restart);
}

#[test]
fn a_value_of_the_wrong_kind_or_beyond_its_limit_is_refused() {
    let long_key = format!("operators.op.key={:?}", ["a"; 33]);
    let long_name = format!("name={}", "n".repeat(101));
    for (flag, message) in [
        ("parallelism=0", "from 1 to 256"),
        ("parallelism=257", "from 1 to 256"),
        ("parallelism=1.5", "from 1 to 256"),
        ("parallelism='2'", "expected a whole number, but this is text"),
        ("parallelism=99999999999999999999", "out of range"),
        ("key_groups=32769", "from 1 to 32768"),
        ("name=../up", "letters, digits"),
        (&long_name, "1 to 100"),
        ("checkpoints=5", "expected a table, but this is a number"),
        ("checkpoints.dir=", "this is empty"),
        ("checkpoints.retain=0", "from 1 to 10000"),
        ("checkpoints.mode=unalinged", "did you mean `unaligned`?"),
        ("checkpoints.interval=5", "expected a duration such as"),
        ("checkpoints.interval=0s", "at least \"1ms\""),
        ("checkpoints.interval=-1s", "expected a duration"),
        ("checkpoints.interval=5M", "expected a duration"),
        ("checkpoints.interval=5M 30s", "expected a duration"),
        ("checkpoints.interval=1001years", "over 1,000 years"),
        ("checkpoints.interval=18446744073709551615s 1000ms", "over 1,000 years"),
        ("checkpoints.interval=", "expected a duration"),
        ("checkpoints.interval=1h 30", "expected a duration"),
        ("restart.attempts=-1", "from 0 to 4294967295"),
        ("state.memory=1KiB", "from 1.0 MiB to 1.0 TiB"),
        ("state.memory=-5", "expected a size"),
        ("operators.op.limits.memory=5GiB", "to 4.0 GiB"),
        ("operators.op.config=5", "expected a table"),
        ("operators.op.key=''", "this is empty"),
        ("operators.op.key=a.b.c.d.e.f.g.h.i.j.k", "more than 10 steps"),
        (&long_key, "at most 32 fields"),
        ("sources.in.rate=0", "above zero"),
        ("sources.in.rate=inf", "out of range"),
        ("sources.in.time.idle=1s", "`field` is missing"),
        ("sources.in.time={field='t', zone='Mars'}", "expected a time zone"),
        ("sources.in.time={field='t', format='%H:%M'}", "cannot read"),
    ] {
        let refusal = refusal(SMALL, &[flag]);
        assert_has(&refusal, message);
        assert_has(&refusal, "--set:1: ");
    }
}

#[test]
fn a_setting_or_a_column_may_be_named_env() {
    for table in [
        "operators.op.config={ env = 'prod' }",
        "operators.op.config.aggregates={ env = 'max(x)' }",
        "sources.in.types={ env = 'int' }",
    ] {
        read(SMALL, &[table]).unwrap();
    }
    assert_has(refusal(SMALL, &["operators.op.config.word={ env = 'prod' }"]), "prod is not set");
}

#[test]
fn a_month_is_no_duration() {
    assert_has(refusal(SMALL, &["checkpoints.interval=1month"]), "expected a duration");
}

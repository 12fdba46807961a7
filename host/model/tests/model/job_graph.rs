//! How nodes are connected.

use rillgate_model::job::{MAX_NODES, Spread};

use crate::assert_has;
use crate::job_rig::{SMALL, read, refusal};

#[test]
fn nodes_come_after_all_that_feed_them() {
    let text = format!("{SMALL}[operators.first]\nuse = 'x'\ninput = 'in'");
    let job = read(&text, &["operators.op.input=['in', 'first.side']"]).unwrap();
    let names: Vec<_> = job.nodes.iter().map(|node| node.name.as_str()).collect();
    assert_eq!(names, ["in", "first", "op", "out"]);
    let merged = &job.nodes[2].inputs[0].from;
    let merged: Vec<_> = merged.iter().map(|from| (&*from.node, from.output.as_deref())).collect();
    assert_eq!(merged, [("in", None), ("first", Some("side"))]);
}

#[test]
fn named_inputs_each_have_their_own_spread() {
    let text = SMALL.replace(
        r#"input = "in""#,
        r#"inputs.plain = "in"
           inputs.keyed = { from = "in", key = ["card.id", "day"] }
           inputs.single = { from = "in", key = [] }
           inputs.turns = { from = "in", round_robin = true }
           inputs.rules = { from = "in", broadcast = true, preload = true }"#,
    );
    let job = read(&text, &[]).unwrap();
    let inputs = job.nodes[1].inputs.iter();
    let inputs = inputs.map(|i| (i.name.as_deref().unwrap(), i.spread.clone(), i.preload));
    assert_eq!(
        inputs.collect::<Vec<_>>(),
        [
            ("plain", Spread::Any, false),
            ("keyed", Spread::Keyed(vec!["card.id".into(), "day".into()]), false),
            ("single", Spread::Keyed(Vec::new()), false),
            ("turns", Spread::RoundRobin, false),
            ("rules", Spread::Broadcast, true),
        ]
    );
}

#[test]
fn a_cycle_is_blamed_on_a_node_within_it() {
    let own = refusal(SMALL, &["operators.op.input=['in', 'op.late']"]);
    assert_eq!(own, "job:7: operator `op` feeds itself, and a job has no cycles");
    let flags = [
        "operators.op.input=b",
        "operators.a={use='x', input=['in', 'b']}",
        "operators.b={use='x', input='a'}",
    ];
    let refusal = refusal(SMALL, &flags);
    assert!(refusal.contains("`a` feeds itself") || refusal.contains("`b` feeds itself"));
}

#[test]
fn dead_letters_need_a_reader() {
    let text = format!("{SMALL}on_error = 'dead-letter'");
    assert_eq!(
        refusal(&text, &[]),
        "job:10: nothing reads the dead letters of operator `op` (add a sink with input = \
         \"op.errors\")"
    );
    assert!(read(&text, &["sinks.bad.input=op.errors"]).is_ok());
    for node in ["sources.in", "sinks.out"] {
        let flag = format!("{node}.on_error=dead-letter");
        assert_has(refusal(SMALL, &[&flag]), "nothing reads the dead letters");
    }
}

#[test]
fn bad_wiring_is_named() {
    for (flag, message) in [
        ("sources={}", "the job has no source"),
        ("sinks={}", "the job has no sink"),
        ("sinks.out.input=opp", "there is no node `opp` (did you mean `op`?)"),
        ("sinks.out.input=in", "job:7: nothing reads operator `op`"),
        ("sinks.out.input=[]", "at least one node"),
        ("sinks.out.input=['op', 'op']", "`op` is listed twice"),
        ("sinks.in.input=op", "this name is taken by source `in`"),
        ("sinks.a b.input=op", "a name has"),
        ("operators.op={input='in'}", "`use` is missing"),
        ("operators.op={use='x'}", "`input` is missing"),
        ("operators.op={use='x', inputs={}}", "at least one input"),
        ("operators.op.inputs.a=in", "job:9: with `inputs`, this belongs to each input"),
        ("sinks.out={input='op', key='k', round_robin=true}", "exclude each other"),
    ] {
        assert_has(refusal(SMALL, &[flag]), message);
    }
}

#[test]
fn a_job_has_a_limit_of_nodes() {
    let with_nodes = |count| {
        (3..count).fold(SMALL.to_owned(), |text, n| text + &format!("[sinks.s{n}]\ninput='in'\n"))
    };
    assert_eq!(read(&with_nodes(MAX_NODES), &[]).unwrap().nodes.len(), 256);
    assert_has(refusal(&with_nodes(MAX_NODES + 1), &[]), "at most 256 nodes");
}

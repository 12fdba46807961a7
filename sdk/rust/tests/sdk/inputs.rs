//! Several inputs of different types, one of them broadcast.

use rillgate_sdk::testing::{Harness, Record, Wiring};
use rillgate_sdk::{BroadcastState, Context, Operator, Result, Setup};
use serde::Deserialize;

use crate::texts;

#[derive(Deserialize)]
struct Payment {
    amount: u64,
}

#[derive(Deserialize)]
struct Rule {
    name: String,
    limit: Option<u64>,
}

struct Score {
    limits: BroadcastState<String, u64>,
}

impl Operator for Score {
    type Input = Payment;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        setup.input().named("payments");
        setup.add_input("rules", Self::on_rule);
        Ok(Self { limits: setup.state("limits").broadcast() })
    }

    fn process(&self, cx: &Context, payment: Payment) -> Result<()> {
        let limits = self.limits.all(cx)?;
        let broken = limits.iter().filter(|(_, limit)| payment.amount > *limit).count();
        cx.emit(&(cx.key::<(String, u8)>()?, broken, self.limits.get(cx, "low")?))
    }
}

impl Score {
    fn on_rule(&self, cx: &Context, rule: Rule) -> Result<()> {
        match rule.limit {
            Some(limit) => self.limits.insert(cx, &rule.name, limit)?,
            None if rule.name == "*" => self.limits.clear(cx)?,
            None => self.limits.remove(cx, &rule.name)?,
        }
        cx.emit(&self.limits.all(cx)?.len())
    }
}

fn score(rules: Wiring) -> Harness<Score> {
    let payments = Wiring::new().named("payments").key(["card.id", "bank"]);
    Harness::open("{}", [rules.named("rules"), payments]).unwrap()
}

fn records(json: &[&str]) -> Vec<Record> {
    json.iter().map(|&json| Record::new(0, json)).collect()
}

#[test]
fn rules_reach_every_key() {
    let mut score = score(Wiring::new().broadcast());
    let rules = [
        r#"{"name":"old","limit":1}"#,
        r#"{"name":"*"}"#,
        r#"{"name":"low","limit":10}"#,
        r#"{"name":"mid","limit":50}"#,
        r#"{"name":"high","limit":90}"#,
        r#"{"name":"mid"}"#,
    ];
    score.send_to("rules", &records(&rules)).unwrap();
    assert_eq!(texts(score.take("main")), ["1", "0", "1", "2", "3", "2"]);

    let before = score.usage().host_calls;
    let payments = [
        r#"{"card":{"id":"a"},"bank":1,"amount":60}"#,
        r#"{"card":{"id":"b"},"bank":2,"amount":99}"#,
    ];
    score.send_to("payments", &records(&payments)).unwrap();
    assert_eq!(texts(score.take("main")), [r#"[["a",1],1,10]"#, r#"[["b",2],2,10]"#]);
    // One page, one entry and one emit, for both records.
    assert_eq!(score.usage().host_calls - before, 3);
}

#[test]
fn only_a_broadcast_input_writes_broadcast_state() {
    let error = score(Wiring::new()).send_to("rules", &records(&[r#"{"name":"x"}"#])).unwrap_err();
    assert!(error.to_string().contains("`broadcast = true`"), "{error}");
}

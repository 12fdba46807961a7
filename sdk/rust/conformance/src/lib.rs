//! The conformance operator, as `sdk/conformance/README.md` specifies it.

use std::collections::BTreeMap;
use std::time::Duration;

use rillgate_sdk::{
    BroadcastState, Bytes, Clock, Context, Error, Field, FieldId, Level, ListState, MapState,
    Operator, Output, Result, Setup, Timer, ValueState, export,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Config {
    greeting: Option<String>,
    limit: Option<i64>,
    version: Option<u32>,
}

#[derive(Deserialize)]
struct Command {
    op: String,
    name: Option<String>,
    text: Option<String>,
    n: Option<i64>,
    flag: Option<bool>,
    ratio: Option<f64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Euros {
    euros: i64,
}

#[derive(Default, Serialize, Deserialize)]
struct Cents {
    cents: i64,
}

enum Account {
    Old(ValueState<Euros>),
    New(ValueState<Cents>),
}

struct Conformance {
    config: Config,
    card: FieldId,
    side: Output,
    total: ValueState<i64>,
    account: Account,
    recent: ValueState<i64>,
    items: ListState<String>,
    tags: MapState<String, i64>,
    rules: BroadcastState<String, i64>,
}

impl Operator for Conformance {
    type Input = Command;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let config: Config = setup.config()?;
        if config.limit.is_some_and(|limit| limit < 1) {
            return Err(Error::new("must be positive").at_setting(["limit"]));
        }
        let card = setup.input().named("commands").field("card.id");
        setup.add_input("rules", Self::on_rule);
        setup.add_input("raw", Self::on_raw).any_order().key_optional();
        let account = match config.version {
            Some(0) => Account::Old(setup.state("account").value()),
            _ => {
                let to_cents = |old: Euros| Ok(Cents { cents: old.euros * 100 });
                Account::New(setup.state("account").version(1).migrate_from(0, to_cents).value())
            }
        };
        Ok(Self {
            config,
            card,
            side: setup.output("side"),
            total: setup.state("total").value(),
            account,
            recent: setup.state("recent").time_to_live(Duration::from_secs(3600)).value(),
            items: setup.state("items").list(),
            tags: setup.state("tags").map(),
            rules: setup.state("rules").broadcast(),
        })
    }

    fn process(&self, cx: &Context, command: Command) -> Result<()> {
        let Command { op, name, text, n, flag, .. } = &command;
        let (name, text) = (name.as_deref().unwrap_or_default(), text.clone().unwrap_or_default());
        let n = n.unwrap_or_default();
        let clock = if text == "event" { Clock::Event } else { Clock::Processing };
        let value = match op.as_str() {
            "add" => json!(self.add(cx, n)?),
            "get" => json!(self.total.get(cx)?),
            "unset" => return self.total.clear(cx),
            "deposit" => self.deposit(cx, n)?,
            "remember" => return self.recent.set(cx, n),
            "recall" => json!(self.recent.get(cx)?),
            "push" => return self.items.push(cx, &text),
            "items" => json!(self.items.to_vec(cx)?),
            "clear_items" => return self.items.clear(cx),
            "put" => return self.tags.insert(cx, name, n),
            "entry" => json!(self.tags.get(cx, name)?),
            "remove" => return self.tags.remove(cx, name),
            "entries" => json!(self.tags.iter(cx)?.collect::<Result<BTreeMap<_, _>>>()?),
            "clear_entries" => return self.tags.clear(cx),
            "rule" => json!(self.rules.get(cx, name)?),
            "rules" => json!(BTreeMap::from_iter(self.rules.all(cx)?.iter().cloned())),
            "timer" => return cx.set_timer(clock, n),
            "untimer" => return cx.delete_timer(clock, n),
            "context" => self.context(cx)?,
            "fields" => self.fields(cx, &command)?,
            "at" => return cx.emit_at(n, &reply(cx, op, json!(text))?),
            "side" => return self.side.emit(cx, &reply(cx, op, json!(text))?),
            "forward" if *flag == Some(true) => return self.side.forward(cx),
            "forward" => return cx.forward(),
            "log" => {
                cx.log(Level::Warn, text);
                return Ok(());
            }
            "count" => {
                cx.count(name, n.try_into()?);
                return Ok(());
            }
            "fail" => return self.harm(cx, op).and(Err(Error::new(text))),
            "crash" => return self.harm(cx, op).map(|()| panic!("{text}")),
            _ => return Err(Error::new("unknown op")),
        };
        cx.emit(&reply(cx, op, value)?)
    }

    fn on_timer(&self, cx: &Context, Timer { clock, time, .. }: Timer) -> Result<()> {
        let clock = if clock == Clock::Event { "event" } else { "processing" };
        let total = self.total.get(cx)?;
        cx.emit(&reply(cx, "fired", json!({ "clock": clock, "time": time, "total": total }))?)?;
        if total == Some(13) { Err(Error::new("unlucky")) } else { Ok(()) }
    }
}

impl Conformance {
    fn on_rule(&self, cx: &Context, rule: Value) -> Result<()> {
        match (rule["name"].as_str(), rule["n"].as_i64()) {
            (Some(name), Some(n)) => self.rules.insert(cx, name, n),
            (Some(name), None) => self.rules.remove(cx, name),
            (None, _) => self.rules.clear(cx),
        }
    }

    fn on_raw(&self, cx: &Context, Bytes(mut bytes): Bytes) -> Result<()> {
        self.add(cx, bytes.len() as i64)?;
        bytes.reverse();
        self.side.emit_bytes(cx, &bytes)
    }

    fn add(&self, cx: &Context, n: i64) -> Result<i64> {
        self.total.update(cx, |total| {
            *total += n;
            *total
        })
    }

    fn deposit(&self, cx: &Context, euros: i64) -> Result<Value> {
        match &self.account {
            Account::Old(account) => account.update(cx, |account| {
                account.euros += euros;
                json!(account)
            }),
            Account::New(account) => account.update(cx, |account| {
                account.cents += euros * 100;
                json!(account)
            }),
        }
    }

    fn context(&self, cx: &Context) -> Result<Value> {
        Ok(json!({
            "greeting": self.config.greeting.as_deref().unwrap_or("hello"),
            "limit": self.config.limit.unwrap_or(10),
            "time": cx.time()?,
            "watermark": Some(cx.watermark()).filter(|&watermark| watermark != i64::MIN),
            "now": cx.now(),
        }))
    }

    fn fields(&self, cx: &Context, command: &Command) -> Result<Value> {
        let Command { text, n, flag, ratio, .. } = command;
        let card = match cx.field(self.card)? {
            Field::Int(id) => Some(id),
            _ => None,
        };
        Ok(json!({ "text": text, "n": n, "flag": flag, "ratio": ratio, "card": card }))
    }

    fn harm(&self, cx: &Context, op: &str) -> Result<()> {
        self.add(cx, 100)?;
        self.items.push(cx, &"harm".to_owned())?;
        self.tags.insert(cx, "harm", 1)?;
        cx.set_timer(Clock::Event, 1)?;
        cx.count("harm", 1);
        cx.emit(&reply(cx, op, Value::Null)?)
    }
}

fn reply(cx: &Context, op: &str, value: Value) -> Result<Value> {
    Ok(json!({ "op": op, "key": cx.key::<Value>()?, "value": value }))
}

export!(Conformance);

//! `map`: emits each result of an expression.

use jaq_json::{Rc, Val};
use rillgate_sdk::{Context, Operator, Result, Setup};
use serde::Deserialize;

use crate::expression::Expression;
use crate::json::{self, Strict};

#[derive(Deserialize)]
struct Config {
    to: String,
}

pub(crate) struct Map(Expression);

impl Map {
    pub(crate) fn open<O: Operator>(setup: &mut Setup<O>) -> Result<Self> {
        let config: Config = setup.config()?;
        setup.input().whole_records();
        Expression::compile(&config.to, &["to"]).map(Self)
    }

    pub(crate) fn process(&self, cx: &Context) -> Result<()> {
        let record = json::parse(cx.record()?)?;
        // An object that is changed moves away from its weak references, without being copied.
        let original = match &record {
            Val::Obj(members) => Rc::downgrade(members),
            _ => Default::default(),
        };
        let mut results = self.0.run(cx, record).peekable();
        if results.peek().is_none() {
            cx.count("no_result", 1);
        }
        results.try_for_each(|result| match result? {
            Val::Obj(members) if Rc::as_ptr(&members) == original.as_ptr() => cx.forward(),
            changed => cx.emit(&Strict(&changed)),
        })
    }
}

//! The stock `filter`, `map` and `route` operators, which run jq expressions.
//!
//! They are one component, so that jq is compiled and embedded once. Each has a setting that
//! the others lack, which the host demands, and which tells them apart.

mod conversions;
mod expression;
mod fields;
mod filter;
mod json;
mod map;
mod mistake;
mod patterns;
mod route;

use rillgate_sdk::{Context, Operator, Result, Setup, Unread, export};

use crate::filter::Filter;
use crate::map::Map;
use crate::route::Route;

/// The operator that a job names with `use = "filter"`, `"map"` or `"route"`.
pub struct JqOperator(Role);

enum Role {
    Filter(Filter),
    Map(Map),
    Route(Route),
}

impl Operator for JqOperator {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let settings: serde_json::Map<_, _> = setup.config()?;
        Ok(Self(if settings.contains_key("to") {
            Role::Map(Map::open(setup)?)
        } else if settings.contains_key("routes") {
            Role::Route(Route::open(setup)?)
        } else {
            Role::Filter(Filter::open(setup)?)
        }))
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        match &self.0 {
            Role::Filter(filter) => filter.process(cx),
            Role::Map(map) => map.process(cx),
            Role::Route(route) => route.process(cx),
        }
    }
}

export!(JqOperator);

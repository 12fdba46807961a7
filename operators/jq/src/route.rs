//! `route`: passes each record to the side output whose condition it meets.

use rillgate_sdk::{Context, Error, Operator, Output, Result, Setup};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::expression::Expression;
use crate::fields::View;

#[derive(Deserialize)]
struct Config {
    routes: Map<String, Value>,
    #[serde(default)]
    r#match: Match,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Match {
    #[default]
    First,
    All,
}

pub(crate) struct Route {
    routes: Vec<(Expression, Output)>,
    matching: Match,
    view: View,
}

impl Route {
    pub(crate) fn open<O: Operator>(setup: &mut Setup<O>) -> Result<Self> {
        let config: Config = setup.config()?;
        if config.routes.is_empty() {
            let message = "`routes` needs an output and its condition, such as big = \".n > 9\"";
            return Err(Error::new(message).at_setting(["routes"]));
        }
        let mut routes = Vec::new();
        for (name, condition) in &config.routes {
            let setting = ["routes", name];
            let code = code_of(name, condition).map_err(|error| error.at_setting(setting))?;
            routes.push((Expression::compile(code, &setting)?, setup.output(name)));
        }
        let codes = config.routes.values().filter_map(Value::as_str);
        let view = View::declare(codes, &mut setup.input());
        Ok(Self { routes, matching: config.r#match, view })
    }

    pub(crate) fn process(&self, cx: &Context) -> Result<()> {
        let record = self.view.read(cx)?;
        let mut routed = false;
        for (condition, output) in &self.routes {
            if condition.holds(cx, record.clone())? {
                output.forward(cx)?;
                routed = true;
                if self.matching == Match::First {
                    break;
                }
            }
        }
        if routed { Ok(()) } else { cx.forward() }
    }
}

fn code_of<'a>(name: &str, condition: &'a Value) -> Result<&'a str> {
    if ["main", "errors", "late"].contains(&name) {
        return Err(Error::new(format!("the output `{name}` is reserved; choose another name")));
    }
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        let message = format!("`{name}` cannot name an output; use letters, digits, `_` and `-`");
        return Err(Error::new(message));
    }
    condition.as_str().ok_or_else(|| {
        Error::new(format!("a condition is jq in quotes, such as \".n > 9\", not {condition}"))
    })
}

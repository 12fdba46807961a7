//! `filter`: passes on the records that meet a condition.

use rillgate_sdk::{Context, Operator, Result, Setup};
use serde::Deserialize;

use crate::expression::Expression;
use crate::fields::View;

#[derive(Deserialize)]
struct Config {
    r#where: String,
}

pub(crate) struct Filter {
    condition: Expression,
    view: View,
}

impl Filter {
    pub(crate) fn open<O: Operator>(setup: &mut Setup<O>) -> Result<Self> {
        let code = setup.config::<Config>()?.r#where;
        let condition = Expression::compile(&code, &["where"])?;
        Ok(Self { condition, view: View::declare([code.as_str()], &mut setup.input()) })
    }

    pub(crate) fn process(&self, cx: &Context) -> Result<()> {
        if self.condition.holds(cx, self.view.read(cx)?)? {
            return cx.forward();
        }
        cx.count("filtered_out", 1);
        Ok(())
    }
}

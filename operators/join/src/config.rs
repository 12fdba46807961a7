//! The node's `config` table. Every error names the setting that is to blame.

use rillgate_sdk::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::reach::Reach;
use crate::side::{Side, Sides};
use rillgate_operator_common::windowing::BoundsFormat;
use rillgate_operator_common::{field_name, positive_duration, signed_millis};

/// A record is stored once for each of its windows.
const MAX_OVERLAP: i64 = 1000;

#[derive(Deserialize)]
pub(crate) struct Config {
    #[serde(default, rename = "type")]
    pub(crate) join_type: JoinType,
    between: Option<Value>,
    size: Option<Value>,
    slide: Option<Value>,
    pub(crate) bounds: Option<BoundsFormat>,
    table: Option<Table>,
    left_key: Option<Value>,
    right_key: Option<Value>,
    #[serde(default)]
    pub(crate) names: Names,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum JoinType {
    #[default]
    Inner,
    Left,
    Right,
    Full,
}

impl JoinType {
    /// Whether a record of this side that matches nothing is still a result.
    pub(crate) fn keeps(self, side: Side) -> bool {
        matches!(
            (self, side),
            (Self::Full, _) | (Self::Left, Side::Left) | (Self::Right, Side::Right)
        )
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Table {
    Latest,
    AsOf,
}

/// The members of a result that hold the two records.
#[derive(Default, Deserialize)]
pub(crate) struct Names {
    pub(crate) left: Option<String>,
    pub(crate) right: Option<String>,
}

pub(crate) enum Kind {
    Streams(Reach),
    Latest,
    /// With the fields of each side's key, since the job gives a broadcast input none.
    LatestBroadcast(Sides<Vec<String>>),
    AsOf,
}

impl Kind {
    /// The setting that chose it.
    pub(crate) fn setting(&self) -> &'static str {
        match self {
            Self::Streams(Reach::Interval { .. }) => "between",
            Self::Streams(Reach::Windows { .. }) => "size",
            Self::Latest | Self::LatestBroadcast(_) | Self::AsOf => "table",
        }
    }
}

impl Config {
    pub(crate) fn kind(&self) -> Result<Kind> {
        self.refuse_strays()?;
        match (&self.between, &self.size, self.table) {
            (Some(between), None, None) => interval(between).map(Kind::Streams),
            (None, Some(size), None) => windows(size, self.slide.as_ref()).map(Kind::Streams),
            (None, None, Some(table)) => self.table_kind(table),
            (None, None, None) => Err(Error::new(
                "`config` needs one of between = [\"-5m\", \"1h\"] for an interval join, \
                 size = \"1h\" for a window join, or table = \"latest\"",
            )),
            (_, _, table) => Err(Error::new(
                "`between`, `size` and `table` each choose a kind of join; keep one of them",
            )
            .at_setting([if table.is_some() { "table" } else { "size" }])),
        }
    }

    pub(crate) fn has_windows(&self) -> bool {
        self.size.is_some()
    }

    /// Refuses a setting that belongs to another kind of join.
    fn refuse_strays(&self) -> Result<()> {
        let windows = (self.has_windows(), "a window join, which needs a `size`");
        let broadcast = (
            matches!(self.table, Some(Table::Latest)),
            "a broadcast table, with table = \"latest\"; otherwise give each input a `key`",
        );
        let settings = [
            ("slide", self.slide.is_some(), windows),
            ("bounds", self.bounds.is_some(), windows),
            ("left_key", self.left_key.is_some(), broadcast),
            ("right_key", self.right_key.is_some(), broadcast),
        ];
        match settings.into_iter().find(|&(_, is_given, (fits, _))| is_given && !fits) {
            Some((setting, _, (_, purpose))) => {
                Err(Error::new(format!("`{setting}` is only for {purpose}")).at_setting([setting]))
            }
            None => Ok(()),
        }
    }

    fn table_kind(&self, table: Table) -> Result<Kind> {
        if self.join_type.keeps(Side::Right) {
            let message = "a join with a table is \"inner\" or \"left\", as a row may always be \
                           matched later; the table is the input `right`";
            return Err(Error::new(message).at_setting(["type"]));
        }
        let lacks = |given: &str, missing: &str| {
            Err(Error::new(format!("`{given}` needs a `{missing}` too")).at_setting([given]))
        };
        match (table, &self.left_key, &self.right_key) {
            (Table::AsOf, ..) => Ok(Kind::AsOf),
            (Table::Latest, None, None) => Ok(Kind::Latest),
            (Table::Latest, Some(left), Some(right)) => Ok(Kind::LatestBroadcast(Sides {
                left: fields("left_key", left)?,
                right: fields("right_key", right)?,
            })),
            (Table::Latest, Some(_), None) => lacks("left_key", "right_key"),
            (Table::Latest, None, Some(_)) => lacks("right_key", "left_key"),
        }
    }
}

fn interval(between: &Value) -> Result<Reach> {
    let refuse = |message: String| Err(Error::new(message).at_setting(["between"]));
    let Some([first, second]) = between.as_array().map(Vec::as_slice) else {
        return refuse(format!(
            "`between` is {between}, but it takes two durations, such as [\"-5m\", \"1h\"]: the \
             least and the most that `right` may be later than `left`"
        ));
    };
    let offset = |index: &str, value: &Value| {
        signed_millis(&format!("between[{index}]"), value)
            .map_err(|error| error.at_setting(["between", index]))
    };
    let (least, most) = (offset("0", first)?, offset("1", second)?);
    if least > most {
        return refuse(format!("nothing lies between {first} and {second}; put the lesser first"));
    }
    Ok(Reach::Interval { least, most })
}

fn windows(size: &Value, slide: Option<&Value>) -> Result<Reach> {
    let length = |setting: &str, value: &Value| {
        positive_duration(setting, value).map(|length| length.as_millis() as i64)
    };
    let size = length("size", size)?;
    let slide = slide.map_or(Ok(size), |slide| length("slide", slide))?;
    let overlap = (size + slide - 1) / slide;
    if overlap > MAX_OVERLAP {
        return Err(Error::new(format!(
            "each record would be in {overlap} windows, and the limit is {MAX_OVERLAP}; use a \
             longer slide, or an interval join with `between`"
        ))
        .at_setting(["slide"]));
    }
    Ok(Reach::Windows { size, slide })
}

fn fields(setting: &str, value: &Value) -> Result<Vec<String>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let field = |item: &Value| match item.as_str() {
        Some(text) => field_name(text).map(str::to_owned),
        None => Err(Error::new(format!(
            "`{setting}` is {value}, but it takes a field's name or a list of them"
        ))),
    };
    items.iter().map(field).collect::<Result<_>>().map_err(|error| error.at_setting([setting]))
}

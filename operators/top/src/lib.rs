//! The stock `top` operator: the best few records of each key and window.

mod ranking;

use rillgate_operator_common::aggregates::Score;
use rillgate_operator_common::field_name;
use rillgate_operator_common::layout::{Layout, Member};
use rillgate_operator_common::windowing::{Bounds, BoundsFormat, Windowing};
use rillgate_sdk::window::{Window, Windows};
use rillgate_sdk::{Context, Error, FieldId, Operator, Result, Setup, Timer, Unread, export};
use serde::Deserialize;
use serde_json::Value;

use crate::ranking::{Entry, Order, Ranking};

/// A window's best records are kept in one state value.
const MAX_N: usize = 10_000;

#[derive(Deserialize)]
struct Config {
    n: i64,
    by: String,
    #[serde(default)]
    order: Order,
    size: Option<Value>,
    slide: Option<Value>,
    gap: Option<Value>,
    allowed_lateness: Option<Value>,
    zone: Option<String>,
    bounds: Option<BoundsFormat>,
}

/// The operator that a job names with `use = "top"`.
pub struct Top {
    windows: Windows<Ranking>,
    by: String,
    field: FieldId,
    layout: Layout,
    bounds: Bounds,
    rank: Member,
    record: Member,
}

impl Operator for Top {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let Config { n, by, order, size, slide, gap, allowed_lateness, zone, bounds } =
            setup.config()?;
        let Ok(n @ 1..=MAX_N) = usize::try_from(n) else {
            return Err(Error::new(format!("`n` must be from 1 to {MAX_N}")).at_setting(["n"]));
        };
        let by = field_name(&by).map_err(|error| error.at_setting(["by"]))?.to_owned();
        let mut input = setup.input();
        let field = input.whole_records().key_optional().any_order().field(&by);
        let mut layout = Layout::new(input.key_fields().unwrap_or_default())?;
        let windowing = Windowing { size, slide, gap, allowed_lateness, zone, bounds };
        let (shape, bounds) = windowing.declare(&mut layout)?;
        let (rank, record) = (layout.add("rank")?, layout.add("record")?);
        let ranking = Ranking { n, by: by.clone(), order };
        let windows = Windows::with_codec(setup, "windows", shape, ranking.clone(), ranking)?;
        Ok(Self { windows, by, field, layout, bounds, rank, record })
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        self.bounds.check(cx.time()?)?;
        let Some(score) = Score::of(cx, &self.by, cx.field(self.field)?)? else {
            cx.count("unranked", 1);
            return Ok(());
        };
        self.windows.add_with(cx, score, |window, best| {
            cx.count("late_updates", 1);
            self.emit(cx, window, &best)
        })
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        self.windows.fire_with(cx, timer, |window, best| self.emit(cx, window, &best))
    }
}

impl Top {
    fn emit(&self, cx: &Context, window: Window, best: &[Entry]) -> Result<()> {
        let time = self.windows.shape().time_of(window);
        best.iter().zip(1_u32..).try_for_each(|(entry, rank)| {
            self.layout.emit(cx, time, |out| {
                self.bounds.write(window, out)?;
                self.rank.write(out);
                serde_json::to_writer(&mut *out, &rank)?;
                self.record.write(out);
                out.extend_from_slice(entry.record.trim_ascii());
                Ok(())
            })
        })
    }
}

export!(Top);

//! The stock `window` operator: SQL-like aggregates over tumbling, sliding or session windows.
//!
//! The SDK's `window` module keeps the windows, and `operators/common` has the aggregates.

use rillgate_operator_common::aggregates::{Accumulator, Aggregates, Columns};
use rillgate_operator_common::layout::Layout;
use rillgate_operator_common::windowing::{Bounds, BoundsFormat, Windowing};
use rillgate_sdk::window::{Window, Windows};
use rillgate_sdk::{Context, Operator, Result, Setup, Timer, Unread, export};
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
struct Config {
    size: Option<Value>,
    slide: Option<Value>,
    gap: Option<Value>,
    allowed_lateness: Option<Value>,
    zone: Option<String>,
    bounds: Option<BoundsFormat>,
    #[serde(default)]
    aggregates: Map<String, Value>,
}

/// The operator that a job names with `use = "window"`.
pub struct WindowOperator {
    windows: Windows<Aggregates>,
    layout: Layout,
    bounds: Bounds,
    columns: Columns,
}

impl Operator for WindowOperator {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let Config { size, slide, gap, allowed_lateness, zone, bounds, aggregates } =
            setup.config()?;
        let windowing = Windowing { size, slide, gap, allowed_lateness, zone, bounds };
        let mut input = setup.input();
        let mut layout = Layout::new(input.key_optional().key_fields().unwrap_or_default())?;
        let (shape, bounds) = windowing.declare(&mut layout)?;
        let (columns, aggregates) = Columns::declare(&aggregates, &mut input, &mut layout)?;
        if !aggregates.depend_on_order() {
            input.any_order();
        }
        let windows = Windows::with_codec(setup, "windows", shape, aggregates.clone(), aggregates)?;
        Ok(Self { windows, layout, bounds, columns })
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        self.bounds.check(cx.time()?)?;
        self.windows.add_with(cx, (), |window, result| {
            cx.count("late_updates", 1);
            self.emit(cx, window, result)
        })
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        self.windows.fire_with(cx, timer, |window, result| self.emit(cx, window, result))
    }
}

impl WindowOperator {
    fn emit(&self, cx: &Context, window: Window, mut result: Vec<Accumulator>) -> Result<()> {
        self.layout.emit(cx, self.windows.shape().time_of(window), |out| {
            self.bounds.write(window, out)?;
            self.columns.write(&mut result, out)
        })
    }
}

export!(WindowOperator);

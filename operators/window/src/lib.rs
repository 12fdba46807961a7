//! The stock `window` operator: SQL-like aggregates over tumbling, sliding or session windows.
//!
//! The SDK's `window` module keeps the windows. This crate reads the configuration, supplies the
//! aggregates and writes the results.

mod aggregates;
mod bounds;
mod config;
mod layout;

use rillgate_sdk::window::Windows;
use rillgate_sdk::{Context, Operator, Result, Setup, Timer, Unread, export};

use crate::aggregates::Aggregates;
use crate::bounds::Bounds;
use crate::config::Config;
use crate::layout::Layout;

/// The operator that a job names with `use = "window"`.
pub struct WindowOperator {
    windows: Windows<Aggregates>,
    bounds: Bounds,
    /// How far from a record's time the bounds of its windows may be.
    reach: i64,
    layout: Layout,
}

impl Operator for WindowOperator {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let config: Config = setup.config()?;
        let (shape, columns) = (config.shape()?, config.columns()?);
        let mut input = setup.input();
        let aggregates = Aggregates::new(columns.iter().map(|column| &column.call), &mut input);
        input.key_optional();
        if !aggregates.depend_on_order() {
            input.any_order();
        }
        let key_fields = input.key_fields().unwrap_or_default();
        let layout = Layout::new(key_fields, config.bounds, &columns, &aggregates)?;
        let windows = Windows::with_codec(setup, "windows", shape, aggregates.clone(), aggregates)?;
        Ok(Self { windows, bounds: config.bounds, reach: shape.reach(), layout })
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        self.bounds.check(cx.time()?, self.reach)?;
        self.windows.add(cx, ())
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        match self.windows.fire(cx, timer)? {
            Some((window, mut accumulators)) => self.layout.emit(cx, window, &mut accumulators),
            None => Ok(()),
        }
    }
}

export!(WindowOperator);

//! What leaves the operator: results as JSON, late records, and the counts of both.

use std::cell::RefCell;
use std::io::Write;

use rillgate_operator_common::windowing::BoundsFormat;
use rillgate_sdk::window::Window;
use rillgate_sdk::{Context, Error, Output, Result, Setup};

use crate::JoinOperator;
use crate::config::{Config, JoinType};
use crate::side::{Side, Sides};

const START: &str = "window_start";
const END: &str = "window_end";
const LATE: Sides<&str> = Sides { left: "late_left", right: "late_right" };
const UNMATCHED: Sides<&str> = Sides { left: "unmatched_left", right: "unmatched_right" };

/// Where a result lies in time.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    /// None if the record at hand has no event time.
    pub(crate) time: Option<i64>,
    pub(crate) window: Option<Window>,
}

pub(crate) struct Results {
    join_type: JoinType,
    /// The names of the members that hold the records, as JSON.
    names: Sides<String>,
    bounds: BoundsFormat,
    late: Output,
    buffer: RefCell<Vec<u8>>,
}

impl Results {
    pub(crate) fn new(setup: &mut Setup<JoinOperator>, config: &Config) -> Result<Self> {
        let given = Sides { left: &config.names.left, right: &config.names.right };
        let names = Sides::from_fn(|side| given[side].as_deref().unwrap_or(side.name()));
        for side in Side::BOTH.into_iter().filter(|&side| given[side].is_some()) {
            let name = names[side];
            if name == names[side.other()] || (config.has_windows() && [START, END].contains(&name))
            {
                let message = format!("each result would have `{name}` twice; choose another name");
                return Err(Error::new(message).at_setting(["names", side.name()]));
            }
        }
        Ok(Self {
            join_type: config.join_type,
            names: Sides::from_fn(|side| serde_json::Value::from(names[side]).to_string()),
            bounds: config.bounds.unwrap_or_default(),
            late: setup.output("late"),
            buffer: RefCell::default(),
        })
    }

    /// Writes a `record` of one side with its `partner` of the other.
    pub(crate) fn pair(
        &self,
        cx: &Context,
        stamp: Stamp,
        side: Side,
        record: &[u8],
        partner: &[u8],
    ) -> Result<()> {
        let records = Sides::from_fn(|each| if each == side { record } else { partner });
        let out = &mut *self.buffer.borrow_mut();
        out.clear();
        out.push(b'{');
        if let Some(Window { start, end }) = stamp.window {
            self.write_bound(START, start, out)?;
            self.write_bound(END, end, out)?;
        }
        for (side, closing) in [(Side::Left, b','), (Side::Right, b'}')] {
            out.extend_from_slice(self.names[side].as_bytes());
            out.push(b':');
            out.extend_from_slice(records[side].trim_ascii());
            out.push(closing);
        }
        match stamp.time {
            Some(time) => Output::MAIN.emit_bytes_at(cx, time, out),
            None => cx.emit_bytes(out),
        }
    }

    /// Counts a record that has no partner, and writes it if the join's type keeps it.
    pub(crate) fn unmatched(
        &self,
        cx: &Context,
        stamp: Stamp,
        side: Side,
        record: &[u8],
    ) -> Result<()> {
        cx.count(UNMATCHED[side], 1);
        if self.join_type.keeps(side) {
            self.pair(cx, stamp, side, record, b"null")
        } else {
            Ok(())
        }
    }

    /// Deals with a left record and the table's row for it, if there is one.
    pub(crate) fn looked_up(
        &self,
        cx: &Context,
        stamp: Stamp,
        record: &[u8],
        row: Option<&[u8]>,
    ) -> Result<()> {
        match row {
            Some(row) => self.pair(cx, stamp, Side::Left, record, row),
            None => self.unmatched(cx, stamp, Side::Left, record),
        }
    }

    /// Passes the record at hand on as late.
    pub(crate) fn late(&self, cx: &Context, side: Side) -> Result<()> {
        cx.count(LATE[side], 1);
        self.late.forward(cx)
    }

    /// Refuses a record whose window could not be written, while it can still be named.
    pub(crate) fn check_bounds(&self, window: Option<Window>) -> Result<()> {
        let fits = |window: Window| self.bounds.check(window.start, window.start..window.end);
        window.map_or(Ok(()), fits)
    }

    fn write_bound(&self, name: &str, time: i64, out: &mut Vec<u8>) -> Result<()> {
        write!(out, "\"{name}\":")?;
        self.bounds.write(time, None, out).map(|()| out.push(b','))
    }
}

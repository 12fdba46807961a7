//! The stock `dedupe` operator: passes a key's first record, and no other for a time.

use rillgate_operator_common::{key_has_null, positive_duration};
use rillgate_sdk::{
    Clock, Context, Error, Operator, Output, Result, Setup, Timer, Unread, ValueState, export,
};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Config {
    ttl: Value,
    clock: Option<ClockSetting>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ClockSetting {
    Event,
    Processing,
}

/// The operator that a job names with `use = "dedupe"`.
pub struct Dedupe {
    /// The time of the key's latest record that passed.
    passed: ValueState<i64>,
    key_field_count: usize,
    ttl: i64,
    clock: Clock,
    duplicates: Output,
    late: Output,
}

impl Operator for Dedupe {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let config: Config = setup.config()?;
        let ttl = positive_duration("ttl", &config.ttl)?;
        let clock = match (config.clock, setup.input().is_timed()) {
            (None | Some(ClockSetting::Event), true) => Clock::Event,
            (None, false) | (Some(ClockSetting::Processing), _) => Clock::Processing,
            (Some(ClockSetting::Event), false) => {
                let message = "the input has no event time; give each source that feeds it a \
                               `time`, or set clock = \"processing\"";
                return Err(Error::new(message).at_setting(["clock"]));
            }
        };
        // Two names, so that stored state is refused after a change of clock.
        let passed = match clock {
            Clock::Event => setup.state("passed").value(),
            Clock::Processing => setup.state("passed-by-wall-clock").time_to_live(ttl).value(),
        };
        let (duplicates, late) = (setup.output("duplicates"), setup.output("late"));
        let key_field_count = setup.input().key_fields().map_or(0, <[_]>::len);
        Ok(Self { passed, key_field_count, ttl: ttl.as_millis() as i64, clock, duplicates, late })
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        // As in a join, such a key equals no other.
        if key_has_null(cx.key_json()?, self.key_field_count)? {
            cx.count("null_keys", 1);
            return cx.forward();
        }
        let time = if self.clock == Clock::Event { cx.time()? } else { cx.now() };
        if self.passed.get(cx)?.is_some_and(|passed| time <= self.last_covered(passed)) {
            cx.count("duplicates", 1);
            return self.duplicates.forward(cx);
        }
        if self.clock == Clock::Event {
            // An identical record would be forgotten by now, so this one cannot be judged.
            if self.last_covered(time) <= cx.watermark() {
                return self.late.forward(cx);
            }
            cx.set_timer(Clock::Event, self.last_covered(time))?;
        }
        self.passed.set(cx, time)?;
        cx.forward()
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        match self.passed.get(cx)?.map(|passed| self.last_covered(passed)) {
            // Another record has passed, or the `ttl` has grown, since the timer was set.
            Some(until) if until > timer.time => cx.set_timer(Clock::Event, until),
            _ => self.passed.clear(cx),
        }
    }
}

impl Dedupe {
    /// The last millisecond in which a record is a duplicate of one that passed at `time`.
    fn last_covered(&self, time: i64) -> i64 {
        time.saturating_add(self.ttl - 1)
    }
}

export!(Dedupe);

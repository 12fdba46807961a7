//! Finds each airport's spells of cancelled and delayed departures.
//!
//! Flights arrive in any order, so `process` only adds each troubled one to the tally of its hour.
//! Timers then walk through the hours in order. An hour with enough trouble starts or extends the
//! airport's spell, and the spell is reported once the airport has been calm for long enough.

use rillgate_sdk::{
    Clock, Context, Error, MapState, Operator, Output, Result, Setup, Timer, ValueState, export,
};
use serde::{Deserialize, Serialize};

const HOUR: i64 = 3_600_000;
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

#[derive(Deserialize)]
struct Config {
    /// A flight that leaves at least this late is delayed.
    delay_minutes: i64,
    /// An hour with at least this many cancelled or delayed flights is disrupted.
    troubled_flights: u32,
    /// A spell is over after this many hours in a row that are not disrupted.
    calm_hours: u16,
}

/// A scheduled departure. The date and the hour are the airport's own.
#[derive(Deserialize)]
struct Flight {
    month: usize,
    day: u8,
    hour: u8,
    /// In minutes. A cancelled flight has none.
    dep_delay: Option<i64>,
}

impl Flight {
    /// Such as `Feb 08 17`.
    fn local_hour(&self) -> Result<String> {
        let month = self.month.checked_sub(1).and_then(|index| MONTHS.get(index));
        let month = month.ok_or_else(|| Error::new(format!("there is no month {}", self.month)))?;
        Ok(format!("{month} {:02} {:02}", self.day, self.hour))
    }
}

/// The troubled flights of one hour.
#[derive(Clone, Default, Deserialize, Serialize)]
struct Tally {
    local_hour: String,
    cancelled: u32,
    delayed: u32,
}

/// Disrupted hours with no long calm between them.
#[derive(Clone, Deserialize, Serialize)]
struct Spell {
    first_hour: String,
    last_hour: String,
    cancelled: u32,
    delayed: u32,
    /// When it is over, unless another disrupted hour comes first.
    over_at: i64,
}

struct Disruptions {
    config: Config,
    /// The hours that are still open, each by its last millisecond.
    hours: MapState<i64, Tally>,
    spell: ValueState<Spell>,
    late: Output,
}

impl Operator for Disruptions {
    type Input = Flight;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        setup.input().any_order();
        Ok(Self {
            config: setup.config()?,
            hours: setup.state("hours").map(),
            spell: setup.state("spell").value(),
            late: setup.output("late"),
        })
    }

    fn process(&self, cx: &Context, flight: Flight) -> Result<()> {
        if flight.dep_delay.is_some_and(|delay| delay < self.config.delay_minutes) {
            return Ok(());
        }
        let hour_end = cx.time()?.div_euclid(HOUR) * HOUR + HOUR - 1;
        if hour_end <= cx.watermark() {
            return self.late.forward(cx);
        }
        let local_hour = flight.local_hour()?;
        self.hours.update(cx, &hour_end, |tally| {
            tally.local_hour = local_hour;
            match flight.dep_delay {
                None => tally.cancelled += 1,
                Some(_) => tally.delayed += 1,
            }
        })?;
        cx.set_timer(Clock::Event, hour_end)
    }

    /// A timer marks the end of an hour with troubled flights, the end of a calm, or both.
    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        if let Some(tally) = self.hours.get(cx, &timer.time)? {
            self.hours.remove(cx, &timer.time)?;
            if tally.cancelled + tally.delayed >= self.config.troubled_flights {
                return self.extend_spell(cx, timer.time, tally);
            }
        }
        match self.spell.get(cx)? {
            Some(spell) if spell.over_at == timer.time => self.end_spell(cx, spell),
            _ => Ok(()),
        }
    }
}

impl Disruptions {
    fn extend_spell(&self, cx: &Context, hour_end: i64, tally: Tally) -> Result<()> {
        let over_at = hour_end + i64::from(self.config.calm_hours) * HOUR;
        let Tally { local_hour, cancelled, delayed } = tally;
        let first_hour = local_hour.clone();
        let mut spell = Spell { first_hour, last_hour: local_hour, cancelled, delayed, over_at };
        if let Some(so_far) = self.spell.take(cx)? {
            spell.first_hour = so_far.first_hour;
            spell.cancelled += so_far.cancelled;
            spell.delayed += so_far.delayed;
        }
        self.spell.set(cx, spell)?;
        cx.set_timer(Clock::Event, over_at)
    }

    fn end_spell(&self, cx: &Context, spell: Spell) -> Result<()> {
        self.spell.clear(cx)?;
        let airport: String = cx.key()?;
        let Spell { first_hour, last_hour, cancelled, delayed, .. } = spell;
        let line = format!(
            "{airport} disrupted from {first_hour}:00 to {last_hour}:59 local time: \
             {cancelled:3} flights cancelled, {delayed:3} delayed"
        );
        cx.emit_bytes(line.as_bytes())
    }
}

export!(Disruptions);

#[cfg(test)]
mod tests;

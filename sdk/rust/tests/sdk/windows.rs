//! The `window` module over an aggregate of a user's own. The stock operator's tests hold it against
//! a model.

use std::cell::Cell;
use std::fmt;
use std::time::Duration;

use rillgate_sdk::testing::Record;
use rillgate_sdk::window::{Aggregate, Calendar, Shape, Windows};
use rillgate_sdk::{Context, Error, Operator, Result, Setup, Timer, Unread};
use serde::Deserialize;
use serde_json::json;

use crate::{keyed, texts};

thread_local! {
    static MERGES: Cell<u64> = const { Cell::new(0) };
}

struct Count;

impl Aggregate for Count {
    type Input = ();
    type Accumulator = u64;
    type Output = u64;

    fn create(&self) -> u64 {
        0
    }

    fn add(&self, _: &Context, count: &mut u64, (): ()) -> Result<()> {
        *count += 1;
        Ok(())
    }

    fn merge(&self, count: &mut u64, other: u64) {
        MERGES.set(MERGES.get() + 1);
        *count += other;
    }

    fn result(&self, count: u64) -> u64 {
        count
    }
}

#[derive(Deserialize)]
struct Config {
    size: u64,
    /// Sessions, with `size` for their gap, if there is none.
    slide: Option<u64>,
    #[serde(default)]
    lateness: u64,
    calendar: Option<Shifted>,
    fail_at: Option<i64>,
}

const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;

/// From day 2 on, its days begin this many milliseconds after midnight.
#[derive(Clone, Copy, Debug, Deserialize)]
struct Shifted(i64);

impl Calendar for Shifted {
    fn start_of(&self, day: i64) -> i64 {
        day * DAY + if day >= 2 { self.0 } else { 0 }
    }
}

impl fmt::Display for Shifted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("shifted")
    }
}

struct Counts(Windows<Count>, Config);

impl Operator for Counts {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let config: Config = setup.config()?;
        let size = Duration::from_millis(config.size);
        let mut shape = match config.slide {
            Some(slide) => Shape::sliding(size, Duration::from_millis(slide))?,
            None => Shape::sessions(size)?,
        };
        shape = shape.allow_lateness(Duration::from_millis(config.lateness))?;
        if let Some(calendar) = config.calendar {
            shape = shape.in_days_of(calendar)?;
        }
        Ok(Self(Windows::new(setup, "counts", shape, Count)?, config))
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        self.0.add(cx, ())
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        match self.0.fire(cx, timer)? {
            _ if self.1.fail_at == Some(timer.time) => Err(Error::new("as asked")),
            Some((window, count)) => cx.emit(&(window.start, window.end, count)),
            None => Ok(()),
        }
    }
}

fn at(times: impl IntoIterator<Item = i64>) -> Vec<Record> {
    times.into_iter().map(|time| Record::new(time, "{}")).collect()
}

#[test]
fn a_window_merges_few_accumulators_however_great_the_overlap() {
    let mut counts = keyed::<Counts>(r#"{"size":2000,"slide":1}"#);
    counts.send(&at(0..3000)).unwrap();
    counts.finish().unwrap();
    let results = counts.take("main");
    assert_eq!(results.len(), 4999);
    for result in &results {
        let (start, end, count): (i64, i64, i64) = result.parse().unwrap();
        assert_eq!(count, end.min(3000) - start.max(0));
    }
    assert!(MERGES.get() / 4999 < 60, "{} merges", MERGES.get());
}

#[test]
fn a_skipped_timer_spares_the_windows_of_later_records() {
    let cases = [
        (r#"{"size":10,"slide":10,"fail_at":9}"#, "[20,30,1]"),
        (r#"{"size":10,"fail_at":11}"#, "[25,35,1]"),
    ];
    for (config, expected) in cases {
        let mut counts = keyed::<Counts>(config);
        counts.send(&at([1, 25])).unwrap();
        counts.finish().unwrap_err();
        counts.finish().unwrap();
        assert_eq!(texts(counts.take("main")), [expected]);
        assert_eq!(counts.usage().entries, 0);
    }
}

#[test]
fn a_record_that_follows_a_skipped_timer_reaches_its_open_windows() {
    let mut counts = keyed::<Counts>(r#"{"size":30,"slide":10,"fail_at":9}"#);
    counts.send(&at([1])).unwrap();
    counts.advance_watermark(9).unwrap_err();
    counts.send(&at([2])).unwrap();
    counts.finish().unwrap();
    assert_eq!(texts(counts.take("main")), ["[-10,20,2]", "[0,30,2]"]);
    assert_eq!(counts.usage().entries, 0);
}

#[test]
fn each_open_window_fires_once_when_the_rules_of_its_calendar_change() {
    let (before, after) = ([0, 1, 1, 5], [1, 2, 3, 8]);
    let noon = |day: i64| day * DAY + 12 * HOUR;
    for (size, slide) in [(1, 1), (2, 2), (3, 1), (3, 2)] {
        for (shift, lateness) in [-HOUR, -HOUR / 2, HOUR]
            .into_iter()
            .flat_map(|shift| [0, HOUR, 23 * HOUR, DAY].map(|lateness| (shift, lateness)))
        {
            let config = |shift: i64| {
                let (size, slide) = (size * DAY, slide * DAY);
                json!({ "size": size, "slide": slide, "lateness": lateness, "calendar": shift })
                    .to_string()
            };
            let mut old = keyed::<Counts>(&config(0));
            old.send(&at(before.map(noon))).unwrap();
            old.advance_watermark(noon(1) - 1).unwrap();
            let mut results = old.take("main");
            let mut new = old.upgrade::<Counts>(&config(shift)).unwrap();
            new.send(&at(after.map(noon))).unwrap();
            new.finish().unwrap();
            results.extend(new.take("main"));

            let start_of = |day| Shifted(shift).start_of(day);
            let window = |first: i64| {
                let days = before.iter().chain(&after);
                let count = days.filter(|day| (first..first + size).contains(day)).count();
                (count > 0).then(|| (start_of(first), start_of(first + size), count))
            };
            let expected = (-4..9).filter(|first| first % slide == 0).filter_map(window);
            let found = results.iter().map(|result| result.parse::<(i64, i64, usize)>().unwrap());
            assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{}", config(shift));
            assert_eq!(new.usage().entries, 0, "{}", config(shift));
        }
    }
}

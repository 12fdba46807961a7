//! Dates as people write them.

use super::{committed_windows, windows};
use crate::recovery::rig::Rig;

/// 2024-02-01 09:30:00 UTC, as `date +%s` gives it, in milliseconds.
const INSTANT: u64 = 1_706_779_800_000;

fn with_dates(dates: &[&str]) -> Rig {
    let rig = Rig::new(&windows("path = 'in.csv'\ntime.field = 'at'"));
    let rows = String::from_iter(dates.iter().map(|date| format!("1;{date}\r\n")));
    rig.write("in.csv", format!("Id;At\r\n{rows}"));
    rig
}

#[test]
fn the_common_spellings_of_one_time_fall_into_one_window() {
    let spellings = [
        "2024-02-01T09:30:00Z",
        "2024-02-01T10:30:00.000+01:00",
        "2024-02-01 09:30:00",
        "2024-02-01 09:30",
        "2024/02/01 10:30:00 +0100",
        "1 Feb 2024 09:30",
        "February 1, 2024 9:30 AM",
        "Thu, 01 Feb 2024 09:30:00 GMT",
        "1706779800000",
    ];
    let rig = with_dates(&spellings);
    rig.run("").exits(0);
    assert_eq!(committed_windows(&rig), [(INSTANT, spellings.len() as u64)].into());
}

#[test]
fn a_time_with_two_readings_names_the_setting_that_settles_it() {
    for (date, format) in [("01/02/2024-09:30", "%d/%m/%Y-%H:%M"), ("1706779800", "seconds")] {
        let rig = with_dates(&[date]);
        rig.run("").exits(1).says(&["in.csv:2", date, "time.format"]);
        rig.run(&format!("sources.files.time.format={format}")).exits(0);
        assert_eq!(committed_windows(&rig), [(INSTANT, 1)].into());
    }
}

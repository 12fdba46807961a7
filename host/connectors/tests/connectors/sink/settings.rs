//! Mistakes in a file sink's settings.

use crate::support::*;

#[test]
fn a_mistake_is_shown_at_its_line() {
    let long_prefix = format!("path = 's3://bucket/{}'", "p".repeat(257));
    for (first, second, words) in [
        ("", "compression = 'snappy'", r#""none", "gzip", "zstd""#),
        ("", "columns = ['a']", "the format \"json\" has no `columns`"),
        ("format = 'csv'", "types.a = 'int'", "has no `types`"),
        ("format = 'csv'", "delimiter = ':'", r#"expected ",", ";""#),
        ("format = 'csv'", "columns = ['a', 'a']", "listed twice"),
        ("format = 'csv'", "columns = []", "from 1 to 4096"),
        ("format = 'parquet'", "types.a = 'integer'", "\"int\""),
        ("format = 'parquet'", "types.a = 'decimal(39,0)'", "up to 38"),
        ("format = 'parquet'", "types.a = ['int', 'int']", "a list of one type"),
        ("format = 'parquet'", "types.b = 'int'\ncolumns = ['a']", "`b` is not in `columns`"),
        ("", "partition_by = '../up'", "starts with a letter or a digit"),
        ("", "partition_by = { field = 'a', name = 'b/c' }", "starts with a letter or a digit"),
        ("", "partition_by = ['date', { time = 'date' }]", "has this name"),
        ("", "partition_by = { time = 'week' }", "\"date\""),
        ("", "partition_by = { time = 'date', zone = 'Mars' }", "a time zone"),
        ("", "partition_by = { field = 'a', time = 'date' }", "either"),
        ("", "roll.size = '1TiB'", "a size"),
        ("", "roll.every = '1h'", "`every`"),
        ("roll.age = '1h'", "delivery = 'at-least-once'", "only uncompressed lines"),
        ("", "path = 'gs://bucket/out'", "s3://bucket/prefix"),
        ("", &long_prefix, "256 bytes"),
    ] {
        let path = if second.starts_with("path") { "" } else { "path = 'out'" };
        let refused = Project::new().try_sink("file", &format!("{first}\n{second}\n{path}"), false);
        assert_says(refused.err().expect(second), &["job.toml:5", words]);
    }
}

//! Files as users save them go in, and each format comes out as DuckDB reads it.

use serde_json::json;

use super::rig::{Cluster, package};
use crate::file_sink::duckdb;
use crate::support::Project;

const JOB: &str = r#"
name = "formats"
parallelism = 2
checkpoints.dir = "checkpoints"
sources.in = { type = "file", path = "in put/*.csv", on_error = "dead-letter", time.field = "day" }

[sinks]
json = { type = "file", input = "in", path = "out put/json", roll.size = "1MiB" }
csv = { type = "file", input = "in", path = "out put/csv", format = "csv", compression = "gzip" }
parquet = { type = "file", input = "in", path = "out put/parquet", format = "parquet", partition_by = "city" }
letters = { type = "file", input = "in.errors", path = "letters" }
"#;

#[test]
fn csv_is_read_and_every_format_is_written() {
    let project = Project::new(JOB);
    project.write("in put/a.csv", "id,city,day\n1,Zürich,2024-01-31\n2,a/b=c,2024-02-01\n");
    project
        .write("in put/b.csv", "\u{feff}id;city;day\r\n\r\n3;Oslo;2024-02-02\r\n4;Rome;soon\r\n");
    package(&project, &[]).exits(0);

    let counts = Cluster::shared().submit(&project).finishes();

    assert_eq!(counts, [("in.errors".to_owned(), 1)].into());
    let letters = Vec::from_iter(project.committed("letters").lines().map(str::to_owned));
    assert!(matches!(&letters[..], [letter] if letter.contains("b.csv")), "{letters:?}");
    let files = ["json/part-*.jsonl", "csv/part-*.csv.gz", "parquet/*/part-*.parquet"];
    let queries = files.map(|files| {
        let files = project.path("out put").join(files);
        format!("SELECT id::INT, city FROM '{}' ORDER BY 1", files.display())
    });
    let rows = json!([[1, "Zürich"], [2, "a/b=c"], [3, "Oslo"]]);
    assert_eq!(duckdb(&queries.each_ref().map(String::as_str)), vec![rows; 3]);
}

#[test]
fn the_native_engine_still_runs_beside_the_checkpoints_of_flink() {
    let project = Project::new(
        "name = 'both'\ncheckpoints.dir = 'checkpoints'\n\
         sources.in = { type = 'generator', count = 3, keys = 1 }\n\
         operators.mark = { use = 'map', input = 'in', config.to = '{printed_by_both: .id}' }\n\
         sinks.out = { type = 'stdout', input = 'mark' }",
    );
    package(&project, &[]).exits(0);
    Cluster::shared().submit(&project).finishes();
    assert!(project.path("checkpoints/flink").is_dir());

    let (native, logs) = (project.run(&[]), Cluster::shared().logs());
    assert_eq!(native.exits(0).stdout.lines().count(), 3);
    assert!(native.stdout.lines().all(|line| logs.lines().any(|printed| printed == line)));
}

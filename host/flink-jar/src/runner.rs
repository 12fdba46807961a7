//! What every jar holds, whatever its job.

use rillgate_model::settings::JobError;

use crate::digest;
use crate::jar::Entry;

const MANIFEST: &[u8] = b"Manifest-Version: 1.0\r\nMain-Class: rillgate.flink.Main\r\n\r\n";

#[derive(rust_embed::Embed)]
#[folder = "$RUNNER_CLASSES"]
struct Classes;

#[derive(rust_embed::Embed)]
#[folder = "$RUNNER_KAFKA"]
struct Kafka;

#[derive(rust_embed::Embed)]
#[folder = "$RUNNER_LIBRARIES"]
#[include = "librillgate_flink*.so"]
struct Libraries;

pub(crate) fn entries<'a>(with_kafka: bool) -> Result<Vec<Entry<'a>>, JobError> {
    let libraries = Libraries::iter().filter_map(|name| Libraries::get(&name));
    let library = libraries.max_by_key(|file| file.metadata.last_modified());
    let Some(library) = library.filter(|_| Classes::iter().next().is_some()) else {
        return Err(JobError::new("this Rillgate was built without its runner for Flink")
            .help("build it again on Linux, with a JDK 17 or later and Maven on PATH"));
    };
    let mut entries: Vec<Entry> = vec![
        ("META-INF/MANIFEST.MF".to_owned(), MANIFEST.into()),
        ("rillgate/library.digest".to_owned(), digest(&library.data).into_bytes().into()),
        ("rillgate/library.so".to_owned(), library.data),
    ];
    entries.extend(Classes::iter().filter_map(|n| Some((n.to_string(), Classes::get(&n)?.data))));
    if with_kafka {
        // Flink puts the jars in this folder on a job's class path.
        entries
            .extend(Kafka::iter().filter_map(|n| Some((format!("lib/{n}"), Kafka::get(&n)?.data))));
    }
    Ok(entries)
}

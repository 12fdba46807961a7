//! A cluster whose machines share nothing but a bucket.

use std::fs::File;
use std::io::Read;

use rillgate_storage::{Bucket, S3Settings};
use rillgate_test_s3::{BUCKET, S3Server};

use super::rig::Cluster;
use crate::engine::fixtures::{pairs, set};
use crate::engine::numbering;
use crate::support::Process;

#[test]
fn input_output_and_checkpoints_on_s3_outlast_a_task_manager() {
    let (server, project) = (S3Server::start(), numbering::project());
    let bucket = Bucket::new(BUCKET, &S3Settings::from_vars(server.env())).unwrap();
    bucket.put("in.jsonl", &mut File::open(project.path("in.jsonl")).unwrap()).unwrap();
    let settings = [
        &format!("sources.events.path=s3://{BUCKET}/in.jsonl"),
        &format!("sinks.out.path=s3://{BUCKET}/out"),
        &format!("checkpoints.dir=s3://{BUCKET}/checkpoints"),
        "checkpoints.interval=500ms",
        "sources.events.rate=400",
    ];
    let mut package = project.command(&["flink", "package", "job.toml", "-o", "job.jar"]);
    package.args(set(&settings)).envs(server.env());
    Process::spawn(package).wait().exits(0);
    let output = || bucket.list("out", usize::MAX).unwrap();

    let cluster = Cluster::with_s3(&server);
    let job = cluster.submit(&project);
    job.wait_for("it commits", || output().iter().any(|file| file.key.starts_with("out/part-")));
    assert_eq!(job.hosts().len(), 2);
    cluster.kill_task_manager();
    job.finishes();

    let restored = job.read("/checkpoints")["latest"]["restored"]["external_path"].to_string();
    assert!(restored.contains(&format!("s3://{BUCKET}/checkpoints/flink/")), "{restored}");
    for file in output() {
        let mut contents = Vec::new();
        bucket.open(&file.key).unwrap().read_to_end(&mut contents).unwrap();
        project.write(&file.key, contents);
    }
    assert_eq!(pairs(&project, "out"), numbering::expected(None));
}

//! Batch jobs whose shuffle is on Apache Celeborn. Only `make celeborn` runs this.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use reqwest::Method;
use rillgate_test_kafka::free_port;

use super::rig::{Cluster, Daemon, provided};
use super::workloads::{assert_exact, packaged};
use crate::support::{Api, Project, wait_until};

const JVM_OPTIONS: &str = "-Xmx1g -XX:MaxDirectMemorySize=1g -XX:TieredStopAtLevel=1 \
    -Dio.netty.tryReflectionSetAccessible=true --add-opens=java.base/java.nio=ALL-UNNAMED \
    --add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED \
    --add-opens=java.base/jdk.internal.misc=ALL-UNNAMED";

/// One master and one worker on loopback.
struct Celeborn {
    endpoint: String,
    worker: Api,
    _processes: [Daemon; 2],
    _folder: Project,
}

impl Celeborn {
    fn start() -> Self {
        let folder = Project::empty();
        let [endpoint, master, worker] =
            [(); 3].map(|()| free_port()).map(|port| port.local_addr().unwrap());
        let settings = [
            format!("master.endpoints {endpoint}"),
            format!("master.port {}", endpoint.port()),
            format!("master.http.port {}", master.port()),
            format!("worker.http.port {}", worker.port()),
            format!("worker.storage.dirs {}", folder.path("shuffle").display()),
            "worker.storage.disk.reserve.size 0".to_owned(),
        ];
        folder.write(
            "celeborn-defaults.conf",
            settings.map(|it| format!("celeborn.{it}\n")).concat(),
        );
        folder.write(
            "metrics.properties",
            "*.sink.prometheusServlet.class=org.apache.celeborn.common.metrics.sink.PrometheusServlet",
        );
        let processes = ["master.Master", "worker.Worker"].map(|class| {
            let mut command = Command::new(provided("CELEBORN_HOME").join("bin/celeborn-class"));
            command.arg(format!("org.apache.celeborn.service.deploy.{class}"));
            command.env("JAVA", "java").env("CELEBORN_JAVA_OPTS", JVM_OPTIONS);
            Daemon::start(command.env("CELEBORN_CONF_DIR", folder.path("")), &folder.path(class))
        });
        let worker = Api::new(&format!("http://{worker}"), "", Vec::new());
        let celeborn =
            Self { endpoint: endpoint.to_string(), worker, _processes: processes, _folder: folder };
        wait_until("the worker answers", || celeborn.bytes_stored().is_some());
        celeborn
    }

    /// All that the worker has ever written to its disk.
    fn bytes_stored(&self) -> Option<u64> {
        let answer = self.worker.anonymous(Method::GET, "/metrics/prometheus").send().ok()?;
        let metrics = answer.text().ok()?;
        let line = metrics.lines().find(|line| line.starts_with("metrics_LocalFlushSize_Count"))?;
        line.split_once("} ")?.1.split(' ').next()?.parse().ok()
    }
}

/// The jar whose name starts with `name`, in a folder of Celeborn's distribution.
fn jar(folder: &str, name: &str) -> PathBuf {
    let folder = provided("CELEBORN_HOME").join(folder);
    let mut files = fs::read_dir(&folder).into_iter().flatten().flatten();
    let found = files.find(|file| file.file_name().to_string_lossy().starts_with(name));
    found.unwrap_or_else(|| panic!("{} has no {name}", folder.display())).path()
}

#[test]
#[ignore = "it needs Celeborn's servers; run `make celeborn`"]
fn bounded_jobs_are_exact_with_their_shuffle_on_celeborn() {
    let celeborn = Celeborn::start();
    let settings = format!(
        "shuffle-service-factory.class: org.apache.celeborn.plugin.flink.RemoteShuffleServiceFactory\n\
         execution.batch-shuffle-mode: ALL_EXCHANGES_BLOCKING\n\
         taskmanager.memory.task.off-heap.size: 512m\n\
         taskmanager.memory.network.min: 512m\n\
         taskmanager.memory.managed.size: 256m\n\
         celeborn.master.endpoints: {}\n",
        celeborn.endpoint
    );
    let plugin = jar("flink", "celeborn-client-flink-2.2-shaded");
    let cluster = Cluster::start(&settings, &[&plugin, &jar("master-jars", "metrics-core")]);
    for name in ["running", "hop", "session"] {
        let (project, before) = (packaged(name), celeborn.bytes_stored().unwrap());
        assert_eq!(cluster.submit_in_mode(&project, "BATCH").finishes(), [].into());
        assert_exact(&project, name);
        // Even compressed, each of the 300,000 bids takes some bytes.
        let stored = celeborn.bytes_stored().unwrap() - before;
        assert!(stored > 3_000_000, "Celeborn has stored only {stored} bytes");
        println!("{name}: exact, with {stored} bytes through Celeborn");
    }
}

//! A stock Flink cluster of separate processes on loopback: one JobManager and two TaskManagers.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use rillgate_test_kafka::free_port;
use rillgate_test_s3::{ACCESS_KEY, S3Server, SECRET_KEY};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Daemon, FlinkJob, provided};
use crate::recovery::rig::between;
use crate::support::{Answer, Api, Ended, Process, Project, cache_folder, wait_until};

/// Patient, as other tests take most of the processors, but quick to find that a process has gone.
const SETTINGS: &str = "
jobmanager.rpc.address: 127.0.0.1
jobmanager.bind-host: 127.0.0.1
jobmanager.memory.process.size: 1600m
taskmanager.host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
taskmanager.memory.process.size: 2500m
taskmanager.numberOfTaskSlots: 8
taskmanager.load-balance.mode: SLOTS
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
pekko.ask.timeout: 2 min
heartbeat.interval: 1 s
heartbeat.timeout: 2 min
web.refresh-interval: 50 ms
";

const S3_SETTINGS: &str = "
s3.path.style.access: true
s3.endpoint.region: us-east-1
s3.aws.credentials.provider: org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider
security.delegation.tokens.enabled: false
";

/// For a quick start rather than for speed.
const JVM_OPTIONS: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";

/// Apart from the processes' temporary files, as Flink puts every jar below it on the class path.
const INSTALLED: &str = "installed";

/// Where Flink keeps uploaded jars, below its `web.upload.dir`.
const UPLOADS: &str = "flink-web-upload";

pub(crate) struct Cluster {
    api: Api,
    /// The JobManager is first.
    processes: Mutex<Vec<Daemon>>,
    folder: TempDir,
    environment: Vec<(&'static str, String)>,
}

impl Cluster {
    /// The cluster of all tests that kill no process.
    pub(crate) fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start("", &[]));
        &SHARED
    }

    /// Starts one with more `settings` and more jars, and waits until its TaskManagers have joined.
    pub(crate) fn start(settings: &str, jars: &[&Path]) -> Self {
        Self::start_in(Vec::new(), settings, jars)
    }

    /// Starts one that has the plug-in for S3, and asks no other server than this for anything.
    pub(crate) fn with_s3(server: &S3Server) -> Self {
        let settings = format!(
            "s3.endpoint: {}\ns3.access-key: {ACCESS_KEY}\ns3.secret-key: {SECRET_KEY}\n{S3_SETTINGS}",
            server.endpoint()
        );
        let mut environment = server.env();
        let plugins = provided("RILLGATE_FLINK_PLUGINS").display().to_string();
        environment.push(("FLINK_PLUGINS_DIR", plugins));
        environment.push(("AWS_EC2_METADATA_DISABLED", "true".into()));
        Self::start_in(environment, &settings, &[])
    }

    fn start_in(environment: Vec<(&'static str, String)>, settings: &str, jars: &[&Path]) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let [rpc, rest] = [(); 2].map(|()| free_port()).map(|port| port.local_addr().unwrap());
        let ports = format!("jobmanager.rpc.port: {}\nrest.port: {}\n", rpc.port(), rest.port());
        let uploads = format!("web.upload.dir: {}\n", folder.path().display());
        let settings = format!("{SETTINGS}{ports}{uploads}{settings}");
        install(&folder.path().join(INSTALLED), &settings, jars);

        let api = Api::new(&format!("http://{rest}"), "", Vec::new());
        let cluster = Self { api, processes: Mutex::default(), folder, environment };
        for (number, role) in ["jobmanager", "taskmanager", "taskmanager"].iter().enumerate() {
            let mut command = cluster.command(&format!("{role}.sh"));
            let folder = cluster.folder.path().join(format!("{role}-{number}"));
            command.arg("start-foreground").env("FLINK_LOG_DIR", &folder);
            cluster.processes.lock().unwrap().push(Daemon::start(&command, &folder));
        }
        wait_until("the JobManager answers", || cluster.request(Method::GET, "/").send().is_ok());
        wait_until("the TaskManagers join", || cluster.task_managers() == 2);
        cluster
    }

    fn command(&self, script: &str) -> Command {
        let mut command = Command::new(provided("RILLGATE_FLINK_HOME").join("bin").join(script));
        let (folder, installed) = (self.folder.path(), self.folder.path().join(INSTALLED));
        command.env("FLINK_CONF_DIR", &installed).env("FLINK_LIB_DIR", &installed);
        command.env("FLINK_LOG_DIR", folder).env("FLINK_PID_DIR", folder);
        command.env("XDG_CACHE_HOME", cache_folder()).envs(self.environment.clone());
        command
    }

    /// Starts the project's `job.jar`.
    #[track_caller]
    pub(crate) fn submit(&self, project: &Project) -> FlinkJob<'_> {
        self.submit_with(project, json!({}))
    }

    #[track_caller]
    pub(crate) fn submit_in_mode(&self, project: &Project, mode: &str) -> FlinkJob<'_> {
        let settings = json!({ "execution.runtime-mode": mode });
        self.submit_with(project, json!({ "flinkConfiguration": settings }))
    }

    /// Starts it from `savepoint`, with the job's own parallelism unless one is given.
    #[track_caller]
    pub(crate) fn resume(
        &self,
        project: &Project,
        savepoint: &str,
        parallelism: Option<u32>,
    ) -> FlinkJob<'_> {
        self.submit_with(project, json!({ "savepointPath": savepoint, "parallelism": parallelism }))
    }

    /// As Flink's web page does it, which spares the two JVMs that each `flink run` starts.
    #[track_caller]
    fn submit_with(&self, project: &Project, options: Value) -> FlinkJob<'_> {
        let name = format!("{:x}.jar", fastrand::u64(..));
        let uploaded = self.folder.path().join(UPLOADS).join(&name);
        fs::hard_link(project.path("job.jar"), &uploaded).expect("a jar");
        let run = self.request(Method::POST, &format!("/jars/{name}/run")).json(&options);
        let answer = Answer::to(run).is(200).json();
        fs::remove_file(uploaded).unwrap();
        FlinkJob::new(self, answer["jobid"].as_str().expect("a job's id"))
    }

    /// `flink run` with the project's `job.jar`, which returns once that is submitted.
    pub(crate) fn run_command(&self, project: &Project, flags: &[&str]) -> Command {
        let mut command = self.command("flink");
        command.args(["run", "--detached"]).args(flags).arg(project.path("job.jar"));
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, project: &Project, flags: &[&str]) -> FlinkJob<'_> {
        self.job_of(&Process::spawn(self.run_command(project, flags)).wait())
    }

    /// The job that a `flink run` has submitted.
    #[track_caller]
    pub(crate) fn job_of(&self, submission: &Ended) -> FlinkJob<'_> {
        let id = between(&submission.exits(0).stdout, "with JobID ", "\n").expect("a job's id");
        FlinkJob::new(self, id)
    }

    pub(crate) fn task_managers(&self) -> usize {
        self.read("/taskmanagers")["taskmanagers"].as_array().map_or(0, Vec::len)
    }

    /// All that its processes have logged and printed.
    pub(crate) fn logs(&self) -> String {
        let entries = fs::read_dir(self.folder.path()).unwrap().flatten();
        entries
            .filter_map(|entry| fs::read_to_string(entry.path().join("output.log")).ok())
            .collect()
    }

    /// Sends SIGKILL to one.
    pub(crate) fn kill_task_manager(&self) {
        self.processes.lock().unwrap().pop();
    }

    pub(super) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.api.anonymous(method, path)
    }

    pub(super) fn read(&self, path: &str) -> Value {
        Answer::to(self.request(Method::GET, path)).json()
    }
}

/// Fills `folder` with the distribution's configuration and jars, and adds to both.
fn install(folder: &Path, settings: &str, jars: &[&Path]) {
    let home = provided("RILLGATE_FLINK_HOME");
    fs::create_dir(folder).unwrap();
    let stock = ["conf", "lib"].map(|part| fs::read_dir(home.join(part)).expect("a distribution"));
    let stock = stock.into_iter().flatten().map(|entry| entry.unwrap().path());
    for file in stock.chain(jars.iter().map(|jar| jar.to_path_buf())) {
        if !file.ends_with("config.yaml") {
            symlink(&file, folder.join(file.file_name().unwrap())).unwrap();
        }
    }
    let stock = fs::read_to_string(home.join("conf/config.yaml")).unwrap();
    let options = between(&stock, " all: ", "\n").expect("the distribution's options for Java");
    let settings = format!("env.java.opts.all: {options} {JVM_OPTIONS}\n{settings}");
    fs::write(folder.join("config.yaml"), settings).unwrap();
}

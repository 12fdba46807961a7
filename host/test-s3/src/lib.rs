//! A real S3 server for tests: MinIO on a loopback port, with its data in a temporary folder.
//!
//! The `minio` program must be on `PATH`. Every function here panics when it fails, as only tests
//! call them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// The bucket that every server starts with.
pub const BUCKET: &str = "rillgate";
/// The server's access key.
pub const ACCESS_KEY: &str = "rillgate-test";
/// The server's secret key.
pub const SECRET_KEY: &str = "rillgate-test-secret";

const START_TIMEOUT: Duration = Duration::from_secs(120);

/// An S3 server, which ends and loses its data when this is dropped.
#[derive(Debug)]
pub struct S3Server {
    home: TempDir,
    address: SocketAddr,
    process: Option<Child>,
}

impl S3Server {
    /// Starts a server with an empty [`BUCKET`], and waits until it serves requests.
    pub fn start() -> S3Server {
        let home = TempDir::new().expect("a temporary folder for the S3 server");
        // To MinIO, a folder at the top of its drive is a bucket.
        fs::create_dir_all(home.path().join("drive").join(BUCKET)).expect("the bucket's folder");
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .and_then(|listener| listener.local_addr())
            .expect("a free loopback port");
        let mut server = S3Server { home, address, process: None };
        server.restart();
        server
    }

    /// Kills the server, as an outage would. Its data stays.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            // These fail only if it has already ended.
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// Starts the server again on the same data and port, and waits until it serves requests.
    pub fn restart(&mut self) {
        self.stop();
        let process = self.spawn().unwrap_or_else(|error| {
            panic!(
                "cannot start `minio`: {error}. The S3 tests need it on PATH: \
                 run `make test`, or install the conda-forge package minio-server"
            )
        });
        self.process = Some(process);

        let deadline = Instant::now() + START_TIMEOUT;
        while !self.is_ready().unwrap_or(false) {
            let ended = self.process.as_mut().and_then(|process| process.try_wait().ok()?);
            if ended.is_some() || Instant::now() > deadline {
                let log = fs::read_to_string(self.home.path().join("log")).unwrap_or_default();
                panic!("the S3 server did not start on {}:\n{log}", self.address);
            }
            thread::sleep(Duration::from_millis(25));
        }
    }

    /// The server's URL.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The `AWS_*` variables that point a client at this server and at nothing else.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![
            ("AWS_ENDPOINT_URL", self.endpoint()),
            // This one outranks the other, so an inherited value must be replaced too.
            ("AWS_ENDPOINT_URL_S3", self.endpoint()),
            ("AWS_ALLOW_HTTP", "true".into()),
            ("AWS_REGION", "us-east-1".into()),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY.into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY.into()),
        ]
    }

    fn spawn(&self) -> io::Result<Child> {
        let home = self.home.path();
        let log = File::create(home.join("log"))?;
        Command::new("minio")
            .args(["server", "--quiet", "--address", &self.address.to_string()])
            .arg(home.join("drive"))
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", home)
            .env("MINIO_ROOT_USER", ACCESS_KEY)
            .env("MINIO_ROOT_PASSWORD", SECRET_KEY)
            // The console would open a second port.
            .env("MINIO_BROWSER", "off")
            .env("MINIO_UPDATE", "off")
            .env("MINIO_CALLHOME_ENABLE", "off")
            // Allows a drive on the root file system, and reserves less memory.
            .env("MINIO_CI_CD", "on")
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
    }

    fn is_ready(&self) -> io::Result<bool> {
        let mut stream = TcpStream::connect(self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(5)))?;
        write!(stream, "GET /minio/health/cluster HTTP/1.0\r\nHost: {}\r\n\r\n", self.address)?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;
        Ok(response.split(' ').nth(1) == Some("200"))
    }
}

impl Drop for S3Server {
    fn drop(&mut self) {
        self.stop();
    }
}

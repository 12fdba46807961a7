//! The broker's process.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use crate::jvm::Jvm;

/// The user of the secure port.
pub const USER: &str = "tester";
/// That user's password.
pub const PASSWORD: &str = "a-password-for-tests";

/// A cluster of one node, which ends and loses its data when this is dropped.
pub struct Broker {
    process: Mutex<Option<Jvm>>,
    client: Mutex<Jvm>,
    /// The plain one, the controller's and the secure one.
    ports: [u16; 3],
    home: TempDir,
}

impl Broker {
    /// The broker of all tests that never stop it.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Broker> = LazyLock::new(Broker::start);
        &SHARED
    }

    /// Starts a broker without topics, and waits until it serves requests.
    pub fn start() -> Self {
        let home = TempDir::new().expect("a temporary folder for the broker");
        let identity = rcgen::generate_simple_self_signed([Ipv4Addr::LOCALHOST.to_string()]);
        let identity = identity.expect("a certificate");
        let (key, certificate) = (identity.signing_key.serialize_pem(), identity.cert.pem());
        fs::write(home.path().join("broker.pem"), key + &certificate).expect("a file");
        fs::write(home.path().join("ca.pem"), certificate).expect("a file");

        let held = [(); 3].map(|()| free_port());
        let ports = held.map(|listener| listener.local_addr().expect("its address").port());
        let client = Jvm::start("Client", &[address(ports[0])]).into();
        let broker = Self { process: Mutex::default(), client, ports, home };
        broker.restart();
        broker
    }

    /// Kills the broker, as an outage would. Its data stays.
    pub fn stop(&self) {
        lock(&self.process).take();
    }

    /// Starts it again on the same data and ports, and waits until it serves requests.
    pub fn restart(&self) {
        self.stop();
        let mut arguments = vec![self.home.path().display().to_string()];
        arguments.extend(self.ports.map(|port| port.to_string()));
        arguments.extend([USER, PASSWORD].map(str::to_owned));
        let mut process = Jvm::start("Broker", &arguments);
        while process.read_line() != "ready\n" {}
        *lock(&self.process) = Some(process);
    }

    /// Where it takes plain connections.
    pub fn address(&self) -> String {
        address(self.ports[0])
    }

    /// Where it takes TLS and SCRAM-SHA-512.
    pub fn secure_address(&self) -> String {
        address(self.ports[2])
    }

    /// The certificate to trust on the secure port.
    pub fn certificate(&self) -> PathBuf {
        self.home.path().join("ca.pem")
    }

    pub(crate) fn client(&self) -> MutexGuard<'_, Jvm> {
        lock(&self.client)
    }
}

fn address(port: u16) -> String {
    format!("{}:{port}", Ipv4Addr::LOCALHOST)
}

/// Below the ports that the system hands out, so that it stays free while its server is down.
pub fn free_port() -> TcpListener {
    let tries =
        (0..1000).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, fastrand::u16(12_000..32_000))));
    tries.flatten().next().expect("a free loopback port")
}

/// One test's failure must not fail the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

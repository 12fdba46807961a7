//! The socket and the threads that serve it.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use axum_server::Handle;
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use hyper_util::rt::TokioTimer;
use rillgate_model::Failure;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use super::App;

/// They only move bytes. All work is done on other threads.
const REQUEST_THREADS: usize = 2;

/// A guest that describes itself needs 1 MiB of it.
const STACK_BYTES: usize = 8 << 20;

/// How long a connection may go without a whole request head.
const HEAD_PATIENCE: Duration = Duration::from_secs(60);

/// How long the last answers may take.
const CLOSING_PATIENCE: Duration = Duration::from_secs(1);

/// The files for HTTPS, both in PEM.
#[derive(Debug, Clone)]
pub struct Tls {
    /// The certificate, followed by its chain.
    pub certificate: PathBuf,
    /// Its private key.
    pub key: PathBuf,
}

pub(crate) struct Listening {
    pub(crate) url: String,
    runtime: Runtime,
    handle: Handle<SocketAddr>,
    serving: JoinHandle<std::io::Result<()>>,
}

impl Listening {
    pub(crate) fn start(
        listener: TcpListener,
        tls: Option<&Tls>,
        app: App,
    ) -> Result<Self, Failure> {
        let failed = |error| Failure::io("cannot serve HTTP", &error);
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(REQUEST_THREADS)
            .thread_name("api")
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()
            .map_err(failed)?;
        let config = tls.map(|tls| runtime.block_on(tls.load())).transpose()?;
        let scheme = if config.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().map_err(failed)?);

        let context = runtime.enter();
        let handle = Handle::new();
        let server = axum_server::from_tcp(listener).map_err(failed)?;
        let mut server = server.handle(handle.clone()).first_request_timeout(HEAD_PATIENCE);
        server.http_builder().http1().timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE);
        let service = app.into_router().into_make_service();
        let serving = match config {
            Some(config) => {
                let acceptor = RustlsAcceptor::new(config).acceptor(NoDelayAcceptor::new());
                tokio::spawn(server.acceptor(acceptor).serve(service))
            }
            None => tokio::spawn(server.acceptor(NoDelayAcceptor::new()).serve(service)),
        };
        drop(context);
        Ok(Self { url, runtime, handle, serving })
    }

    pub(crate) fn close(self) {
        self.handle.graceful_shutdown(Some(CLOSING_PATIENCE));
        self.runtime.block_on(self.serving).ok();
        self.runtime.shutdown_background();
    }
}

impl Tls {
    async fn load(&self) -> Result<RustlsConfig, Failure> {
        RustlsConfig::from_pem_file(&self.certificate, &self.key).await.map_err(|error| {
            let (certificate, key) = (self.certificate.display(), self.key.display());
            Failure::io(
                format!("cannot use the certificate {certificate} with the key {key}"),
                &error,
            )
        })
    }
}

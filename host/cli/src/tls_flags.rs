//! The flags that turn HTTPS on.

use std::path::PathBuf;

use rillgate_server::Tls;

#[derive(clap::Args)]
pub(crate) struct TlsFlags {
    /// Serves HTTPS with this certificate and its chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl TlsFlags {
    pub(crate) fn tls(&self) -> Option<Tls> {
        Some(Tls { certificate: self.tls_cert.clone()?, key: self.tls_key.clone()? })
    }
}

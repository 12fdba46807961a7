//! `rillgate serve`

use std::io::{self, IsTerminal};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;

use rillgate_model::settings::JobError;
use rillgate_runtime::{Address, RunError};
use rillgate_server::{Server, Settings};

use crate::tls_flags::TlsFlags;
use crate::{signals, terminal};

pub(crate) const DEFAULT_LISTEN: &str = "127.0.0.1:7420";

/// Serves the API and the dashboard, and runs the jobs that are deployed there
///
/// Clients need the token: RILLGATE_TOKEN if that is set, and else the file `token`, which the
/// first start makes in the data folder.
///
/// The first SIGINT or SIGTERM stops every job with a checkpoint. After that or a crash, the jobs
/// resume at the next start.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The IP address and the port, or a port on loopback; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_LISTEN, value_parser = socket)]
    listen: SocketAddr,

    /// The server's own folder [default: rillgate/server in the user's data folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,

    /// Lets jobs read and write in this folder or s3://bucket/prefix; may be repeated
    #[arg(long, value_name = "DIR", value_parser = super::address)]
    allow_path: Vec<Address>,

    /// Keeps the checkpoints of a job that names no place for them in DIR/NAME, which must be
    /// within an --allow-path [default: in the server's own folder]
    #[arg(long, value_name = "DIR", value_parser = super::address)]
    checkpoints_dir: Option<Address>,

    /// Lets jobs read this environment variable as { env = "NAME" }; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_env: Vec<String>,

    #[command(flatten)]
    tls: TlsFlags,

    /// How the server's log is written to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

/// Reads a `--listen`.
pub(crate) fn socket(text: &str) -> Result<SocketAddr, String> {
    let on_loopback = text.strip_prefix("localhost:").unwrap_or(text).parse();
    let address =
        on_loopback.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.map_err(|_| format!("expected an IP address and a port, such as {DEFAULT_LISTEN}"))
}

pub(crate) fn default_data_folder() -> Option<PathBuf> {
    dirs::data_dir().map(|data| data.join("rillgate/server"))
}

/// The token that the environment gives.
pub(crate) fn given_token() -> Option<String> {
    std::env::var_os("RILLGATE_TOKEN").map(|token| token.to_string_lossy().into_owned())
}

pub(crate) fn execute(arguments: Arguments) -> Result<ExitCode, RunError> {
    let log = tracing_subscriber::fmt().with_target(false).with_writer(io::stderr);
    match arguments.log_format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
    }
    let signals = signals::catch()?;
    let data = arguments.data.or_else(default_data_folder);
    let server = Server::start(&Settings {
        listen: arguments.listen,
        data: data
            .ok_or_else(|| JobError::new("this user has no home folder").help("give --data"))?,
        allowed_paths: arguments.allow_path,
        checkpoints_dir: arguments.checkpoints_dir,
        allowed_env: arguments.allow_env,
        token: given_token(),
        tls: arguments.tls.tls(),
    })?;
    // The link holds the token, which belongs in no log file.
    if io::stderr().is_terminal() {
        terminal::say(format!("Dashboard: {}", server.dashboard_link()));
    }
    signals.wait_for_stop();
    server.shut_down();
    Ok(ExitCode::SUCCESS)
}

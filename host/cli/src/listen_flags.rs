//! What `rillgate run` serves over HTTP: its job's `http` sources, and the dashboard.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use rillgate_model::settings::JobError;
use rillgate_runtime::{Program, RunError};
use rillgate_server::Viewer;

use crate::commands::serve::{DEFAULT_LISTEN, given_token, socket};
use crate::terminal::Terminal;
use crate::tls_flags::TlsFlags;

#[derive(clap::Args)]
pub(crate) struct ListenFlags {
    /// Serves the dashboard for this job while it runs
    #[arg(long)]
    ui: bool,

    /// Where the dashboard is, and where http sources take requests [default: 127.0.0.1:7420]
    #[arg(long, value_name = "ADDR", value_parser = socket)]
    listen: Option<SocketAddr>,

    #[command(flatten)]
    tls: TlsFlags,
}

impl ListenFlags {
    /// Starts to listen, if the job or the flags call for that.
    pub(crate) fn serve(
        &self,
        program: &Program,
        terminal: &Arc<Terminal>,
    ) -> Result<Option<Viewer>, RunError> {
        let has_sources = program.http_sources().next().is_some();
        let tls = self.tls.tls();
        if !has_sources && !self.ui {
            if self.listen.is_none() && tls.is_none() {
                return Ok(None);
            }
            let error = JobError::new("there is nothing to serve, as the job has no `http` source");
            return Err(error.help("add --ui, or leave out --listen and --tls-cert").into());
        }
        let address = self.address(has_sources)?;
        if tls.is_none() && !address.ip().is_loopback() {
            terminal
                .say("warning: tokens cross the network in the clear; --tls-cert prevents that");
        }
        let viewer = Viewer::start(address, tls, given_token(), program, terminal.clone())?;
        if self.ui {
            terminal.say(format!("Dashboard: {}", viewer.link()));
        }
        for source in program.http_sources() {
            terminal.say(format!("`{source}` takes requests at {}", viewer.source_url(source)));
        }
        Ok(Some(viewer))
    }

    fn address(&self, has_sources: bool) -> Result<SocketAddr, JobError> {
        let usual = || TcpListener::bind(DEFAULT_LISTEN).and_then(|free| free.local_addr());
        match self.listen {
            Some(given) => Ok(given),
            // A source's clients would not find another port.
            None if has_sources => usual().map_err(|error| {
                JobError::new(format!("cannot listen on {DEFAULT_LISTEN}: {error}"))
                    .help("give another address with --listen")
            }),
            None => Ok(usual().unwrap_or(([127, 0, 0, 1], 0).into())),
        }
    }
}

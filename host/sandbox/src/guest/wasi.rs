//! WASI with nothing behind it but clocks, random numbers and the log.

use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use wasmtime::component::{Linker, Resource, ResourceTable};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::bindings::io::poll;
use wasmtime_wasi::p2::{DynPollable, OutputStream, Pollable, StreamError, StreamResult};
use wasmtime_wasi::runtime::in_tokio;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView, async_trait};

use super::{Host, Stopwatch};
use crate::log::{GuestLog, Stream};
use crate::ticker::TICK;

/// The most streams, pollables and other resources that an instance may hold open.
pub(super) const MAX_HANDLES: usize = 10_000;
const MAX_RANDOM_BYTES: u64 = 1 << 20;
const MAX_PRINTED_BYTES: usize = 64 << 10;

/// This must be the very version that `wasmtime-wasi` defines, or it would replace nothing.
const POLL: &str = "wasi:io/poll@0.2.12";

pub(super) struct Wasi {
    context: WasiCtx,
    handles: ResourceTable,
}

impl Wasi {
    pub(super) fn new(log: &GuestLog) -> Self {
        let context = WasiCtx::builder()
            .stdout(Printer(log.clone(), Stream::Out))
            .stderr(Printer(log.clone(), Stream::Error))
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(MAX_RANDOM_BYTES)
            .build();
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(MAX_HANDLES);
        Self { context, handles }
    }
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.context, table: &mut self.wasi.handles }
    }
}

/// Links WASI 0.2. Epochs interrupt only guest code, so the two imports that can wait are replaced
/// by ones that watch the time themselves.
pub(super) fn add_to_linker(linker: &mut Linker<Host>) -> Result<()> {
    type Waitable = Resource<DynPollable>;

    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    let mut interface = linker.allow_shadowing(true).instance(POLL)?;
    interface.func_wrap("poll", |mut store: StoreContextMut<Host>, (all,): (Vec<Waitable>,)| {
        let Host { wasi, stopwatch, .. } = store.data_mut();
        Ok((wait(stopwatch, poll::Host::poll(&mut wasi.handles, all))?,))
    })?;
    interface.func_wrap(
        "[method]pollable.block",
        |mut store: StoreContextMut<Host>, (one,): (Waitable,)| {
            let Host { wasi, stopwatch, .. } = store.data_mut();
            wait(stopwatch, poll::HostPollable::block(&mut wasi.handles, one))
        },
    )
}

fn wait<T>(stopwatch: &mut Stopwatch, event: impl Future<Output = Result<T>>) -> Result<T> {
    in_tokio(async {
        let mut event = pin!(event);
        loop {
            match tokio::time::timeout(TICK, &mut event).await {
                Ok(outcome) => return outcome,
                Err(_) => stopwatch.check()?,
            }
        }
    })
}

/// Standard output or error. It is always ready, because the log drops what it cannot take.
#[derive(Clone)]
struct Printer(GuestLog, Stream);

impl IsTerminal for Printer {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Printer {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

#[async_trait]
impl Pollable for Printer {
    async fn ready(&mut self) {}
}

impl OutputStream for Printer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > MAX_PRINTED_BYTES {
            return Err(StreamError::trap("it wrote more to a stream than `check-write` allowed"));
        }
        self.0.print(self.1, &bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_PRINTED_BYTES)
    }
}

impl AsyncWrite for Printer {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.0.print(self.1, bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

//! A store that fails in the ways that a network and a disk do.
//!
//! The hook may do anything before it answers, such as run another process: that is a pause.

use std::io::{self, Read};
use std::sync::Arc;
use std::{fmt, mem};

use parking_lot::Mutex;

use crate::store::{Listed, Store};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Op {
    Open,
    Put,
    Create,
    List,
    Delete,
}

#[derive(Clone)]
pub(super) enum Fault {
    None,
    /// The disk has no room.
    DiskFull,
    /// The request is lost.
    Before,
    /// The answer is lost.
    After,
    /// The answer is lost, and the client sends the request again.
    Twice,
    /// The client gives up, and the request arrives when the test lets it.
    Late(Network),
}

type Request = Box<dyn Fn() -> io::Result<()> + Send>;

/// Requests that are still on their way.
#[derive(Clone, Default)]
pub(super) struct Network(Arc<Mutex<Vec<Request>>>);

impl Network {
    pub(super) fn deliver(&self) {
        let requests = mem::take(&mut *self.0.lock());
        // Nobody waits for the answers any more.
        requests.iter().for_each(|request| drop(request()));
    }
}

type Hook = Box<dyn Fn(Op, &str) -> Fault + Send + Sync>;

pub(super) struct FaultyStore {
    inner: Arc<dyn Store>,
    hook: Hook,
}

impl FaultyStore {
    pub(super) fn new(
        inner: Arc<dyn Store>,
        hook: impl Fn(Op, &str) -> Fault + Send + Sync + 'static,
    ) -> FaultyStore {
        FaultyStore { inner, hook: Box::new(hook) }
    }

    fn read(&self, op: Op, path: &str) -> io::Result<&dyn Store> {
        match (self.hook)(op, path) {
            Fault::None | Fault::Twice => Ok(&*self.inner),
            _ => Err(outage()),
        }
    }

    fn write(
        &self,
        op: Op,
        path: &str,
        write: impl Fn(&dyn Store) -> io::Result<()> + Send + 'static,
    ) -> io::Result<()> {
        let inner = self.inner.clone();
        let request = move || write(&*inner);
        match (self.hook)(op, path) {
            Fault::None => return request(),
            Fault::DiskFull => return Err(io::ErrorKind::StorageFull.into()),
            Fault::Before => {}
            Fault::After => drop(request()),
            Fault::Twice => return request().and_then(|()| request()),
            Fault::Late(network) => network.0.lock().push(Box::new(request)),
        }
        Err(outage())
    }
}

fn outage() -> io::Error {
    io::Error::other("injected outage")
}

impl Store for FaultyStore {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        self.read(Op::Open, path)?.open(path)
    }

    fn put(&self, path: &str, source: &mut dyn Read) -> io::Result<()> {
        let (target, mut bytes) = (path.to_owned(), Vec::new());
        source.read_to_end(&mut bytes)?;
        self.write(Op::Put, path, move |store| store.put(&target, &mut &bytes[..]))
    }

    fn create(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let (target, bytes) = (path.to_owned(), bytes.to_vec());
        self.write(Op::Create, path, move |store| store.create(&target, &bytes))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
        self.read(Op::List, folder)?.list(folder)
    }

    /// One file at a time, so that a fault can come between two.
    fn delete(&self, paths: &[String]) -> io::Result<()> {
        paths.iter().try_for_each(|path| {
            let target = [path.clone()];
            self.write(Op::Delete, path, move |store| store.delete(&target))
        })
    }

    fn prune(&self, folder: &str) -> io::Result<()> {
        self.inner.prune(folder)
    }
}

impl fmt::Debug for FaultyStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

/// A hook that does nothing until it is armed, and then acts once.
#[derive(Clone, Default)]
pub(super) struct Trap(Arc<Mutex<Option<Armed>>>);

struct Armed {
    op: Op,
    prefix: &'static str,
    action: Box<dyn FnOnce() -> Fault + Send>,
}

impl Trap {
    /// Runs `action` before the next `op` on a path that starts with `prefix`.
    pub(super) fn arm(
        &self,
        op: Op,
        prefix: &'static str,
        action: impl FnOnce() -> Fault + Send + 'static,
    ) {
        *self.0.lock() = Some(Armed { op, prefix, action: Box::new(action) });
    }

    pub(super) fn has_sprung(&self) -> bool {
        self.0.lock().is_none()
    }

    pub(super) fn hook(&self) -> impl Fn(Op, &str) -> Fault + Send + Sync + 'static {
        let trap = self.clone();
        move |op, path| {
            let armed =
                trap.0.lock().take_if(|armed| armed.op == op && path.starts_with(armed.prefix));
            armed.map_or(Fault::None, |armed| (armed.action)())
        }
    }
}

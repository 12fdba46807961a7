//! Typed state.
//!
//! Each handle buffers what one call reads and writes, and hands its changes to the host when the
//! call succeeds. Nothing is kept from one call to the next but empty buffers.

mod broadcast;
mod builder;
mod codec;
mod entries;
mod flat;
mod list;
mod map;
mod pages;
mod value;

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

pub use self::broadcast::BroadcastState;
pub use self::builder::StateBuilder;
pub use self::codec::Codec;
pub(crate) use self::codec::Json;
pub use self::list::ListState;
pub use self::map::MapState;
pub use self::value::ValueState;
use crate::wit::{Blobs, StateDescription};
use crate::{Context, Error, Result};

/// What a state holds for the length of one call.
pub(crate) trait Buffer {
    /// Hands the changes to the host.
    fn flush(&mut self, cx: &Context) -> Result<()>;

    /// Forgets everything.
    fn reset(&mut self);
}

/// Appends today's form of a stored value.
pub(crate) type Migration = Box<dyn Fn(&[u8], &mut Vec<u8>) -> Result<()>>;

/// Checks that a stored value of today's version can be read.
pub(crate) type Verify = Box<dyn Fn(&[u8]) -> Result<()>>;

pub(crate) struct DeclaredState {
    pub(crate) description: StateDescription,
    /// None if another state's buffer serves this one too.
    pub(crate) buffer: Option<Rc<RefCell<dyn Buffer>>>,
    pub(crate) verify: Verify,
    /// Each with the version that it reads.
    pub(crate) migrations: Vec<(u32, Migration)>,
}

impl DeclaredState {
    pub(crate) fn check(&self) -> Result<()> {
        let StateDescription { name, version, time_to_live_ms, .. } = &self.description;
        if *time_to_live_ms == Some(0) {
            return Err(Error::new(format!("the state `{name}` has a time to live of zero")));
        }
        match self.migrations.iter().find(|(from, _)| from >= version) {
            Some((from, _)) => Err(Error::new(format!(
                "the state `{name}` migrates from version {from}, so its own `version` must be \
                 greater, but it is {version}"
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn migrate(&self, from: u32, values: &Blobs) -> Result<Blobs> {
        let StateDescription { name, version, .. } = &self.description;
        let migration = self.migrations.iter().find(|(known, _)| *known == from);
        if migration.is_none() && from != *version {
            return Err(Error::new(format!(
                "the state `{name}` was stored at version {from} and is now at {version}; \
                 declare it with `migrate_from({from}, ...)`"
            )));
        }
        let mut migrated = Blobs::new();
        for (row, value) in values.iter().enumerate() {
            let outcome = match migration {
                Some((_, migration)) => migrated.write(|out| migration(value, out)),
                None => (self.verify)(value).map(|()| migrated.push(value)),
            };
            outcome.map_err(|error| {
                error.context(format_args!("cannot read version {from} of `{name}`")).at_row(row)
            })?;
        }
        Ok(migrated)
    }
}

/// A declared state as its buffer sees it.
struct Typed<T> {
    index: u32,
    name: String,
    codec: Rc<dyn Codec<T>>,
}

impl<T: 'static> Typed<T> {
    fn decode(&self, bytes: &[u8]) -> Result<T> {
        let name = &self.name;
        let failed = |error: Error| error.context(format_args!("cannot read the state `{name}`"));
        self.codec.decode(bytes).map_err(failed)
    }

    fn encode(&self, value: &T, out: &mut Blobs) -> Result<()> {
        let name = &self.name;
        let failed = |error: Error| error.context(format_args!("cannot write the state `{name}`"));
        out.write(|out| self.codec.encode(value, out)).map_err(failed)
    }
}

/// Borrows a buffer, which fails only inside a closure that the same state is running.
#[inline]
pub(crate) fn lend<B>(buffer: &RefCell<B>) -> Result<RefMut<'_, B>> {
    buffer.try_borrow_mut().map_err(|_| {
        Error::new("a state was used inside its own closure; use the closure's argument instead")
    })
}

//! Makes an [`Operator`] the exports of a component.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;

use crate::imports::{Host, Imports};
use crate::instance::Instance;
use crate::wit::{self, Batch, Blobs, Description, DueTimers, Failure, SetupError};
use crate::{Error, Operator, Result};

/// Makes this type the operator of the component that the crate is built into.
///
/// Use it once per crate. In a native build, such as `cargo test`, it exports nothing.
#[macro_export]
macro_rules! export {
    ($operator:ty) => {
        const _: () = {
            type RillgateComponent = $crate::__private::Component<$operator>;

            #[cfg(target_arch = "wasm32")]
            $crate::__private::bindings::export_handler!(
                RillgateComponent with_types_in $crate::__private::bindings
            );

            // Keeps the operator from being reported as dead code where nothing is exported.
            let _ = RillgateComponent::USED;
        };
    };
}

thread_local! {
    static INSTANCE: RefCell<Option<Box<dyn Any>>> = const { RefCell::new(None) };
}

/// The `handler` interface of the operator `O`.
pub struct Component<O>(PhantomData<O>);

impl<O: Operator> Component<O> {
    /// Something for [`export!`] to refer to.
    pub const USED: () = ();

    fn call<T>(call: impl FnOnce(&mut Instance<O>) -> Result<T>) -> Result<T, Failure> {
        INSTANCE
            .with_borrow_mut(|instance| match instance.as_mut().and_then(|i| i.downcast_mut()) {
                Some(instance) => call(instance),
                None => Err(Error::new("the operator was called before `open`")),
            })
            .map_err(Error::into_failure)
    }
}

impl<O: Operator> wit::Guest for Component<O> {
    fn open(setup: wit::Setup) -> Result<Description, SetupError> {
        // A panic ends in a trap, which carries no message.
        std::panic::set_hook(Box::new(|panic| Host.log(wit::Level::Error, &panic.to_string())));
        let (instance, description) =
            Instance::<O>::open(Rc::new(Host), setup).map_err(Error::into_setup_error)?;
        INSTANCE.set(Some(Box::new(instance)));
        Ok(description)
    }

    fn process(batch: Batch) -> Result<(), Failure> {
        Self::call(|instance| instance.process(batch))
    }

    fn fire(timers: DueTimers) -> Result<(), Failure> {
        Self::call(|instance| instance.fire(timers))
    }

    fn migrate(state: u32, from_version: u32, values: Blobs) -> Result<Blobs, Failure> {
        Self::call(|instance| instance.migrate(state, from_version, &values))
    }
}

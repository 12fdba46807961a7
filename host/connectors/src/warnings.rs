//! Where a connector's warnings go.

use std::cell::RefCell;
use std::fmt::Display;

type Listener = Box<dyn Fn(&str)>;

thread_local! {
    static LISTENER: RefCell<Option<Listener>> = const { RefCell::new(None) };
}

/// Runs `work`, and gives `listener` what the connectors warn of on this thread meanwhile.
pub fn hear_warnings<T>(listener: impl Fn(&str) + 'static, work: impl FnOnce() -> T) -> T {
    let outer = LISTENER.replace(Some(Box::new(listener)));
    let outcome = work();
    LISTENER.set(outer);
    outcome
}

/// Tells the job whose thread this is, and else the process's log.
pub(crate) fn warn(message: impl Display) {
    LISTENER.with_borrow(|listener| match listener {
        Some(listener) => listener(&message.to_string()),
        None => tracing::warn!("{message}"),
    });
}

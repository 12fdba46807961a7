//! The state `account`, in the forms that later revisions of the operator might give it.

use rillgate_sdk::{Context, Operator, Result, Setup, ValueState};
use serde::{Deserialize, Serialize};

/// Enters an id into its key's account, and returns that account.
pub(crate) type Book = Box<dyn Fn(&Context, u64) -> Result<Account>>;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Layout {
    #[default]
    Original,
    /// With one more field, which is optional.
    Noted,
    /// With other fields under the same version.
    Reworded,
    /// With other fields, a higher version and no migration.
    Versioned,
    /// With other fields, a higher version and a migration.
    Migrated,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Account {
    pub(crate) count: u64,
    pub(crate) sum: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Noted {
    count: u64,
    sum: u64,
    last: Option<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Reworded {
    entries: u64,
    cents: u64,
}

impl Layout {
    pub(crate) fn declare<O: Operator>(self, setup: &mut Setup<O>) -> Book {
        const NAME: &str = "account";
        let migrate = |old: Account| Ok(Reworded { entries: old.count, cents: old.sum * 100 });
        match self {
            Self::Original => book(setup.state(NAME).value(), enter),
            Self::Noted => book(setup.state(NAME).value(), enter_noted),
            Self::Reworded => book(setup.state(NAME).value(), enter_reworded),
            Self::Versioned => book(setup.state(NAME).version(1).value(), enter_reworded),
            Self::Migrated => {
                book(setup.state(NAME).version(1).migrate_from(0, migrate).value(), enter_reworded)
            }
        }
    }
}

fn book<T: Clone + Default + 'static>(
    state: ValueState<T>,
    enter: fn(&mut T, u64) -> Account,
) -> Book {
    Box::new(move |cx, id| state.update(cx, |account| enter(account, id)))
}

fn enter(account: &mut Account, id: u64) -> Account {
    *account = Account { count: account.count + 1, sum: account.sum + id };
    *account
}

fn enter_noted(account: &mut Noted, id: u64) -> Account {
    *account = Noted { count: account.count + 1, sum: account.sum + id, last: Some(id) };
    Account { count: account.count, sum: account.sum }
}

fn enter_reworded(account: &mut Reworded, id: u64) -> Account {
    *account = Reworded { entries: account.entries + 1, cents: account.cents + id * 100 };
    Account { count: account.entries, sum: account.cents / 100 }
}

//! An operator for the tests of the engine. Its configuration gives it a role, and may name a field
//! in which a record tells it to misbehave.

mod mischief;
mod roles;

use rillgate_sdk::{Context, Field, FieldId, Operator, Result, Setup, Timer, Unread, export};
use serde::Deserialize;

use crate::roles::{Role, RoleName};

#[derive(Deserialize)]
struct Config {
    role: RoleName,
    /// The field that holds a command of [`mischief::obey`].
    obeys: Option<String>,
    /// What the commands `say` and `fail` quote.
    #[serde(default)]
    quotes: String,
    /// Whether each instance takes its own time to open.
    #[serde(default)]
    dawdles: bool,
}

struct Witness {
    role: Role,
    command: Option<FieldId>,
    quote: String,
}

impl Operator for Witness {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let config: Config = setup.config()?;
        if config.dawdles {
            mischief::dawdle();
        }
        Ok(Self {
            role: Role::declare(config.role, setup),
            command: config.obeys.map(|field| setup.input().field(&field)),
            quote: config.quotes,
        })
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        // The role goes first, so that a failure has writes and output to undo.
        self.role.process(cx)?;
        match self.command.map(|id| cx.field(id)).transpose()? {
            Some(Field::String(command)) => mischief::obey(cx, command, &self.quote),
            _ => Ok(()),
        }
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        roles::report_timer(cx, timer)
    }
}

export!(Witness);

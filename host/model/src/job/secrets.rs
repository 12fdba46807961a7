//! Keeps the texts of a job's secrets out of what is shown.

use std::cmp::Reverse;
use std::fmt;

use crate::settings::JobError;

/// Hiding a shorter text would garble a message, and would give the text away.
const SHORTEST: usize = 4;

/// Longest first, so that no secret is left half hidden by one that it contains.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn new(texts: &[String]) -> Self {
        let mut spellings = Vec::new();
        for text in texts.iter().filter(|text| text.len() >= SHORTEST) {
            // A message may quote a secret as a JSON string.
            let quoted = serde_json::Value::from(text.as_str()).to_string();
            spellings.extend([text.clone(), quoted[1..quoted.len() - 1].to_owned()]);
        }
        spellings.dedup();
        spellings.sort_by_key(|spelling| Reverse(spelling.len()));
        Self(spellings)
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }

    pub(super) fn redact_error(&self, error: JobError) -> JobError {
        let help = error.help.map(|help| self.redact(&help));
        JobError { message: self.redact(&error.message), help, ..error }
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[secrets]")
    }
}

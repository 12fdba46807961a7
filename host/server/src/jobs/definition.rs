//! A job's text, as it was deployed.

use rillgate_model::settings::{Document, JobError, Setting};

/// TOML or JSON.
#[derive(Debug, Clone)]
pub(crate) struct Definition {
    /// Its extension says which, unless the text opens with a brace.
    name: &'static str,
    pub(super) text: String,
}

impl Definition {
    pub(crate) fn decode(bytes: &[u8], is_json: bool) -> Result<Self, JobError> {
        let name = if is_json { "job.json" } else { "job.toml" };
        Document::decode(name, bytes, "".into()).map(|document| Self { name, text: document.text })
    }

    pub(super) fn stored(text: &str) -> Self {
        Self { name: "job", text: text.to_owned() }
    }

    /// It has no folder, so its relative paths stay relative, and are refused.
    pub(super) fn parse(&self) -> Result<Setting, JobError> {
        let (name, text) = (self.name.to_owned(), self.text.clone());
        Setting::parse(Document { name, text, folder: "".into() })
    }

    /// The same text, comments and all, with the job's parallelism set.
    pub(crate) fn with_parallelism(&self, subtasks: u32) -> Result<Self, JobError> {
        let job = self.parse()?;
        let mut text = job.spot().document.text.clone();
        let start = text.len() - text.trim_start().len();
        match job.member("parallelism") {
            Some(old) => text.replace_range(old.spot().span.clone(), &subtasks.to_string()),
            None if text[start..].starts_with('{') => {
                text.insert_str(start + 1, &format!("\"parallelism\": {subtasks}, "));
            }
            None => {
                // Beside the name, so that no line moves but those after it.
                let name_end = job.member("name").map_or(0, |name| name.spot().span.end);
                let line_end =
                    text[name_end..].find(['\r', '\n']).map_or(text.len(), |n| name_end + n);
                text.insert_str(line_end, &format!("\nparallelism = {subtasks}"));
            }
        }
        Ok(Self { text, ..*self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parallelism_is_replaced_or_added_and_all_else_stays() {
        for (before, after) in [
            ("name = 'a'\nparallelism = 12 # cores\n", "name = 'a'\nparallelism = 3 # cores\n"),
            (
                "# A job\nname = 'a' # ours\n[sinks.b]\nparallelism = 1",
                "# A job\nname = 'a' # ours\nparallelism = 3\n[sinks.b]\nparallelism = 1",
            ),
            (r#" {"name": "a"}"#, r#" {"parallelism": 3, "name": "a"}"#),
            (r#"{"name": "a", "parallelism": 1}"#, r#"{"name": "a", "parallelism": 3}"#),
        ] {
            assert_eq!(Definition::stored(before).with_parallelism(3).unwrap().text, after);
        }
    }
}

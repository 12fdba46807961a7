//! From a place in a job's text back to the setting that is written there.

use std::ops::Range;

use super::Setting;
use super::tree::Value;

impl Setting {
    /// The keys and list indexes that lead to the key or the value at `span`.
    pub fn path_of(&self, span: &Range<usize>) -> Option<Vec<String>> {
        let members: Vec<(String, bool, &Self)> = match &self.value {
            Value::Table(entries) => {
                entries.iter().map(|e| (e.key.clone(), e.spot.span == *span, &e.setting)).collect()
            }
            Value::List(items) => {
                items.iter().enumerate().map(|(n, item)| (n.to_string(), false, item)).collect()
            }
            _ => Vec::new(),
        };
        let within = members.into_iter().find_map(|(step, is_key, member)| {
            let rest = member.path_of(span).or(is_key.then(Vec::new))?;
            Some([vec![step], rest].concat())
        });
        within.or((self.spot.span == *span).then(Vec::new))
    }
}

#[cfg(test)]
mod tests {
    use crate::settings::{Document, Setting};

    #[test]
    fn keys_values_and_items_are_found_in_both_syntaxes() {
        let toml = "name = \"x\"\n[sinks.out]\npath = \"here\"\ninput = [\"a\", \"b\"]\n";
        let json = r#"{"name": "x", "sinks": {"out": {"path": "here", "input": ["a", "b"]}}}"#;
        for (text, key) in [(toml, "path"), (json, "\"path\"")] {
            let document = Document::decode("job", text.as_bytes(), "".into()).unwrap();
            let job = Setting::parse(document).unwrap();
            let path_of = |part: &str| {
                let start = text.find(part).unwrap();
                job.path_of(&(start..start + part.len())).map(|path| path.join("."))
            };
            assert_eq!(path_of("\"here\"").as_deref(), Some("sinks.out.path"));
            assert_eq!(path_of(key).as_deref(), Some("sinks.out.path"));
            assert_eq!(path_of("\"b\"").as_deref(), Some("sinks.out.input.1"));
            assert_eq!(path_of("ere"), None);
        }
    }
}
